"""A person's private working text: the scratchpad and daily notes. Neither is ever believed."""

from typing import Literal

from troth.capture.injected import strip_injected
from troth.core.proposing import ErasedBefore
from troth.model.dates import from_micros
from troth.model.episode import Role, Turn
from troth.model.errors import Invalid, NotFound
from troth.model.memory import Results
from troth.ops.past.sessions import Episode, as_episode
from troth.ops.sessions import storing
from troth.runtime.arguments import When, micros
from troth.runtime.caller import Caller
from troth.runtime.operation import operation
from troth.runtime.request import Request
from troth.store.queries import episodes
from troth.store.working import scratchpad as pads
from troth.store.working.scratchpad import Item

Edit = Literal["add", "done", "undo", "clear_done"]


@operation("reads")
def scratchpad(caller: Caller, *, workarea: str | None = None) -> Results[Item]:
    """The person's checklist for this workarea."""
    with caller.reading(workarea) as request:
        return Results(items(request))


@operation("writes")
def edit_scratchpad(
    caller: Caller, action: Edit, text: str = "", *, workarea: str | None = None
) -> Results[Item]:
    """Change the checklist. `done` and `undo` take an item's number, or words that only it has."""
    text = caller.home.redact(strip_injected(text)).strip()
    if not text and action != "clear_done":
        raise Invalid("scratchpad.empty", f"`{action}` needs an item.", "Give its text.")
    with caller.writing(workarea) as writing:
        pad = items(writing)
        if action == "clear_done":
            pad = [item for item in pad if not item.done]
        elif action != "add":
            _pick(pad, text, done=action == "undo").done = action == "done"
        elif not any(item.text == text and not item.done for item in pad):
            pad.append(Item(pad[-1].number + 1 if pad else 1, writing.erased.cut(text)))
        path = writing.destination().path
        writing.check_writer()
        pads.replace(writing.db, writing.key.person, path, pad)
        return Results(pad)


def items(request: Request) -> list[Item]:
    if not request.key.reads(request.here):
        return []
    return pads.read(request.db, request.key.person, request.here)


def _pick(pad: list[Item], text: str, *, done: bool) -> Item:
    wanted = text.casefold()
    open_to_it = [item for item in pad if item.done == done]
    found = (
        [item for item in pad if str(item.number) == text]
        or [item for item in open_to_it if item.text.casefold() == wanted][:1]
        or [item for item in open_to_it if wanted in item.text.casefold() and not text.isdigit()]
    )
    if not found:
        raise NotFound("scratchpad.not_found", "No item matches.", "List them, and give a number.")
    if len(found) > 1:
        numbers = ", ".join(str(item.number) for item in found)
        raise Invalid("scratchpad.ambiguous", f"Items {numbers} all match.", "Give one number.")
    return found[0]


@operation("writes")
def note(caller: Caller, text: str, *, workarea: str | None = None) -> Episode:
    """Add to today's notes: redacted, private to the person, and found by session search."""
    with caller.writing(workarea) as writing:
        now = from_micros(writing.now)
        role: Role = "user" if writing.key.human else "assistant"
        [turn] = storing.clean(caller, [Turn(role, text.strip(), at=now)])
        if not turn.text.strip():
            raise Invalid("note.empty", "There is nothing to note.", "Give the note's text.")
        name = f"notes/{now:%Y-%m-%d}"
        for no in storing.store_turns(writing, name, [turn]).episodes:
            return Episode(f"e_{no}", name, role, writing.erased.cut(turn.text), now)
        raise ErasedBefore


@operation("reads")
def notes(
    caller: Caller, *, day: When | None = None, workarea: str | None = None
) -> Results[Episode]:
    """The notes of one day in UTC, today unless given, oldest first."""
    with caller.reading(workarea) as request:
        when = micros(day)
        name = f"notes/{from_micros(request.now if when is None else when):%Y-%m-%d}"
        found = episodes.of_own_session(request.view("search"), name)
        return Results([as_episode(turn) for turn in found])


@operation("reads")
def episode(caller: Caller, id: str, *, workarea: str | None = None) -> Episode:
    """One whole turn or note, by the id that a session search gave."""
    digits = id.strip().lower().removeprefix("e_")
    with caller.reading(workarea) as request:
        nos = [int(digits)] if digits.isdecimal() and len(digits) < 19 else []
        for turn in episodes.by_number(request.view("search"), nos).values():
            return as_episode(turn)
    raise NotFound("episode.not_found", f"There is no {id[:40]!r} here.", "Check the id.")


@operation("reads")
def turns_of(
    caller: Caller, prefixes: list[str], *, workarea: str | None = None
) -> Results[Episode]:
    """The turns of the person's sessions whose names begin with one of these, oldest first."""
    with caller.reading(workarea) as request:
        view = request.view("search")
        found = {turn for prefix in prefixes for turn in episodes.of_sessions_named(view, prefix)}
        return Results([as_episode(turn) for turn in sorted(found)])
