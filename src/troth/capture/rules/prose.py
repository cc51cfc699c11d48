"""The sentences of a message that its author wrote, as opposed to pasted or quoted."""

import re
from collections.abc import Iterator

from msgspec import Struct

# A longer message is a paste, whose author speaks only before and after it.
_LONGEST_MESSAGE = 8000
LONGEST_SENTENCE = 500

_FENCE = re.compile(r"```|~~~|\"\"\"|'''")
_TAG = re.compile(r"<([a-zA-Z][\w-]{0,40})(?: [^<>]{0,200})?>")
_BULLET = re.compile(r"\s*(?:[-*•–]|\d{1,2}[.)])\s+(?:\[[ x]\] )?")
_HEADING = re.compile(r"#{1,4} ")
_MACHINE = re.compile(
    r"\s*(?:[>|$❯➜│⎿+@{}<]|//|/\*|#|--|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d|\[[\w .:-]{1,30}\]"
    r"|(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAILED|PASS|FAIL|npm (?:ERR|WARN))\b"
    r"|(?i:\w{0,30}(?:error|exception|warning)|hint|help|fatal|usage)(?:\[\w+\])?:"
    r"|at \S+ \(|File \"|\w{1,40} ?= ?\S+$)|\t| {4}"
)
_SPEAKER = re.compile(r"@?([A-Z][a-z]{1,15})(?: [A-Z][a-z]{1,15})?(?: [\[(][^\])]{1,20}[\])])?: ")
_LABEL = re.compile(
    r"(?i)note|rule|reminder|remember|decision|convention|preference|correction|context|important"
    r"|also|again|fyi|btw|fact|policy|style|update|stack|tests?|testing|database|staging|prod"
    r"|production|backend|frontend|deploys?|commits?|naming|formatting|background|task|question"
)
_BORROWED = re.compile(
    r"(?i)\b(?:here(?:'s|’s| is| are)|says?|said|wrote|writes|reads|sent|replied|past(?:e|ed|ing)"
    r"|copied|quot(?:e|ing)|excerpt|snippet|forwarded|found this|got this|i get|i got|output"
    r"|translate|summari[sz]e|proofread|rewrite|rephrase|reword|(?:review|read|check|at|of) this"
    r"|from (?:the|their|a|an|his|her)|according to|e-?mail|article|for example|e\.g|example)\b"
)
_OWN = re.compile(
    r"(?i)\b(?:(?:i|we) (?:said|say)|(?:our|my|some|few|house|ground|team) (?:\w+ )?"
    r"(?:rules|conventions|preferences|stack|setup)|how (?:we|i) |the (?:rule|deal|thing)\b)"
)
_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[DM]r)(?<!\bMs)(?<! )[.!?][\"”')]?(?=\s)|[。！？]"
)
_QUOTED = re.compile(r"`[^`]{1,200}`|\"[^\"]{1,500}\"|“[^“”]{1,500}”")


class Sentence(Struct, frozen=True):
    """A span of the message. An item of a list also has the line that introduces the list."""

    start: int
    end: int
    heading: str = ""


def mask_quotes(text: str) -> str:
    """The text at the same length, with nothing inside quotation marks to split on or match."""
    return _QUOTED.sub(lambda quoted: f'"{"_" * (len(quoted[0]) - 2)}"', text)


def sentences(message: str) -> Iterator[Sentence]:
    lines = list(_unfenced(message))
    if len(message) > _LONGEST_MESSAGE and sum(len(line) for _, line in lines) > _LONGEST_MESSAGE:
        lines = [lines[0], lines[-1]] if len(lines) > 1 else []
    speakers = [_SPEAKER.match(line) for _, line in lines]
    is_dialogue = sum(1 for name in speakers if name and not _LABEL.fullmatch(name[1])) > 1
    heading, pasting = "", False
    for (start, line), speaker in zip(lines, speakers, strict=True):
        if not line:  # a fenced block, which is all that its introduction announced
            pasting = False
        if _HEADING.match(line) and line[-1] not in ".;":
            pasting = pasting or not _OWN.search(line)
            heading = line
        bullet = _BULLET.match(line)
        if pasting or (is_dialogue and speaker) or (not bullet and _MACHINE.match(line)):
            continue
        if not bullet and not heading.endswith(":"):
            heading = ""
        for first, last in _split(line, bullet.end() if bullet else 0):
            text = line[first:last]
            if pasting := _announces_paste(mask_quotes(text)):
                break
            if not text.endswith(":") and len(text) <= LONGEST_SENTENCE and _is_words(text):
                yield Sentence(start + first, start + last, heading if bullet else "")
            if not bullet:
                heading = text


def _unfenced(message: str) -> Iterator[tuple[int, str]]:
    """Each line with its offset. A fenced or tagged block is one empty line."""
    offset, closer = 0, ""
    for raw in message.splitlines(keepends=True):
        start, offset, line = offset, offset + len(raw), raw.rstrip()
        if closer:
            closer = "" if closer in line else closer
        elif opener := _TAG.match(line.lstrip()) or _FENCE.search(line):
            closer = f"</{opener[1]}>" if opener.re is _TAG else opener[0]
            if opener.re is _FENCE and (before := line[: opener.start()].rstrip()):
                yield start, before
            closer = "" if closer in line[opener.end() :] else closer
            yield start, ""
        elif line:
            yield start, line


def _split(line: str, start: int) -> Iterator[tuple[int, int]]:
    if len(line) > _LONGEST_MESSAGE:
        return
    for end in [*(mark.end() for mark in _END.finditer(mask_quotes(line), start)), len(line)]:
        if text := line[start:end].lstrip():
            yield end - len(text), end
        start = end


def _announces_paste(text: str) -> bool:
    before, colon, _ = f"{text} ".partition(": ")
    return bool(colon and _BORROWED.search(before) and not _OWN.search(before))


def _is_words(text: str) -> bool:
    plain = mask_quotes(text)
    if plain.endswith((";", "{", "}", '",')) or (plain[0] == '"' and not plain.strip('"_.')):
        return False
    return sum(map(plain.count, "{}[]()=<>|;\\")) * 10 < len(plain)
