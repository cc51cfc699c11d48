"""Commands that take their options' types and defaults from the operation that they call.

A command is declared by its usage, as in `keys grant NAME WORKAREA --only`. Arguments come first,
and `ID|--id` takes an id in either way. An option may be followed by a name for its value.

`via` names the library's method, where that differs from the command's name. `doing` labels the bar
of a long call. Any other keyword is the help of an option. An option that the method does not have
is declared with `click.option`.
"""

import inspect
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property, wraps
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click

import troth
from troth.cli.catalogue import find
from troth.cli.run import COMMON, Run, WholeNumber, choice, command, one_id
from troth.runtime.arguments import parameters_of

Function = Callable[..., None]

# For the options that several commands have.
_HELP = {
    "about": "Such as customer:alice.",
    "as_of": "As it was recorded then.",
    "valid_at": "What was true then. [--as-of, or now]",
    "kind": "Only this kind.",
    "layer": "L1 identity facts, or L2 conventions.",
    "limit": "At most this many.",
    "offset": "Skip some.",
    "text": "Show the memories' words too.",
    "reason": "Kept with the decision.",
    "ids": "- reads them from standard input.",
    "source": "What was imported from this system.",
    "host": "Only this host's sessions.",
    "mode": "keyword needs no model.",
    "after": "Said from then on.",
    "before": "Said before then.",
    "explain": "Show each signal's part of the score.",
    "paths": "Give it before such a file is used, as in app/billing/ or *.sql.",
    "commands": 'Give it before such a command runs, as in "git push --force".',
    "enforce": "Have such a call ask you first, or block it.",
}


class Declared(click.Command):
    """It imports its operation only when it is run or explained, so that others start no slower."""

    def __init__(self, usage: str, function: Function, via: str, helps: dict[str, str]) -> None:
        head, *self._options = usage.split(" --")
        *groups, name = (word for word in head.split() if word.islower())
        self._arguments = [word for word in head.split() if word.isupper()]
        self._helps, self.via = _HELP | helps, via or name.replace("-", "_")
        plain = command(name)(one_id(function) if "ID|--id" in head else function)
        super().__init__(name, callback=plain.callback, help=plain.help)
        del self.params  # so that the property below gives them
        self._written: list[click.Parameter] = plain.params
        if groups:
            parent: Any = find(groups[0])
            (parent.commands[groups[1]] if groups[1:] else parent).add_command(self)

    @cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        known = _parameters(self.via) if self._options or hasattr(troth.Troth, self.via) else {}
        return [
            *(_argument(word, known) for word in self._arguments),
            *(each for each in self._written if each.name not in COMMON),
            *(_option(words, known, self._helps) for words in self._options),
            *(each for each in self._written if each.name in COMMON),
        ]


def calls(usage: str, via: str = "", **helps: str) -> Callable[[Function], Declared]:
    """Declare a command whose function takes a `Run` and the values, and makes the call itself."""
    return lambda function: Declared(usage, function, via, helps)


def shows(usage: str, via: str = "", **helps: str) -> Callable[[Function], Declared]:
    """Declare a command by the function that prints its result. Its docstring is the help."""
    return lambda render: direct(usage, render, render.__doc__ or "", via, **helps)


def direct(
    usage: str, render: Function, summary: str, via: str = "", doing: str = "", **helps: str
) -> Declared:
    """A command that is one call. After the result, `render` is given the values that it names."""

    @wraps(render)
    def function(run: Run, **given: Any) -> None:
        if "area" in given:
            given["workarea"] = given.pop("area")
        shown = {name: given[name] for name in [*inspect.signature(render).parameters][1:]}
        for name in shown.keys() - _parameters(declared.via).keys():
            del given[name]
        result = run.call(declared.via, doing, **given)
        run.show(result, lambda _: render(result, **shown))

    function.__doc__ = summary
    declared = Declared(usage, function, via, helps)
    return declared


def _parameters(method: str) -> dict[str, inspect.Parameter]:
    member = getattr(troth.Troth, method)
    return {each.name: each for each in parameters_of(getattr(member, "function", member))}


def _argument(word: str, known: dict[str, inspect.Parameter]) -> click.Argument:
    name = word.strip("[].").lower()
    kind = _settings(known[name]).get("type") if name in known else None
    shape: dict[str, Any] = {"required": word[0] != "[", "nargs": -1 if "..." in word else 1}
    if name == "workarea":  # a name that the common option has
        return click.Argument(["area"], metavar=word, **shape)
    return click.Argument([name], type=kind, **shape)


def _option(words: str, known: dict[str, inspect.Parameter], helps: dict[str, str]) -> click.Option:
    flag, _, metavar = words.partition(" ")
    name = flag.replace("-", "_")
    parameter = known.get(name) or known[f"{name}s"]  # --tag is given once for each of `tags`
    settings = _settings(parameter)
    if metavar:
        settings["metavar"] = metavar
    if parameter.default is parameter.empty:
        settings["required"] = True
    elif parameter.default is not None:
        settings |= {"default": parameter.default, "show_default": bool(parameter.default)}
    return click.Option([f"--{flag}", parameter.name], help=helps.get(parameter.name), **settings)


def _settings(parameter: inspect.Parameter) -> dict[str, Any]:
    """What click must know to read a value of the parameter's type."""
    kind = parameter.annotation
    members = get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)
    if bool in members:
        return {"is_flag": True}
    if date in members:
        return {"metavar": "DATE"}
    if get_origin(members[0]) is Literal:
        return {"type": choice(members[0])}
    if get_origin(members[0]) is Annotated:
        bounds = get_args(members[0])[1]
        most = bounds.le if bounds.le < 2**31 else None
        return {"type": WholeNumber(bounds.ge, most), "metavar": "N"}
    return {"multiple": any(get_origin(member) in (list, Sequence) for member in members)}
