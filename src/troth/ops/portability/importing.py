"""Importing. A fresh home takes an export whole; anything else arrives as proposals."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from msgspec import DecodeError, Struct, structs

from troth.core import lookup
from troth.core.proposing import Draft, ErasedBefore, Quote, fingerprint_of, hold, survey
from troth.model import events
from troth.model.dates import to_micros
from troth.model.errors import Conflict, Invalid
from troth.model.memory import Kind, Layer
from troth.model.workarea import UNIVERSE, parse_name, root_of, within
from troth.ops.memories.stating import read_claim
from troth.ops.portability import export_file
from troth.ops.portability.export_file import Header, SeenMemory
from troth.runtime.arguments import Micros, micros
from troth.runtime.caller import Caller
from troth.runtime.home import StrPath
from troth.runtime.operation import Client, operation
from troth.runtime.place import Place, locate
from troth.runtime.writing import Writing
from troth.store import bookmarks, schema
from troth.store.database import Database
from troth.workflows import backup

_BATCH = 50
_NEW_HOME = 3  # the entries that a home is made with


class Imported(Struct):
    files: int = 0
    restored: int = 0  # journal entries, in a fresh home
    proposed: int = 0
    known: int = 0  # here already, or turned down before
    erased: int = 0  # and so refused
    problems: list[str] = []


class Offer(Struct, kw_only=True):
    """A memory from outside."""

    text: str
    quotes: list[str]
    kind: Kind = "convention"
    layer: Layer = "L2"
    about: str | None = None
    claim: str | None = None
    tags: list[str] = []
    said_at: int | None = None
    valid_from: Micros | None = None
    valid_until: Micros | None = None
    id: str | None = None  # in the home that it comes from
    below: list[str] | None = None  # its workarea, by the names under the person's root
    place: Place | None = None  # or its project


def import_(client: Client, path: StrPath, *, workarea: str | None = None) -> Imported:
    """Import an export, a rule file such as CLAUDE.md, or the rule files in a folder.

    A fresh home becomes the one exported. In any other case the memories wait for review.
    """
    from troth.capture import rule_files

    given, total = Path(os.path.abspath(os.path.expanduser(path))), Imported()
    try:
        if given.is_dir():
            for file in rule_files.find(given):
                try:
                    _offer(client, _rules(file), workarea, total)
                except Invalid as error:
                    total.problems.append(str(error))
            if not (total.files or total.problems):
                raise _unknown(given, "has no rule file in it")
        elif not given.is_file():
            raise Invalid("import.missing", f"There is no file {given}.", "Check the path.")
        elif export_file.is_export(given):
            _import_export(client, given, workarea, total)
        elif given.name.lower().endswith(rule_files.SUFFIXES):
            _offer(client, _rules(given), workarea, total)
        else:
            raise _unknown(given, "is neither a rule file nor a Troth export in UTF-8")
    except OSError as error:
        raise Invalid(
            "import.unreadable",
            f"{error.filename or given} cannot be read: {error.strerror}.",
            "Check its permissions.",
        ) from error
    return total


def _unknown(path: Path, cause: str) -> Invalid:
    return Invalid(
        "import.unknown_format",
        f"{path} {cause}.",
        "Give an export, CLAUDE.md, AGENTS.md, MEMORY.md or a Cursor rule file. For a transcript,"
        " run `troth ingest`.",
    )


def _rules(file: Path) -> list[Offer]:
    from troth.capture import rule_files

    place = locate(str(file.parent))
    near = file.is_relative_to(Path.cwd())
    name = (file.relative_to(Path.cwd()) if near else file).as_posix()
    return [
        Offer(
            text=rule.text,
            quotes=[f"{name.encode(errors='replace').decode()}:{rule.line}: {rule.quote}"],
            kind="procedure" if rule.steps else "convention",
            place=place if place.is_project else None,
        )
        for rule in rule_files.read(file)
    ]


def _offer(client: Client, offers: Iterable[Offer], workarea: str | None, total: Imported) -> None:
    waiting = iter(offers)
    while batch := list(islice(waiting, _BATCH)):
        done = client.connection.call(propose_imported, batch, workarea=workarea)
        total.proposed += done.proposed
        total.known += done.known
        total.erased += done.erased
        total.problems += [problem for problem in done.problems if problem not in total.problems]
    total.files += 1


def _import_export(client: Client, path: Path, workarea: str | None, total: Imported) -> None:
    from troth.store.audit import Broken, scratch

    with scratch() as staged:
        try:
            header = _stage(path, staged)
            named = workarea or client.connection.standpoint.workarea
            caller = backup.holder(client) if header.head and not named else None
            if caller and (restored := _restore(caller, staged, header)) is not None:
                total.files, total.restored = 1, restored
                return
        except Broken as broken:
            raise export_file.damaged(
                path, broken.message[0].lower() + broken.message[1:]
            ) from None
    _offer(client, _memories(path, header.person), workarea, total)


def _stage(path: Path, staged: Database) -> Header:
    """Read the whole file, and check its journal if it has one, before anything is written."""
    import apsw

    from troth.store.audit import Audit, Broken, scratch

    schema.create(staged, f"{schema.JOURNAL}; {schema.WORKING}")
    tables: dict[type, str] = {shape: table for table, shape in export_file.TABLES.items()}
    lines = export_file.read(path)
    header = next(lines)
    assert isinstance(header, Header)
    try:
        for shape, run in groupby(lines, type):
            if table := tables.get(shape):
                marks = ", ".join("?" * len(structs.fields(shape)))
                staged.run_many(f"INSERT INTO {table} VALUES ({marks})", map(structs.astuple, run))
            elif shape is export_file.Bookmark:
                bookmarks.load(staged, map(structs.astuple, run))
        if head := header.head:
            row = (schema.VERSION, head.seq, head.at, head.hash, head.signature)
            staged.run("INSERT INTO head VALUES (?, ?, ?, ?, ?, '')", *row)
    except (apsw.ConstraintError, OverflowError, DecodeError):
        raise Broken("journal", "A line is repeated, or has an impossible value.") from None
    if header.head:
        with scratch() as sealed:
            Audit(staged, sealed, lambda done, total: None).check_journal(header.head.public_key)
    return header


def _restore(caller: Caller, staged: Database, header: Header) -> int | None:
    """How many entries the home took, or None if it has a history that the export lacks."""
    from troth.search.audit import check_index
    from troth.store.audit import Audit, Broken, scratch
    from troth.store.copying import copy_rows

    home, head = caller.home, header.head
    assert head
    with home.backend.writing() as db, scratch() as replayed:
        if db.value("SELECT hash FROM journal WHERE seq = ?", head.seq) == head.hash:
            return 0
        if db.value("SELECT seq FROM head") > _NEW_HOME:
            return None
        db.run("DELETE FROM journal")
        db.run("DELETE FROM texts")
        for table in (*export_file.TABLES, "scratchpad", "bookmarks"):
            copy_rows(staged, db, table)
        # The chain goes on under this home's key. The other stays where it was.
        signed = (head.seq, head.at, head.hash, home.signer.sign(head.seq, head.hash))
        db.run("UPDATE head SET seq = ?, at = ?, hash = ?, signature = ?", *signed)
        audit = Audit(db, replayed, caller.progress)
        audit.check_journal(home.signer.public_key)
        audit.replay()
        if not replayed.value("SELECT 1 FROM keys WHERE name = 'owner'"):
            raise Broken("journal", "The journal has no owner.")
        backup.remake(caller, db)
        audit.check_tables()
        check_index(db)
    return head.seq


def _memories(path: Path, person: str) -> Iterator[Offer]:
    for line in export_file.read(path):
        # A retired one with an end was superseded from then, and holds for the time before.
        if isinstance(line, SeenMemory) and (
            line.memory.state in ("approved", "held") or line.memory.valid_until
        ):
            memory = line.memory
            top = root_of(person) if within(memory.workarea, root_of(person)) else UNIVERSE
            yield Offer(
                text=memory.text,
                quotes=[item.quote for item in line.evidence if item.quote] or [memory.text],
                kind=memory.kind,
                layer=memory.layer,
                about=memory.about,
                claim=memory.claim,
                tags=memory.tags,
                said_at=to_micros(memory.said_at),
                valid_from=micros(memory.valid_from),
                valid_until=micros(memory.valid_until),
                id=memory.id,
                below=memory.workarea.split(".")[top.count(".") + 1 :],
            )


@operation("governs", stepwise=True)
def propose_imported(
    caller: Caller, offers: list[Offer], *, workarea: str | None = None
) -> Imported:
    """Hold memories from outside, in the importer's name. Doing it again adds nothing."""
    total = Imported()
    for offer in offers:
        try:
            new = _propose(caller, offer, workarea)
        except ErasedBefore:
            total.erased += 1
        except (Conflict, Invalid) as refusal:
            if refusal.code.startswith("workarea.") and offer.below is None:
                raise
            total.problems.append(str(refusal))
        else:
            total.proposed += new
            total.known += not new
    return total


