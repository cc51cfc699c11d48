"""What every command shares: the four common options, asking first, and showing a result."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import click

import troth
from troth.cli.output import count, joined, print_json, say, short, warn
from troth.cli.questions import listed, question
from troth.model.errors import Refused, TrothError
from troth.render.text import printable
from troth.runtime.home import has_folders
from troth.runtime.operation import Operation

if TYPE_CHECKING:
    from troth.cli.progress import Bar

T = TypeVar("T")

COMMON = ("home", "workarea", "json", "yes")
_FILTERS = ("after", "before", "kind", "layer", "as_of", "valid_at", "host", "role", "branch")


class Dialogs(Protocol):
    """A host's own dialogs, which stand in for the terminal under `/ok`."""

    available: bool

    def before(self, context: click.Context) -> None: ...

    def confirm(self, question: str) -> bool: ...

    def pick(self, title: str, labels: list[str]) -> int | None: ...

    def text(self, label: str) -> str | None: ...


def dialogs() -> Dialogs | None:
    context = click.get_current_context(silent=True)
    return context.obj if context else None


class Run:
    """One run of a command."""

    def __init__(self, home: str | None, workarea: str | None, json: bool, yes: bool) -> None:
        self.home = home
        self.workarea = workarea
        self.json = json
        self.yes = yes
        self.agreed = yes  # to governing operations, for the rest of this run
        self._may_write = yes or not dialogs()
        self._context = click.get_current_context()
        self._bar: Bar | None = None

    @cached_property
    def memory(self) -> "troth.Troth":
        return self._context.with_resource(self.open())

    def open(self, agent: str | None = None) -> "troth.Troth":
        """Another client, which asks as `memory` does. The caller closes it."""
        memory = troth.open(self.home, workarea=self.workarea, agent=agent)
        memory.after_deciding = self.update_folders
        memory.connection.before_call = self._before
        return memory

    def _before(self, operation: Operation[..., Any], arguments: bytes) -> None:
        """Ask first if the operation's declaration calls for it. No command has to remember to."""
        previews = operation.name == "preview_erasure"  # it informs the question
        if operation.effect == "governs" and not (self.agreed or previews):
            given = operation.arguments.decode(arguments)
            self.confirm(question(operation.function, given, self.workarea))
        elif operation.effect == "writes":
            self.before_writing()
        if self._bar:
            self._bar.begin(operation.name)

    def call(self, method: str, doing: str = "", /, **given: Any) -> Any:
        """Call the library. A workflow is asked about as it declares, and `doing` labels a bar."""
        from troth.workflows.effects import EFFECTS

        function = getattr(troth.Troth, method)
        if EFFECTS.get(function) == "governs":
            self.confirm(question(function, given, self.workarea))
        elif function in EFFECTS:
            self.before_writing()
        with self.progress(doing):
            return getattr(self.memory, method)(**given)

    def before_writing(self) -> None:
        """Under `/ok`, every change is confirmed. Call this before writing a user's file."""
        if not (self._may_write or self.agreed):
            route = self._context.command_path.removeprefix("troth ")
            click.echo(listed(self._context.params))
            self._ask(f"Run /ok {route}?")
            self._may_write = True

    def update_folders(self) -> None:
        """Silently, unless a folder stays behind or its edits have become proposals."""
        for folder in self.memory.update_folders() if has_folders(self.memory.home) else ():
            warn(*folder.warnings())
            if folder.proposed:
                made = count(len(folder.proposed), "proposal")
                say(f"The edits and notes in {folder.root} made {made}.", err=True)

    @property
    def interactive(self) -> bool:
        if host := dialogs():
            return host.available and not self.json
        return sys.stdin.isatty() and sys.stdout.isatty() and not self.json

    def show(self, result: T, render: Callable[[T], object]) -> None:
        """Print a result: as JSON, or for a person through `render`."""
        if self.json:
            print_json(result)
        else:
            render(result)

    def found_nothing(self, given: dict[str, Any]) -> None:
        """Say where it was looked for, with which filters, and how to look further."""
        used = [f"--{name.replace('_', '-')} {given[name]}" for name in _FILTERS if given.get(name)]
        key, here = self.memory.whoami(), self.memory.current_workarea()
        in_project = here != key.root and not self.workarea
        place = "this project" if in_project else short(here)
        say(f"Nothing found from {joined(place, ' '.join(used), by=' with ')}.")
        if in_project and key.held_by == "human":
            say("To search all that you can read, add --workarea universe.", "dim")

    def confirm(self, question: str) -> None:
        """Go on only with --yes, or with a yes from the person at the terminal.

        A governing operation or workflow does this by itself. A command calls it only where the
        question names what it has looked up, or covers several calls.
        """
        if not self.agreed:
            self._ask(question)
            self.agreed = True

    def _ask(self, question: str) -> None:
        host = dialogs()
        if not (host.available if host else sys.stderr.isatty()):
            cause = f"There is no terminal to ask: {question}"
            raise Refused("confirm.required", cause, "Run it again with --yes.")
        if self._bar:
            self._bar.stop()
        if not (host.confirm if host else _confirm_on_terminal)(printable(question)):
            raise Refused("confirm.declined", "Nothing was changed.", "Answer y to go ahead.")

    @contextmanager
    def progress(self, label: str) -> Iterator[None]:
        """On a terminal, show a bar for as long as the block runs."""
        if not (label and sys.stderr.isatty()):
            yield
            return
        from troth.cli.progress import Bar

        self._bar = Bar(label)
        self.memory.connection.progress = self._bar.report
        with self._bar:
            yield


