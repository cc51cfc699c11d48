"""The chain behind a memory, as a tree."""

from collections import defaultdict
from collections.abc import Iterator

import click

from troth.cli.declaring import calls
from troth.cli.memories.beliefs import COLOURS
from troth.cli.output import Branch, day, facts, joined, source, tree
from troth.cli.run import Run
from troth.model.memory import Evidence, Memory
from troth.ops.memories.why import Explanation, Premise, Review

DEEPEST = 12  # premises further down are listed flat, so that the tree stays on the screen


@calls("why ID|--id --as-of")
@click.option("--proof", metavar="FILE", help="Also save it signed, for `troth verify --proof`.")
def why(run: Run, id: str, as_of: str | None, proof: str | None) -> None:
    """Show a memory's quotes, author and approver."""
    if proof:
        run.call("save_proof", id=id, file=proof, as_of=as_of)
    run.show(run.memory.why(id, as_of=as_of), show_chain)


def show_chain(chain: Explanation) -> None:
    memory = chain.memory
    belief, colour = str(chain.belief), COLOURS.get(chain.belief)
    if memory.state == "held" and belief != "UNKNOWN":
        belief, colour = f"{belief} (unreviewed)", "yellow"
    branches = [
        Branch(facts(memory), colour="dim"),
        Branch(f"{belief}, confidence {memory.confidence:.2f}", (), colour),
        *(Branch(warning, colour="yellow") for warning in chain.warnings),
        *_quotes(chain.evidence),
        Branch(f"Written by {chain.author or 'a curator'} on {day(memory.recorded_at)}"),
        Branch(_review(chain.review)) if chain.review else Branch("Not reviewed", colour="yellow"),
    ]
    if chain.brief_mark and memory.state == "approved":
        branches.append(Branch(f"In the brief, until you run `troth retire {chain.brief_mark}`"))
    if ending := chain.ending:
        by = f" by {ending.by}" if ending.by else ""
        ended = f"Retired on {day(ending.at)}"
        if memory.state == "approved" and memory.valid_until:
            ended = f"Valid until {day(memory.valid_until)}, and is then replaced"
        branches.append(Branch(f"{ended}{by}{_because(ending.reason)}"))
    sections = {
        "Rests on": _premises(memory.id, chain.premises),
        "Disputed by": [_brief(other) for other in chain.opponents],
        "Versions": [_brief(version) for version in chain.revisions if len(chain.revisions) > 1],
        "Links": [
            _brief(link.other, f"{link.id}, {'this' if link.outgoing else 'that'} {link.label}: ")
            for link in chain.links
        ],
    }
    branches += [Branch(title, children) for title, children in sections.items() if children]
    tree(Branch(memory.text, branches, "bold"))


def _quotes(evidence: list[Evidence]) -> Iterator[Branch]:
    for item in evidence:
        if item.quote:
            lines = filter(None, (source(item), joined(item.episode, item.path, by=" in ")))
            yield Branch(f"“{item.quote}”", [Branch(line, colour="dim") for line in lines], "cyan")


def _review(review: Review) -> str:
    by = f"the {review.policy} policy, set by {review.by}," if review.policy else review.by
    signed = ", self-signed" if review.self_signed else ""
    seconded = f", then reviewed by {review.seconded_by}" if review.seconded_by else ""
    verdict = "Approved" if review.approved else "Rejected"
    return f"{verdict} by {by} on {day(review.at)}{signed}{seconded}{_because(review.reason)}"


def _because(reason: str | None) -> str:
    return f": {reason}" if reason else ""


def _brief(memory: Memory, lead: str = "") -> Branch:
    return Branch(lead + memory.text, [Branch(facts(memory), colour="dim")])


def _premises(id: str, premises: list[Premise]) -> list[Branch]:
    below: dict[str, list[Branch]] = defaultdict(list)
    depth = {id: 0}
    for premise in premises:
        children = below[premise.memory.id]
        children += [Branch(facts(premise.memory), colour="dim"), *_quotes(premise.evidence)]
        parent = premise.supports if depth[premise.supports] < DEEPEST else id
        depth[premise.memory.id] = depth[parent] + 1
        below[parent].append(Branch(premise.memory.text, children))
    return below[id]
