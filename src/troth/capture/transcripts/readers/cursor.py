"""Cursor: the agent's JSON Lines, and the editor's `state.vscdb`."""

import re
from collections.abc import Iterator
from pathlib import Path

import apsw

from troth.capture.host_folders import host_folders
from troth.capture.injected import strip_blocks
from troth.capture.places import folders_called
from troth.capture.transcripts.reader import Reader, Stored, texts_of
from troth.capture.transcripts.records import Record, cell, dig, records_in, string


class Cursor(Reader):
    def locate(self, path: Path) -> None:
        for folder in path.parents[:3]:
            if folder.name == "agent-transcripts":
                self.name = string(path.stem)
                self.delegated = path.parent.name == "subagents"
                top, slug = path.anchor, _slug(folder.parent.name)
                if path.drive and slug[1:2] == "-":  # on Windows, as in `d-code-shop`
                    top, slug = f"{slug[0].upper()}:/", slug[0].upper() + slug[1:]
                places = [*folders_called(slug, top, _slug, through_links=False)]
                self.cwd = string(str(places[0])) if len(places) == 1 else None

    def time(self, entry: Record) -> object:
        return entry.get("createdAt") or entry.get("timestamp")

    def read(self, entry: Record) -> None:
        match entry:
            case {"role": "user", "message": {"content": content}}:
                self.message("user", content)
            case {"role": "assistant", "message": {"content": content}}:
                calls = [block for block in records_in(content) if "text" not in block]
                self.message("assistant", [*_without_mark(content), *calls])
            case {"composerId": _}:
                self.cwd = string(dig(entry, "workspaceIdentifier", "uri", "fsPath"))
                self.delegated = bool(entry.get("subagentInfo"))
            case {"type": 1, "text": str(text)} if not entry.get("isSimulatedMsg"):
                self.say("user", text)
            case {"type": 2}:
                self.say("assistant", *_without_mark(entry.get("text")))
                if name := dig(tool := entry.get("toolFormerData"), "name"):
                    self.call(name, dig(tool, "rawArgs") or dig(tool, "params"))
                    self.result(dig(tool, "result"), failed=dig(tool, "status") == "error")

    def own_words(self, text: str) -> str:
        _, found, query = text.rpartition("<user_query>")
        if found:
            return super().own_words(query.partition("</user_query>")[0])
        return super().own_words(strip_blocks(text, "[a-z]{1,20}_[a-z_]{1,40}|rules|timestamp"))


def _without_mark(content: object) -> list[str]:
    """Cursor leaves this word where it removed the model's thinking."""
    return [text.removesuffix("[REDACTED]") for text in texts_of(content)]


def _slug(name: str) -> str:
    """A name in another script leaves no trace in it."""
    return re.sub("[^A-Za-z0-9]+", "-", name).strip("-")


def sessions(db: apsw.Connection) -> Iterator[Stored]:
    # A chat that also has a transcript file is read from there, so that it is not stored twice.
    projects = host_folders()["cursor"][0]
    in_files = {path.stem for path in projects.glob("*/agent-transcripts/*")}
    for key, *version in db.execute(
        """SELECT key, octet_length(value), (
               SELECT total(octet_length(b.value)) FROM cursorDiskKV b
               WHERE b.key > 'bubbleId:' || substr(c.key, 14) || ':'
                 AND b.key < 'bubbleId:' || substr(c.key, 14) || ';')
           FROM cursorDiskKV c WHERE key > 'composerData:' AND key < 'composerData;'"""
    ).fetchall():
        name = str(key).partition(":")[2]
        if name not in in_files:
            yield Stored(Cursor(host="cursor", name=string(name)), version, _bubbles(db, name))


def _bubbles(db: apsw.Connection, name: str) -> Iterator[object]:
    def value(key: str) -> object:
        return cell(db.execute("SELECT value FROM cursorDiskKV WHERE key = ?", (key,)).get) or {}

    chat = value(f"composerData:{name}")
    yield {**chat, "composerId": name} if isinstance(chat, dict) else chat
    yield from records_in(dig(chat, "conversation"))
    for header in records_in(dig(chat, "fullConversationHeadersOnly")):
        yield value(f"bubbleId:{name}:{string(header.get('bubbleId'))}")
