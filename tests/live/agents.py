"""The real agents: how each is pointed at the scripted model, started, and told to use a tool."""

import json
from collections.abc import Callable
from typing import NamedTuple

from live.playing import Call

KEY = "made-up-key"
GO_ON = "Go on."


def _fill_the_context(user, prompt):
    user.model.is_full = True
    user.model.scripts["Continue if you have next steps"] = ["Done."]  # as OpenCode then asks
    user.ask(prompt)


def _type_compact(user, prompt):
    user.ask(prompt)
    user.run(user.program, *user.agent.resume, "/compact")


def _lower_the_threshold(user, prompt):
    """Gemini counts tokens itself, and compresses after the next prompt's hook has run."""
    user.ask(prompt, user.agent.shell("seq 3000"))
    usual = (path := user.home / ".gemini/settings.json").read_text()
    settings = json.loads(usual)
    settings["model"]["compressionThreshold"] = 0.0001
    user.write(path, settings)
    user.ask(GO_ON, resume=True)
    user.write(path, usual)


class Agent(NamedTuple):
    program: str
    environment: dict[str, str]  # `URL` is the model's
    files: dict[str, object]  # under HOME
    start: list[str]  # arguments before the prompt
    resume: list[str]
    shell: Callable[[str], Call]
    read: Callable[[str], Call]
    write: Callable[[str], Call]
    memory_tool: Callable[[str, dict], list[Call]]
    delegate: Callable[[str], list] | None = None
    compact: Callable = _fill_the_context  # has a session on a prompt, which is then compacted
    dead_tools: tuple = ()  # that it offers even as the extracting model, and that do nothing
    report: tuple = ("Done.",)  # how a subagent ends


_CODEX = """\
model_provider = "scripted"
check_for_update_on_startup = false
model_auto_compact_token_limit = 150000
mcp_optional_startup_grace_ms = 30000  # so that a busy machine does not decide a test
sandbox_mode = "workspace-write"

[sandbox_workspace_write]
exclude_slash_tmp = true

[analytics]
enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "URL/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
"""


def _in_code(name, given):
    """Codex's default model calls tools from JavaScript."""
    patience = '// @exec: {"yield_time_ms": 200000}'
    return Call("exec", f"{patience}\ntext(await tools.{name}({json.dumps(given)}))")


def _exec_command(line):
    return _in_code("exec_command", {"cmd": line, "yield_time_ms": 30_000})


