"""Which proposals are in a key's inbox. Light enough for a hook to count them."""

from troth.model.access import Key
from troth.model.workarea import parent_of
from troth.runtime.request import Request
from troth.store.queries import users
from troth.store.queries.inbox import Inbox


def inbox_of(request: Request, key: Key) -> Inbox:
    directory, reviewed = request.directory, request.reviewable(key)
    if key.reviews:
        reviewed |= {
            path
            for path in users.with_held(request.db)
            if parent_of(path) in reviewed and key.reads(path)
        }
    unreviewed = directory.nodes.keys() - reviewed
    read = unreviewed and unreviewed & request.lookup_view().scope.workareas
    manages = key.administers and request.named is None
    return Inbox(
        request.db,
        key,
        reviewed=reviewed,
        read=read,
        managed=unreviewed - read if manages else (),
        others={other.person for other in directory.keys.values()} - {key.person},
    )


def waiting_count(request: Request, key: Key) -> int:
    return inbox_of(request, key).count()
