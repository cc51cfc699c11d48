"""Keys and their grants. Nobody widens their own access."""

import secrets
from typing import Literal

from msgspec import Struct, structs

from troth.model import events
from troth.model.access import OWNER, SERVICES, Effect, Holder, Key, Role
from troth.model.errors import Conflict, Invalid, NotFound, Refused
from troth.model.memory import Results
from troth.model.workarea import fold_name, parse_name, root_of, within
from troth.runtime.caller import Caller, hash_secret
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.runtime.writing import Writing


class KeyInfo(Struct, kw_only=True):
    name: str
    person: str
    role: Role
    held_by: Holder
    profile: str | None
    revoked: bool
    root: str
    grants: list[str]  # whole subtrees
    node_grants: list[str]
    denials: list[str]


class IssuedKey(KeyInfo, kw_only=True):
    key: str  # shown this once; only its hash is stored


class HostKey(KeyInfo, kw_only=True):
    key: str | None


def describe(key: Key) -> KeyInfo:
    def having(wanted: Effect) -> list[str]:
        return sorted(path for effect, path in key.grants if effect == wanted)

    return KeyInfo(
        name=key.name,
        person=key.person,
        role=key.role,
        held_by=key.held_by,
        profile=key.profile,
        revoked=key.revoked,
        root=root_of(key.person),
        grants=having("grant"),
        node_grants=having("grant_node"),
        denials=having("deny"),
    )


@operation("reads")
def whoami(caller: Caller) -> KeyInfo:
    """The key that the caller acts as."""
    with caller.reading() as request:
        return describe(request.key)


@operation("reads")
def keys(caller: Caller) -> Results[KeyInfo]:
    """Every key for an admin; the person's own for anyone else."""
    with caller.reading() as request:
        return Results([describe(k) for k in request.directory.keys.values() if knows(request, k)])


@operation("governs")
def issue_key(
    caller: Caller,
    name: str,
    *,
    person: str | None = None,
    role: Literal["reader", "writer", "reviewer", "dreamer", "admin"] = "writer",
    held_by: Holder = "agent",
    profile: Literal["curator"] | None = None,
) -> IssuedKey:
    """Make a key. A person's first key creates their root. Anyone may make their own agent one."""
    with caller.writing() as writing:
        issuer, directory = writing.key, writing.directory
        name, person = parse_name(name, "key"), parse_name(person or issuer.person, "person")
        key = Key(name, person, "reviewer" if role == "dreamer" else role, held_by, profile)
        _check_may_issue(issuer, key)
        root = directory.nodes.get(root_of(person))
        if name in directory.keys or (root and root.person != person):
            taken = f"A key named {name}" if name in directory.keys else f"A workarea {person}"
            raise Conflict("name.taken", f"{taken} exists already.", "Choose another name.")
        # Troth's own authors, such as `ana+extractor`, are named after people and hosts after keys.
        known = {key.person for key in directory.keys.values()}
        if (name != person and name in known) or directory.keys.get(person, key).person != person:
            raise Conflict(
                "name.taken", "A key cannot have another person's name.", "Choose another name."
            )
        if root is None:
            writing.append(events.WorkareaCreated(root_of(person), person))
        secret = _new_secret()
        writing.append(
            events.KeyIssued(name, person, key.role, held_by, hash_secret(secret), profile)
        )
        for path in describe(issuer).denials if person == issuer.person else ():
            writing.append(events.GrantSet(name, path, "deny"))
        return IssuedKey(**structs.asdict(describe(writing.directory.keys[name])), key=secret)


def _check_may_issue(issuer: Key, key: Key) -> None:
    if key.profile and key.role not in ("writer", "reviewer"):
        raise Invalid("key.profile_role", "A curator writes or reviews.", "Pass --role reviewer.")
    own = key.person == issuer.person
    plain_agent = not key.human and key.role in ("reader", "writer") and not key.profile
    if not (own and plain_agent and issuer.human):
        check_administers(issuer)
    within_role = {"reader", issuer.role, "reader" if issuer.role == "reader" else "writer"}
    if own and issuer.role != "owner" and key.role not in within_role:
        raise _widening()


@operation("governs")
def enrol_host(caller: Caller, host: str, *, secret: bool = False) -> HostKey:
    """Give a host an agent key that follows the caller's access.

    It has no secret unless one is asked for, which saves giving the host the person's own.
    """
    with caller.writing() as writing:
        host = parse_name(host, "host")
        if not writing.key.human or host in SERVICES:
            raise human_required("connects a host")
        key = writing.key.delegate(host)
        known = writing.directory.keys.get(key.name)
        issued = _new_secret() if secret else None
        if known is None or known.revoked or issued:
            _enrol(writing, key, issued)
        return HostKey(**structs.asdict(describe(writing.directory.keys[key.name])), key=issued)


