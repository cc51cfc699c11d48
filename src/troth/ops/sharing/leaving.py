"""What a repository's files should become, and what must stay out of them."""

import re
from collections.abc import Sequence

from msgspec import Struct

from troth.capture.redact import redact
from troth.core import lookup
from troth.core.proposing import Draft, ErasedBefore, words_of
from troth.core.receiving import Ledger, meaning, versions_of
from troth.model.card import Card, Shared
from troth.model.errors import Invalid, Refused
from troth.model.project import value_of
from troth.model.workarea import UNIVERSE
from troth.ops.sharing.arriving import GONE, Arrivals, Arriving, Files
from troth.render import shared_files
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.writing import Writing
from troth.store.queries import portability, unfiltered

_OMITTED = "unshared"
_OF_A_MACHINE = re.compile(
    r"(?<![\w./-])(?:/(?:home|Users|Volumes|media|mnt|(?:private/)?var/folders)/[^\s/]|/root/"
    r"|~[a-z]\w*/|~/(?!\.)\w)|\b[A-Za-z]:[\\/]{1,2}\w|\\\\wsl|file://"
    r"|(?:\$HOME|\$\{HOME\}|%USERPROFILE%)[\\/](?!\.)\w"
)
_OF_ONESELF = re.compile(
    r"(?:\bI|^i)(?:['’](?:m|d|ve|ll))? [a-z]|\b(?:[Mm]y|me|mine)\b(?![-_./]\w)"
    # An agent calls its person "the user".
    r"|(?i:^(?:the )?user(?:['’]s| is| has| was| works| lives| uses| does| can)\b"
    r"|\buser (?:\w+ly )?(?:prefer|like|dislike|love|hate|want)s\b)"
)


class Plan(Struct, kw_only=True):
    workarea: str
    write: dict[str, Shared] = {}  # by file name
    remove: list[str] = []  # files whose words were erased
    erased: list[str] = []  # the ids of erased memories that had a file, on whatever branch
    withheld: dict[str, str] = {}  # approved memories that stay out, by id, with the reason
    approved: list[str] = []  # the files, new ones too, whose memory is approved here


def exposure(card: Card, top: str | None = None) -> str | None:
    """Why a card must not be in a repository, whoever asks."""
    trigger = card.trigger
    patterns = (*trigger.paths, *trigger.commands, *trigger.errors) if trigger else ()
    words = "\n".join([card.text, *patterns, *([card.claim.sentence] if card.claim else [])])
    if redact(words) != words:
        return "It has a secret in it."
    if _OF_A_MACHINE.search(words) or (top and re.search(rf"(?<![\w.]){re.escape(top)}\b", words)):
        return "It names a path of one machine."
    return None


def _is_personal(card: Card) -> bool:
    return card.kind == "preference" or card.layer == "L1" or bool(_OF_ONESELF.search(card.text))


@operation("writes", stepwise=True)
def take_shared(
    caller: Caller, files: dict[str, Shared], *, workarea: str | None = None
) -> Arrivals:
    """Propose what is new in the shared files of a working tree. It approves nothing."""
    with caller.writing(workarea) as writing:
        writing.check_writer(path := writing.destination().path)
        return Arriving(writing, path).from_working_tree(files)


@operation("writes")
def choose_shared(
    caller: Caller, ids: Sequence[str], *, shared: bool, workarea: str | None = None
) -> None:
    """Keep memories out of the repository, or let in ones that seem personal."""
    with caller.writing(workarea) as writing:
        if shared and not writing.key.human:
            raise Refused("share.human_required", "Only a person lets these in.", "Ask a person.")
        for id in ids:
            record, _ = lookup.require_memory(writing, id)
            writing.keep(_OMITTED, record.id, "false" if shared else "true")


@operation("writes", stepwise=True)
def plan_sharing(
    caller: Caller,
    files: dict[str, Shared],
    *,
    only_erased: bool = False,
    workarea: str | None = None,
) -> Plan:
    """How the shared files of a working tree differ from a workarea. It changes nothing."""
    with caller.writing(workarea) as writing:  # for the key of the fingerprints
        if writing.here in (writing.root, UNIVERSE):
            raise Invalid(
                "share.not_a_project",
                f"{writing.here} is not one project's workarea, so it is not shared.",
                "Run it in the repository, without --workarea.",
            )
        planning = _Planning(writing, files)
        if not only_erased:
            planning.retire()
            planning.add()
        return planning.plan


