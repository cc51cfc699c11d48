"""The person's own coding agent as the model: how each is run so that it can only answer.

What it is shown is untrusted text, so its tools, hooks and MCP servers are turned off. Its sign-in,
provider and choice of model stay the person's. Files are written into the empty folder it runs in.
"""

import json
import tomllib
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct

from troth.capture.places import folder_of
from troth.capture.programs import find_program
from troth.model.errors import Invalid
from troth.model.hosts import HOSTS

# In place of a coding agent's own instructions, which are thousands of tokens a call.
_ROLE = "You read text and answer with JSON. You have no tools."


class Launch(Struct):
    arguments: list[str]
    environment: dict[str, str] = {}
    files: dict[str, str] = {}


class Agent(NamedTuple):
    host: str
    launch: Callable[[], Launch]

    @property
    def title(self) -> str:
        return HOSTS[self.host].title


def _claude() -> Launch:
    return Launch(
        [
            *("claude", "--print", "--tools", "", "--strict-mcp-config"),
            *("--disable-slash-commands", "--no-session-persistence"),
            *("--settings", "settings.json", "--system-prompt", _ROLE),
        ],
        {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"},
        {"settings.json": json.dumps({"disableAllHooks": True})},
    )


def _codex() -> Launch:
    """It has no one switch for tools. `--ignore-user-config` would lose the person's provider.

    Its newer models are always offered `exec`, which runs no code once its host is off.
    """
    features = (
        *("shell_tool", "unified_exec", "view_image", "image_generation", "browser_use"),
        *("computer_use", "multi_agent", "apps", "plugins", "hooks", "memories", "goals"),
        *("multi_agent_v2", "sleep_tool", "tool_suggest", "code_mode_host"),
    )
    settings = [
        *(f"mcp_servers.{name}.enabled=false" for name in _codex_servers()),
        *("web_search=disabled", "approval_policy=never", "notify=[]", "project_doc_max_bytes=0"),
        *("agents.enabled=false", "skills.include_instructions=false"),
        "tools.experimental_request_user_input.enabled=false",
    ]
    return Launch(
        [
            *("codex", "exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"),
            *(f"--disable={name}" for name in features),
            *(part for setting in settings for part in ("--config", setting)),
            "-",
        ]
    )


def _codex_servers() -> list[str]:
    path = folder_of(HOSTS["codex"]) / "config.toml"
    try:
        return [*tomllib.loads(path.read_text("utf-8-sig")).get("mcp_servers", ())]
    except FileNotFoundError:
        return []
    except (OSError, ValueError, TypeError) as error:
        message = f"{path} cannot be read, so Codex's MCP servers cannot be turned off."
        raise Invalid("host.damaged", message, "Correct that file.") from error


def _gemini() -> Launch:
    """It always saves its session. Transcript readers know it by its opening, and skip it."""
    settings = {
        "tools": {"core": []},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
    }
    return Launch(
        [
            *("gemini", "--skip-trust", "--policy", "policy.toml", "--extensions", "none"),
            *("--allowed-mcp-server-names", "none"),
        ],
        {"GEMINI_SYSTEM_MD": "1", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        {
            "policy.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/system.md": _ROLE,
        },
    )


def _opencode() -> Launch:
    """Its MCP servers still start, but a tool that is denied is not offered to the model."""
    agent = {"mode": "primary", "prompt": _ROLE, "permission": {"*": "deny"}}
    settings = {"agent": {"troth-reader": agent}, "share": "disabled"}
    return Launch(
        ["opencode", "run", "--pure", "--agent", "troth-reader", "--title", "troth"],
        {
            "OPENCODE_DB": ":memory:",
            "OPENCODE_PERMISSION": json.dumps({"*": "deny"}),
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            # Or it takes settings from the folders above, where other users can write.
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        },
    )


def _pi() -> Launch:
    return Launch(
        [
            *("pi", "--print", "--no-tools", "--no-extensions", "--no-skills", "--no-session"),
            *("--no-prompt-templates", "--no-context-files", "--system-prompt", _ROLE),
        ]
    )


AGENTS: dict[str, Agent] = {
    "claude": Agent("claude-code", _claude),
    "codex": Agent("codex", _codex),
    "gemini": Agent("gemini", _gemini),
    "opencode": Agent("opencode", _opencode),
    "pi": Agent("pi", _pi),
}


def installed() -> list[str]:
    """The agents that are on the path and that this user has run. None is started to find out."""
    return [
        name
        for name, agent in AGENTS.items()
        if find_program(name) and folder_of(HOSTS[agent.host]).is_dir()
    ]
