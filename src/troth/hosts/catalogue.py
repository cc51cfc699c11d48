"""What Troth puts in each host's settings. Each host has a function of its own name."""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from msgspec import Struct

from troth.capture.places import locate
from troth.hosts.hook import TIME_LIMIT
from troth.hosts.settings import MARK, Keys, Own, Settings
from troth.model.hosts import HOSTS

File = Settings | Own

_ASSETS = Path(__file__).with_name("assets")
_TIMEOUT = TIME_LIMIT + 2  # seconds, so that the hook stops itself first
_EXTENSION_TOOLS = ("memory_write", "memory_read", "memory_search", "scratchpad", "session_search")
_PLAIN = re.compile(r"[\w/.-][\w/.:~-]*")  # means the same to bash, PowerShell and cmd
_IN_GIT_BASH = ("claude-code", "goose")  # on Windows, where the others use PowerShell
# The others read ~/.agents as well as their own folder, and object to a second copy of the skill.
_OWN_SKILLS, _NO_SKILLS = ("claude-code", "windsurf", "openclaw"), ("agent-zero", "claude-desktop")


class Link(Struct):
    """One host's connection to a home."""

    host: str
    folder: str
    program: list[str]  # `troth`, by a path that works from anywhere
    python: str
    options: list[str]
    key: str = ""  # its name
    server: str | None = None
    chosen: dict[str, str] = {}  # the `folder` and `workarea` that were asked for

    def hook(self) -> list[str]:
        return [*self.program, "hook", self.host, *self.options]

    def mcp(self) -> list[str]:
        return [*self.program, "mcp", "--host", self.host, *self.options]

    def files(self) -> list[File]:
        folder = Path(self.folder)
        files: list[File] = globals()[f"_{self.host.replace('-', '_')}"](self, folder)
        if self.host not in _NO_SKILLS:
            above = folder if self.host in _OWN_SKILLS else Path.home() / ".agents"
            files.append(_asset("SKILL.md", above / "skills/troth/SKILL.md"))
        return files


def mcp_server(link: Link) -> dict[str, Any]:
    command, *arguments = link.mcp()
    return {"command": command, "args": arguments}


def _mcp(link: Link, table: str = "mcpServers") -> dict[Keys, Any]:
    return {(table, "troth"): mcp_server(link)}


def _hooks(link: Link, **more: object) -> dict[Keys, Any]:
    host, handler = HOSTS[link.host], {"command": command_line(link.host, link.hook()), **more}
    matchers = {event: {"matcher": tools} for event, tools in (host.tools or {}).items()}
    return {("hooks", event): handler | matchers.get(event, {}) for event in host.events}


def _grouped_hooks(link: Link, timeout: int = _TIMEOUT) -> dict[Keys, Any]:
    """Here the matcher belongs to a group, which has a list of commands."""
    groups = _hooks(link)
    for group in groups.values():
        group["hooks"] = [{"command": group.pop("command"), "type": "command", "timeout": timeout}]
    return groups


def _asset(name: str, path: Path, **settings: object) -> Own:
    text = (_ASSETS / name).read_text("utf-8")
    return Own(path, text.replace('"SETTINGS"', json.dumps(json.dumps(settings))))


def _plugin(name: str, path: Path, link: Link) -> Own:
    """A host's JavaScript plugin, after the code that they all use to reach the hook."""
    bridge = _asset("bridge.js", path, hook=link.hook(), folder=link.folder)
    return Own(path, bridge.text + (_ASSETS / name).read_text("utf-8"))


def _unasked_tools() -> list[str]:
    """Those that a host may run without asking: they read, or keep the agent's own checklist."""
    from troth.mcp.tools import TOOLS

    return [name for name, tool in TOOLS.items() if tool.effect == "reads" or name == "scratchpad"]


