"""Moving memories and sessions to another workarea."""

from troth.cli.declaring import direct
from troth.cli.output import count, say, short
from troth.core.moving import Moved
from troth.ops.access.moving import Alike


def show_moved(moved: Moved) -> None:
    if moved.sessions or moved.memories or not moved.proposed:
        what = f"{count(moved.memories, 'memory')} and {count(moved.sessions, 'session')}"
        say(f"Moved {what} to {short(moved.workarea)}.")
    if moved.proposed:
        made = count(len(moved.proposed), "proposal")
        say(f"Made {made} for {short(moved.workarea)}. Nothing there changes until it is reviewed.")


def described(alike: Alike) -> str:
    names = ", ".join(map(short, alike.workareas))
    return f"{names} and {short(alike.into)} look like one project: {', '.join(alike.reasons)}."


move = direct(
    "move ID|--id --to WORKAREA",
    show_moved,
    "Move a memory or a session to another workarea.",
    to="Where it goes.",
)
