"""The agent programs that Troth knows, one record each. Hooks import this, so it is only data.

`hosts/catalogue.py` has a function named after each, which lists the files that connect it.

A place is a path that may hold `~`, `*`, `$VARIABLE`, `{folder}` (the host's), `{project}`,
`{data}`, `{config}` and `{editors}` (the system's). Of several joined by `|`, the first counts
whose variables are set, and that exists if it is written out in full. `capture/places.py` looks
them up.
"""

from typing import Literal

from troth.model import NamedTuple

# `before` and `after` are around a tool call, and `failure` is after one that the host saw fail.
Moment = Literal[
    "start", "subagent", "prompt", "before", "after", "failure", "stop", "compact", "end"
]

Answer = Literal["nested", "copilot", "devin", "gemini", "flat", "status"]  # see `hosts/replies.py`

# Codex uses these names too, and so do Troth's own extensions. Cursor also runs Claude Code's
# hooks, but under its own names for the events, so they do not fire twice.
CLAUDE_EVENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "failure",
    "Stop": "stop",
    "PreCompact": "compact",
    "SessionEnd": "end",
}


class Host(NamedTuple):
    title: str
    folder: str  # of its settings, which exists once it has run
    transcripts: tuple[str, ...] = ()  # folders and databases
    reader: str | None = None  # a module of `capture/transcripts/readers/`
    shell_marks: tuple[str, ...] = ()  # variables that it sets in its agent's shell
    events: dict[str, Moment] = CLAUDE_EVENTS  # of its hooks
    tools: dict[str, str] | None = None  # by event, a pattern for the tools that it is wanted for
    answer: Answer = "nested"
    tells: Literal["before", "after", "never"] = "before"  # when it takes text about a tool call
    asks_at: tuple[str, ...] = ()  # the events at which it can ask its person
    briefs_with_prompt: bool = False  # and not when the session starts
    summary_mark: str = ""  # in its transcript, after a compaction that no hook hears of
    session_file: str | None = None  # a place with `{session}`, for events that name no transcript
    json_folders: tuple[str, ...] = ()  # where `.json` files are transcripts, and not settings
    templates: tuple[str, ...] = ()  # prompts that it expands, and records as if they were typed
    spellings: tuple[str, ...] = ()
    next_step: str = "Start a new session."  # after `troth connect`


_GOOSE_SESSIONS = (
    "$GOOSE_PATH_ROOT/data/sessions|$APPDATA/Block/goose/data/sessions|{data}/goose/sessions"
)
_OPENCODE_DATABASE = "{data}/opencode/$OPENCODE_DB|{data}/opencode/opencode.db"

