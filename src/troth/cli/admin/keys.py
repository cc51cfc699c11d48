"""Commands that manage keys and grants."""

from typing import Any

import click

from troth.cli.output import say, short, table
from troth.cli.run import Run, add_list, choice, command
from troth.model.access import Holder
from troth.model.memory import Results
from troth.model.workarea import within
from troth.ops.access.keys import IssuedKey, KeyInfo

ROLES = click.Choice(["reader", "writer", "reviewer", "dreamer", "admin"], case_sensitive=False)


def _show(keys: Results[KeyInfo] | list[KeyInfo]) -> None:
    def access(key: KeyInfo) -> str:
        def stands(path: str) -> bool:
            return not any(within(path, denied) for denied in key.denials)

        granted = [*map(short, filter(stands, (key.root, *key.grants)))]
        granted += [f"{short(path)} only" for path in filter(stands, key.node_grants)]
        granted += [f"not {short(path)}" for path in key.denials]
        return "revoked" if key.revoked else ", ".join(granted)

    rows = ((k.name, k.person, k.profile or k.role, k.held_by, access(k)) for k in keys)
    table(("key", "person", "role", "held by", "reaches"), rows)


@command(group=True)
def keys(run: Run) -> None:
    """List keys; issue, grant, deny and revoke."""
    run.show(run.memory.keys(), _show)


add_list(keys, "List the keys that you may see.")


@command(under=keys)
@click.argument("name")
@click.option("--person", help="Whose key it is. [yours]")
@click.option("--role", type=ROLES, default="writer")
@click.option("--held-by", type=choice(Holder), default="agent", help="Only a human's approves.")
@click.option("--profile", type=click.Choice(["curator"]), help="Narrows it to tidying up.")
def issue(run: Run, **given: Any) -> None:
    """Make a key, and show its secret once."""

    def render(key: IssuedKey) -> None:
        say(f"Issued {key.name} to {key.person}. Keep this; it is not shown again:", err=True)
        say(f"TROTH_KEY={key.key}")

    run.show(run.memory.issue_key(**given), render)


@command(under=keys)
@click.argument("name")
@click.argument("path", metavar="WORKAREA")
@click.option("--only", is_flag=True, help="Not the workareas below it.")
def grant(run: Run, name: str, path: str, only: bool) -> None:
    """Let a key into a workarea and all below it."""
    run.show(run.memory.grant(name, path, only=only), lambda key: _show([key]))


@command(under=keys)
@click.argument("name")
@click.argument("path", metavar="WORKAREA")
def deny(run: Run, name: str, path: str) -> None:
    """Keep a key out, whatever it is granted."""
    run.show(run.memory.deny(name, path), lambda key: _show([key]))


@command(under=keys)
@click.argument("name")
@click.argument("path", metavar="WORKAREA")
def clear(run: Run, name: str, path: str) -> None:
    """Remove a grant or a denial."""
    run.show(run.memory.clear_grant(name, path), lambda key: _show([key]))


@command(under=keys)
@click.argument("name")
def revoke(run: Run, name: str) -> None:
    """End a key for good."""
    run.show(run.memory.revoke_key(name), lambda key: say(f"Revoked {key.name}."))
