"""The person's own coding agent as the model: how each is run so that it can only answer.

What it is shown is untrusted text, so its tools, hooks and MCP servers are turned off. Its sign-in,
provider and choice of model stay the person's. Files are written into the empty folder it runs in.
"""

import json
import shlex
import tomllib

from msgspec import Struct

from troth.capture.places import folder_of
from troth.capture.programs import find_program
from troth.model.errors import Invalid
from troth.model.hosts import HOSTS

# In place of a coding agent's own instructions, which are thousands of tokens a call.
_ROLE = "You read text and answer with JSON. You have no tools."
_GEMINI = {"tools": {"core": []}, "hooksConfig": {"enabled": False}, "skills": {"enabled": False}}
_READER = {"mode": "primary", "prompt": _ROLE, "permission": {"*": "deny"}}
_OPENCODE = {"agent": {"troth-reader": _READER}, "share": "disabled"}


class Agent(Struct):
    host: str
    line: str  # the command, quoted as for a POSIX shell
    environment: dict[str, str] = {}
    files: dict[str, str] = {}

    @property
    def title(self) -> str:
        return HOSTS[self.host].title

    def arguments(self) -> list[str]:
        arguments = shlex.split(self.line)
        for name in _codex_servers() if self.host == "codex" else ():
            arguments[-1:-1] = ["--config", f"mcp_servers.{name}.enabled=false"]
        return arguments


AGENTS = {
    "claude": Agent(
        "claude-code",
        "claude --print --tools '' --strict-mcp-config --disable-slash-commands"
        f" --no-session-persistence --settings settings.json --system-prompt '{_ROLE}'",
        {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"},
        {"settings.json": json.dumps({"disableAllHooks": True})},
    ),
    # It has no one switch for tools, and `--ignore-user-config` would lose the person's provider.
    # Its newer models are always offered `exec`, which runs no code once its host is off.
    "codex": Agent(
        "codex",
        "codex exec --skip-git-repo-check --ephemeral --sandbox read-only --disable=shell_tool"
        " --disable=unified_exec --disable=view_image --disable=image_generation"
        " --disable=browser_use --disable=computer_use --disable=multi_agent --disable=apps"
        " --disable=plugins --disable=hooks --disable=memories --disable=goals"
        " --disable=multi_agent_v2 --disable=sleep_tool --disable=tool_suggest"
        " --disable=code_mode_host --config web_search=disabled --config approval_policy=never"
        " --config notify=[] --config project_doc_max_bytes=0 --config agents.enabled=false"
        " --config skills.include_instructions=false"
        " --config tools.experimental_request_user_input.enabled=false -",
    ),
    # It always saves its session. Transcript readers know that by its opening, and skip it.
    "gemini": Agent(
        "gemini",
        "gemini --skip-trust --policy policy.toml --extensions none"
        " --allowed-mcp-server-names none",
        {"GEMINI_SYSTEM_MD": "1", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        {
            "policy.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
            ".gemini/settings.json": json.dumps(_GEMINI),
            ".gemini/system.md": _ROLE,
        },
    ),
    # Its MCP servers still start, but a tool that is denied is not offered to the model.
    "opencode": Agent(
        "opencode",
        "opencode run --pure --agent troth-reader --title troth",
        {
            "OPENCODE_DB": ":memory:",
            "OPENCODE_PERMISSION": json.dumps({"*": "deny"}),
            "OPENCODE_CONFIG_CONTENT": json.dumps(_OPENCODE),
            # Or it takes settings from the folders above, where other users can write.
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        },
    ),
    "pi": Agent(
        "pi",
        "pi --print --no-tools --no-extensions --no-skills --no-session --no-prompt-templates"
        f" --no-context-files --system-prompt '{_ROLE}'",
    ),
}


def _codex_servers() -> list[str]:
    path = folder_of(HOSTS["codex"]) / "config.toml"
    try:
        return [*tomllib.loads(path.read_text("utf-8-sig")).get("mcp_servers", ())]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, TypeError) as error:
        message = f"{path} cannot be read, so Codex's MCP servers cannot be turned off."
        raise Invalid("host.damaged", message, "Correct that file.") from error


def installed() -> list[str]:
    """The agents that are on the path and that this user has run. None is started to find out."""
    return [
        name
        for name, agent in AGENTS.items()
        if find_program(name) and folder_of(HOSTS[agent.host]).is_dir()
    ]