AGENTS = {
    "claude-code": Agent(
        "claude",
        {
            "ANTHROPIC_BASE_URL": "URL",
            "ANTHROPIC_AUTH_TOKEN": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            # As its editor extension starts it. A prompt given to plain `-p` may be a program's.
            "CLAUDE_CODE_ENTRYPOINT": "claude-vscode",
        },
        {
            ".claude/settings.json": {
                "permissions": {"defaultMode": "default", "allow": ["Bash", "Write"]}
            }
        },
        start=["-p"],
        resume=["--continue", "-p"],
        shell=lambda line: Call("Bash", {"command": line}),
        read=lambda path: Call("Read", {"file_path": path}),
        write=lambda path: Call("Write", {"file_path": path, "content": "new"}),
        memory_tool=lambda name, given: [
            Call("ToolSearch", {"query": f"select:mcp__troth__{name}"}),
            Call(f"mcp__troth__{name}", given),
        ],
        delegate=lambda task: [
            Call("Agent", {"description": "Look", "prompt": task, "run_in_background": False})
        ],
        compact=_type_compact,
    ),
    "codex": Agent(
        "codex",
        {"SCRIPTED_KEY": KEY},
        {".codex/config.toml": _CODEX},
        start=["exec"],
        resume=["exec", "resume", "--last"],
        shell=_exec_command,
        read=lambda path: _exec_command(f"cat {path}"),
        write=lambda path: _in_code(
            "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch"
        ),
        memory_tool=lambda name, given: [_in_code(f"mcp__troth__{name}", given)],
        delegate=lambda task: [
            Call(
                "spawn_agent",
                {"task_name": "look", "message": task, "fork_turns": "none"},
                "collaboration",
            ),
            Call("wait_agent", {"timeout_ms": 200_000}, "collaboration"),
        ],
        dead_tools=("exec", "wait", "send_message_to_user_async"),
    ),
    "gemini": Agent(
        "gemini",
        {
            "GOOGLE_GEMINI_BASE_URL": "URL",
            "GEMINI_API_KEY": KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        },
        {
            ".gemini/settings.json": {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "model": {"name": "gemini-2.5-pro"},
                "privacy": {"usageStatisticsEnabled": False},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
                "tools": {"allowed": ["run_shell_command", "write_file"]},
            }
        },
        start=["-p"],
        resume=["--resume", "latest", "-p"],
        shell=lambda line: Call("run_shell_command", {"command": line}),
        read=lambda path: Call("read_file", {"file_path": path}),
        write=lambda path: Call("write_file", {"file_path": path, "content": "new"}),
        memory_tool=lambda name, given: [Call(f"mcp_troth_{name}", given)],
        delegate=lambda task: [Call("invoke_agent", {"agent_name": "generalist", "prompt": task})],
        compact=_lower_the_threshold,
        report=(Call("complete_task", {"result": {"response": "Done."}}),),
    ),
    "opencode": Agent(
        "opencode",
        {
            f"OPENCODE_DISABLE_{name}": "1"
            for name in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        },
        {
            ".config/opencode/opencode.json": {
                "$schema": "https://opencode.ai/config.json",
                "model": "scripted/scripted",
                "provider": {
                    "scripted": {
                        "npm": "@ai-sdk/openai-compatible",
                        "options": {"baseURL": "URL/v1", "apiKey": KEY},
                        "models": {"scripted": {"limit": {"context": 200_000, "output": 4000}}},
                    }
                },
            }
        },
        start=["run"],
        resume=["run", "--continue"],
        shell=lambda line: Call("bash", {"command": line, "description": "Run"}),
        read=lambda path: Call("read", {"filePath": path}),
        write=lambda path: Call("write", {"filePath": path, "content": "new"}),
        memory_tool=lambda name, given: [Call(f"troth_{name}", given)],
        delegate=lambda task: [
            Call("task", {"description": "Look", "prompt": task, "subagent_type": "general"})
        ],
    ),
    "openclaw": Agent(
        "openclaw",
        {},
        {
            ".openclaw/openclaw.json": {
                "agents": {
                    "defaults": {
                        "model": {"primary": "scripted/scripted"},
                        "workspace": "~/shop",
                        "skipBootstrap": True,
                    }
                },
                "models": {
                    "providers": {
                        "scripted": {
                            "baseUrl": "URL/v1",
                            "api": "openai-completions",
                            "apiKey": KEY,
                            "models": [
                                {"id": "scripted", "name": "Scripted", "contextWindow": 200_000}
                            ],
                        }
                    }
                },
                "plugins": {"allow": ["troth"]},  # it starts sooner without its own
                "tools": {"toolSearch": False},
            }
        },
        start=["agent", "--local", "--agent", "main", "--message"],
        resume=["agent", "--local", "--agent", "main", "--message"],
        shell=lambda line: Call("exec", {"command": line}),
        read=lambda path: Call("read", {"path": path}),
        write=lambda path: Call("write", {"path": path, "content": "new"}),
        memory_tool=lambda name, given: [Call(f"troth__{name}", given)],
    ),
    "pi": Agent(
        "pi",
        {"PI_OFFLINE": "1"},
        {
            ".pi/agent/settings.json": {
                "defaultProvider": "scripted",
                "defaultModel": "scripted",
                "compaction": {"keepRecentTokens": 1},
            },
            ".pi/agent/models.json": {
                "providers": {
                    "scripted": {
                        "baseUrl": "URL/v1",
                        "api": "openai-completions",
                        "apiKey": KEY,
                        "models": [{"id": "scripted", "contextWindow": 200_000}],
                    }
                }
            },
        },
        start=["-p"],
        resume=["--continue", "-p"],
        shell=lambda line: Call("bash", {"command": line}),
        read=lambda path: Call("read", {"path": path}),
        write=lambda path: Call("write", {"path": path, "content": "new"}),
        memory_tool=lambda name, given: [Call(name, given)],
    ),
}
