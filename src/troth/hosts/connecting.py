"""Connecting a host: its key, what it needs from the environment, and its files."""

import json
import os
from pathlib import Path

from msgspec import structs

from troth.client import Troth
from troth.hosts import wiring
from troth.hosts.catalogue import Link
from troth.hosts.state import environment_path
from troth.model.errors import Conflict

# Hosts filter the environment or never see the shell's, so these are kept for them in the home.
_PASSED_ON = (
    *("TROTH_URL", "TROTH_DATABASE_URL", "TROTH_SIGNING_KEY_FILE"),
    *("TROTH_MODEL", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "SECRET_REDACTION_ENABLED"),
)


def _environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}


def environment_to_paste() -> dict[str, str]:
    """For a client that Troth does not set up. A blank to fill in stands for each secret."""
    blanks = {"TROTH_KEY": "<an agent's key>", "TROTH_DATABASE_URL": "<the database's URL>"}
    return _environment() | {name: blank for name, blank in blanks.items() if os.environ.get(name)}


def link_for(
    home: str, ledger: wiring.Ledger, host: str, folder: str | None, workarea: str | None
) -> Link:
    """Connecting again, as after an upgrade, keeps what was chosen and is not given anew."""
    old = ledger.links.get(host)
    if old and old.server and not os.environ.get("TROTH_URL"):
        raise Conflict(
            "host.on_server",
            f"{host} is connected to {old.server}, and TROTH_URL is not set.",
            f"Set TROTH_URL and TROTH_KEY, or run `troth disconnect {host}` first.",
        )
    given = {name: value for name, value in (("folder", folder), ("workarea", workarea)) if value}
    chosen = (old.chosen if old else {}) | given
    return structs.replace(wiring.new_link(home, host, **chosen), chosen=chosen)


def connect(memory: Troth, home: str, links: list[Link]) -> list[wiring.Change]:
    known = wiring.read_ledger(home).links
    for link in links:
        path = Path(environment_path(home, link.host))
        link.server = os.environ.get("TROTH_URL") or None
        environment = _environment()
        if os.environ.get("TROTH_KEY"):
            environment["TROTH_KEY"] = _secret(memory, path, link, known.get(link.host))
            environment["TROTH_URL"] = link.server or ""  # the only place where that key may go
        else:
            link.key = memory.enrol_host(link.host).name
        if environment:
            wiring.keep(home, path, environment)
        else:
            path.unlink(missing_ok=True)
    return wiring.apply(home, links, [])


def _secret(memory: Troth, path: Path, link: Link, old: Link | None) -> str:
    """The host never has the person's key. Each machine has its own, to revoke by itself."""
    mine = f"{memory.whoami().name}+"
    live = {key.name for key in memory.keys() if not key.revoked}  # noqa: SIM118
    if old and old.server == link.server and old.key in live and old.key.startswith(mine):
        link.key = old.key
        with wiring.parsing(path):
            if secret := json.loads(wiring.read(path) or "{}").get("TROTH_KEY"):
                return str(secret)
    issued = memory.enrol_host(f"{link.host}-{os.urandom(2).hex()}", secret=True)
    link.key = issued.name
    return issued.key or ""


def disconnect(home: str, links: list[Link]) -> list[wiring.Change]:
    changes = wiring.apply(home, [], links)
    for link in links:
        Path(environment_path(home, link.host)).unlink(missing_ok=True)
    return changes
