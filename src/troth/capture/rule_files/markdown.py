"""The rules in a Markdown text, each made to stand alone."""

import re
import textwrap
from collections.abc import Iterator
from itertools import chain, repeat
from typing import NamedTuple

from troth.capture.injected import strip_injected
from troth.capture.rule_files import front_matter

_MAX_CONTEXT = 500  # characters of a heading or a label, which every rule under it repeats
_LONGEST_NOTE = 2000  # characters of a note of Claude Code's that is kept as one memory
_NOTE_TYPES = ("user", "feedback", "project", "reference")
_RENDERED = ("<!-- Troth writes this file", "<!-- Troth's view", "> UNREVIEWED: extracted")

_FENCE = re.compile(r"\s*+(?:[-*+] +|\d{1,3}[.)] +)?(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s++(.*)|$)")
_UNDERLINE = re.compile(r" {0,3}(=+|-{2,})\s*")
_RULER = re.compile(r"\s*+(?:[-*_=]\s*+){3,}+")
_ITEM = re.compile(
    r"(\s*+)(?:[-*+•]|(?:Step )?(\d{1,3})(?:[.)]|(?<=Step \d):))(?:\s++(?:\[[ xX]\]\s++)?|$)"
)
_LABEL = re.compile(r"(?:[^\w\s*]{1,2} )?(?:\*\*[^*]+\*\*|__[^_]+__):?")
_INTRODUCES = re.compile(r"\b(?:the following|these|below|as follows)\b[^.]*+\.?$", re.IGNORECASE)
_SCOPE = re.compile(r"In ([^\s*/.]*+[*/.]\S*?(?:, \S+?)*?)(?::\s| > )")
_STRONG = re.compile(r"(`[^`]*+`)|(?<![\w/*])\*\*(?=[^\s/*])([^*]++)\*\*")
_NO_RULE = re.compile(
    r"@\S+|(?:\[?!?\[[^\]]*+\]\([^)]*+\)(?:\]\([^)]*+\))?\s*+)++|(?:</?\w[^<>]*+>\s*+)++"
    r"|[\w./-]+\.md|\[[^\]]*+\]\((?:\./)?[^()/:]+\.md\) ?[—–:-].*"  # an entry of an index
    r"|this (?:file|document) (?:provides|contains|gives) (?:guidance|instructions|context)\b.*",
    re.IGNORECASE,
)
_STEPS = re.compile(r"\b(?:steps?|process|procedure|workflow|how to|set ?up|releas|deploy)", re.I)
_NUMBERED_RULES = re.compile(
    r"\b(?:never|always|avoid|don['’]ts?|do not|rules|principles|guidelines|conventions|standards"
    r"|practices|pitfalls|gotchas|notes|tips|constraints|features|decisions|preferences)\b",
    re.IGNORECASE,
)
_ABOUT_A_STEP = re.compile(r"\b(?:steps? \d|(?:these|those|this|last|first|all|each) steps?)", re.I)
# A heading made only of these says nothing of the rules under it.
_PLAIN_WORDS = """project repository repo general rules rule guidelines guide guidance instructions
conventions notes overview important for and the code coding misc other preferences md"""
_PLAIN = frozenset(_PLAIN_WORDS.split())
# A file's title may also name its reader. Further down, such a name is the subject.
_PLAIN_IN_TITLE = _PLAIN | {"claude", "agents", "agent", "gemini", "cursor", "copilot", "github"}
_PLAIN_IN_TITLE |= {"ai", "memory", "local", "index"}


class Rule(NamedTuple):
    text: str
    line: int
    quote: str
    steps: bool
    paths: tuple[str, ...] = ()  # globs for the files that it applies to, if not to all


class _Block(NamedTuple):
    kind: str  # heading, text, item, step, code or row
    line: int
    depth: int  # a heading's level, or an indentation
    lines: list[str]  # as written
    words: list[str]  # without their markers


def parse(text: str, subfolder: str = "") -> list[Rule]:
    """`subfolder` is the part of its project that the file governs."""
    if any(banner in text[:2000] for banner in _RENDERED):
        return []
    fields, lines = front_matter.split(_numbered(text))
    globs = [_within(subfolder, glob) for glob in front_matter.globs(fields)]
    described = fields.get("description", "").strip("\"'. ")[:_MAX_CONTEXT]
    is_note = fields.get("type", "").strip("\"'") in _NOTE_TYPES
    scope = ", ".join(globs) or (subfolder and f"{subfolder}/")
    context = [f"In {scope}"[:_MAX_CONTEXT]] if scope else []
    # With no globs, the description is what tells an agent when the rules apply.
    if described and not (globs or front_matter.applies_always(fields)):
        context.append(described)
    blocks = _blocks(lines)
    if is_note and blocks and len(body := _written(blocks)) <= _LONGEST_NOTE:
        rules = [_rule(context, _plain(body), blocks)]  # its reasons belong with its rule
    else:
        rules = [*_sections(blocks, context)]
    paths = [path for glob in globs for path in front_matter.without_braces(glob)]
    applies_to = tuple(paths or ([f"{subfolder}/**"] if subfolder else []))
    return [rule._replace(paths=applies_to) for rule in rules]


def scope_of(rule: str) -> str:
    """The folder or globs that `parse` put in front of a rule."""
    return found[1] if (found := _SCOPE.match(rule[: 2 * _MAX_CONTEXT])) else ""


def _within(subfolder: str, glob: str) -> str:
    if not subfolder or glob.startswith(f"{subfolder}/"):
        return glob
    return f"{subfolder}/{glob.lstrip('/')}" if "/" in glob else f"{subfolder}/**/{glob}"


