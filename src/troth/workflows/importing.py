"""Importing. A fresh home takes an export whole; anything else arrives as proposals."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

import apsw
from msgspec import DecodeError, structs

from troth.capture import rule_files
from troth.capture import users as wording
from troth.capture.other_systems import Item, basic_memory, claude_mem, mem0
from troth.model.access import OWNER
from troth.model.dates import to_micros
from troth.model.errors import Invalid
from troth.model.memory import System, Trigger
from troth.model.project import checkout_in
from troth.model.workarea import UNIVERSE, root_of, slug, within
from troth.ops.portability import export_file
from troth.ops.portability.export_file import Header, SeenMemory
from troth.ops.portability.importing import Imported, Offer, propose_imported, user_import
from troth.ops.users.metadata import as_tags
from troth.runtime.arguments import micros
from troth.runtime.caller import Caller
from troth.runtime.connecting import as_user
from troth.runtime.home import StrPath
from troth.runtime.operation import Client
from troth.runtime.place import Place, locate, storable
from troth.runtime.users import spelled
from troth.store import texts
from troth.store.audit import Audit, Broken, check_journal, scratch
from troth.store.database import Database, Row
from troth.store.queries import head as stored_head
from troth.store.queries import portability
from troth.store.working import bookmarks
from troth.workflows import backup
from troth.workflows.effects import workflow

_BATCH = 50
_RULES_BATCH = 1000  # the rules of a file travel together, so that they are known as siblings
_NEW_HOME = 3  # the entries that a home is made with


@workflow("governs")
def import_(
    client: Client,
    path: StrPath,
    *,
    user: str | None = None,
    mine: str | None = None,
    workarea: str | None = None,
) -> Imported:
    """Import an export, rule files such as CLAUDE.md, or mem0's, claude-mem's or basic-memory's.

    A fresh home becomes the one exported. In any other case the memories wait for review. Each of
    mem0's users is kept apart, as by `for_user`. `user` is whose the memories that name none are,
    and `mine` is a user whose memories become the importer's own.
    """
    job = _Import(client, Path(os.path.abspath(os.path.expanduser(path))), workarea)
    try:
        job.run(user, mine)
    except OSError as error:
        raise Invalid(
            "import.unreadable",
            f"{error.filename or job.given} cannot be read: {error.strerror}.",
            "Check its permissions.",
        ) from error
    return job.total


class _Import:
    def __init__(self, client: Client, given: Path, workarea: str | None) -> None:
        self.client, self.given, self.workarea, self.total = client, given, workarea, Imported()
        self.into_one = bool(workarea or client.connection.standpoint.workarea)

    def run(self, user: str | None, mine: str | None) -> None:
        given = self.given
        is_export = given.is_file() and export_file.is_export(given)
        system = _system_of(given) if given.is_file() and not is_export else None
        if system != "mem0" and (user, mine) != (None, None):
            hint = "Leave out --user and --mine."
            raise Invalid("import.no_users", f"{given} is not an export of mem0's.", hint)
        if system:
            self.other_system(given, system, user, mine)
        elif is_export:
            self.export()
        elif given.is_dir():
            self.folder()
        elif not given.is_file():
            raise Invalid("import.missing", f"There is no file {given}.", "Check the path.")
        elif given.name.lower().endswith(rule_files.SUFFIXES):
            for file in rule_files.with_notes(given):
                self.rules(file)
        else:
            raise _unknown(given, "is neither a rule file nor a Troth export in UTF-8")

    def folder(self) -> None:
        found = dict.fromkeys(rule_files.find(self.given)) | dict(_other_systems_in(self.given))
        for file, system in found.items():
            try:
                if system:
                    self.other_system(file, system, user=None, mine=None)
                else:
                    self.rules(file)
            except Invalid as error:
                self.total.problems.append(str(error))
        if not (self.total.files or self.total.problems):
            raise _unknown(self.given, "has no rule file or note in it")

    def other_system(self, file: Path, system: System, user: str | None, mine: str | None) -> None:
        by_user = _offers_by_user(file, system, user=user, mine=mine, one_workarea=self.into_one)
        self.offer(by_user.pop(None, []), one_file=system == "basic-memory")
        for number, (id, offers) in enumerate(by_user.items()):
            self.client.connection.progress(number, len(by_user))
            connection = as_user(self.client.connection, str(id), self.workarea)
            for start in range(0, len(offers), _BATCH):
                self.count(connection.call(user_import, offers[start : start + _BATCH]))
        self.total.users += len(by_user)
        self.total.sources = sorted({*self.total.sources, system})

    def rules(self, file: Path) -> None:
        folder, project = rule_files.home_of(file)
        place = folder and locate(str(folder), session=bool(project))
        below = _subfolder(folder, place, self.given) if folder and place and not project else ""
        # Notes on a project that is not on this disk must not pass for rules of this one.
        lead = "" if folder else f"In the project {project}: "
        near = file.is_relative_to(Path.cwd())
        name = (file.relative_to(Path.cwd()) if near else file).as_posix()
        offers = [
            Offer(
                text=lead + rule.text,
                quotes=[f"{name.encode(errors='replace').decode()}:{rule.line}: {rule.quote}"],
                kind="procedure" if rule.steps else "convention",
                trigger=Trigger(rule.paths) if rule.paths else None,
                place=place if place and place.is_project else None,
            )
            for rule in rule_files.parse(rule_files.text_of(file), below)
        ]
        self.offer(offers, one_file=True)

    def export(self) -> None:
        with scratch() as staged:
            try:
                header = _stage(self.given, staged)
                caller = backup.holder(self.client) if header.head and not self.into_one else None
                if caller and (restored := _restore(caller, staged, header)) is not None:
                    self.total.files, self.total.restored = 1, restored
                    return
            except Broken as broken:
                cause = broken.message[0].lower() + broken.message[1:]
                raise export_file.damaged(self.given, cause) from None
        self.offer(_memories(self.given, header.person), one_file=False)

    def offer(self, offers: Iterable[Offer], *, one_file: bool) -> None:
        waiting, call = iter(offers), self.client.connection.call
        while batch := list(islice(waiting, _RULES_BATCH if one_file else _BATCH)):
            self.count(call(propose_imported, batch, one_file=one_file, workarea=self.workarea))
        self.total.files += 1

    def count(self, done: Imported) -> None:
        self.total.proposed += done.proposed
        self.total.known += done.known
        self.total.erased += done.erased
        self.total.problems += [each for each in done.problems if each not in self.total.problems]


def _unknown(path: Path, cause: str) -> Invalid:
    return Invalid(
        "import.unknown_format",
        f"{path} {cause}.",
        "Give an export, a rule file such as CLAUDE.md, the JSON of mem0's `get_all()`,"
        " claude-mem.db or basic-memory's folder. For a transcript, run `troth ingest`.",
    )


def _subfolder(folder: Path, place: Place, given: Path) -> str:
    """Where a folder lies in its checkout, or else in the folder that is being imported."""
    checkout = checkout_in(place.aliases)
    top, folder = Path(checkout.path if checkout else given).resolve(), folder.resolve()
    return storable(folder.relative_to(top).as_posix()) if top in folder.parents else ""


def _stage(path: Path, staged: Database) -> Header:
    """Read the whole file, and check its journal if it has one, before anything is written."""
    loaders: dict[type, Callable[[Database, Iterable[Row]], None]] = {
        export_file.Entry: portability.add_entries,
        export_file.Text: texts.add_plain,
        export_file.Bookmark: bookmarks.load,
    }
    lines = export_file.read(path)
    header = next(lines)
    assert isinstance(header, Header)
    try:
        signed = structs.astuple(header.head)[:4] if header.head else None
        portability.create_staging(staged, signed)
        for shape, run in groupby(lines, type):
            if shape in loaders:
                loaders[shape](staged, map(structs.astuple, run))
    except (apsw.ConstraintError, OverflowError, DecodeError):
        raise Broken("journal", "A line is repeated, or has an impossible value.") from None
    if header.head:
        check_journal(staged, header.head.public_key)
    return header


def _restore(caller: Caller, staged: Database, header: Header) -> int | None:
    """How many entries the home took, or None if it has a history that the export lacks."""
    from troth.search.audit import check_index

    home, head = caller.home, header.head
    assert head
    with home.backend.writing() as db, scratch() as replayed:
        if portability.has_entry(db, head.seq, head.hash):
            return 0
        if (own := stored_head.read(db)).seq > _NEW_HOME:
            return None
        portability.replace_journal(db, staged)
        # From here on this home signs the chain. The exporting home's key is not copied.
        signature = home.signer.sign(head.seq, head.hash)
        stored_head.write(
            db, own._replace(seq=head.seq, at=head.at, hash=head.hash, signature=signature)
        )
        audit = Audit(db, replayed, caller.progress)
        audit.check_journal(home.signer.public_key)
        audit.replay()
        if not portability.has_key(replayed, OWNER):
            raise Broken("journal", "The journal has no owner.")
        backup.remake(caller, db, replayed)
        check_index(db)
    return head.seq


def _memories(path: Path, person: str) -> Iterator[Offer]:
    seen = (line.memory for line in export_file.read(path) if isinstance(line, SeenMemory))
    said_again = {(each.workarea, each.text) for each in seen if each.state == "approved"}
    for line in export_file.read(path):
        if not isinstance(line, SeenMemory):
            continue
        memory = line.memory
        retired = memory.state == "retired" and (memory.workarea, memory.text) not in said_again
        # A retired one with an end was superseded from then, and is valid for the time before.
        if memory.state in ("approved", "held") or memory.valid_until or retired:
            top = root_of(person) if within(memory.workarea, root_of(person)) else UNIVERSE
            yield Offer(
                text=memory.text,
                quotes=[item.quote for item in line.evidence if item.quote] or [memory.text],
                kind=memory.kind,
                layer=memory.layer,
                about=memory.about,
                claim=memory.claim,
                tags=memory.tags,
                trigger=memory.trigger,
                said_at=to_micros(memory.said_at),
                valid_from=micros(memory.valid_from),
                valid_until=micros(memory.valid_until),
                id=memory.id,
                retired=retired,
                aliases=line.aliases,
                below=memory.workarea.split(".")[top.count(".") + 1 :],
            )


def _system_of(path: Path) -> System | None:
    if claude_mem.recognises(path):
        return "claude-mem"
    if mem0.recognises(path):
        return "mem0"
    return "basic-memory" if basic_memory.recognises(path) else None


def _other_systems_in(folder: Path) -> Iterator[tuple[Path, System]]:
    """In claude-mem's folder, its database. In any folder, basic-memory's notes."""
    if (folder / claude_mem.FILE).is_file():
        yield folder / claude_mem.FILE, "claude-mem"
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in set(folders) - rule_files.OTHERS_FOLDERS if f[0] != ".")
        for path in (Path(parent, name) for name in sorted(names)):
            if path.is_file() and basic_memory.recognises(path):
                yield path, "basic-memory"


def _offers_by_user(
    path: Path, system: System, *, user: str | None, mine: str | None, one_workarea: bool
) -> dict[str | None, list[Offer]]:
    """Another system's memories. Those under None are the importer's own."""
    read = {"mem0": mem0.read, "claude-mem": claude_mem.read, "basic-memory": basic_memory.read}
    items = read[system](path)
    mixed = one_workarea and len({item.project for item in items}) > 1
    grouped = defaultdict(list)
    for item in items:
        whose = item.user if item.user != "" else user or mine
        if item.user == "" and not whose:
            raise Invalid(
                "import.user_unknown",
                f"{path} has memories that name no user, and every user would be shown them.",
                "Say whose they are with --user ID, or take them as your own with --mine ID.",
            )
        whose = None if whose == mine else whose
        if whose is not None:
            spelled(whose)  # refuses an id that is too long, before anything is written
        grouped[whose].append(_offer(item, system, about_user=whose is not None, mixed=mixed))
    if mine and None not in grouped:
        message = f"{path} has no memory of the user {mine[:80]!r}."
        raise Invalid("import.user_unknown", message, "Give --mine a `user_id` that is in it.")
    return grouped


def _offer(item: Item, system: System, *, about_user: bool, mixed: bool) -> Offer:
    instruction = about_user and wording.needs_review(item.text, by_user=True)
    return Offer(
        text=f"In the project {item.project}: {item.text}" if mixed else item.text,
        quotes=[item.quote],
        kind="convention" if instruction else item.kind,
        layer="L1" if about_user and not instruction else "L2",
        tags=[*item.tags, *as_tags(item.metadata)],
        said_at=to_micros(item.said_at) if item.said_at else None,
        valid_until=to_micros(item.valid_until) if item.valid_until else None,
        below=None if item.project is None else [slug(item.project) or "project"],
        source=system,
    )