class _Planning(Files):
    def __init__(self, writing: Writing, files: dict[str, Shared]) -> None:
        super().__init__(writing, writing.here)
        self.plan = Plan(workarea=self.path)
        linked = {id for link in self.ledger.rows.values() for id in link.versions.values()}
        for moved in unfiltered.records(writing.db, [*linked - self.kept.keys()]):
            if moved.state == "erased":
                self.states[moved.id] = "erased"
        self.plan.erased = sorted(id for id in linked if self.states.get(id) == "erased")
        self.plan.remove = [name for name, each in files.items() if self._erased(name, each.card)]
        self.files = {name: files[name] for name in files.keys() - self.plan.remove}
        self.live = shared_files.in_force(self.files)

    def _erased(self, name: str, card: Card) -> bool:
        versions = self.link(name).versions
        if self.states.get(versions.get(self.version(card, live=True), "")) == "erased":
            return True
        twin = self.twins.get(meaning(card), "")  # an erasure elsewhere leaves this project its own
        if not self.writing.directory.has_erasures or self.states.get(twin) == "approved":
            return False
        try:
            draft = Draft(text=card.text, claim=card.claim, evidence=[], said_at=0)
            words_of(self.writing, draft, self.path, self.writing.key)
        except ErasedBefore:
            return True
        except Invalid:
            pass
        return False

    def retire(self) -> None:
        for name, card in self.live.items():
            link, version = self.link(name), self.version(card, live=True)
            id = link.versions.get(version) or self.twins.get(meaning(card), "")
            state = self.states.get(self.present(id))
            # A working tree that is behind the default branch has files that others have changed.
            ended = self.version(card, live=False)
            known = (v for v in reversed(link.versions) if v != ended or v == link.branch)
            is_latest = link.branch != GONE and version == next(known, None)
            if state == "retired" and is_latest and self._was_in_force(id):
                self.plan.write[name] = Shared(card, retired=True)
            elif state == "approved":
                self.plan.approved.append(name)

    def _was_in_force(self, id: str) -> bool:
        """One that was made here got its file by an approval, even if that has been undone."""
        [record] = unfiltered.records(self.writing.db, [id])
        return self.kept[id].was_approved or not record.proposer.endswith("+import")

    def _brought_back(self) -> dict[str, str]:
        """By id, the retired files whose memories have since been restored, or put back by undo."""
        found = {}
        for name, shared in self.files.items():
            versions = self.link(name).versions
            if shared.retired and self.version(shared.card, live=False) in versions:
                found[self.present(versions.get(self.version(shared.card, live=True), ""))] = name
        # Where the file was retired by someone else, its arrival proposed to end the memory.
        asked = unfiltered.aiming_at(self.writing.db, [*found]) if found else []
        ending = [record.id for record in asked if record.proposer.endswith("+import")]
        theirs = {id for ids in lookup.targets(self.writing, ending).values() for id in ids}
        return {id: name for id, name in found.items() if id not in theirs}

    def add(self) -> None:
        said = {meaning(card) for card in self.live.values()}
        named = {id: name for name in self.files for id in self.link(name).versions.values()}
        links = {
            self.present(id): (key, link)
            for key, link in self.ledger.rows.items()
            for id in link.versions.values()
        }
        omitted = Ledger(self.writing, _OMITTED, bool).rows
        earlier = portability.replaced(self.writing.review_view(), [self.path])
        place = self.writing.place
        top = place and value_of(place.aliases, "folder:")
        back = self._brought_back()
        for id, kept in self.cards.items():
            has_file = id in named and id not in back
            if self.states[id] != "approved" or meaning(kept) in said or has_file:
                continue
            try:  # once it is read back, it has only the fields that a file has
                card = shared_files.parse(shared_files.written(Shared(kept)).encode()).card
            except Invalid as error:
                self.plan.withheld[id] = exposure(kept, top) or error.message
                continue
            name = shared_files.name_of(card)
            # One that came in a file, or has been merged, is on another branch or was deleted.
            linked = id in links and id not in back
            if linked and (links[id][1].branch or links[id][0] != self.digest(name)):
                continue
            versions = versions_of(id, earlier)
            choice = next((omitted[each] for each in versions if each in omitted), None)
            reason = exposure(kept, top)
            if choice or (_is_personal(kept) and omitted.get(id, True)):
                reason = reason or ("You keep it out." if choice else "It seems personal.")
            if reason:
                self.plan.withheld[id] = reason
                continue
            card.replaces = [named[old] for old in versions if named.get(old) in self.live]
            if id in back:
                name, card = back[id], self.files[back[id]].card
            self.plan.write[name] = Shared(card)
            self.plan.approved.append(name)
            said.add(meaning(card))
