"""Past sessions as a model reads them. It asked for them, so they may contain any words."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from troth.mcp.results import RAW, listing
from troth.model.memory import Page
from troth.render.context import Line, entry, fence, without_fences
from troth.render.past import excerpt, some, turn_text
from troth.render.text import one_line, printable, tokens
from troth.search.excerpts import Result, excerpts
from troth.search.query import snippet

if TYPE_CHECKING:
    from troth.ops.past.sessions import SessionSummary, SessionTurn, Stretch
    from troth.ops.past.work import Moment, PastCommand, PastEdit, PastError
    from troth.ops.recall.search import Found, TurnHit

M = TypeVar("M", bound="Moment")

_OUTPUT = 600  # characters of a tool's call or result
_LEAST = 40
_ROUNDING = 4  # bytes: each entry is counted in whole tokens
_NOTE_TOKENS = 18  # of the line that says how many were left out


def hits(found: "Found[TurnHit]", query: str, max_tokens: int) -> list[list[Line]]:
    """The passages that are likeliest to have the answer, as many as the budget has room for."""
    results = [
        Result(
            without_fences(printable(_shown(each, query))),
            each.score,
            len(entry([_hit(each, "")]).encode()) + _ROUNDING,
        )
        for each in found
    ]
    room = 4 * (max_tokens - tokens(fence("", RAW)) - _NOTE_TOKENS)
    chosen = excerpts(query, results, room)
    entries = [[_hit(each, text)] for each, text in zip(found, chosen, strict=True) if text]
    # Where not one passage fits, the listing says how many results there were.
    return entries or [[_hit(each, each.snippet)] for each in found]


def _shown(found: "TurnHit", query: str) -> str:
    return snippet(found.text, query, _OUTPUT) if found.role == "tool" else found.text


def _hit(found: "TurnHit", text: str) -> Line:
    where = f"{found.at:%Y-%m-%d}, {found.session} turn {found.index}"
    who = f"reply to {found.reply_to}" if found.reply_to else found.role
    return Line(found.id, f"{who}, {where}: {text}", True)


def _labelled(*parts: tuple[str, str | None]) -> str:
    return " | ".join(f"{label}: {text}" for label, text in parts if text)


def _summary(session: "SessionSummary") -> str:
    return _labelled(
        ("Date", f"{session.last_at:%Y-%m-%d}"),
        ("Branch", session.branch),
        ("Turns", str(session.turns)),
        ("Subagent of", session.parent),
        ("User asked", session.request),
        ("Began", session.opening),
        ("Edited", some(session.edited)),
    )


def sessions(found: Page["SessionSummary"], max_tokens: int) -> str:
    entries = [[Line(each.short, _summary(each), False)] for each in found]
    return listing(entries, max_tokens, RAW, more=found.total - len(found))


def stretch(read: "Stretch", max_tokens: int) -> str:
    """Turns in order until the budget is spent, and then where to go on."""
    summary = read.summary
    subagents = f" | Subagents: {some(summary.subagents)}" if summary.subagents else ""
    parts = [one_line(f"Session {summary.short} | {_summary(summary)}{subagents}")]
    go_on = "(There is more: call again with start={}.)"
    room = max_tokens - tokens(fence(f"{parts[0]}\n{go_on.format(summary.turns)}", RAW))
    following = read.next
    for turn in read:
        length = _OUTPUT if turn.role == "tool" else len(turn.text)
        text = _turn(turn, length)
        # The first turn is shortened to fit, or the reader would never get past it.
        while len(parts) == 1 and tokens(text) >= room and length > _LEAST:
            length = min(4 * room, length * 3 // 4)
            text = _turn(turn, length)
        if (room := room - tokens(f"{text}\n")) < 0:
            following = turn.index
            break
        parts.append(text)
    if len(parts) == 1 and read:
        return "No turn fits in that budget. Raise max_tokens."
    if following is not None:
        parts.append(go_on.format(following))
    elif not read:
        parts.append("(No turn is in that stretch. tool_calls=true includes calls and results.)")
    return fence("\n".join(parts), RAW)


def _turn(turn: "SessionTurn", length: int) -> str:
    """Its lines are indented, so that none can pass for another speaker's turn."""
    who = f"tool {turn.kind or 'output'}" if turn.role == "tool" else turn.role
    text = turn_text(turn.text, max(length, 3))
    whole = "" if text == turn.text else f" (memory_read gives {turn.id} whole)"
    return f"[{turn.index}] {who}{whole}: " + printable(text).replace("\n", "\n  ")


def answers(found: Page[M], describe: Callable[[M], str], max_tokens: int) -> str:
    entries = []
    # Two answers may name the same turn, so a number keeps their ids apart.
    for number, each in enumerate(found, 1):
        when = _labelled(("Date", f"{each.at:%Y-%m-%d}"), ("Branch", each.branch))
        id = f"{number}. {each.short} turn {each.index}"
        entries.append([Line(id, f"{when} | {describe(each)}", False)])
    return listing(entries, max_tokens, RAW, more=found.total - len(found))


def edit(past: "PastEdit") -> str:
    return _labelled(
        ("Edited", some(past.paths)),
        ("User asked", past.request),
        ("Agent said", past.explanation),
        ("Also edited", some(past.alongside)),
    )


def error(past: "PastError") -> str:
    return _labelled(
        ("Ran", excerpt(past.command)),
        ("Got", past.error),
        ("Then edited", some(past.edited)),
        *(("Then ran", excerpt(step)) for step in past.steps[-3:]),
        ("Then worked", excerpt(past.worked or "nothing of that kind")),
    )


def command(past: "PastCommand") -> str:
    return _labelled(
        ("Worked", f"{past.worked}, failed: {past.failed}"),
        ("From folder", past.folder),
        ("Command", excerpt(past.command)),
    )
