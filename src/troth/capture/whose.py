"""Whose words: which part of a prompt the person typed. Where that is in doubt, none of it.

Hosts put much under the user's name that nobody typed. A reader leaves out what its host marks as
such, and passes the rest through here. Hooks do too, so this imports only the standard library.
"""

import re

from troth.capture.injected import strip_blocks, strip_injected

# Elements that hosts and the programs around them add to what was typed.
_ADDED = (
    "system[-_]reminder|system[-_]instruction|user-prompt-submit-hook"
    "|local-command-(?:stdout|stderr|caveat)|command-(?:name|message|args|contents)"
    "|bash-(?:input|stdout|stderr)|ide_(?:opened_file|selection|diagnostics)|llm-snippet-file"
    "|environment_context|user_instructions|skill|turn_aborted|stdin"
    "|recommended_plugins|user_shell_command|hook_prompt"
    "|session_context|hook_context|state_snapshot|relevant-memories"
)
# A host wraps these in sentences of its own, so the whole message is left out.
_NOTIFICATIONS = (
    "task-notification|(?:agent|bash)-notification|subagent_notification"
    "|(?:teammate|agent|cross-session)-message|scheduled-task"
)
_NOTIFICATION = rf"(?m)(?:^|[.:] )[ \t]{{0,20}}<(?:{_NOTIFICATIONS})[\s>]"

# How the messages begin that a host writes whole.
_WRITTEN_BY = {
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
}
# Whole messages that a host, or a button of a program around it, sends.
_SENT_BY = {
    "claude-code": ("Tool loaded.", "Continue from where you left off.", "Warmup"),
}
_BUTTONS = (
    "Create a PR",
    "Commit and push all changes",
    "Please review the changes in this workspace",
    "Fix the failing CI actions. I've attached the failure logs.",
)

_PLAN = "Implement the following plan:"
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "


def typed(text: str, host: str = "") -> str:
    """What the person typed of a prompt that reached this host."""
    text = without_private(strip_injected(text)).strip()
    if text.startswith(_PLAN):
        text = split_plan(text)[1]
    if "<" in text:
        is_wrapped = "<system_instruction>" in text
        text = strip_blocks(text, _ADDED).strip()
        if re.search(_NOTIFICATION, text) or (is_wrapped and text in _BUTTONS):
            return ""
    if text.startswith(_WRITTEN_BY.get(host, ())) or text in _SENT_BY.get(host, ()):
        return ""
    return text


def split_plan(text: str) -> tuple[str, str]:
    """An agent's plan that was accepted, and what the person added to it. Both may be empty."""
    if not text.lstrip().startswith(_PLAN):
        return "", ""
    plan, found, feedback = text.rpartition(_PLAN_FEEDBACK)
    return (plan, feedback.strip()) if found else (text, "")


def without_private(text: str) -> str:
    """The text without what is marked `<private>`. A mark that never closes hides the rest."""
    if "<" not in text:
        return text
    kept, depth, keep_from = [], 0, 0
    for tag in re.finditer(r"(?i)<(/?)private>", text):
        if not tag[1]:
            is_quoted = (
                text[tag.start() - 1 : tag.start()] == text[tag.end() : tag.end() + 1] == "`"
            )
            if depth == 0 and not is_quoted:
                kept.append(text[keep_from : tag.start()])
            depth += 0 if is_quoted else 1
        elif depth:
            depth -= 1
            keep_from = tag.end()
    return "".join(kept) + ("" if depth else text[keep_from:])
