"""How hosts take a hook's answer. Troth never answers `allow`, which skips their own checks."""

from json import dumps

from troth.model import NamedTuple
from troth.model.hosts import Host


class Reply(NamedTuple):
    output: str = ""  # for standard output
    refusal: str = ""  # for standard error, with the exit status 2


def telling(host: Host, event: str, context: str, notice: str = "") -> Reply:
    """`context` is for the agent, and `notice` for its person."""
    said: dict[str, object] = {}
    if host.answer == "flat" and context:
        said["additional_context"] = context
    elif host.answer not in ("flat", "status"):
        if notice:
            said["systemMessage"] = notice
        if context:
            said["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
        if context and host.answer == "copilot":  # VS Code reads the nested one, the CLI this one
            said["additionalContext"] = context
    return Reply(dumps(said) if said else "")  # ASCII, so right in any code page


def stopping(host: Host, event: str, effect: str, context: str, reason: str) -> Reply:
    """Deny a call, or have the host ask its person. `reason` is for the person."""
    from troth.model.calls import STOPPED_BY_TROTH

    asks = effect == "ask" and event in host.asks_at
    to_person = f"Troth: {reason or 'such commands have failed here before.'}"
    to_agent = f"{STOPPED_BY_TROTH}\n{context}"
    if effect == "ask" and not asks:
        to_agent += "\nThis program cannot ask for consent, so ask the user to do it themselves."
    decision = "ask" if asks else "deny"
    said: dict[str, object]
    match host.answer:
        case "status" | "devin":
            return Reply(refusal=to_agent)
        case "flat":
            to_agent = context if asks else to_agent
            said = {"permission": decision, "user_message": to_person, "agent_message": to_agent}
        case "gemini":
            shown = to_person if asks else to_agent
            said = {"decision": decision, "reason": shown, "systemMessage": to_person}
        case "nested" | "copilot":
            specific = {"hookEventName": event, "permissionDecision": decision}
            specific["permissionDecisionReason"] = to_person if asks else to_agent
            if asks and context:
                specific["additionalContext"] = context
            said = {"hookSpecificOutput": specific}
    return Reply(dumps(said))
