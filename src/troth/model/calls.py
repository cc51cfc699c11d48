"""Tool calls as they are stored: what a call ran or touched."""

from typing import NamedTuple

from troth.model.patterns import lazy

# How a hook's refusal of a call begins. Such a call never ran, so it is no failure to learn from.
STOPPED_BY_TROTH = "Troth stopped this call."

_PATH = lazy(
    r"(?m)^(?:file_?[pP]ath|notebook_path|absolute_path|target_?[fF]ile|path): (.+)$"
    r"|^(?:\w+: )?\*\*\* (?:Add|Update|Delete) File: (.+)$"
)
_COMMAND = lazy(r"(?m)^(?:command|cmd|command_line): ")
# A command may span lines, so it ends only at another argument that shell tools are known to take.
_AFTER_COMMAND = lazy(
    r"\n(?:description|explanation|justification|timeout(?:_ms)?|run_in_background|is_background"
    r"|dangerouslyDisableSandbox|sandbox_permissions|with_escalated_permissions|prefix_rule"
    r"|workdir|working_directory|cwd|directory|dir_path|yield_time_ms|max_output_tokens"
    r"|login|tty|shell|requires_approval|exit_code|user_rejected): "
)


class Call(NamedTuple):
    tool: str
    command: str | None
    paths: tuple[str, ...]  # several for a patch, and none for a command


def parse(text: str) -> Call:
    """Read a turn of kind `call`: the tool's name, then one argument a line."""
    tool, _, arguments = text.partition("\n")
    command, paths = _COMMAND.search(arguments), list(_PATH.finditer(arguments))
    if patched := [found[2] for found in paths if found[2]]:
        return Call(tool, None, tuple(patched))
    if command and not (paths and paths[0].start() < command.start()):
        return Call(tool, _AFTER_COMMAND.split(arguments[command.end() :], maxsplit=1)[0], ())
    return Call(tool, None, (paths[0][1],) if paths else ())
