"""Entries about keys and workareas, and those that record a repair."""

from msgspec import structs

from troth.model import events
from troth.model.workarea import UNIVERSE
from troth.store.projection.change import Change, handles
from troth.store.view import NEVER


def update_workarea(change: Change, path: str, **columns: object) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    change.db.run(f"UPDATE workareas SET {assignments} WHERE path = ?", *columns.values(), path)
    change.directory_changed = True


@handles
def _home_created(change: Change, event: events.HomeCreated) -> None:
    change.insert("workareas", path=UNIVERSE, status="committed", mode="standard")
    change.directory_changed = True


@handles
def _key_issued(change: Change, event: events.KeyIssued) -> None:
    change.db.run("DELETE FROM keys WHERE name = ?", event.name)  # a host connected again
    change.insert("keys", **structs.asdict(event), issued_at=change.at)
    change.directory_changed = True


@handles
def _key_revoked(change: Change, event: events.KeyRevoked) -> None:
    change.db.run("UPDATE keys SET revoked_at = ? WHERE name = ?", change.at, event.name)
    change.directory_changed = True


@handles
def _user_key_set(change: Change, event: events.UserKeySet) -> None:
    if event.secret_hash:
        change.insert("user_keys", **structs.asdict(event), follows=change.actor)
    else:
        change.db.run("DELETE FROM user_keys WHERE workarea = ?", event.workarea)


@handles
def _grant_set(change: Change, event: events.GrantSet) -> None:
    where = (event.name, event.workarea)
    if event.effect is None:
        change.db.run("DELETE FROM grants WHERE key_name = ? AND workarea = ?", *where)
    else:
        change.db.run(
            "INSERT INTO grants VALUES (?, ?, ?) ON CONFLICT DO NOTHING", *where, event.effect
        )
    change.directory_changed = True


@handles
def _workarea_created(change: Change, event: events.WorkareaCreated) -> None:
    change.insert(
        "workareas", path=event.path, person=event.person, status="development", mode="standard"
    )
    change.directory_changed = True


@handles
def _mode_set(change: Change, event: events.ModeSet) -> None:
    update_workarea(change, event.path, mode=event.mode)
    change.db.run(
        "UPDATE modes SET until = ? WHERE workarea = ? AND until = ?", change.at, event.path, NEVER
    )
    if event.mode == "in_progress":
        change.insert("modes", workarea=event.path, since=change.at, until=NEVER)


@handles
def _policy_set(change: Change, event: events.PolicySet) -> None:
    update_workarea(change, event.path, policy=event.policy, policy_by=change.actor)


@handles
def _branch_trusted(change: Change, event: events.BranchTrusted) -> None:
    whose = event.person, event.path
    change.db.run("DELETE FROM trusts WHERE person = ? AND workarea = ?", *whose)
    if event.branch:
        row = (*whose, event.remote, event.branch, change.actor)
        change.db.run("INSERT INTO trusts VALUES (?, ?, ?, ?, ?)", *row)


@handles
def _crew_set(change: Change, event: events.CrewSet) -> None:
    update_workarea(change, event.path, crew=event.crew)
    change.insert("asides", digest=event.crew, kind="crew", workarea=event.path, actor=change.actor)


@handles
def _brief_limit_set(change: Change, event: events.BriefLimitSet) -> None:
    update_workarea(change, event.path, brief_max_tokens=event.max_tokens)


@handles
def _project_bound(change: Change, event: events.ProjectBound) -> None:
    released = "DELETE FROM projects WHERE person = ? AND alias IN (?*)"
    change.db.run(released, event.person, [*event.released, *event.aliases])
    change.db.run_many(
        "INSERT INTO projects VALUES (?, ?, ?, ?)",
        [(event.person, alias, event.path, change.at) for alias in dict.fromkeys(event.aliases)],
    )


@handles
def _checkout_seen(change: Change, event: events.CheckoutSeen) -> None:
    same = "person = ? AND born = ? AND inode = ?"
    which = event.person, event.born, event.inode
    change.db.run(
        f"UPDATE checkouts SET workarea = ?, remote = ? WHERE {same}",
        *(event.workarea, event.remote, *which),
    )
    change.db.run(
        "INSERT INTO checkouts VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        *(*which, event.path, event.remote, event.workarea, change.at),
    )


@handles
def _signing_key_replaced(change: Change, event: events.SigningKeyReplaced) -> None:
    """The key itself stays outside the database."""


@handles
def _clock_corrected(change: Change, event: events.ClockCorrected) -> None:
    """It takes effect in `journal.replay`, which gives the earlier entries their new times."""
