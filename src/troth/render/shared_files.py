"""The files in which a repository keeps memories, one each, and the block for other agents."""

import hashlib
import json
import re
from datetime import time
from typing import Literal, cast, get_args

from troth.model.card import Card, Shared
from troth.model.claim import parse_claim
from troth.model.dates import from_micros, parse_time, to_micros
from troth.model.errors import Invalid
from troth.model.memory import Kind, Trigger
from troth.render.text import printable

FOLDER = ".troth/memory"
MAX_BYTES = 1_000_000  # of one file
README = """# What agents should know about this project

Each file here is one memory, kept by `troth share`. Review it as you would code: agents follow it.

- To add one, write a Markdown file with the statement in it. To change one, edit it.
- To end one, delete it or put `retired: true` between its `---` lines.
- `troth share --check` finds a malformed file, a secret or a contradiction.
"""

_LISTS = ("paths", "commands", "errors", "replaces", "compatible")
_FIELDS = ("kind", "about", "claim", "enforce", "valid-from", "valid-until", "retired", *_LISTS)
_PLAIN = re.compile(r"[A-Za-z0-9_./][\w./*=+-]*(?: [\w./*=+-]+)*")
_FIELD = re.compile(r"([\w -]+?)\s*:(?:\s+(.*))?")
_ITEM = r"""\s*("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^,]+)"""
_MERGE_MARK = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_UNSEEN = re.compile("[\u200b\u2060\ufeff\ufffd\U000e0100-\U000e01ef]")


def is_memory(name: str) -> bool:
    lower = name.lower()
    return lower.endswith(".md") and lower != "readme.md" and not name.startswith(".")


def name_of(card: Card) -> str:
    """From its content, so that two people's additions are two files, or else the same one."""
    words = re.findall(r"[a-z0-9]+", card.text[:200].lower().replace("'", ""))[:6]
    said = repr((card.text, card.kind, card.claim, card.trigger, card.valid_from, card.valid_until))
    return f"{'-'.join(words)[:48] or 'memory'}-{hashlib.sha256(said.encode()).hexdigest()[:8]}.md"


def is_visible(text: str) -> bool:
    """Whether a reviewer sees every character that an agent would read."""
    return printable(text) == text.replace("\r\n", "\n") and not _UNSEEN.search(text)


def parse_all(files: dict[str, bytes]) -> tuple[dict[str, Shared], dict[str, str]]:
    """The files that can be read, and what is wrong with each of the others."""
    read, faults = {}, {}
    for name, data in sorted(files.items()):
        try:
            read[name] = parse(data)
        except Invalid as error:
            faults[name] = str(error)
    return read, faults


def in_force(files: dict[str, Shared]) -> dict[str, Card]:
    """Those that are not retired, nor replaced by another."""
    live = {name: shared.card for name, shared in files.items() if not shared.retired}
    ended = {old for name, card in live.items() for old in card.replaces if old != name}
    return {name: card for name, card in live.items() if name not in ended}


def written(shared: Shared) -> str:
    card, trigger = shared.card, shared.card.trigger or Trigger()
    fields = {
        "kind": card.kind,
        "about": card.claim and card.claim.about,
        "claim": card.claim and card.claim.spelled,
        "enforce": trigger.enforce,
        "valid-from": _date(card.valid_from),
        "valid-until": _date(card.valid_until),
        "retired": "true" if shared.retired else None,
    }
    lines = [f"{name}: {_quoted(value)}" for name, value in fields.items() if value]
    lists = trigger.paths, trigger.commands, trigger.errors, card.replaces, shared.compatible
    for name, values in zip(_LISTS, lists, strict=True):
        if values:
            lines += [f"{name}:", *(f"  - {_quoted(value)}" for value in values)]
    return "\n".join(["---", *lines, "---", "", card.text, ""])


def _quoted(value: str) -> str:
    return value if _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)


def _date(micros: int | None) -> str | None:
    if micros is None:
        return None
    moment = from_micros(micros)
    return (moment.date() if moment.time() == time() else moment).isoformat()


def _malformed(cause: str, hint: str = "Correct the file.") -> Invalid:
    return Invalid("share.malformed", cause, hint)


