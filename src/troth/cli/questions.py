"""How the question before a governing call is worded. Its declaration decides if it is put."""

import inspect
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from troth.cli.output import count, day, joined, short
from troth.render.text import one_line

# By operation or workflow, filled in from its arguments. Any other is worded from its docstring.
WORDINGS = {
    "approve": "Approve {proposals}?",
    "reject": "Reject {proposals}?",
    "reword": "Approve {id} in the new words?",
    "undo": "Take back {decision}?",
    "set_policy": "Set the policy to {policy} for {where}?",
    "curate": "Let your policy approve its share of the inbox, and group the rest?",
    "apply_patch": "Apply all of {id}?",
    "reject_patch": "Reject all of {id}?",
    "revert_patch": "Propose a patch that undoes {id}?",
    "maintain": "Examine the memories here, and propose upkeep as a patch?",
    "meta": "Look for patterns here, and propose them as a patch?",
    "propose_procedures": "Propose the drafted procedures as a patch?",
    "purge_store": "Clear erased text from the logs, backups and memory folders?",
    "issue_key": "Issue the {role} key {name} to {person}, held by {holder}?",
    "revoke_key": "Revoke the key {name} for good?",
    "grant": "Let the key {name} into {workarea}?",
    "deny": "Keep the key {name} out of {workarea}?",
    "clear_grant": "Remove the grant or denial that {name} has on {workarea}?",
    "bind": "Send this repository's sessions and memories to {workarea} from now on?",
    "move": "Move {id} to {to}?",
    "join_workareas": "Join {workareas} into {into}?",
    "split_project": "Give this repository its own workarea, with the sessions that ran in it?",
    "set_mode": "Set {workarea} to {mode}?",
    "set_brief_limit": "Set the brief's budget to {max_tokens} tokens?",
    "ratify_status": "Ratify {transition}? A status never moves back.",
    "trust_branch": "{trusting} this repository's default branch as reviewed?",
    "rebuild": "{repairs}, then remake its tables and search index?",
    "import_": "Import {path}? A fresh home takes an export whole; the rest waits for review.",
    "sync": "Exchange memories, decisions and erasures with your other machines in {folder}?",
}


def question(function: Callable[..., Any], given: dict[str, Any], workarea: str | None) -> str:
    """What a call with the `given` arguments is about to do, made from `workarea`."""
    if wording := WORDINGS.get(function.__name__):
        ids = given.get("ids") or ()
        phrases = {
            "proposals": count(len(ids), "proposal"),
            "decision": f"your decision on {', '.join(ids)}" if ids else "your last decision",
            "workareas": ", ".join(given.get("workareas", ())),
            "into": short(given.get("into", "")),
            "where": given.get("workarea") or workarea or "all your projects",
            "person": given.get("person") or "yourself",
            "holder": "a human" if given.get("held_by") == "human" else "an agent",
            "trusting": "Take" if given.get("trusted") else "Stop taking",
            "repairs": joined(
                "Back up the store",
                given.get("new_key") and "sign its history with a new key",
                given.get("fix_clock") and f"take it that today is {day(datetime.now(UTC))}",
                by=", ",
            ),
        }
        if source := given.get("source"):
            phrases["proposals"] = f"what was imported from {source}"
        return one_line(wording.format_map(given | phrases))
    summary = inspect.cleandoc(function.__doc__ or function.__name__).partition("\n\n")[0]
    return one_line(f"{summary} {listed(given)} Go ahead?")


def listed(arguments: dict[str, Any]) -> str:
    parts = [f"{name}: {value}" for name, value in arguments.items() if value]
    return one_line(f"({'; '.join(parts)})") if parts else ""