def _confirm_on_terminal(question: str) -> bool:
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    answer = read_key()
    click.echo(answer if answer.isalnum() else "", err=True)
    return answer == "y"


def choose(meanings: dict[str, str]) -> str:
    """One of some keys, each with its meaning. The last is the way out."""
    if host := dialogs():
        chosen = host.pick("", list(meanings.values()))
        return list(meanings)[-1 if chosen is None else chosen]
    say("  ".join(f"[{key}] {meaning}" for key, meaning in meanings.items()))
    while (key := read_key()) not in meanings:
        pass
    return key


def ask_text(label: str, default: str | None = None) -> str:
    if not (host := dialogs()):
        return str(click.prompt(label, default, show_default=False))
    if (answer := host.text(label) or default) is None:
        raise click.Abort
    return answer


def read_key() -> str:
    """One key from the terminal, even when standard input is a pipe."""
    try:
        typed = click.getchar().lower()
    except OSError as error:
        raise Refused("confirm.required", "There is no terminal to ask.", "Pass --yes.") from error
    return typed if len(typed) == 1 else ""  # an arrow is not Escape, and a paste decides nothing


def _common_options() -> list[click.Parameter]:
    return [
        click.Option(["--home"], metavar="DIR", help="The home. [TROTH_HOME, or ~/.troth]"),
        click.Option(["--workarea"], metavar="PATH", help="Where to work. [this project]"),
        click.Option(["--json"], is_flag=True, help="Print JSON."),
        click.Option(["--yes", "-y"], is_flag=True, help="Go ahead without asking."),
    ]


def _refuse_blank_paths(context: click.Context) -> None:
    """One is most likely a variable that was not set, and the default is somewhere else."""
    for option in context.command.params:
        given = context.params.get(str(option.name))
        kind = (option.metavar or option.human_readable_name).strip("[].")
        values = given if isinstance(given, tuple) else (given,)
        if kind in ("DIR", "FILE", "FOLDER", "PATH") and any(not str(x).strip() for x in values):
            name = kind if isinstance(option, click.Argument) else option.opts[0]
            raise click.UsageError(f"{name} is empty. Give a path.")


@contextmanager
def _naming_options(declared: click.Command) -> Iterator[None]:
    """A server's hint names an argument, such as `as_of`, where the command has an option."""
    try:
        yield
    except TrothError as error:
        for option in declared.params:
            if isinstance(option, click.Option):
                error.hint = error.hint.replace(f"`{option.name}`", option.opts[0])
        raise


def command(
    name: str | None = None, *, under: click.Group | None = None, group: bool = False
) -> Callable[[Callable[..., None]], Any]:
    """Declare a command whose function takes a `Run` first.

    A group's function runs when it is given no subcommand.
    """

    def declare(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def callback(**arguments: Any) -> None:
            context = click.get_current_context()
            _refuse_blank_paths(context)
            outer: dict[str, Any] = context.meta.setdefault(__name__, {})
            # The common options may stand before or after a subcommand's name.
            outer.update({key: arguments.pop(key) or outer.get(key) for key in COMMON})
            if context.invoked_subcommand is None:
                if host := dialogs():
                    host.before(context)
                with _naming_options(context.command):
                    function(Run(**outer), **arguments)

        named = name or function.__name__.replace("_", "-")
        make = click.group(named, invoke_without_command=True) if group else click.command(named)
        declared: click.Command = make(callback)
        declared.params += _common_options()
        if under:
            under.add_command(declared)
        return declared

    return declare


def add_list(group: click.Group, help: str) -> None:
    """Let `GROUP list` do what the group does alone."""
    listing = click.Command("list", callback=group.callback, params=group.params, help=help)
    group.add_command(listing)


def choice(literal: Any) -> click.Choice[str]:
    """The values of a `Literal` type, in any case."""
    return click.Choice(literal.__args__, case_sensitive=False)


class WholeNumber(click.IntRange):
    name = "whole number"  # as in "'x' is not a valid whole number"


def one_id(function: Callable[..., None]) -> Callable[..., None]:
    """Take an id as an argument or as --id."""

    @click.argument("given", metavar="ID", required=False)
    @click.option("--id", help="The same as ID.")
    @wraps(function)
    def with_id(run: Run, given: str | None, id: str | None, **arguments: Any) -> None:
        if bool(given) == bool(id):
            raise click.UsageError("Give one id.")
        function(run, id=given or id, **arguments)

    return with_id
