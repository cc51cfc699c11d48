"""Where hosts keep transcripts, and which files in a folder may be one."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from troth.capture.places import locate
from troth.model.hosts import HOSTS

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".zst")
_ARCHIVED = (".jsonl.reset.", ".jsonl.deleted.")  # OpenClaw
_DATABASES = ("state.vscdb", "openclaw-agent.sqlite", "sessions.db")
_ALWAYS_CHATS = ("chat.json", ".messages.json", "api_conversation_history.json")
_SIDE_FOLDERS = {"tool-results", "tool-outputs", "agent-tools", "node_modules", ".git", ".venv"}
_SIDE_FILES = {"history.jsonl", "session_index.jsonl", "sessions.json", "sessions-index.json"}
_SIDE_MARKS = (".superseded-", ".meta.json", ".trajectory", ".checkpoint.")


def host_folders() -> dict[str, list[Path]]:
    """Each host's transcript folders and databases for this user, whether or not they exist."""
    return {name: locate(host, *host.transcripts) for name, host in HOSTS.items()}


class HostFolders:
    """Where those folders are now. Finding them all would be slow for a hook."""

    def __init__(self) -> None:
        self._real: dict[str, tuple[str, ...]] = {}

    def host_of(self, path: Path) -> str | None:
        """The host in whose folder the file really is, once links are followed."""
        real = os.path.realpath(path) + os.sep
        for name, host in HOSTS.items():
            if name not in self._real:
                places = locate(host, *host.transcripts)
                self._real[name] = tuple(os.path.realpath(place) + os.sep for place in places)
            if real.startswith(self._real[name]):
                return name
        return None


def in_host_folder(path: Path) -> bool:
    return HostFolders().host_of(path) is not None


def roots_of(given: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Where to look for transcripts: the paths given, or else every host's that exists."""
    named = [Path(os.path.abspath(os.path.expanduser(path))) for path in given]
    return named or [path for paths in host_folders().values() for path in paths if path.exists()]


def find(paths: Iterable[Path], hosts: HostFolders | None = None) -> Iterator[Path]:
    """Files as given, and the candidate transcripts under each folder, in order of name."""
    for path in paths:
        if os.path.isdir(path):
            yield from _walk(Path(path), hosts := hosts or HostFolders())
        else:
            yield Path(path)


def _walk(root: Path, hosts: HostFolders) -> Iterator[Path]:
    for top, folders, names in os.walk(root):
        folder, real = Path(top), os.path.realpath(top)
        host = hosts.host_of(folder)
        if {"session", "message", "part"} <= set(folders):  # OpenCode's session files lead to these
            folders[:] = ["session"]
        folders[:] = sorted(set(folders) - _SIDE_FOLDERS)
        present = set(names)
        wants_json = host is None or bool({*HOSTS[host].json_folders} & {*Path(real).parts[-2:]})
        if folder.parent.name == "session-state" and "events.jsonl" in present:
            names, folders[:] = ["events.jsonl"], []  # the rest are files that Copilot made
        for name in sorted(names):
            if _is_markdown_history(folder, name) or (
                _is_candidate(name, present)
                and (wants_json or name.endswith(_ALWAYS_CHATS) or not name.endswith(".json"))
            ):
                yield folder / name


def _is_markdown_history(folder: Path, name: str) -> bool:
    in_specstory = folder.parts[-2:] == (".specstory", "history")
    return name == ".aider.chat.history.md" or (in_specstory and name.endswith(".md"))


def _is_candidate(name: str, present: set[str]) -> bool:
    if name in _DATABASES or (name.startswith("opencode") and name.endswith(".db")):
        return True
    if name in _SIDE_FILES or name.startswith("._") or any(mark in name for mark in _SIDE_MARKS):
        return False
    if name.endswith(".zst") and name.removesuffix(".zst") in present:
        return False
    if name.startswith("session-") and name + "l" in present:  # Gemini copied it on resuming
        return False
    return name.lower().endswith(_SUFFIXES) or any(mark in name for mark in _ARCHIVED)