def _enrol(writing: Writing, agent: Key, secret: str | None = None) -> None:
    name, person, hashed = agent.name, agent.person, secret and hash_secret(secret)
    writing.append(events.KeyIssued(name, person, agent.role, "agent", hashed, None, agent.follows))


def _new_secret() -> str:
    return f"troth_sk_{secrets.token_hex(24)}"


@operation("governs")
def revoke_key(caller: Caller, name: str) -> KeyInfo:
    """End a key, and the host keys that follow it, from the next request on."""
    with caller.writing() as writing:
        key = _find(writing, name)
        if not (writing.key.human and key.person == writing.key.person and not key.human):
            check_administers(writing.key)
        if key.name == OWNER:
            raise Refused(
                "key.owner", "The owner's local identity cannot be revoked.", "Revoke another key."
            )
        if not key.revoked:
            writing.append(events.KeyRevoked(key.name))
        return describe(writing.directory.keys[key.name])


@operation("governs")
def grant(caller: Caller, name: str, workarea: str, *, only: bool = False) -> KeyInfo:
    """Let a key work in a workarea and all below it; with `only`, in that one alone.

    A host's agent, such as `owner+codex`, can then reach it from any project.
    """
    return _set(caller, name, workarea, "grant_node" if only else "grant")


@operation("governs")
def deny(caller: Caller, name: str, workarea: str) -> KeyInfo:
    """Keep a key out of a workarea and all below it, whatever it is granted."""
    return _set(caller, name, workarea, "deny")


@operation("governs")
def clear_grant(caller: Caller, name: str, workarea: str) -> KeyInfo:
    """Remove a key's grant or denial on a workarea."""
    return _set(caller, name, workarea, None)


def _set(caller: Caller, name: str, workarea: str, effect: Effect | None) -> KeyInfo:
    with caller.writing() as writing:
        issuer, (owner, _, host) = writing.key, fold_name(name).partition("+")
        own_agent = issuer.human and owner == issuer.name and host not in ("", *SERVICES)
        if not own_agent:
            check_administers(issuer)
        elif fold_name(name) not in writing.directory.keys:  # it acts without being connected
            _enrol(writing, issuer.delegate(parse_name(host, "host")))
        key, path = _find(writing, name), writing.resolve(workarea, manage=True)
        # A member lets their agents into their own projects. Anything more is an admin's to give.
        if not within(path, writing.root) or (effect is None and ("deny", path) in key.grants):
            check_administers(issuer)
        if key.person == writing.key.person and not _within_own_reach(writing, key, path, effect):
            raise _widening()
        writing.append(events.GrantSet(key.name, path, effect))
        return describe(writing.directory.keys[key.name])


def _within_own_reach(writing: Writing, key: Key, path: str, effect: Effect | None) -> bool:
    """A person may hand their other keys what they have, and nothing more."""
    issuer = writing.key
    if effect == "deny" or (effect is None and ("deny", path) not in key.grants):
        return True
    if effect == "grant_node":
        # Everyone reads universe, so placing things there for review widens nobody's reading.
        return issuer.reads(path) and key.name != issuer.name
    denied_below = any(e == "deny" and within(node, path) for e, node in issuer.grants)
    return issuer.reaches(f"{path}.*") and not denied_below


def knows(request: Request, key: Key) -> bool:
    return request.key.administers or key.person == request.key.person


def _find(request: Request, name: str) -> Key:
    key = request.directory.keys.get(fold_name(name))
    if key is None or not knows(request, key):
        raise NotFound("key.not_found", f"There is no key {name[:80]!r}.", "Run `troth keys list`.")
    return key


def check_administers(key: Key, does: str = "manages keys and grants") -> None:
    if not key.administers:
        raise Refused(
            "access.admin_required",
            f"Only a person with an admin's key {does}.",
            "Ask an admin to run this in a terminal of their own.",
        )


def human_required(does: str, hint: str = "Run this in a terminal of your own.") -> Refused:
    return Refused("key.human_required", f"Only a person {does}.", hint)


def _widening() -> Refused:
    return Refused(
        "access.self_widening",
        "That would give your own keys more than you have.",
        "Ask an admin who is another person.",
    )
