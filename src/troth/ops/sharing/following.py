"""Trusting a repository's default branch, and reading it.

The operations read git themselves, and never take the caller's word for what is on a branch. So a
hook, which acts as an agent, can have a pull read and cannot forge one.
"""

import msgspec
from msgspec import Struct

from troth.model import events
from troth.model.card import Trust
from troth.model.errors import Invalid, Refused
from troth.model.workarea import UNIVERSE
from troth.ops.sharing.arriving import Arrivals, Arriving, Link, links_in
from troth.render.shared_files import FOLDER, parse_all
from troth.runtime import following
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.repository import Repository, Tip
from troth.runtime.request import Request
from troth.runtime.writing import Writing
from troth.store.queries import portability
from troth.store.working import cursors

_TOPIC = "followed"


class _Followed(Struct):
    """The last commit that was read for a workarea."""

    commit: str
    at: int
    checkout: int  # a keyed digest of its git directory
    folder: int  # and of the files there, with whether they were trusted


def _repository(caller: Caller) -> Repository:
    if not caller.local:
        raise Refused(
            "share.server",
            "A server cannot see what is on your repository's default branch.",
            "Run `troth share`, and review what arrives in the inbox.",
        )
    return Repository(caller.standpoint.place)


def _is_its_repository(request: Request, path: str) -> bool:
    return bool(request.place and request.project(request.place) == path)


@operation("governs")
def trust_branch(
    caller: Caller, trusted: bool = True, *, workarea: str | None = None
) -> Trust | None:
    """Take whatever is on this repository's default branch as reviewed, or stop doing so."""
    repository = _repository(caller)
    trust = repository.default_branch() if trusted else None
    if trusted and trust is None:
        raise Invalid(
            "share.no_default_branch",
            "git does not know which branch is this repository's default.",
            "Run `git remote set-head origin --auto`. With no remote, name the branch main.",
        )
    with caller.writing(workarea) as writing:
        path = writing.destination().path
        if not (writing.key.reviews and writing.key.reaches(path)) or path == UNIVERSE:
            raise Refused(
                "policy.reviewer_required",
                "Only a person who reviews a workarea says which branch is trusted there.",
                "Ask such a person to run this in a terminal of their own.",
            )
        if trust and not (trust.remote or _is_its_repository(writing, path)):
            raise Invalid(
                "share.other_workarea",
                f"This repository has no remote, and {path} is not its workarea.",
                "Leave out --workarea, or run `troth workareas bind` first.",
            )
        remote, branch = (trust.remote, trust.branch) if trust else ("", None)
        writing.append(events.BranchTrusted(path, writing.key.person, remote, branch))
        following.forget_followed(caller.home.path)
        following.note_checkout(caller.home.path, repository.top, path)
    return trust


@operation("writes", stepwise=True, decides=True)
def follow_branch(
    caller: Caller, *, only_trusted: bool = False, workarea: str | None = None
) -> Arrivals:
    """Take in what has changed on the default branch: as approved if it is trusted."""
    repository, home, arrivals = _repository(caller), caller.home.path, Arrivals()
    with caller.reading(workarea) as request:
        found = portability.trust(request.db, request.key.person, request.here)
        # With no remote to know it by, the trusted repository is the workarea's own.
        if found and not found[0] and not _is_its_repository(request, request.here):
            found = None
    trust = Trust(*found[:2]) if found else None if only_trusted else repository.default_branch()
    ref = trust and repository.ref(trust)
    watched = ["config", *([ref, "packed-refs", "reftable/tables.list"] if ref else [])]
    state = following.stamp(repository.directory, watched)
    tip = repository.tip(ref) if ref else None
    if trust and ref and tip and repository.came_from_remote(trust, ref, tip):
        with caller.writing(workarea) as writing:
            arrivals = _follow(writing, repository, tip, trusted=bool(found))
    elif found and tip:
        arrivals.problems.append(f"{ref} was not moved by its remote. Run `git fetch`.")
        return arrivals  # and look again next time, since a fetch may leave the branch where it is
    elif found and not ref:
        arrivals.problems.append(
            "This repository's remote is not the one that you trusted, so nothing is approved from"
            " it. If it should be, run `troth share --trust` again."
        )
    if found or only_trusted:
        following.note_followed(home, repository.directory, state)
    return arrivals


def _follow(writing: Writing, repository: Repository, tip: Tip, *, trusted: bool) -> Arrivals:
    path, person = writing.destination().path, writing.key.person
    keyed = writing.journal.fingerprint
    found = portability.trust(writing.db, person, path) if trusted else None
    truster = writing.directory.keys[found[2]] if found else None
    truster = None if truster and truster.revoked else truster
    folder = keyed(repository.folder_id(tip.commit), bool(truster))
    now = _Followed(tip.commit, tip.at, keyed(repository.directory), folder)
    stored = cursors.named(writing.db, person, _TOPIC, [path]).get(path)
    last = msgspec.json.decode(stored, type=_Followed) if stored else None
    # Another clone may have been pulled since this one was, and must not be undone from here.
    elsewhere = last and last.checkout != now.checkout and now.at <= last.at
    if last and elsewhere and not repository.descends(now.commit, last.commit):
        return Arrivals()
    writing.keep(_TOPIC, path, msgspec.json.encode(now).decode())
    if last and last.folder == now.folder:
        return Arrivals()
    files, faults = parse_all(repository.files(tip.commit))
    origins = repository.origins(tip.commit)
    arrivals = Arriving(writing, path, truster).from_branch(files, faults, origins, tip.origin)
    arrivals.problems += [f"{FOLDER}/{name}: {fault}" for name, fault in faults.items()]
    following.note_checkout(writing.home.path, repository.top, path)
    return arrivals


def follow_join(writing: Writing, source: str, target: str) -> None:
    """Link a joined workarea's files to their memories in the target, and trust the same branch."""
    db, person = writing.db, writing.key.person
    old, new = links_in(writing, source), links_in(writing, target)
    is_first = not (new.rows or portability.trust(db, person, target))
    for key, link in old.rows.items():
        # Another repository's branch lacks these files, and that must not retire their memories.
        new.rows.setdefault(key, link if is_first else Link(link.versions))
    new.save()
    if is_first and (last := cursors.named(db, person, _TOPIC, [source])):
        writing.keep(_TOPIC, target, last[source])
    if is_first and (trust := portability.trust(db, person, source)):
        remote, branch, truster = trust
        # With no remote, the trust would extend to the target's own repository.
        if remote and not writing.directory.keys[truster].revoked:
            writing.append(events.BranchTrusted(target, person, remote, branch))
