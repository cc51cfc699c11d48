"""The sentences of a message that its author wrote, as opposed to pasted or quoted."""

import re
from collections.abc import Iterable, Iterator

from troth.model import NamedTuple
from troth.model.patterns import SENTENCE_END, lazy, sentence_spans

# More prose than this is a pasted document. Code and logs do not count towards it.
_MOST_PROSE = 8000
LONGEST_SENTENCE = 500

_FENCE = lazy(r"```|~~~|\"\"\"|'''")
_TAG = lazy(r"<([a-zA-Z][\w-]{0,40})(?: [^<>]{0,200})?>")
_OPENERS = ("<", "```", "~~~", '"""', "'''")
_BULLET = lazy(r"\s*(?:[-*•–]|\d{1,2}[.)])\s+(?:\[[ x]\] )?")
_RECALLED = lazy(r"[\s*+-]{0,10}\[m_[0-9a-f]{12}\] ")  # copied from what Troth wrote
_HEADING = lazy(r"#{1,4} ")
_MACHINE = lazy(
    r"\s*(?:[>|$❯➜│⎿+{}<=]|@@|@\S+$|//|/\*|#|--|\[?\d{4}-\d\d-\d\d[T ]\d|\[?\d\d:\d\d"
    r"|\[[\w .:-]{1,30}\]"
    r"|(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAILED|PASS|FAIL|npm (?:ERR|WARN))\b"
    r"|(?i:\w{0,30}(?:error|exception|warning)|hint|help|fatal|usage)(?:\[\w+\])?:"
    r"|at \S+ \(|File \"|\w{1,40} ?= ?\S+$)|\t| {4}"
)
_SPEAKER = lazy(r"@?([A-Z][a-z]{1,15})(?: [A-Z][a-z]{1,15})?(?: [\[(][^\])]{1,20}[\])])?: ")
_LABEL = lazy(
    r"(?i)note|rule|reminder|remember|decision|convention|preference|correction|context|important"
    r"|also|again|fyi|btw|fact|policy|style|update|stack|tests?|testing|database|staging|prod"
    r"|production|backend|frontend|deploys?|commits?|naming|formatting|background|task|question"
)
_BORROWED = lazy(
    r"(?i)\b(?:here(?:'s|’s| is| are)|says?|said|wrote|writes|reads|sent|replied|past(?:e|ed|ing)"
    r"|copied|quot(?:e|ing)|excerpt|snippet|forwarded|found this|got this|i get|i got|output"
    r"|translate|summari[sz]e|proofread|rewrite|rephrase|reword|(?:review|read|check|at|of) this"
    r"|from (?:the|their|a|an|his|her)|according to|e-?mail|article|for example|e\.g|example)\b"
)
_OWN = lazy(
    r"(?i)\b(?:(?:i|we) (?:said|say)|(?:our|my|some|few|house|ground|team) (?:\w+ )?"
    r"(?:rules|conventions|preferences|stack|setup)|how (?:we|i) |the (?:rule|deal|thing)\b)"
)
_HANDS_OVER = lazy(
    r"(?i)^(?:here(?:'s|’s| is)|below is) |\bi (?:pasted|copied|found this)\b"
    r"|\b(?:summari[sz]e|translate|proofread|review|read|think of) (?:this|these|the following)\b"
)
_HANDING_WORDS = ("here", "below", "pasted", "copied", "this", "these", "following")
_UNFINISHED = lazy(
    r"(?i)(?:,|\b(?:never|not|don't|always|the|a|an|to|of|and|or|but|we|in|with|unless))$"
)
_END = lazy(rf"(?<! )(?:{SENTENCE_END})")  # the dot of "git add ." ends nothing
_QUOTED = lazy(r"`[^`]{1,200}`|\"[^\"]{1,500}\"|“[^“”]{1,500}”")


class Sentence(NamedTuple):
    """A span of the message. An item of a list also has the line that introduces the list."""

    start: int
    end: int
    text: str
    heading: str = ""

    def part(self, start: int, end: int) -> "Sentence":
        return Sentence(self.start + start, self.start + end, self.text[start:end], self.heading)


def _has_any(text: str, parts: Iterable[str]) -> bool:
    """A test before a pattern that needs one of these. A hook then need not compile the pattern."""
    return any(map(text.__contains__, parts))


def mask_quotes(text: str) -> str:
    """The text at the same length, with nothing inside quotation marks to split on or match."""
    if not _has_any(text, '`"“'):
        return text
    return _QUOTED.sub(lambda quoted: f'"{"_" * (len(quoted[0]) - 2)}"', text)