def _claude_code(link: Link, folder: Path) -> list[File]:
    moved = os.environ.get("CLAUDE_CONFIG_DIR") or folder != Path.home() / ".claude"
    off = ("disableAllHooks",), True
    allowed: dict[Keys, list[str]] = {
        ("permissions", "allow"): [f"mcp__troth__{name}" for name in _unasked_tools()]
    }
    return [
        Settings(folder / "settings.json", {}, _grouped_hooks(link), hooks_off=off, listed=allowed),
        Settings((folder if moved else Path.home()) / ".claude.json", _mcp(link)),
    ]


def _codex(link: Link, folder: Path) -> list[File]:
    hooks = _grouped_hooks(link)
    hooks["hooks", "SessionEnd"]["hooks"][0]["timeout"] = 3  # the most that Codex allows
    off = ("features", "hooks"), False
    server = _mcp(link, "mcp_servers")
    # It runs the reading tools unasked already, because of their annotations.
    server["mcp_servers", "troth"]["tools"] = {"scratchpad": {"approval_mode": "approve"}}
    return [
        Settings(folder / "hooks.json", hooks=hooks),
        Settings(folder / "config.toml", server, empty="", hooks_off=off),
    ]


def _gemini(link: Link, folder: Path) -> list[File]:
    hooks = _grouped_hooks(link, _TIMEOUT * 1000)
    # The automatic one fires before every call to the model, whether or not it then compresses.
    hooks["hooks", "PreCompress"]["matcher"] = "manual"
    off = ("hooksConfig", "enabled"), False
    # At the lowest priority, so that any rule of the person's own comes first.
    allowed = {"mcpName": "troth", "toolName": _unasked_tools(), "decision": "allow", "priority": 0}
    rule = "".join(f"{name} = {json.dumps(value)}\n" for name, value in allowed.items())
    return [
        Settings(folder / "settings.json", _mcp(link), hooks, hooks_off=off),
        Own(folder / "policies/troth.toml", f"# {MARK}.\n[[rule]]\n{rule}"),
    ]


def _pi(link: Link, folder: Path) -> list[File]:
    from troth.mcp.tools import TOOLS

    extension = _asset(
        "troth.ts",
        folder / "extensions/troth.ts",
        hook=link.hook(),
        mcp=link.mcp(),
        ok=[link.python, "-P", "-m", "troth.cli.slash", *link.options],
        tools=[TOOLS[name].definition() for name in _EXTENSION_TOOLS],
    )
    return [extension]


_omp = _pi


def _cursor(link: Link, folder: Path) -> list[File]:
    hooks = _hooks(link, timeout=_TIMEOUT)
    server = mcp_server(link)  # Cursor does not start it in the project
    server["args"] += ["--directory", "${workspaceFolder}"]
    return [
        Settings(folder / "hooks.json", hooks=hooks, empty='{\n  "version": 1\n}\n'),
        Settings(folder / "mcp.json", {("mcpServers", "troth"): server}),
    ]


def _windsurf(link: Link, folder: Path) -> list[File]:
    return [
        Settings(folder / "hooks.json", hooks=_hooks(link, show_output=False)),
        Settings(folder / "mcp_config.json", _mcp(link)),
    ]


def _opencode(link: Link, folder: Path) -> list[File]:
    spellings = [folder / "opencode.json", folder / "opencode.jsonc"]
    path = next(filter(Path.exists, spellings), spellings[0])
    return [
        Settings(path, {("mcp", "troth"): {"type": "local", "command": link.mcp()}}),
        _plugin("opencode.js", folder / "plugins/troth.js", link),
    ]


def _openclaw(link: Link, folder: Path) -> list[File]:
    [path] = locate(HOSTS[link.host], "$OPENCLAW_CONFIG_PATH") or [folder / "openclaw.json"]
    plugin = {"enabled": True, "hooks": {"allowConversationAccess": True}}
    members: dict[Keys, Any] = {
        ("mcp", "servers", "troth"): mcp_server(link),
        ("plugins", "entries", "troth"): plugin,
    }
    return [
        Settings(path, members),
        _plugin("openclaw.js", folder / "extensions/troth/index.mjs", link),
        _asset("openclaw.json", folder / "extensions/troth/openclaw.plugin.json"),
    ]


