"""Commands that manage keys and grants."""

from collections.abc import Iterable

from troth.cli.declaring import direct, shows
from troth.cli.output import say, short, table
from troth.cli.run import Run, add_list, command
from troth.model.workarea import within
from troth.ops.access.keys import IssuedKey, KeyInfo


def _reach(key: KeyInfo) -> str:
    def is_allowed(path: str) -> bool:
        return not any(within(path, denied) for denied in key.denials)

    granted = [*map(short, filter(is_allowed, (key.root, *key.grants)))]
    granted += [f"{short(path)} only" for path in filter(is_allowed, key.node_grants)]
    granted += [f"not {short(path)}" for path in key.denials]
    return "revoked" if key.revoked else ", ".join(granted)


def _show(keys: Iterable[KeyInfo]) -> None:
    rows = ((k.name, k.person, k.profile or k.role, k.held_by, _reach(k)) for k in keys)
    table(("key", "person", "role", "held by", "reaches"), rows)


def _show_one(key: KeyInfo) -> None:
    _show([key])


@command(group=True)
def keys(run: Run) -> None:
    """List keys; issue, grant, deny and revoke."""
    run.show(run.memory.keys(), _show)


add_list(keys, "List the keys that you may see.")


@shows(
    "keys issue NAME --person --role --held-by --profile",
    "issue_key",
    person="Whose key it is. [yours]",
    held_by="Only a human's approves.",
    profile="Narrows it to tidying up.",
)
def issue(key: IssuedKey) -> None:
    """Make a key, and show its secret once."""
    say(f"Issued {key.name} to {key.person}. Keep this; it is not shown again:", err=True)
    say(f"TROTH_KEY={key.key}")


direct(
    "keys grant NAME WORKAREA --only",
    _show_one,
    "Let a key into a workarea and all below it.",
    only="Not the workareas below it.",
)
direct("keys deny NAME WORKAREA", _show_one, "Keep a key out, whatever it is granted.")
direct("keys clear NAME WORKAREA", _show_one, "Remove a grant or a denial.", "clear_grant")


@shows("keys revoke NAME", "revoke_key")
def revoke(key: KeyInfo) -> None:
    """End a key for good."""
    say(f"Revoked {key.name}.")