def _propose(caller: Caller, offer: Offer, workarea: str | None) -> bool:
    with caller.writing(workarea) as writing:
        if offer.id and lookup.visible(writing, [offer.id]):
            return False
        importer, now = writing.key.service("import"), writing.now
        said_at = min(now if offer.said_at is None else max(offer.said_at, 0), now)
        draft = Draft(
            text=offer.text,
            evidence=[Quote(quote, "import", importer.name, said_at) for quote in offer.quotes],
            said_at=said_at,
            kind=offer.kind,
            layer=offer.layer,
            claim=read_claim(caller.home, offer.about, offer.claim) if offer.about else None,
            tags=offer.tags,
            valid_from=offer.valid_from,
            valid_until=offer.valid_until,
        )
        path = _destination(writing, offer)
        said = fingerprint_of(writing, caller.home.redact(draft.text.strip()), draft.claim)
        if writing.db.value(
            "SELECT 1 FROM memories WHERE fingerprint = ? AND author = ? AND workarea = ?"
            " AND state <> 'erased' AND COALESCE(valid_from, 0) = ?",
            *(said, importer.name, path, offer.valid_from or 0),
        ):
            return False
        likeness = survey(writing, draft, path, importer)
        return hold(writing, draft, path, likeness, by=importer).duplicate_of is None


def _destination(writing: Writing, offer: Offer) -> str:
    """What was apart stays apart, and nothing lands where others read unless it is named."""
    if writing.named is None and offer.place:
        return writing.register(offer.place)
    if writing.named is not None or offer.below is None:
        return writing.destination().path
    path = writing.root
    for name in offer.below:
        parent, path = path, f"{path}.{parse_name(name, 'workarea')}"
        if path not in writing.directory.nodes:
            writing.check_may_write(parent)
            writing.append(events.WorkareaCreated(path, writing.key.person))
    return path