def _sections(blocks: list[_Block], context: list[str]) -> Iterator[Rule]:
    headings: list[_Block] = []
    section: list[_Block] = []
    tops = [block for block in blocks if block.kind == "heading"]
    # The first heading is the title if it is of the first level, or alone on its level.
    is_title = tops and (tops[0].depth == 1 or all(h.depth > tops[0].depth for h in tops[1:]))
    for block in [*blocks, _Block("heading", 0, 0, [], [""])]:
        if block.kind != "heading":
            section.append(block)
            continue
        title, telling = "", []
        for heading in headings:
            title = _plain(heading.words[0][:_MAX_CONTEXT]).strip(": ")
            names_file = (is_title and heading is tops[0]) or title.endswith(".md")
            plain = _PLAIN_IN_TITLE if names_file else _PLAIN
            if not plain.issuperset(re.findall(r"\w+", title.lower())):
                telling.append(title)
        yield from _rules(section, [*context, *telling], title)
        headings = [*(heading for heading in headings if heading.depth < block.depth), block]
        section = []


def _numbered(text: str) -> list[tuple[int, str]]:
    """The lines that are left without Troth's injected blocks, with the numbers that they had."""
    lines = text.replace("\0", "").replace("\xa0", " ").split("\n")
    kept = strip_injected("".join(f"{line} \0{n}\n" for n, line in enumerate(lines, 1)))
    parts = (line.partition("\0") for line in kept.split("\n"))
    return [(int(number), line.rstrip().expandtabs(4)) for line, _, number in parts if number]


def _blocks(lines: list[tuple[int, str]]) -> list[_Block]:
    blocks: list[_Block] = []
    fence, quoted, commented, joins = "", False, False, False
    for number, line in lines:
        if fence:
            line = line.removeprefix(">") if quoted else line
            blocks[-1].lines.append(line)
            fence = "" if line.strip().startswith(fence) and not line.strip("`~ ") else fence
            continue
        line, commented = _uncommented(line, commented)
        quoted, line = line.startswith(">"), line.removeprefix(">")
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
    if _LABEL.fullmatch(before) or before.endswith(":"):
        return False  # the line is what the label announces
    labelled = re.match(r"\*\*[^*]+(?::\*\*|\*\*:)", line)
    follows_stop = before.endswith(".") and line[0].isupper()
    return flush and not refers_back and bool(short or labelled or follows_stop)


def _uncommented(line: str, commented: bool) -> tuple[str, bool]:
    kept = []
    for part in re.split(r"(`[^`]*+`|<!--|-->)", line):
        if part == ("-->" if commented else "<!--") or (commented and "-->" in part):
            commented = not commented
        elif not commented:
            kept.append(part)
    return "".join(kept), commented


def _rules(blocks: list[_Block], context: list[str], title: str) -> Iterator[Rule]:
    groups: list[list[_Block]] = []  # each block with what is nested in it, and its code
    for block in blocks:
        first = groups[-1][0] if groups else None
        nested = first and first.kind in ("item", "step") and block.depth > first.depth
        if first and (nested or (block.kind == "code" and first.kind != "row")):
            groups[-1].append(block)
        else:
            groups.append([block])
    lead: list[str] = []  # what introduces the list that is being read
    label: list[str] = []  # what introduces the next paragraph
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
            listing = not rest and following in ("item", "step", "row")
            if listing and len(said) <= _MAX_CONTEXT and (labels or _INTRODUCES.search(said)):
                lead = [said.rstrip(":：.")]
                continue
            if labels and not rest and following == "text" and not label:
                label = [said.rstrip(":：")]
                continue
            lead = []
            if not rest and _NO_RULE.fullmatch(said):
                continue
        around = [*context, *label, *lead]
        label = label if lead and following != "text" else []
        nearest = lead[0] if lead else title
        ordered = _STEPS.search(nearest) or not _NUMBERED_RULES.search(nearest)
        header = header if first.kind == "row" else None
        if first.kind == "row" and header is None:
            header = first
        elif first.kind == "row" and header:
            named = zip(chain(header.words, repeat("")), first.words, strict=False)
            cells = "; ".join(f"{name[:100]}: {cell}".lstrip(": ") for name, cell in named if cell)
            yield _rule(around, _plain(cells), group)
        elif first.kind == "step" and ordered and (end := _last_step(groups, place)) > place:
            group = [block for each in groups[place - 1 : end] for block in each]
            place = end
            yield _rule(around, f"\n{_written(group)}", group)._replace(steps=True)
        elif labels and rest and rest[0].kind in ("item", "step") and len(around) < 12:
            yield from _rules(rest, [*around, said.rstrip(":：")], said)
        elif rest or first.kind == "code":
            body = _written(group if first.kind == "code" else rest)
            yield _rule(around, f"{said}\n{body}", group)
        elif any(map(str.isalnum, said)) and not _NO_RULE.fullmatch(said):
            yield _rule(around, said, group)


def _last_step(groups: list[list[_Block]], start: int) -> int:
    """Where a procedure ends: after its last step, with what stands between and a closing note."""
    end = start
    for place in range(start, len(groups)):
        first = groups[place][0]
        number = _ITEM.match(first.lines[0]) if first.kind == "step" else None
        if place > end + 10 or (number and place > end and int(number[2]) <= 1):
            break
        if number or (place == end > start and _ABOUT_A_STEP.search(_sentence(first)[:500])):
            end = place + 1
    return end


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