HOSTS = {
    "omp": Host(  # before Claude Code, whose shell mark it sets too
        "OMP",
        folder="~/.omp/agent",
        transcripts=(
            "{folder}/sessions",
            "~/.omp/profiles/*/agent/sessions",
            "{data}/omp/sessions",
        ),
        reader="pi",
        shell_marks=("OMPCODE",),
        asks_at=("PreToolUse",),
        templates=(
            "{folder}/prompts",
            "{folder}/commands",
            "{project}/.omp/prompts",
            "{project}/.omp/commands",
            "~/.claude/commands",
            "{project}/.claude/commands",
        ),
        spellings=("oh-my-pi",),
        next_step="Start OMP and type /ok.",
    ),
    "claude-code": Host(
        "Claude Code",
        folder="$CLAUDE_CONFIG_DIR|~/.claude",
        transcripts=("{folder}/projects",),
        reader="claude_code",
        shell_marks=("CLAUDECODE",),
        tools={
            "PreToolUse": "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit",
            "PostToolUse": "Bash",  # a pipe can hide a failure
            "PostToolUseFailure": "Bash|PowerShell",
        },
        asks_at=("PreToolUse",),
        spellings=("claude",),
    ),
    "codex": Host(
        "Codex",
        folder="$CODEX_HOME|~/.codex",
        transcripts=("{folder}/sessions", "{folder}/archived_sessions"),
        reader="codex",
        shell_marks=("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
        events={name: at for name, at in CLAUDE_EVENTS.items() if at != "failure"},
        tools={"PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash"},
        asks_at=(),  # it runs a call that a hook answers with `ask`
        templates=("{folder}/prompts",),
        next_step="Start Codex and trust the new hooks in /hooks: until then it skips them.",
    ),
    "gemini": Host(
        "Gemini CLI",
        folder="$GEMINI_CLI_HOME/.gemini|~/.gemini",
        transcripts=("{folder}/tmp",),
        reader="gemini",
        shell_marks=("GEMINI_CLI",),
        events={
            "SessionStart": "start",
            "BeforeAgent": "prompt",
            "BeforeTool": "before",
            "AfterTool": "after",
            "AfterAgent": "stop",
            "PreCompress": "compact",
            "SessionEnd": "end",
        },
        tools=dict.fromkeys(
            ("BeforeTool", "AfterTool"), "^(run_shell_command|read_file|write_file|replace)$"
        ),
        answer="gemini",
        tells="after",
        asks_at=(),  # `ask` hangs a headless run, and overrides a policy that denies the call
        # It puts the opening before the first prompt, and drops that whole message on resuming.
        briefs_with_prompt=True,
        summary_mark="<state_snapshot>",
        json_folders=("chats",),
        templates=("{folder}/commands", "{project}/.gemini/commands"),
        spellings=("gemini-cli",),
    ),
    "cursor": Host(
        "Cursor",
        folder="~/.cursor",
        transcripts=("{folder}/projects", "{editors}/Cursor/User/globalStorage/state.vscdb"),
        reader="cursor",
        shell_marks=("CURSOR_AGENT",),
        events={
            "sessionStart": "start",
            "beforeShellExecution": "before",
            "preToolUse": "before",
            "postToolUse": "after",
            "stop": "stop",
            "preCompact": "compact",
            "sessionEnd": "end",
        },
        tools={"preToolUse": "Read|Write|Delete", "postToolUse": "Shell|Read|Write"},
        answer="flat",
        tells="after",
        asks_at=("beforeShellExecution",),
        next_step="Restart Cursor.",
    ),
    "opencode": Host(
        "OpenCode",
        folder="$XDG_CONFIG_HOME/opencode|~/.config/opencode",
        transcripts=(_OPENCODE_DATABASE, "{data}/opencode/storage/session"),
        reader="opencode",
        shell_marks=("OPENCODE",),
        tells="after",
        session_file=_OPENCODE_DATABASE,
        json_folders=("session",),
        templates=("{folder}/command*", "{project}/.opencode/command*"),
        next_step="Restart OpenCode.",
    ),
    "openclaw": Host(
        "OpenClaw",
        folder="$OPENCLAW_STATE_DIR|$OPENCLAW_HOME/.openclaw|~/.openclaw",
        transcripts=("{folder}/agents/*/agent/openclaw-agent.sqlite", "{folder}/agents/*/sessions"),
        reader="pi",
        shell_marks=("OPENCLAW_SHELL",),
        tells="after",
        next_step="Restart the gateway.",
    ),
    "pi": Host(
        "pi",
        folder="$PI_CODING_AGENT_DIR|~/.pi/agent",
        transcripts=("$PI_CODING_AGENT_SESSION_DIR|{folder}/sessions",),
        reader="pi",
        shell_marks=("PI_CODING_AGENT", "PI_SESSION_ID"),
        asks_at=("PreToolUse",),
        templates=(
            "{folder}/prompts",
            "{project}/.pi/prompts",
            "{folder}/git/*/*/*/prompts",
            "{folder}/npm/node_modules/*/prompts",
            "{folder}/npm/node_modules/@*/*/prompts",
        ),
        next_step="Start pi and type /ok.",
    ),
    "windsurf": Host(
        "Windsurf",
        folder="~/.codeium/windsurf",
        transcripts=("~/.windsurf/transcripts",),
        reader="windsurf",
        shell_marks=("WINDSURF_CASCADE_TERMINAL", "WINDSURF_CASCADE_TERMINAL_ID"),
        events={
            **dict.fromkeys(("pre_run_command", "pre_read_code", "pre_write_code"), "before"),
            "post_cascade_response_with_transcript": "stop",
        },
        answer="status",
        tells="never",
        next_step="Restart Windsurf.",
    ),
    "agent-zero": Host(
        "Agent Zero",
        folder="/a0/usr|~/agent-zero/usr",
        transcripts=("{folder}/chats",),
        reader="agent_zero",
        shell_marks=("TROTH_AGENT_ZERO",),  # it sets none, so Troth's plugin does
        next_step="Restart Agent Zero.",
    ),
    "copilot": Host(  # VS Code runs the hooks in the CLI's folder too
        "GitHub Copilot",
        folder="$COPILOT_HOME|~/.copilot",
        transcripts=(
            "{folder}/session-state",
            "{editors}/Code*/User/workspaceStorage/*/chatSessions",
            "{editors}/Code*/User/globalStorage/emptyWindowChatSessions",
            "~/.vscode-server*/data/User/workspaceStorage/*/chatSessions",
        ),
        reader="copilot",
        shell_marks=("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT"),
        answer="copilot",
        asks_at=("PreToolUse",),
        session_file="{folder}/session-state/{session}/events.jsonl",
        json_folders=("chatSessions", "emptyWindowChatSessions"),
        spellings=("copilot-cli", "vscode"),
    ),
    "cline": Host(
        "Cline",
        folder="$CLINE_DIR|~/.cline",
        transcripts=(
            "$CLINE_DATA_DIR/sessions|{folder}/data/sessions",
            "{editors}/*/User/globalStorage/saoudrizwan.claude-dev/tasks",
        ),
        reader="cline",
        shell_marks=("CLINE_ACTIVE", "CLINE_CONNECTOR_CLI_LAUNCH"),
        session_file=(
            "$CLINE_DATA_DIR/sessions/{session}/{session}.messages.json"
            "|{folder}/data/sessions/{session}/{session}.messages.json"
        ),
    ),
    "goose": Host(  # it discards what a hook prints
        "Goose",
        folder="$GOOSE_PATH_ROOT/config|$APPDATA/Block/goose/config|{config}/goose",
        transcripts=(_GOOSE_SESSIONS,),
        reader="goose",
        shell_marks=("GOOSE_TERMINAL",),
        events={"PreToolUse": "before", "Stop": "stop", "SessionEnd": "end"},
        answer="status",
        tells="never",
        session_file="|".join(f"{place}/sessions.db" for place in _GOOSE_SESSIONS.split("|")),
    ),
    "devin": Host(  # Devin Desktop's local agent, which is Devin CLI
        "Devin",
        folder="$APPDATA/devin|{config}/devin",
        shell_marks=("CHISEL_SESSION_DB",),
        events={
            "SessionStart": "start",
            "UserPromptSubmit": "prompt",
            "PreToolUse": "before",
            "PostToolUse": "after",
        },
        answer="devin",
        tells="after",
        spellings=("devin-desktop", "devin-cli"),
    ),
    "amp": Host(
        "Amp",
        folder="$XDG_CONFIG_HOME/amp|~/.config/amp",
        transcripts=(),  # its threads are kept on its server
        shell_marks=("AMP_CURRENT_THREAD_ID",),
        events={"SessionStart": "start", "UserPromptSubmit": "prompt", "PreToolUse": "before"},
        tells="never",
        next_step="Restart Amp.",
    ),
    "zed": Host(
        "Zed",
        folder="$APPDATA/Zed|{config}/zed",
        events={},
        next_step="Start a new thread in the agent panel.",
    ),
    "claude-desktop": Host(
        "Claude Desktop",
        folder="{editors}/Claude",
        events={},
        next_step="Quit Claude Desktop and start it again.",
    ),
}

HOST_SHELLS = {mark: name for name, host in HOSTS.items() for mark in host.shell_marks}


def speaking(name: str) -> Host:
    """The record whose hook events this host uses. An unknown one is taken to use Claude Code's."""
    return HOSTS.get(name, HOSTS["claude-code"])
