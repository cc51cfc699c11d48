"""What hooks put before an agent. Nothing here imports the model, numpy or msgspec.

Each operation imports what only it needs, since a hook calls just one.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from zlib import crc32

from troth.model import NamedTuple
from troth.render.context import HOST_LIMIT, Context, with_history
from troth.render.text import one_line
from troth.runtime.caller import Caller
from troth.runtime.head_note import SHEETS, load_json, noted_head, save_json
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import head, recalling

_GREETING = 25  # characters, up to which a prompt that finds nothing is not counted as the first


class Opening(NamedTuple):
    context: Context
    waiting: int  # proposals in the person's inbox, to tell the person and not the model


@operation("reads")
def opening_context(
    caller: Caller,
    *,
    session: str = "",
    history: bool = True,
    shown: Sequence[str] = (),
    max_tokens: int | None = None,
    max_chars: int = HOST_LIMIT,
    workarea: str | None = None,
) -> Opening:
    """What a session starts with, apart from what it was already `shown`.

    The brief comes first. Where nobody else reads, the other memories follow by worth, and then
    lessons. With `history`, a few lines on the last work here, outside this `session`, end it.
    """
    # Inside a write, the head does not tell of that write's changes yet.
    copies = caller.home.notes_its_head and not caller.home.backend.in_transaction()
    with caller.reading(workarea) as request:
        stored = session if recalling.has_session(request.view("injection"), session) else ""
        wanted = stored, history, sorted({*shown}), max_tokens, max_chars
        copy = _Copy(request, history, wanted) if copies else None
        if copy and (opening := copy.load()):
            return opening
        from troth.ops.recall.opening import choose

        opening = Opening(*choose(request, *wanted))
        if copy:
            copy.save(opening)
        return opening


class _Copy:
    """The last opening in a workarea. It stands until the journal or what is valid changes."""

    def __init__(self, request: Request, history: bool, wanted: object) -> None:
        self._request, self._head = request, head.read(request.db)
        name = ascii([request.presented.name, request.key.human, request.here, history])
        self._path = os.path.join(request.home.path, SHEETS, f"opening-{crc32(name.encode()):x}")
        asker = request.key.name, request.named, request.caller.standpoint
        program = __file__, os.path.getmtime(__file__), time.tzname, time.timezone
        self._stamp = ascii([name, self._head, wanted, asker, program])

    def load(self) -> Opening | None:
        match load_json(self._path):
            case [self._stamp, int(since), int(until), list(context), int(waiting)]:
                is_current = since <= self._request.now < until
                return Opening(Context(*context), waiting) if is_current else None
        return None

    def save(self, opening: Opening) -> None:
        request = self._request
        until = recalling.next_change(request.view("injection"))
        with suppress(OSError):
            save_json(self._path, [self._stamp, request.now, until, *opening])
            # An erasure may have deleted the copies while this one was being made.
            if noted_head(request.home.path) != self._head.hash:
                os.unlink(self._path)


@operation("reads")
def prompt_context(
    caller: Caller,
    prompt: str,
    *,
    session: str | None = None,
    shown: Sequence[str] = (),
    max_chars: int = HOST_LIMIT,
    workarea: str | None = None,
) -> Context:
    """The memories relevant to a prompt, if any are, apart from those already `shown`.

    Given the name of its `session`, it also points at earlier sessions on the same thing.
    """
    from troth.ops.recall.earlier import PROMPTED, Earlier, fitting
    from troth.ops.recall.entries import entries_of, unseen
    from troth.search.relevant import relevant

    with caller.reading(workarea) as request:
        view = request.view("injection")
        nos = relevant(request.db, prompt, shelves=view.shelves, valid_at=request.now)
        if session is None or not prompt:
            return unseen(entries_of(view, nos), shown, max_chars)
        pointers = Earlier(request, view, session).for_prompt(prompt, set(shown))
        told, room = fitting(pointers, max_chars // 8)
        context = unseen(entries_of(view, nos), shown, max_chars - 4 * room)
        marks = [each.mark for each in told]
        if PROMPTED not in shown and (told or len(prompt) > _GREETING):
            marks.append(PROMPTED)
        return with_history(context, [each.line for each in told], marks)


@operation("reads")
def already_told(
    caller: Caller, statements: Sequence[str] = (), *, workarea: str | None = None
) -> list[str]:
    """The ids of the memories among some statements that an agent has from its rule file."""
    from troth.store.queries import memories

    with caller.reading(workarea) as request:
        told = set(statements)
        found = memories.saying(request.view("injection"), [*told])
        return [id for id, text in found if text in told or one_line(text) in told]
