"""Runs one benchmark: python -m benchmarks NAME. docs/benchmarks.md has the figures and methods.

A benchmark is a module with `main(options)`, and with `arguments(add)` if it has options of its
own. It prints Markdown, and fails by `sys.exit`.
"""

import argparse
import os
import sys
from contextlib import redirect_stdout
from datetime import UTC, datetime
from importlib import import_module
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import CACHE, PAGE, Failed, Options, hardware

MODULES = {
    "recall": "recall.answers",
    "memories": "recall.memories",
    "ingest": "recall.speed",
    "prompts": "prompts",
    "capture": "capture.inboxes",
    "lessons": "capture.lessons",
    "messages": "capture.messages",
    "replay": "replay.hooks",
    "silence": "replay.silence",
    "conflicts": "conflicts",
    "peers": "peers.compare",
    "stores": "stores",
    "scale": "scale",
    "interfaces": "interfaces",
    "against": "against",
    "routes": "routes",
    "mcp-start": "mcp_start",
    "access": "access",
    "pipeline": "pipeline",
    "sharing": "sharing",
    "user-chats": "users.chats",
    "user-scale": "users.scale",
    "omem": "omem",
    "load": "load",
    "crashes": "crashes",
    "tune-ranking": "tune_ranking",
}
_SETTINGS = ("TROTH_", "LLM_", "OPENAI_", "CLAUDE", "CODEX", "GEMINI")


class _Copying(StringIO):
    def write(self, text: str) -> int:
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=MODULES, metavar="NAME", help=", ".join(MODULES))
    name = parser.parse_args(sys.argv[1:2]).name
    module = import_module(f"benchmarks.{MODULES[name]}")
    parser = argparse.ArgumentParser(f"{parser.prog} {name}", description=module.__doc__)
    if hasattr(module, "arguments"):
        module.arguments(parser.add_argument)
    add = parser.add_argument_group("options of every benchmark").add_argument
    add("--data", type=Path, dest="given_data", metavar="FOLDER", help="the data sets")
    add("--histories", type=Path, dest="given_histories", metavar="FOLDER", help="real sessions")
    add("--projects", nargs="+", metavar="NAME", help="these histories, not the usual ones")
    add("--cache", type=Path, default=CACHE, metavar="FOLDER", help="keeps what is slow to make")
    add("--keep-env", nargs="+", default=[], metavar="NAME", help="obey these of your settings")
    add("--write", nargs="?", const=name, metavar="BLOCK", help="put the output on the page")
    options = parser.parse_args(sys.argv[2:], Options())
    options.cache = options.cache.resolve()
    opening, closing = f"<!-- {options.write} -->", f"<!-- end {options.write} -->"
    if options.write and opening not in PAGE.read_text("utf-8"):
        parser.error(f"{PAGE} has no block {opening}. Leave out --write.")
    for variable in list(os.environ):
        if variable.startswith(_SETTINGS) and variable not in options.keep_env:
            del os.environ[variable]

    with TemporaryDirectory() as scratch, redirect_stdout(_Copying()) as output:
        options.scratch = Path(scratch)
        module.main(options)
    if options.write:
        today, load = datetime.now(UTC).date(), os.getloadavg()[0]
        conditions = f"Measured on {today}, ending at a load average of {load:.1f}: {hardware()}."
        before, rest = PAGE.read_text("utf-8").split(opening)
        block = f"{opening}\n{output.getvalue().strip()}\n\n{conditions}\n{closing}"
        PAGE.write_text(before + block + rest.split(closing)[1], "utf-8")


if __name__ == "__main__":
    try:
        main()
    except Failed as error:
        sys.exit(str(error))
