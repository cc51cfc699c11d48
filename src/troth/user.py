"""One user of an application. Each method is an operation that HTTP reaches too."""

from typing import TYPE_CHECKING

from troth.runtime.connecting import as_user
from troth.runtime.deferred import Deferred
from troth.runtime.operation import Client

if TYPE_CHECKING:
    import troth.ops.memories.beliefs
    import troth.ops.portability.importing
    import troth.ops.users.access
    import troth.ops.users.keeping
    import troth.ops.users.recalling
    import troth.workflows.chats
else:
    troth = Deferred("troth")


class User(Client):
    """Reaches this user's memories and the application's approved ones, and no other user's.

    It keeps nothing open, so make one for each request.
    """

    def __init__(self, memory: Client, id: str, workarea: str | None = None) -> None:
        super().__init__(as_user(memory.connection, id, workarea), memory.home)
        self.id = id

    add = troth.workflows.chats.add
    remember = troth.ops.users.keeping.user_remember
    retire = troth.ops.users.keeping.user_retire

    context = troth.ops.users.recalling.user_context
    search = troth.ops.users.recalling.user_search
    memories = troth.ops.users.recalling.user_memories
    messages = troth.ops.users.recalling.user_messages
    why = troth.ops.users.recalling.user_why
    export = troth.ops.users.recalling.user_export

    believes = troth.ops.memories.beliefs.believes
    recall = troth.ops.memories.beliefs.recall
    conflicts = troth.ops.memories.beliefs.conflicts

    forget = troth.ops.users.access.user_forget
    issue_key = troth.ops.users.access.user_issue_key
    revoke_keys = troth.ops.users.access.user_revoke_keys

    # The steps of `add`, and of an import.
    _import = troth.ops.portability.importing.user_import
    _store = troth.ops.users.keeping.user_add
    _keep = troth.ops.users.keeping.user_keep
