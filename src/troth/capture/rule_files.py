"""The rules in CLAUDE.md, AGENTS.md, MEMORY.md and Cursor's files, each made to stand alone."""

import os
import re
import textwrap
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from troth.capture.injected import strip_injected
from troth.model.errors import Invalid

MAX_BYTES = 10_000_000
_MAX_CONTEXT = 500  # characters of a heading or a label, which every rule under it repeats
SUFFIXES = (".md", ".mdc", ".markdown", ".txt", ".cursorrules")
_NAMES = ("claude.md", "claude.local.md", "agents.md", "gemini.md", "memory.md", ".cursorrules")
_RULE_FOLDERS = re.compile(r"/\.(?:claude|cursor)/rules/|/\.claude/projects/[^/]+/memory/")
_OTHERS_FOLDERS = {".git", "node_modules", ".venv", "venv", "site-packages", "vendor", ".tox"}
_RENDERED = ("<!-- Troth writes this file", "<!-- Troth's view", "> UNREVIEWED: extracted")

_FENCE = re.compile(r"\s*+(?:[-*+] +|\d{1,3}[.)] +)?(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s++(.*)|$)")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})\s*")
_RULER = re.compile(r"\s*+(?:[-*_=]\s*+){3,}+")
_ITEM = re.compile(r"(\s*+)(?:[-*+•]|(\d{1,3})[.)])(?:\s++(?:\[[ xX]\]\s++)?|$)")
_LABEL = re.compile(r"\*\*[^*]+\*\*:?")
_STRONG = re.compile(r"(`[^`]*+`)|(?<![\w/*])\*\*(?=[^\s/*])([^*]++)\*\*")
_NO_RULE = re.compile(
    r"@\S+|(?:\[?!?\[[^\]]*+\]\([^)]*+\)(?:\]\([^)]*+\))?\s*+)++|(?:</?\w[^<>]*+>\s*+)++"
    r"|this (?:file|document) (?:provides|contains|gives) (?:guidance|instructions|context)\b.*",
    re.IGNORECASE,
)
_STEPS = re.compile(r"\b(?:steps?|process|procedure|workflow|how to|set ?up|releas|deploy)", re.I)
# A heading made only of these says nothing of the rules under it.
_PLAIN_WORDS = """claude agents agent gemini cursor memory md local project repository repo general
rules rule guidelines guide guidance instructions conventions notes overview important ai for and
the code coding misc other preferences"""
_PLAIN = frozenset(_PLAIN_WORDS.split())


class Rule(NamedTuple):
    text: str
    line: int
    quote: str
    steps: bool


class _Block(NamedTuple):
    kind: str  # heading, text, item, step, code or row
    line: int
    depth: int  # a heading's level, or an indentation
    lines: list[str]  # as written
    words: list[str]  # without their markers


def find(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _OTHERS_FOLDERS)
        for path in (Path(parent, name) for name in sorted(names)):
            filed = path.suffix.lower() == ".md" and _RULE_FOLDERS.search(path.as_posix())
            named = path.name.lower() in _NAMES or path.suffix.lower() == ".mdc"
            if (filed or named) and path.is_file():
                yield path