def sentences(message: str) -> Iterator[Sentence]:
    lines = _prose_lines(message)
    speakers = [_SPEAKER.match(line) if ": " in line else None for _, line in lines]
    is_dialogue = sum(1 for name in speakers if name and not _LABEL.fullmatch(name[1])) > 1
    heading, pasting = "", False
    for (start, line), speaker in zip(lines, speakers, strict=True):
        if not line:  # a fenced block, which is all that its introduction announced
            pasting = False
        elif line[0] == "#" and _HEADING.match(line):
            heading, pasting = line, pasting or not _OWN.search(line)
        elif not (pasting or (is_dialogue and speaker)):
            bullet = None if line[0].isalpha() else _BULLET.match(line)
            for first, last in sentence_spans(
                mask_quotes(line), _END, bullet.end() if bullet else 0
            ):
                text = line[first:last]
                if pasting := _announces_paste(mask_quotes(text), ends_line=last == len(line)):
                    break
                if not text.endswith(":") and len(text) <= LONGEST_SENTENCE and _is_words(text):
                    span = start + first, start + last
                    yield Sentence(*span, message[slice(*span)], heading if bullet else "")
                if not bullet:
                    heading = text[-LONGEST_SENTENCE:]


# Where other people's words may begin: a colon, a fence, a host's mark, or a phrase in quotes.
_QUOTING = (
    r":(?:\s|$)|```|\[Pasted |(?:(?<!\S)[\"']|[“‘«])(?:[^\s\"'”’»]+ ){3}|(?<!\S)\"[^\"]{40}"
    r"|`[^` ]* [^`]{40}"
)
# A remark that follows a paste, and is about it.
_POINTS_BACK = (
    r"(?i)\babove\b|^\s*\^|\b(?:that|this)(?:'s| is| was| came)"
    r" (?:what|from|the (?:error|message|comment|feedback|report|issue))\b"
)


def typed_opening(message: str) -> list[str]:
    """The sentences of the first line, as far as they are surely their author's own.

    Hooks quote these without review, so anything that may be pasted or quoted ends them.
    """
    first, *rest = message.strip().splitlines() or [""]
    stands_apart = not rest or not rest[0].strip() or first.rstrip().endswith((":", "?"))
    is_short = len(message) <= LONGEST_SENTENCE and len(rest) <= 1
    if len(first) > LONGEST_SENTENCE or not (is_short or stands_apart) or _is_machines(first):
        return []
    may_point_back = rest and not first.rstrip().endswith((":", "?"))
    if may_point_back and re.search(_POINTS_BACK, " ".join(rest)[:2000]):
        return []
    may_quote = _has_any(f" {first}", [*':`["“‘«', " '"]) or not first.isprintable()
    lead = re.split(_QUOTING, first, maxsplit=1)[0] if may_quote else first
    return [each.text.strip() for each in sentences(lead)]


def _is_machines(line: str) -> bool:
    is_word = line[:1].isalpha() and not line[1:2].isupper()
    if is_word and not (_has_any(line, ":=") or line.startswith(("npm ", "at ", "File "))):
        return False
    return bool(_MACHINE.match(line))


def _prose_lines(message: str) -> list[tuple[int, str]]:
    """The lines that are no code or log, with a sentence that was wrapped joined up again."""
    lines: list[tuple[int, str]] = []
    length = 0
    for start, line in _unfenced(message):
        if _is_machines(line) and not (_BULLET.match(line) or _HEADING.match(line)):
            continue
        if "[m_" in line and _RECALLED.match(line):
            continue
        length += len(line)
        if length > _MOST_PROSE:
            return []
        before, previous = lines[-1] if lines else (0, "")
        gap = start - before - len(previous)
        if gap <= len(" \r\n") and _wraps(previous, line) and message[start - 2 : start] != "\n\n":
            lines[-1] = before, previous + " " * gap + line
        else:
            lines.append((start, line))
    return lines


def _wraps(previous: str, line: str) -> bool:
    if not (previous and line) or _BULLET.match(line) or _HEADING.match(previous):
        return False
    is_full = 68 <= len(previous) <= 100 and previous[-1].isalpha() and line.lstrip()[0].islower()
    return is_full or bool(_UNFINISHED.search(previous[-10:]))


def _unfenced(message: str) -> Iterator[tuple[int, str]]:
    """Each line with its offset. A fenced or tagged block is one empty line."""
    offset, closer = int(message.startswith("\ufeff")), ""
    for raw in message[offset:].splitlines(keepends=True):
        start, offset, line = offset, offset + len(raw), raw.rstrip()
        if closer:
            closer = "" if closer in line else closer
        elif _has_any(line, _OPENERS) and (
            opener := _TAG.match(line.lstrip()) or _FENCE.search(line)
        ):
            closer = f"</{opener[1]}>" if opener.re.pattern == _TAG.pattern else opener[0]
            if opener.re.pattern == _FENCE.pattern and (before := line[: opener.start()].rstrip()):
                yield start, before
            closer = "" if closer in line[opener.end() :] else closer
            yield start, ""
        elif line:
            yield start, line


def _announces_paste(text: str, *, ends_line: bool) -> bool:
    before, colon, _ = f"{text} ".partition(": ")
    may_hand_over = ends_line and _has_any(before.lower(), _HANDING_WORDS)
    announces = _BORROWED.search(before) if colon else may_hand_over and _HANDS_OVER.search(before)
    return bool(announces and not _OWN.search(before))


def _is_words(text: str) -> bool:
    plain = mask_quotes(text)
    if plain.endswith((";", "{", "}", '",')) or not plain.strip('"_.'):
        return False
    return sum(map(plain.count, "{}[]()=<>|;\\")) * 10 < len(plain)