def parse(data: bytes) -> Shared:
    if len(data) > MAX_BYTES:
        raise _malformed(f"It is over {MAX_BYTES:,} bytes.", "Keep one statement in a file.")
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise _malformed("It is not UTF-8 text.", "Save it as UTF-8.") from None
    text = text.removesuffix("\x1a").strip()
    if _MERGE_MARK.search(text):
        raise _malformed("It has the marks of an unfinished merge.", "Finish the merge.")
    lines = [line.rstrip() for line in text.split("\n")]
    fields: dict[str, list[str]] = {}
    if lines[0] == "---":
        if "---" not in lines[1:]:
            raise _malformed("Its fields have no closing `---` line.", "Add one before the text.")
        end = lines.index("---", 1)
        fields, lines = _fields(lines[1:end]), lines[end + 1 :]
    statement = "\n".join(lines).replace("\xa0", " ").strip()
    if not statement:
        raise _malformed("It has no text.", "Write the statement, or delete the file.")
    if not is_visible("\n".join([statement, *(v for values in fields.values() for v in values)])):
        raise _malformed("It has a character that a reviewer cannot see.", "Remove that.")
    return _shared(statement, fields)


def _fields(lines: list[str]) -> dict[str, list[str]]:
    """The part of YAML that people write by hand: a value, `[a, b]`, or a line for each item."""
    fields: dict[str, list[str]] = {}
    name = ""
    for line in map(str.strip, lines):
        if not line or line.startswith("#"):
            continue
        if line[0] == "-" and line[1:2].isspace() and name in _LISTS:
            fields[name].append(_unquoted(line[2:].strip()))
            continue
        found = _FIELD.fullmatch(line)
        name = found[1].lower().replace("_", "-") if found else ""
        if not found or name not in _FIELDS:
            raise _malformed(f"{line[:40]!r} is no field.", f"Use {', '.join(_FIELDS)}.")
        if name in fields:
            raise _malformed(f"`{name}` is given twice.", "Keep one.")
        value = found[2] or ""
        listed = name in _LISTS and value.startswith("[") and value.endswith("]")
        values = re.findall(_ITEM, value[1:-1]) if listed else [value]
        fields[name] = [_unquoted(each.strip()) for each in values if each.strip()]
    return fields


def _unquoted(value: str) -> str:
    if value.startswith("'") and value.endswith("'"):
        return value[1:-1].replace("''", "'")
    if not value.startswith('"'):
        return value.replace("\xa0", " ").partition(" #")[0].rstrip()
    try:
        return str(json.JSONDecoder().raw_decode(value)[0]).encode().decode()
    except ValueError:
        raise _malformed(f"The quotes of {value[:40]!r} do not match.") from None


def _shared(text: str, fields: dict[str, list[str]]) -> Shared:
    def one(name: str, allowed: tuple[str, ...] = ()) -> str | None:
        value = fields[name][0] if fields.get(name) else None
        if value and allowed and (value := value.lower()) not in allowed:
            raise _malformed(f"`{name}` is {value[:40]!r}.", f"Use {', '.join(allowed)}.")
        return value

    def moment(name: str) -> int | None:
        return to_micros(parse_time(value)) if (value := one(name)) else None

    paths, commands, errors, replaces, compatible = (tuple(fields.get(name, ())) for name in _LISTS)
    enforce = cast(Literal["ask", "deny"] | None, one("enforce", ("ask", "deny")))
    trigger = Trigger(paths, commands, errors, enforce)
    if enforce and not (paths or commands):
        raise _malformed("It is enforced, and names nothing.", "Add `paths` or `commands`.")
    about, claim = one("about"), one("claim")
    if bool(about) != bool(claim):
        raise _malformed("`about` and `claim` go together.", "Give both, or neither.")
    begins, ends = moment("valid-from"), moment("valid-until")
    if begins is not None and ends is not None and begins >= ends:
        raise _malformed("Its validity would end before it began.", "Correct its dates.")
    card = Card(
        text=text,
        kind=cast(Kind, one("kind", get_args(Kind)) or "convention"),
        claim=parse_claim(about, claim) if about and claim else None,
        trigger=trigger if paths or commands or errors else None,
        valid_from=begins,
        valid_until=ends,
        replaces=[*replaces],
    )
    retired = one("retired", ("true", "false", "yes", "no")) in ("true", "yes")
    return Shared(card, retired, [*compatible])
