"""Goose: its database, the JSON Lines that it wrote before version 1.10, and its JSON export."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import apsw

from troth.capture.transcripts.reader import Reader, Stored, texts_of
from troth.capture.transcripts.records import Record, by_column, cell, dig, records_in, string

_REFUSED = "The user has declined to run this tool"
_INTERRUPTED = "Interrupted by the user"
# In a session of any other type, a schedule, an agent or a chat's other members write the prompts.
_WITH_THE_PERSON = (None, "user", "terminal", "acp")


class Goose(Reader):
    from_recipe: bool = False  # the next prompt is a recipe's

    def locate(self, path: Path) -> None:
        self.name = string(path.stem)

    def entries(self, record: Record) -> Iterable[Record]:
        if "working_dir" not in record:
            return (record,)
        self.name = string(record.get("id")) or self.name
        self.cwd = string(record["working_dir"])
        self.from_recipe = bool(dig(record, "recipe", "prompt"))
        is_scheduled = bool(record.get("schedule_id"))
        self.delegated = is_scheduled or record.get("session_type") not in _WITH_THE_PERSON
        return records_in(record.get("conversation"))

    def time(self, entry: Record) -> object:
        return entry.get("created")

    def read(self, entry: Record) -> None:
        role, blocks = entry.get("role"), records_in(entry.get("content"))
        # Summaries, and the prompts that follow them, are hidden from the person.
        if role not in ("user", "assistant") or dig(entry, "metadata", "userVisible") is False:
            return
        texts = texts_of([block for block in blocks if block.get("type") == "text"])
        if texts and role == "user" and self.from_recipe:
            role, self.from_recipe = "assistant", False
        self.say("user" if role == "user" else "assistant", *texts)
        for block in blocks:
            match block:
                case {"type": "toolRequest", "toolCall": {"value": dict(call)}}:
                    self.call(call.get("name"), call.get("arguments"), block.get("id"))
                case {"type": "toolResponse", "toolResult": dict(result)}:
                    self._result(result, block.get("id"))

    def _result(self, result: Record, call_id: object) -> None:
        value = result.get("value")
        content = dig(value, "content") or value or result.get("error")
        # The shell returns its output twice: once for the model and once for the screen.
        text = "\n\n".join(dict.fromkeys(texts_of(content)))
        is_error = result.get("status") == "error"
        if text.startswith(_REFUSED):
            self.decline(text, call_id)
        elif is_error and _INTERRUPTED in text[:60]:
            self.decline(text, call_id, "interruption")
        else:
            self.result(text, call_id, failed=is_error or dig(value, "isError"))


def sessions(db: apsw.Connection) -> Iterator[Stored]:
    if "content_json" not in [row[1] for row in db.execute("PRAGMA table_info(messages)")]:
        return  # another program's table of the same name
    query = """SELECT session_id, count(*), total(octet_length(content_json))
               FROM messages GROUP BY 1"""
    for name, *version in db.execute(query).fetchall():
        yield Stored(Goose(host="goose", name=string(name)), version, _records(db, name))


def _records(db: apsw.Connection, name: "apsw.SQLiteValue") -> Iterator[object]:
    for row in by_column(db.execute("SELECT * FROM sessions WHERE id = ?", (name,))):
        yield {**row, "recipe": cell(row.get("recipe_json"))}
    query = "SELECT * FROM messages WHERE session_id = ? ORDER BY id"
    for row in by_column(db.execute(query, (name,))):
        content, metadata = cell(row["content_json"]), cell(row.get("metadata_json"))
        message = {"role": row.get("role"), "created": row.get("created_timestamp")}
        is_whole = isinstance(content, list)
        yield {**message, "content": content, "metadata": metadata} if is_whole else content
