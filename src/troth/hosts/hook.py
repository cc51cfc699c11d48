"""`troth hook HOST`: answer one event. Whatever goes wrong, the host carries on."""

import json
import os
import re
import sys
import threading
from contextlib import closing, suppress

from troth.capture import whose
from troth.hosts import trouble
from troth.hosts.dialects import Event, answer, read_event
from troth.hosts.state import Shown, adopt_environment, log_failure
from troth.model.errors import Invalid, TrothError, Unavailable
from troth.model.hosts import Moment, speaking
from troth.ops.recall import deliveries, injection
from troth.render.text import tokens
from troth.runtime.caller import Caller
from troth.runtime.connecting import connect
from troth.runtime.home import home_path
from troth.runtime.operation import Client, Connection, Operation, P, R

# In seconds. Capture stops at the first safe point after its share, and goes on at the next event.
_PATIENCE = 0.4
_CAPTURE_SHARE = 0.5
TIME_LIMIT = 8


def main(arguments: list[str]) -> int:
    host, options = _parse(arguments)
    home = home_path(options.get("--home") or None)
    check = "--check" in arguments  # the doctor's: any event starts a session, and failures show

    def report(error: TrothError) -> None:
        if check:
            print(json.dumps(error.as_json()), flush=True)
        else:
            log_failure(home, host, error)

    unfinished: list[str] = []  # the arguments of `catching_up`, once a capture has begun

    def give_up() -> None:
        if unfinished:
            from troth.runtime import background

            with suppress(OSError):
                background.start("troth.hosts.catching_up", *unfinished)
                os._exit(0)
        message = f"The hook was stopped after {TIME_LIMIT} seconds."
        hint = "Run `troth ingest` to finish any capture."
        report(Unavailable("hook.timed_out", message, hint))
        os._exit(0)  # the store rolls back what was not committed

    watchdog = threading.Timer(TIME_LIMIT, give_up)
    watchdog.start()
    try:
        if not (host and all(options.values())):
            message = "The hook names no host, or has an empty option."
            raise Invalid("usage", message, "Run `troth connect` again.")
        if not os.environ.get("TROTH_EXTRACTING"):
            _respond(host, home, options.get("--workarea"), check, unfinished)
    except TrothError as error:
        report(error)
    except Exception as error:  # noqa: BLE001 - only its type, since its message may quote the user
        message = f"The hook failed with {type(error).__name__}."
        report(Unavailable("hook.failed", message, "Run `troth verify`."))
    finally:
        watchdog.cancel()
    return 0


def _parse(arguments: list[str]) -> tuple[str, dict[str, str]]:
    host, options, rest = "", {}, iter(arguments)
    for argument in rest:
        name, joined, value = argument.partition("=")
        if name in ("--home", "--workarea"):
            options[name] = value if joined else next(rest, "")
        elif not host and re.fullmatch("[a-z][a-z0-9-]{0,39}", argument.lower()):
            host = argument.lower()
    return host, options


def _respond(
    host: str, home: str, workarea: str | None, check: bool, unfinished: list[str]
) -> None:
    event, spoken = read_event(_read_input()), speaking(host)
    adopt_environment(home, host)
    shown = Shown(home, host, event.session)
    moment = "start" if check else spoken.events.get(event.name)
    if moment == "compact" or (moment == "start" and not event.resumed):
        shown.forget()

    def open_store(create: bool) -> "closing[Connection]":
        return closing(
            connect(
                home,
                agent=host,
                workarea=workarea,
                cwd=event.cwd,
                create=create,
                patience=_PATIENCE,
            )
        )

    if moment in ("start", "prompt"):
        try:
            with open_store(create=False) as connection:
                context, notice = _recall(connection, moment, event, shown)
                if moment == "start" and isinstance(connection, Caller):
                    notice = trouble.of_writing(connection.home) or notice
        except TrothError as error:
            if check or moment != "start" or not (notice := trouble.of_failure(error)):
                raise
            log_failure(home, host, error)
            context = ""
        if said := answer(spoken, event.name, context, notice):
            print(json.dumps(said), flush=True)  # ASCII, so right in any code page
    elif moment and os.path.exists(transcript := os.path.expanduser(event.transcript)):
        shown.prune()
        transcript = os.path.abspath(transcript)
        unfinished += [home, host, workarea or "", event.cwd, transcript]
        with open_store(create=True) as connection:
            capture(Client(connection, home), transcript, seconds=_CAPTURE_SHARE)


def _read_input() -> object:
    with suppress(ValueError, RecursionError):
        if not sys.stdin.isatty():
            return json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    return None


def _recall(connection: Connection, moment: Moment, event: Event, shown: Shown) -> tuple[str, str]:
    """The text for the agent, and the notice for the person."""
    waiting = 0
    if moment == "start":
        context, waiting = _call(connection, injection.opening_context, shown=shown.read())
    else:
        asked = whose.request(event.prompt)
        context = _call(connection, injection.prompt_context, asked, shown=shown.read())
    shown.add(context.ids)
    if context.text and event.name != "check":
        with suppress(TrothError):  # the agent is served even if the store cannot be written
            at: deliveries.GivenAt = "start" if moment == "start" else "prompt"
            size = tokens(context.text)
            _call(connection, deliveries.log_delivery, event.session, at, context.sizes, size)
    proposals = "1 proposal is" if waiting == 1 else f"{waiting:,} proposals are"
    return context.text, f"Troth: {proposals} waiting for you in `troth inbox`." * bool(waiting)


def _call(
    connection: Connection, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs
) -> R:
    """Skip checking the arguments where that is possible: it imports more than a hook can."""
    if isinstance(connection, Caller):
        return operation(connection, *args, **kwargs)
    return connection.call(operation, *args, **kwargs)


def capture(client: Client, transcript: str, *, seconds: float | None) -> None:
    from troth.ops.sessions.extraction import extract_sessions
    from troth.workflows.syncing import sync_sessions

    try:
        sync_sessions(client, transcript, seconds=seconds)
    except Invalid as error:
        if error.code != "transcript.no_turns":  # a session that has only just begun
            raise
    client.connection.call(extract_sessions, session=transcript, seconds=seconds)
