"""Commands that search."""

from collections.abc import Callable
from itertools import count
from typing import Any

from troth.cli.declaring import calls
from troth.cli.output import day, facts, joined, say, short, warn
from troth.cli.run import Run
from troth.ops.recall.search import Found, TurnHit
from troth.runtime.connecting import expect_one_read

_SEARCH = "QUERY... --mode --limit --after --before --explain"


def _show(run: Run, found: Found[Any], where: Callable[[Any], str], given: dict[str, Any]) -> None:
    numbers = count(1)
    for hit in found:
        is_reply = isinstance(hit, TurnHit) and hit.reply_to
        say(hit.snippet, first="    Reply: " if is_reply else f"{next(numbers):>2}. ")
        say(where(hit), "dim", first="    ")
        if hit.signals:
            parts = ", ".join(f"{name} {part:+.2f}" for name, part in hit.signals.items())
            say(f"score {hit.score:.2f}: {parts}", "cyan", first="    ")
    if not found:
        run.found_nothing(given)
    warn(found.remark())


@calls(f"search {_SEARCH} --kind --layer --as-of --valid-at")
def search(run: Run, query: tuple[str, ...], **given: Any) -> None:
    """Find memories, by meaning and by keyword."""
    found = run.memory.search(" ".join(query), **given)
    run.show(found, lambda found: _show(run, found, facts, given))


@calls(f"session-search {_SEARCH} --host --role", "search_sessions", role="Only these turns.")
def session_search(run: Run, query: tuple[str, ...], **given: Any) -> None:
    """Find turns of your past sessions."""

    def where(hit: TurnHit) -> str:
        session = f"{hit.host or 'session'} {hit.session}, turn {hit.index}"
        return joined(hit.speaker or hit.role, day(hit.at), short(hit.workarea), session)

    expect_one_read(run.memory.connection)
    replies = not (run.json or given["role"])
    found = run.memory.search_sessions(" ".join(query), replies=replies, **given)
    run.show(found, lambda found: _show(run, found, where, given))
