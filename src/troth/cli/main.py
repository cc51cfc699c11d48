"""Finds the command, runs it, and turns any failure into a message and an exit status."""

import io
import os
import sys

import click

from troth.cli.catalogue import MODULES, find
from troth.cli.output import print_json, say
from troth.cli.run import Dialogs, Run, command
from troth.model.errors import Invalid, TrothError, Unavailable


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return find(cmd_name)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from troth.cli.help import listing

        formatter.write(listing())


@command("troth", group=True)
def _declared(run: Run) -> None:
    from troth.cli.overview import overview

    overview(run)


troth = click.version_option(package_name="troth", message="troth %(version)s")(
    Commands(
        "troth",
        callback=_declared.callback,
        params=_declared.params,
        invoke_without_command=True,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
)


def main(arguments: list[str], dialogs: Dialogs | None = None) -> int:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if stream is not sys.stdin:  # a path may hold bytes that are not UTF-8
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
            elif stream.encoding.lower() != "utf-8":
                stream.reconfigure(encoding="utf-8", errors="replace")
    status = 1
    try:
        return int(troth.main(arguments, "troth", standalone_mode=False, obj=dialogs) or 0)
    except TrothError as error:
        failure = error
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f"Run `{context.command_path if context else 'troth'} --help`."
        failure, status = Invalid("usage", error.format_message(), hint), 2
    except click.Abort:
        return 130
    except OSError as error:
        path = f" {os.fsdecode(error.filename)}" if isinstance(error.filename, str | bytes) else ""
        failure = Unavailable(
            "system.refused",
            f"The system refused{path}: {error.strerror or error}.",
            "Check the path, its permissions and the free space.",
        )
    if "--json" in arguments:
        print_json(failure.as_json())
    else:
        say(f"{failure.message} [{failure.code}]", "red", err=True)
        say(failure.hint, err=True)
    return status
