"""Which proposals are in a key's inbox. Light enough for a hook to count them."""

from troth.model.access import Key
from troth.model.review import LASTING_ACTIONS
from troth.runtime.request import Request


def waiting(request: Request, key: Key) -> tuple[str, list[object]]:
    """A query for the `id` and `proposed_at` of each."""
    reviewed = request.reviewable(key)
    own = request.lookup_view().scope.workareas - reviewed
    managed = request.directory.nodes.keys() - reviewed - own if key.administers else ()
    held = "SELECT id, proposed_at FROM proposals WHERE state = 'held' AND workarea IN (?*)"
    return (
        f"{held} UNION ALL {held} AND (proposer = ? OR action = ?)"
        f" UNION ALL {held} AND action = 'status'"
        " UNION ALL SELECT id, proposed_at FROM proposals WHERE self_signed = 1"
        " AND person IN (?*) AND workarea IN (?*) AND state = 'approved' AND seconder IS NULL"
        " AND action IN (?*)",
        [
            list(reviewed),
            *(list(own), key.name, "status" if key.administers else ""),
            list(managed) if request.named is None else [],
            list({other.person for other in request.directory.keys.values()} - {key.person}),
            *(list(reviewed), list(LASTING_ACTIONS)),
        ],
    )


def waiting_count(request: Request, key: Key) -> int:
    ids, parameters = waiting(request, key)
    return int(request.db.value(f"SELECT COUNT(*) FROM ({ids}) w", *parameters))
