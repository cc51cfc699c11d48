"""Commands that connect agents' hosts."""

import json
import os

import click

from troth.capture.places import folder_of
from troth.cli.output import count, say, warn
from troth.cli.run import Run, choose, command
from troth.cli.sessions.ingest import ingest
from troth.hosts import connecting, wiring
from troth.hosts.catalogue import Link, mcp_server
from troth.hosts.settings import Own
from troth.hosts.wiring import Change
from troth.model.errors import NotFound, TrothError, Unauthenticated, Unavailable
from troth.model.hosts import HOSTS
from troth.runtime.home import home_path
from troth.workflows.ingest import fetch_model

OTHER = "other"
_SPELLINGS = {spelling: name for name, host in HOSTS.items() for spelling in host.spellings}
_hosts = click.argument(
    "hosts",
    metavar="[HOST]...",
    nargs=-1,
    shell_complete=lambda _, __, typed: [name for name in HOSTS if name.startswith(typed)],
)


@command()
@_hosts
@click.option(
    "--folder", metavar="DIR", help="The host's settings folder, if it is not the usual one."
)
def connect(run: Run, hosts: tuple[str, ...], folder: str | None) -> None:
    """Give this memory to the agents named, or to all found.

    HOST is claude-code, codex, gemini, omp, pi, cursor, copilot, cline, goose, devin, windsurf,
    amp, zed, claude-desktop, opencode, openclaw or agent-zero. `other`
    prints the settings for any other MCP client.
    """
    home = home_path(run.home)
    workarea = run.workarea and run.memory.status().workarea
    if [name.lower() for name in hosts] == [OTHER]:
        server = mcp_server(wiring.new_link(home, OTHER, workarea=workarea))
        if environment := connecting.environment_to_paste():
            server["env"] = environment
        settings = {"mcpServers": {"troth": server}}
        run.show(settings, lambda _: click.echo(json.dumps(settings, indent=2)))
        return
    if folder and len(hosts) != 1:
        raise click.UsageError("--folder takes one host.")
    folder = folder and os.path.abspath(os.path.expanduser(folder))
    ledger = wiring.read_ledger(home)
    found = (
        name for name, host in HOSTS.items() if name in ledger.links or folder_of(host).is_dir()
    )
    names = _named(hosts) or [*found]
    if not names:
        raise NotFound(
            "host.none_found",
            "No agent has run for this user yet.",
            f"Name one: {', '.join(HOSTS)} or {OTHER}.",
        )
    links = [connecting.link_for(home, ledger, name, folder, workarea) for name in names]
    _confirm(run, "Connect", links, wiring.plan(ledger, links, []))
    changes = connecting.connect(run.memory, home, links)
    notices = [
        f"{file.path} is not Troth's, and was left as it is."
        for link in links
        for file in link.files()
        if isinstance(file, Own) and wiring.read(file.path) != file.text
    ]
    done = "\n".join(
        f"{HOSTS[link.host].title} is connected as {link.key}. {HOSTS[link.host].next_step}"
        for link in links
    )
    _show(run, done, links, changes, [*notices, *filter(None, [fetch_model(run.memory)])])
    if run.interactive and not run.yes and not ledger.links:
        _offer_first_steps(run)
    elif not (run.json or ledger.links):
        say("`troth ingest` learns from your past sessions.")


def _offer_first_steps(run: Run) -> None:
    if run.memory.policy().policy == "off":
        say("\nWhat you say in sessions waits in `troth inbox`. Approve some without asking?")
        chosen = choose({"h": "the most certain", "a": "all that is eligible", "n": "none"})
        if chosen != "n":
            run.memory.set_policy("high-only" if chosen == "h" else "all-eligible")
    say("\nLearn from your past sessions now? Some hosts delete theirs after 30 days.")
    if choose({"y": "yes", "n": "not now"}) == "y":
        click.get_current_context().invoke(ingest)


@command()
@_hosts
def disconnect(run: Run, hosts: tuple[str, ...]) -> None:
    """Disconnect the agents named, or all. Memory stays."""
    home = home_path(run.home)
    ledger = wiring.read_ledger(home)
    names = _named(hosts) or list(ledger.links)
    links = [ledger.links.get(name) or wiring.new_link(home, name) for name in names]
    changes = wiring.plan(ledger, [], links)
    if not (changes or ledger.links.keys() & set(names)):
        _show(run, "There is nothing to disconnect.", [], [], [])
        return
    _confirm(run, "Disconnect", links, changes)
    notices = [notice for link in links if link.key and (notice := _revoke(run, link))]
    changes = connecting.disconnect(home, links)
    _show(run, f"Disconnected {_titles(links)}. Your memories are kept.", links, changes, notices)


def _revoke(run: Run, link: Link) -> str | None:
    """A store that is out of reach does not keep anyone from getting their settings back."""
    cause: TrothError | str = f"It was made with TROTH_URL={link.server or ''}."
    try:
        if link.server == (os.environ.get("TROTH_URL") or None):
            run.memory.revoke_key(link.key)
            return None
    except (Unavailable, Unauthenticated, NotFound) as error:
        cause = error.message
    return f"The key was not revoked. {cause} Later, run `troth keys revoke {link.key}`."


def _named(hosts: tuple[str, ...]) -> list[str]:
    names = [_SPELLINGS.get(name.lower(), name.lower()) for name in hosts]
    if unknown := [name for name in names if name not in HOSTS]:
        raise NotFound(
            "host.unknown",
            f"There is no host {unknown[0][:80]!r}.",
            f"Name one of {', '.join(HOSTS)}; or run `troth connect {OTHER}` for MCP settings.",
        )
    return list(dict.fromkeys(names))


def _titles(links: list[Link]) -> str:
    return ", ".join(HOSTS[link.host].title for link in links)


def _action(change: Change) -> str:
    return "create" if change.old is None else "remove" if change.new is None else "change"


def _confirm(run: Run, verb: str, links: list[Link], changes: list[Change]) -> None:
    for change in () if run.json else changes:
        say(f"{_action(change).capitalize()} {change.file.path}", "bold")
        if not isinstance(change.file, Own):
            colour, sign = ("green", "+") if change.undo else ("red", "-")
            for entry in change.file.entries():
                say(entry, colour, first=f"  {sign} ")
    run.confirm(f"{verb} {_titles(links)}, changing {count(len(changes), 'file')}?")


def _show(run: Run, done: str, links: list[Link], made: list[Change], notices: list[str]) -> None:
    results = [{"host": link.host, "key": link.key} for link in links]
    changed = [{"path": str(change.file.path), "action": _action(change)} for change in made]
    outcome = {"results": results, "changed": changed, "notices": notices}
    run.show(outcome, lambda _: say(done, "green" if links else None))
    warn(*notices)


@command()
@click.argument("host")
def hook(run: Run, host: str) -> None:
    """Answer a host's event, read from standard input.

    Hosts run this. It always exits 0, and `troth doctor` reports its failures.
    """
    from troth.hosts.hook import main

    options = {"home": run.home, "workarea": run.workarea}
    main([host, *(f"--{name}={value}" for name, value in options.items() if value)])
