"""What a person changed in a memory folder's file, or wrote in a note."""

import re
from collections.abc import Collection, Iterator

from msgspec import Struct

from troth.capture.rules.wording import under
from troth.render.folder import EVERYWHERE, HANDBOOK, PROJECT, SUMMARY, mark

_ENTRY = re.compile(r"(?:(?:[-*+]|\d+[.)])\s+)?\[(m_[0-9a-f]{12})\]\s*(?:\(unreviewed\)\s*)?(.*)")
_BULLET = re.compile(r"[-*+]\s+")
_ID = re.compile(r"\[(m_[0-9a-f]{12})\]")
_ESCAPED_ID = re.compile(r"\\?\[m\\?_([0-9a-f]{12})\\?\]")  # as Markdown editors save one


class Edit(Struct, kw_only=True):
    text: str = ""  # empty when the memory's line was removed
    id: str | None = None  # of the memory whose line it is
    project: str | None = None  # from the section that it stands in
    tag: str | None = None  # from a heading that was added above it


def line_mark(line: str) -> str:
    """Editors change line ends and spacing unasked, and that is no edit."""
    return mark(" ".join(line.split()))


def edits(name: str, text: str, known: Collection[str], ids: Collection[str]) -> list[Edit]:
    """`known` marks the lines that were there before, and `ids` the memories that they showed."""
    text = _ESCAPED_ID.sub(r"[m_\1]", text)
    lines = [line.rstrip() for line in text.splitlines()]
    if name.startswith("skills/") and ids:
        return [*_skill(lines, known, next(iter(ids)))]
    found = [*_written(lines, known)]
    if name in (HANDBOOK, SUMMARY) and text.strip():  # an emptied file is as a deleted one
        left = set(_ID.findall(text))
        found += [Edit(id=id) for id in ids if id not in left]
    return found


def noted(text: str, known: Collection[str]) -> list[Edit]:
    """A note's new or changed rules, read as an imported file's are."""
    from troth.capture import rule_files

    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    new = [line_mark(line) not in known for line in lines]
    return [
        Edit(text=rule.text)
        for rule in rule_files.parse("\n".join(lines))
        if any(new[rule.line - 1 : rule.line + rule.quote.count("\n")])
    ]


def _skill(lines: list[str], known: Collection[str], id: str) -> Iterator[Edit]:
    start = lines.index("---", 1) + 1 if lines[:1] == ["---"] and "---" in lines[1:] else 0
    added = [line for line in lines[:start] if line_mark(line) not in known]
    if text := "\n".join([*lines[start:], *added]).strip():
        yield Edit(text=text, id=id)


def _written(lines: list[str], known: Collection[str]) -> Iterator[Edit]:
    """Each new or changed item or paragraph."""
    project = tag = None
    lead = ""  # an added line such as "Never:", which the items after it go on from
    bare = False  # nothing has followed the added heading yet
    block: list[str] = []
    fenced = False
    for at, raw in enumerate([*lines, None]):
        line = (raw or "").strip()
        inside = fenced and raw is not None
        old = not inside and (not line or line_mark(line) in known)
        fenced ^= not old and line.startswith("```")
        heading = not inside and line.startswith("#") and line.lstrip("#").startswith(" ")
        if block and not inside and (old or heading or _BULLET.match(line) or _ENTRY.match(line)):
            first = _ENTRY.match(block[0])
            following = next(filter(None, (lines[n].strip() for n in range(at, len(lines)))), "")
            body = "\n".join([first[2] if first else block[0], *block[1:]]).strip()
            if first:
                yield Edit(text=body, id=first[1], project=project, tag=tag)
            elif body.endswith(":") and _BULLET.match(following) and not _ENTRY.match(following):
                lead = f"{body} "
            else:
                yield Edit(text=under(f"{tag or ''}:", lead + body), project=project, tag=tag)
                lead = lead if _BULLET.match(following) else ""
            block, bare = [], False
        if line and old:
            lead = ""
        if heading or raw is None:
            if bare and tag:
                yield Edit(text=tag, project=project)
            tag, bare = None, False
            if line.startswith(PROJECT) or line == EVERYWHERE:
                project = line.removeprefix(PROJECT) if line != EVERYWHERE else None
            elif not old:
                tag, bare = line.lstrip("# "), True
        elif not old:
            bullet = None if block else _BULLET.match(line)
            block.append(line[bullet.end() :] if bullet else (raw or "") if block else line)
