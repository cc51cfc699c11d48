"""The settings at the top of a rule file. Cursor writes YAML that no YAML parser accepts."""

import re
from itertools import islice, product

Lines = list[tuple[int, str]]

_MOST_LINES = 200
_MOST_GLOBS = 200
_FIELD = re.compile(r"""\s{0,4}["']?([A-Za-z][\w -]{0,40}?)["']? ?(?::(?!/)|=)(.*)""")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_GLOB = re.compile(r""""([^"]*)"|'([^']*)'|((?:\{[^{}]*\}|[^\s,"'])+)""")
_PART = re.compile(r"(?:\{[^{}]*\}|[^,])+")
_GLOB_FIELDS = ("globs", "glob", "paths", "applyto", "filematchpattern")
_EVERYTHING = frozenset(("*", "**", "**/*", "**/*.*", "*.*"))


def split(lines: Lines) -> tuple[dict[str, str], Lines]:
    """The fields, by their names in lower case, and the lines after them."""
    filled = list(islice((at for at, (_, line) in enumerate(lines) if line), _MOST_LINES))
    if not filled or lines[filled[0]][1].strip() not in ("---", "+++"):
        return {}, lines
    fields: dict[str, str] = {}
    name = ""
    for at in filled[1:]:
        line = _COMMENT.sub("", lines[at][1])
        if line.strip() in ("---", "+++", "...") and fields:
            return fields, lines[at + 1 :]
        if found := _FIELD.fullmatch(line):
            name, line = re.sub(r"[\W_]", "", found[1].lower()), found[2]
        elif line and not name:
            break  # the file opens with a ruler
        if line.strip() not in ("", "|", ">", "|-", ">-", "null", "~"):
            fields[name] = f"{fields.get(name, '')} {line.strip().removeprefix('- ')}".strip()
        elif name:
            fields.setdefault(name, "")
    return {}, lines


def applies_always(fields: dict[str, str]) -> bool:
    always = fields.get("alwaysapply", "").strip("\"'").lower() in ("true", "yes")
    return always or "always" in fields.get("trigger", "") + fields.get("inclusion", "")


def globs(fields: dict[str, str]) -> list[str]:
    """The files that the rules are for, or none if they are for all."""
    listed = next(filter(None, map(fields.get, _GLOB_FIELDS)), "")
    if listed.startswith("[") and listed.endswith("]"):
        listed = listed[1:-1]
    parts = (part for found in _GLOB.findall(listed) for part in _PART.findall("".join(found)))
    found = [glob for part in parts if (glob := part.strip().removeprefix("./"))]
    return [] if applies_always(fields) or _EVERYTHING.intersection(found) else found[:_MOST_GLOBS]


def without_braces(glob: str) -> list[str]:
    """`*.{ts,tsx}` is `*.ts` and `*.tsx`."""
    pieces = re.split(r"\{([^{}]*,[^{}]*)\}", glob[:1000])
    choices = [piece.split(",") if at % 2 else [piece] for at, piece in enumerate(pieces)]
    return ["".join(map(str.strip, each)) for each in islice(product(*choices), _MOST_GLOBS)]