def _agent_zero(link: Link, folder: Path) -> list[File]:
    plugin, points = folder / "plugins/troth", ("message_loop_prompts_after", "monologue_end")
    paths = (plugin / "extensions/python" / point / "_55_troth.py" for point in points)
    extensions = (_asset("agent-zero.py.in", path, hook=link.hook()) for path in paths)
    return [_asset("agent-zero.yaml", plugin / "plugin.yaml"), *extensions]


def _copilot(link: Link, folder: Path) -> list[File]:
    hooks = _hooks(link, type="command", timeout=_TIMEOUT)
    server = {"type": "stdio", **mcp_server(link)}
    editors = locate(HOSTS[link.host], "{editors}/Code*/User")
    return [
        Settings(folder / "hooks/troth.json", hooks=hooks, empty='{\n  "version": 1\n}\n'),
        Settings(folder / "mcp-config.json", {("mcpServers", "troth"): {**server, "tools": ["*"]}}),
        *(Settings(editor / "mcp.json", {("servers", "troth"): server}) for editor in editors),
    ]


def _cline(link: Link, folder: Path) -> list[File]:
    own = locate(HOSTS[link.host], "$CLINE_DATA_DIR/settings") or [folder / "data/settings"]
    older = locate(
        HOSTS[link.host], "{editors}/*/User/globalStorage/saoudrizwan.claude-dev/settings"
    )
    return [
        _plugin("cline.js", folder / "plugins/troth.js", link),
        *(Settings(each / "cline_mcp_settings.json", _mcp(link)) for each in own + older),
    ]


def _goose(link: Link, folder: Path) -> list[File]:
    """As a plugin, which leaves its YAML settings alone."""
    [agents] = locate(HOSTS[link.host], "$GOOSE_PATH_ROOT/.agents|~/.agents")
    plugin = agents / "plugins/troth"
    return [
        Settings(plugin / "plugin.json", {("name",): "troth", ("version",): "1.0.0"}),
        Settings(plugin / "hooks/hooks.json", hooks=_grouped_hooks(link)),
        Settings(plugin / ".mcp.json", _mcp(link)),
    ]


def _devin(link: Link, folder: Path) -> list[File]:
    return [
        Settings(folder / "config.json", hooks=_grouped_hooks(link)),
        Settings(folder / "mcp_config.json", _mcp(link)),
    ]


def _amp(link: Link, folder: Path) -> list[File]:
    spellings = [folder / "settings.json", folder / "settings.jsonc"]
    return [
        _plugin("amp.js", folder / "plugins/troth.ts", link),
        Settings(next(filter(Path.exists, spellings), spellings[0]), _mcp(link, "amp.mcpServers")),
    ]


def _zed(link: Link, folder: Path) -> list[File]:
    return [Settings(folder / "settings.json", _mcp(link, "context_servers"))]


def _claude_desktop(link: Link, folder: Path) -> list[File]:
    return [Settings(folder / "claude_desktop_config.json", _mcp(link))]


def command_line(host: str, words: list[str]) -> str:
    """A hook's command, as a line for the shell in which its host runs it."""
    if sys.platform != "win32":
        return shlex.join(words)
    words = [word.replace("\\", "/") for word in words]
    if host in _IN_GIT_BASH:
        return " ".join(word if _PLAIN.fullmatch(word) else shlex.quote(word) for word in words)
    line = " ".join(map(_quoted, words))
    if line.startswith("'"):  # without the `&`, it is a string and no command
        line = f"& {line}"
    # Left to itself, PowerShell turns every failure into 1, and a refusal must be 2.
    return f"{line}; exit $LASTEXITCODE" if HOSTS[host].answer in ("status", "devin") else line


def _quoted(word: str) -> str:
    """PowerShell takes curly quotes for straight ones."""
    return word if _PLAIN.fullmatch(word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
