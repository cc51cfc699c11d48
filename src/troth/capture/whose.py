"""Whose words: which part of a prompt the person typed. Where that is in doubt, none of it.

Hosts put much under the user's name that nobody typed. A reader leaves out what its host marks as
such, and passes the rest through here. Hooks do too, so this imports only the standard library.
"""

import re

from troth.capture.injected import strip_blocks, strip_injected, without_private

# Elements that hosts and the programs around them add to what was typed.
_ADDED = (
    "system[-_]reminder|system[-_]instruction|user-prompt-submit-hook"
    "|local-command-(?:stdout|stderr|caveat)|command-(?:name|message|args|contents)"
    "|bash-(?:input|stdout|stderr)|ide_(?:opened_file|selection|diagnostics)|llm-snippet-file"
    "|environment_context|user_instructions|skill|turn_aborted"
    "|recommended_plugins|user_shell_command|hook_prompt"
    "|session_context|hook_context|state_snapshot|relevant-memories"
    "|current_datetime|skill-context|info-msg|turn-context"
)
# A host wraps these in sentences of its own, so the whole message is left out.
_NOTIFICATIONS = (
    "task-notification|(?:agent|bash)-notification|subagent_notification"
    "|(?:teammate|agent|cross-session)-message|scheduled-task|system_notification"
)
_NOTIFICATION = rf"(?m)(?:^|[.:] )[ \t]{{0,20}}<(?:{_NOTIFICATIONS})[\s>]"
_PIPED = r"(?m)^<stdin>"  # to the end, since what was piped may hold the closing tag
_GROUP = (
    r'(?m)"is_group_chat": ?true|"(?:group_subject|group_channel)":'
    r'|"chat_type": ?"(?:group|channel)'
    r"|^\[Chat messages since your last reply|^Chat history since last reply|^\[from: "
    r"|^\[(?:Telegram|WhatsApp|Discord|Slack|Signal) [^\]\n]{0,200}(?:id:-\d|@g\.us|#\w|[Gg]roup)"
)

# How the messages begin that a host writes whole.
_WRITTEN_BY: dict[str, tuple[str, ...]] = {
    "claude-code": (
        "[Request interrupted",
        "[SYSTEM NOTIFICATION",
        "Caveat: The messages below were generated",
        "This session is being continued from a previous conversation",
        "Stop hook feedback:",
        "Operation stopped by hook:",
        "Base directory for this skill:",
        "Unknown skill:",
        "Unknown slash command:",
        "Please analyze this codebase and create a CLAUDE.md file",
        "The user wants to clarify these questions.",
        "The user has indicated they have provided enough answers",
    ),
    "codex": (
        "# AGENTS.md",
        "Generate a file named AGENTS.md that serves as a contributor guide",
        "Another language model started to solve this problem",
        "A previous agent produced the plan below",
        "PLEASE IMPLEMENT THIS PLAN:",
        "Review the current code changes (staged, unstaged, and untracked files)",
        "Review the code changes against the base branch",
        "Review the code changes introduced by commit",
        "Warning: apply_patch was requested via",
        "Warning: The maximum number of unified exec",
    ),
    "gemini": (
        "This is the Gemini CLI. We are setting up the context",
        "You are an AI agent that brings the power of Gemini directly into the terminal",
        "System: Please continue.",
        "I ran the following shell command:",
    ),
    "opencode": (
        "Create or update `AGENTS.md` for this repository.",
        "Please analyze this codebase and create an AGENTS.md file",
        "You are a code reviewer. Your job is to review code changes",
        "Base directory for this skill:",
    ),
    "copilot": (
        "Analyze this codebase and create a .github/copilot-instructions.md",
        "You have not yet marked the task as complete",
        "Follow instructions in [",
        "[Terminal ",
    ),
    "cline": ("The user approved switching to act mode.", "[TASK RESUMPTION]"),
    "goose": ("Your context was compacted.", "We interrupted the existing call to"),
    # An OpenClaw transcript that was copied out of its folder looks like one of pi's.
    **dict.fromkeys(
        ("openclaw", "pi", "omp"),
        (
            "Read HEARTBEAT.md",
            "[cron:",
            "[Subagent Context]",
            "A new session was started via /new",
            "Pre-compaction memory flush",
        ),
    ),
}
# Whole messages that a host, or a button of a program around it, sends.
_SENT_BY = {
    "claude-code": ("Tool loaded.", "Continue from where you left off.", "Warmup"),
    "codex": ("Implement the plan.",),
}
# Conductor's. Alone, the shortest is as likely to have been typed.
_BUTTONS = (
    "Commit and push all changes",
    "Please review the changes in this workspace",
    "Fix the failing CI actions. I've attached the failure logs.",
)
_SHORT_BUTTON = "Create a PR"

_PLAN = "Implement the following plan:"
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "


def typed(text: str, host: str = "") -> str:
    """What the person typed of a prompt that reached this host."""
    is_wrapped = "<system_instruction>" in text
    # A `<private>` that never closes hides the rest of what they wrote.
    text = request(without_private(text, to_end=True))
    if text.startswith(_PLAN):
        return split_plan(text)[1]
    if text in _BUTTONS or (is_wrapped and text == _SHORT_BUTTON):
        return ""
    if text.startswith(_WRITTEN_BY.get(host, ())) or text in _SENT_BY.get(host, ()):
        return ""
    return text


def request(text: str) -> str:
    """What a prompt asks for, whoever wrote it. A notification asks for nothing."""
    if "<" not in text:
        return text.strip()
    text = re.split(_PIPED, strip_injected(text), maxsplit=1)[0]
    text = strip_blocks(text, _ADDED).strip()
    return "" if re.search(_NOTIFICATION, text) else text


def split_plan(text: str) -> tuple[str, str]:
    """An agent's plan that was accepted, and what the person added to it. Both may be empty."""
    if not text.lstrip().startswith(_PLAN):
        return "", ""
    plan, found, feedback = text.rpartition(_PLAN_FEEDBACK)
    return (plan, feedback.strip()) if found else (text, "")


def is_from_group(text: str) -> bool:
    """Whether OpenClaw passed this on from a chat in which other people write too."""
    return re.search(_GROUP, text) is not None
