"""claude-mem's SQLite file: its observations, and what each session's summary says was learned."""

import json
from contextlib import closing, suppress
from pathlib import Path

import apsw

from troth.capture.other_systems import Item, opening
from troth.capture.transcripts.records import Record, by_column
from troth.model.dates import parse_time
from troth.model.errors import Invalid

FILE = "claude-mem.db"


def recognises(path: Path) -> bool:
    return opening(path).startswith("SQLite format 3")


def read(path: Path) -> list[Item]:
    """Read-only, and with what a running worker has not yet moved out of the write-ahead log."""
    tables = {"observations": _observation, "session_summaries": _summary}
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(2000)
            items = [
                read_row(row)
                for table, read_row in tables.items()
                for row in by_column(db.execute(f"SELECT * FROM {table} ORDER BY id"))
            ]
    except (apsw.Error, UnicodeDecodeError, KeyError) as error:
        raise Invalid(
            "import.unknown_format",
            f"The database {path} is not claude-mem's, or is locked or damaged ({error}).",
            f"Give ~/.claude-mem/{FILE}. For an agent's own database, run `troth ingest`.",
        ) from None
    return [item for item in items if item.text]


def _words(row: Record, *columns: str) -> list[str]:
    return [text for column in columns if (text := str(row.get(column) or "").strip())]


def _listed(row: Record, column: str) -> list[str]:
    found: object = _words(row, column)
    with suppress(ValueError):
        found = json.loads(str(row.get(column) or "[]"))
    return [str(each).strip() for each in found if each] if isinstance(found, list) else []


def _observation(row: Record) -> Item:
    facts, story = _listed(row, "facts"), _words(row, "narrative", "text")
    heading = _words(row, "title", "subtitle")
    if row.get("subtitle") == "Manual memory" and story:  # its title may only be how it begins
        heading = [x for x in heading[:-1] if not story[0].startswith(x.removesuffix("..."))]
    quote = [f"claude-mem observation {row['id']}:", *(story or heading)]
    if files := _listed(row, "files_modified"):
        quote.append(f"Changed: {', '.join(files)}")
    text = "\n".join([*filter(None, [": ".join(heading)]), *([f"- {x}" for x in facts] or story)])
    return _item(row, text, " ".join(quote))._replace(
        kind="decision" if row["type"] == "decision" else "fact",
        tags=(*_words(row, "type"), *_listed(row, "concepts")),
    )


def _summary(row: Record) -> Item:
    quote = " ".join([f"claude-mem summary {row['id']}:", *_words(row, "request", "completed")])
    return _item(row, "".join(_words(row, "learned")), quote)


def _item(row: Record, text: str, quote: str) -> Item:
    # A worktree's project is named `repository/worktree`.
    project = str(row.get("merged_into_project") or row["project"]).partition("/")[0]
    return Item(text, quote, said_at=parse_time(row["created_at"]), project=project)
