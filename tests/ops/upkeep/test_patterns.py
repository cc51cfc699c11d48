import pytest

PNPM = ("Use pnpm to install packages", "Always commit the pnpm lockfile", "CI must call pnpm")
RELEASE = (
    "Finally publish the release with `twine upload`",
    "Then tag the release with `git tag`",
    "Before a release, run `make test`",
)
UNRELATED = (
    "Always use type hints in new code",
    "Always use UTC for timestamps",
    "Never use the production database for a demo",
    "I prefer short answers",
    "The team prefers dark mode",
    "Keep functions small",
    "Keep the team calendar up to date",
    "Run the linter before pushing",
    "Ask before deleting a branch",
    "Invoices must be sent on the first of the month",
)


def remember(memory, texts, **where):
    return [memory.remember(text, **where).id for text in texts]


def test_practices_on_one_topic_become_an_identity_proposal_that_only_a_person_approves(memory):
    memory.set_policy("all-eligible")
    ids = remember(memory, [*PNPM, *UNRELATED])[:3]
    found = memory.meta(text=True)
    [pattern] = found
    assert pattern.text.startswith("Standing practice (pnpm): Use pnpm to install packages.")
    assert not memory.curate().approved and not memory.learnings(layer="L1")
    [proposal] = memory.inbox()
    assert [item.premise for item in proposal.evidence] == ids
    memory.apply_patch(found.patch)
    assert [m.id for m in memory.learnings(layer="L1")] == [pattern.id]


def test_unrelated_memories_yield_nothing(memory):
    remember(memory, UNRELATED)
    assert not memory.meta() and not memory.procedures().drafts and not memory.patches()


def test_lessons_that_are_worded_alike_are_no_pattern_and_no_procedure(memory):
    for command, first in (
        ("bun test", "bun install"),
        ("go vet", "go generate"),
        ("tox", "uv sync"),
    ):
        memory.remember(f"`{command}` fails until you run `{first}`", kind="lesson")
    assert memory.learnings().total == 3
    assert not memory.meta() and not memory.procedures().drafts


@pytest.mark.parametrize("tag", ["habit", "implied", "from:mem0", 'channel="chat"'])
def test_a_tag_that_names_no_topic_makes_no_pattern_procedure_or_heading(memory, tmp_path, tag):
    remember(memory, UNRELATED, tags=[tag])
    assert not memory.meta() and not memory.procedures().drafts
    memory.render(tmp_path / "folder")
    assert f"# {tag}" not in (tmp_path / "folder" / "MEMORY.md").read_text()


def test_a_lesson_of_two_projects_is_no_identity_fact(memory):
    for name in ("shop", "blog"):
        place = memory.create_workarea(name).path
        memory.remember("`git show --no-stat` fails", kind="lesson", workarea=place)
    assert not memory.meta(workarea="universe.owner")


def test_facts_that_share_a_word_are_no_practice(memory):
    remember(memory, ["Staging is on port 8443", "Staging has two nodes", "Staging resets nightly"])
    assert not memory.meta()


def test_two_practices_are_enough_when_they_share_a_tag_or_two_words(memory):
    remember(memory, ["Run the tests before committing", "Run the linter before you commit"])
    remember(memory, ["Keep functions small", "Avoid deep nesting"], tags=["Style"])
    topics = [pattern.text.partition(":")[0].split()[-1] for pattern in memory.meta(text=True)]
    assert topics == ["(style)", "(committing)"]


def test_what_several_projects_share_is_proposed_for_the_person_with_counterexamples(memory):
    said = {"shop": "Indent with tabs", "blog": "indent with tabs.", "old": "Indent with spaces"}
    ids = [memory.remember(said[p], workarea=memory.create_workarea(p).path).id for p in said]
    [pattern] = memory.meta(text=True)
    assert (pattern.text, pattern.workarea) == ("Indent with tabs", "universe.owner")
    assert (pattern.premises, pattern.counterexamples) == (ids[:2], ids[2:])
    assert [rival.id for rival in memory.inbox()[0].conflicts] == ids[2:]


def test_a_pattern_never_quotes_both_sides_of_a_dispute(memory):
    earlier = memory.remember("Never commit the pnpm lockfile").id
    remember(memory, PNPM)
    [pattern] = memory.meta(text=True)
    assert pattern.counterexamples == [earlier] and "Never" not in pattern.text


@pytest.mark.parametrize("decide", [None, "apply_patch", "reject_patch"])
def test_a_pattern_is_proposed_once_even_when_its_cluster_grows(memory, decide):
    remember(memory, PNPM)
    patch = memory.meta().patch
    if decide:
        getattr(memory, decide)(patch)
    memory.remember("Always pin the pnpm version")
    assert not memory.meta()


def test_what_is_made_of_self_signed_memories_stays_self_signed(memory, member):
    shop = memory.create_workarea("shop").path
    remember(memory, PNPM + RELEASE, workarea=shop)
    for made in (memory.meta(), memory.propose_procedures()):
        memory.apply_patch(made.patch)
    assert memory.learnings(workarea=shop).total == 8
    assert not member("bob", role="reader", grants=[shop]).learnings(workarea=shop)


def test_nothing_is_quoted_to_readers_who_could_not_see_it(memory, agent, member):
    shop, lab = (memory.create_workarea(name).path for name in ("shop", "lab"))
    remember(memory, PNPM + RELEASE, workarea=shop)
    member("bob", grants=[shop])
    remember(agent, PNPM)
    memory.set_mode(lab, "in_progress")
    memory.approve(remember(agent, RELEASE, workarea=lab))
    for caller in (memory, agent):
        assert not caller.meta() and not caller.propose_procedures()


def test_projects_are_not_pooled_in_a_root_that_someone_else_reads(memory, agent, member):
    for name in ("shop", "blog"):
        memory.approve(agent.remember("Use tabs", workarea=memory.create_workarea(name).path).id)
    member("bob")
    memory.grant("bob", "universe.owner", only=True)
    assert not memory.meta()


def test_steps_on_one_topic_are_drafted_in_order_and_proposed_only_when_asked(cli, memory):
    remember(memory, RELEASE)
    [draft] = memory.procedures(text=True).drafts
    steps = [f"{number}. {step}." for number, step in enumerate(reversed(RELEASE), 1)]
    assert draft.text.splitlines() == ["Procedure for release:", *steps]
    assert cli("procedures", "--propose").status and not memory.inbox()
    memory.apply_patch(cli("procedures", "--propose", "--yes", "--json").json["patch"])
    found = memory.procedures(text=True)
    assert [procedure.text for procedure in found] == [draft.text] and not found.drafts