def read(path: Path) -> list[Rule]:
    if path.stat().st_size > MAX_BYTES:
        raise Invalid(
            "import.too_large", f"{path} is over {MAX_BYTES:,} bytes.", "Split it, or ingest it."
        )
    not_text = Invalid("import.not_utf8", f"{path} is not UTF-8 text.", "Save it as UTF-8.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise not_text from None
    if "\0" in text:
        raise not_text
    return parse(text)


def parse(text: str) -> list[Rule]:
    if any(banner in text[:2000] for banner in _RENDERED):
        return []
    scope, lines = _front_matter(_numbered(text))
    rules: list[Rule] = []
    headings: list[_Block] = []
    section: list[_Block] = []
    for block in [*_blocks(lines), _Block("heading", 0, 0, [], [""])]:
        if block.kind != "heading":
            section.append(block)
            continue
        titles = [_plain(heading.words[0][:_MAX_CONTEXT]).strip(": ") for heading in headings]
        telling = [t for t in titles if not _PLAIN.issuperset(re.findall(r"\w+", t.lower()))]
        rules += _rules(section, [*scope, *telling])
        headings = [*(heading for heading in headings if heading.depth < block.depth), block]
        section = []
    return rules


def _numbered(text: str) -> list[tuple[int, str]]:
    """The lines that are left without Troth's injected blocks, with the numbers that they had."""
    lines = text.replace("\0", "").replace("\xa0", " ").split("\n")
    kept = strip_injected("".join(f"{line} \0{n}\n" for n, line in enumerate(lines, 1)))
    parts = (line.partition("\0") for line in kept.split("\n"))
    return [(int(number), line.rstrip().expandtabs(4)) for line, _, number in parts if number]


def _front_matter(lines: list[tuple[int, str]]) -> tuple[list[str], list[tuple[int, str]]]:
    """The files that the rules are for, if it names any, and the lines after it."""
    filled = [place for place, (_, line) in enumerate(lines) if line]
    marks = [place for place in filled if lines[place][1] == "---"]
    if len(marks) < 2 or marks[0] != filled[0] or not re.match(r"[\w-]+:", lines[filled[1]][1]):
        return [], lines
    fields: dict[str, str] = {}
    name = ""
    for _, line in lines[marks[0] + 1 : min(marks[1], marks[0] + 200)]:
        if line[:1].isalpha():
            name, _, line = line.partition(":")
            name = name.strip().lower()
        fields[name] = f"{fields.get(name, '')} {line.strip().removeprefix('- ')}"
    listed = fields.get("globs") or fields.get("paths") or ""
    globs = [glob for part in listed.split() if (glob := part.strip("[]\"',"))]
    everywhere = "true" in fields.get("alwaysapply", "").lower() or {*globs} <= {"*", "**/*", "**"}
    return [] if everywhere else [f"In {', '.join(globs)}"[:_MAX_CONTEXT]], lines[marks[1] + 1 :]


def _blocks(lines: list[tuple[int, str]]) -> list[_Block]:
    blocks: list[_Block] = []
    fence, commented, joins = "", False, False
    for number, line in lines:
        if fence:
            blocks[-1].lines.append(line)
            fence = "" if line.strip().startswith(fence) and not line.strip("`~ ") else fence
            continue
        line, commented = _uncommented(line, commented)
        line = line.removeprefix(">")
        bare, indent = line.strip(), len(line) - len(line.lstrip())
        last = blocks[-1] if joins else None
        joins = False
        if found := _FENCE.match(line):
            fence = found[1]
            blocks.append(_Block("code", number, indent, [line], []))
        elif last and last.kind == "text" and len(last.lines) == 1 and _UNDERLINE.fullmatch(line):
            blocks[-1] = last._replace(kind="heading", depth=1 if "=" in line else 2)
        elif found := _HEADING.match(line):
            title = re.sub(r" #+$", "", (found[2] or "")[:_MAX_CONTEXT])
            blocks.append(_Block("heading", number, len(found[1]), [line], [title]))
        elif not any(map(str.isalnum, bare)) and (not last or _RULER.fullmatch(line) or not bare):
            continue
        elif bare.startswith("|"):
            cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", bare.strip("|"))]
            blocks.append(_Block("row", number, indent, [line], cells))
        elif found := _ITEM.match(line):
            kind, joins = "step" if found[2] else "item", True
            blocks.append(_Block(kind, number, indent, [line], [line[found.end() :]]))
        elif last and not _starts_anew(last.words[-1], bare, flush=not indent):
            last.lines.append(line)
            last.words.append(bare)
            joins = True
        else:
            blocks.append(_Block("text", number, indent, [line], [bare]))
            joins = True
    return blocks


def _starts_anew(before: str, line: str, *, flush: bool) -> bool:
    """A file may have a rule a line with no markers. A wrapped line follows a full one."""
    short = len(before) < 60 and not before.endswith((",", ";")) and not line[0].islower()
    refers_back = re.match(r"(?:It|Its|This|That|They|These|Otherwise|Then|But|Instead)\b", line)
    return flush and not refers_back and (short or (before.endswith(".") and line[0].isupper()))


def _uncommented(line: str, commented: bool) -> tuple[str, bool]:
    kept = []
    for part in re.split(r"(`[^`]*+`|<!--|-->)", line):
        if part == ("-->" if commented else "<!--") or (commented and "-->" in part):
            commented = not commented
        elif not commented:
            kept.append(part)
    return "".join(kept), commented


def _rules(blocks: list[_Block], context: list[str]) -> Iterator[Rule]:
    groups: list[list[_Block]] = []  # each block with what is nested in it, and its code
    for block in blocks:
        first = groups[-1][0] if groups else None
        nested = first and first.kind in ("item", "step") and block.depth > first.depth
        if first and (nested or (block.kind == "code" and first.kind != "row")):
            groups[-1].append(block)
        else:
            groups.append([block])
    lead: list[str] = []
    header: _Block | None = None
    place = 0
    while place < len(groups):
        first, *rest = group = groups[place]
        place += 1
        following = groups[place][0].kind if place < len(groups) else ""
        said = _sentence(first)
        marked = said.endswith((":", "：")) or _LABEL.fullmatch(" ".join(first.words))
        labels = marked and len(said) <= _MAX_CONTEXT
        if first.kind == "text":
            leads = labels and not rest and following in ("item", "step", "row")
            lead = [said.rstrip(":：")] if leads else []
            if leads or (not rest and _NO_RULE.fullmatch(said)):
                continue
        around = [*context, *lead]
        header = header if first.kind == "row" else None
        if first.kind == "row" and header is None:
            header = first
        elif first.kind == "row" and header:
            named = zip(chain(header.words, repeat("")), first.words, strict=False)
            cells = "; ".join(f"{name[:100]}: {cell}".lstrip(": ") for name, cell in named if cell)
            yield _rule(around, _plain(cells), group)
        elif first.kind == "step" and _STEPS.search(" ".join(around[-2:])):
            while place < len(groups) and groups[place][0].kind == "step":
                group += groups[place]
                place += 1
            yield _rule(around, f"\n{_written(group)}", group)._replace(steps=True)
        elif labels and rest and rest[0].kind == "item" and len(around) < 12:
            yield from _rules(rest, [*around, said.rstrip(":：")])
        elif rest or first.kind == "code":
            body = _written(group if first.kind == "code" else rest)
            yield _rule(around, f"{said}\n{body}", group)
        elif any(map(str.isalnum, said)) and not _NO_RULE.fullmatch(said):
            yield _rule(around, said, group)


def _rule(context: list[str], text: str, group: list[_Block]) -> Rule:
    where = " > ".join(context)
    gap = "" if text.startswith("\n") else " "
    whole = f"{where}:{gap}{text}" if where else text
    return Rule(whole.strip(), group[0].line, _written(group), steps=False)


def _sentence(block: _Block) -> str:
    return _plain(" ".join(block.words).strip())


def _plain(text: str) -> str:
    return _STRONG.sub(lambda found: found[1] or found[2], text)


def _written(blocks: list[_Block]) -> str:
    return textwrap.dedent("\n".join(line for block in blocks for line in block.lines)).rstrip()
