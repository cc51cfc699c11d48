"""Where hosts keep transcripts, and which files in a folder may be one."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".zst")
_ARCHIVED = (".jsonl.reset.", ".jsonl.deleted.")  # OpenClaw
_DATABASES = ("state.vscdb", "openclaw-agent.sqlite")
_SIDE_FOLDERS = {"tool-results", "tool-outputs", "agent-tools", "node_modules", ".git", ".venv"}
_SIDE_FILES = {"history.jsonl", "session_index.jsonl", "sessions.json", "sessions-index.json"}
_SIDE_MARKS = (".superseded-", ".meta.json", ".trajectory", ".checkpoint.")
# In a host's own folder, settings and caches are JSON too. These folders hold its JSON transcripts.
_JSON_FOLDERS = {"gemini": "chats", "opencode": "session"}


def host_folders() -> dict[str, list[Path]]:
    """Each host's transcript folders and databases for this user, whether or not they exist."""
    home = Path.home()

    def setting(name: str, default: Path) -> Path:
        return Path(os.path.expanduser(os.environ.get(name) or default))

    data = setting("XDG_DATA_HOME", home / ".local/share")
    if sys.platform == "darwin":
        editors = home / "Library/Application Support"
    elif sys.platform == "win32":
        editors = setting("APPDATA", home / "AppData/Roaming")
    else:
        editors = setting("XDG_CONFIG_HOME", home / ".config")
    codex = setting("CODEX_HOME", home / ".codex")
    pi = setting("PI_CODING_AGENT_DIR", home / ".pi/agent")
    openclaw = setting("OPENCLAW_STATE_DIR", setting("OPENCLAW_HOME", home) / ".openclaw")
    return {
        "claude-code": [setting("CLAUDE_CONFIG_DIR", home / ".claude") / "projects"],
        "codex": [codex / "sessions", codex / "archived_sessions"],
        "gemini": [setting("GEMINI_CLI_HOME", home) / ".gemini/tmp"],
        "pi": [setting("PI_CODING_AGENT_SESSION_DIR", pi / "sessions")],
        "omp": [
            home / ".omp/agent/sessions",
            *sorted(home.glob(".omp/profiles/*/agent/sessions")),
            data / "omp/sessions",
        ],
        "cursor": [home / ".cursor/projects", editors / "Cursor/User/globalStorage/state.vscdb"],
        "windsurf": [home / ".windsurf/transcripts"],
        "opencode": [
            data / "opencode" / setting("OPENCODE_DB", Path("opencode.db")),
            data / "opencode/storage/session",
        ],
        "openclaw": [
            *sorted(openclaw.glob("agents/*/agent/openclaw-agent.sqlite")),
            *sorted(openclaw.glob("agents/*/sessions")),
        ],
        "agent-zero": [Path("/a0/usr/chats"), home / "agent-zero/usr/chats"],
    }


def host_of(path: Path) -> str | None:
    """The host in whose folder the file really is, once links are followed."""
    real = os.path.realpath(path) + os.sep
    for host, places in host_folders().items():
        if any(real.startswith(os.path.realpath(place) + os.sep) for place in places):
            return host
    return None


def in_host_folder(path: Path) -> bool:
    return host_of(path) is not None


def find(paths: Iterable[Path]) -> Iterator[Path]:
    """Files as given, and the candidate transcripts under each folder, in order of name."""
    for path in paths:
        if os.path.isdir(path):
            yield from _walk(Path(path))
        else:
            yield Path(path)


def _walk(root: Path) -> Iterator[Path]:
    hosts = [
        (os.path.realpath(place) + os.sep, host)
        for host, places in host_folders().items()
        for place in places
    ]
    for top, folders, names in os.walk(root):
        folder, real = Path(top), os.path.realpath(top) + os.sep
        host = next((host for place, host in hosts if real.startswith(place)), None)
        if {"session", "message", "part"} <= set(folders):  # OpenCode's session files lead to these
            folders[:] = ["session"]
        folders[:] = sorted(set(folders) - _SIDE_FOLDERS)
        present = set(names)
        wants_json = host is None or _JSON_FOLDERS.get(host) in Path(real).parts[-2:]
        for name in sorted(names):
            if _is_candidate(name, present) and (
                wants_json or name == "chat.json" or not name.endswith(".json")
            ):
                yield folder / name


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
