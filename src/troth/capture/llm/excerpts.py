"""The little of a session that is worth a model's time.

What people type is about a hundredth of a transcript and has nearly all that lasts. So the filter
keeps all of it but pasted output, and is strict only with the agent's words. Tool results are
never shown.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from troth.capture.citations import without_citations
from troth.capture.rules import prose
from troth.model import calls
from troth.model.patterns import ASSENT
from troth.search.text import count_terms
from troth.store.pairs import grouped
from troth.store.queries.extracting import Said

GAP = " … "
LINE_COST = 45  # characters of JSON around a line's text

# In characters.
_WHOLE = 700  # a message up to this long is shown as it is
_ENDS = 200  # of a longer one, at each end, where people say what they want of a paste
_REPLY = 240  # of what the agent said before a message
_CALL = 120
_FINDING = 320

_FINDINGS = 2  # of the agent's, between two messages
_ALIKE = 0.4  # the cosine of two requests' words

_GO_ON = re.compile(
    rf"(?i)(?:(?:{ASSENT}|y|thank you|continue|proceed|go(?: on| ahead)?|do it)\b\W*)+"
)
_FOUND_OUT = re.compile(
    r"(?i)\b(?:root cause|turn(?:s|ed) out|the (?:real|actual|underlying) (?:problem|issue|cause)"
    r"|(?:problem|issue|cause|culprit|reason) (?:is|was) that|gotcha|known (?:bug|limitation)"
    r"|(?:did|does|will|wo)(?: not|n't) work (?:because|since|with|on|in)|only works"
    r"|(?:chose|decided|went with|reverted|abandoned)\b.{0,120}\b(?:because|since))\b"
)


class Line(NamedTuple):
    turn: Said
    text: str  # parts of the turn's own text, with `GAP` where some is left out


class Exchange(NamedTuple):
    """A person's message with what led to it, or the agent's last words in a session."""

    context: list[Line]
    last: Line

    @property
    def size(self) -> int:
        return sum(len(line.text) + LINE_COST for line in (*self.context, self.last))


def exchanges(turns: Iterable[Said], start: int) -> Iterator[Exchange]:
    """Those that end at `start` or later. Earlier turns serve only as context."""
    reply = call = None
    found: list[Line] = []
    for turn in turns:
        if turn.role == "tool":
            call = turn
        elif turn.role == "assistant":
            reply, call = turn._replace(text=without_citations(turn.text).strip()), None
            if turn.position >= start:
                found = [*found, *_finding(reply)][-_FINDINGS:]  # the last is the likeliest right
        else:
            if turn.position >= start and not _only_goes_on(turn.text):
                context = [*found, *_before(turn, reply, call)]
                yield Exchange(_one_line_a_turn(context), Line(turn, typed_part(turn.text)))
                found = []
            if turn.position < start or not found:
                reply = call = None
    if reply and reply.text and reply.position >= start:
        found.append(Line(reply, _head(reply.text, _REPLY)))
    if lines := _one_line_a_turn(found):
        yield Exchange(lines[:-1], lines[-1])


def _only_goes_on(text: str) -> bool:
    return len(text) < 100 and _GO_ON.fullmatch(text.strip()) is not None


def typed_part(text: str) -> str:
    """A message without the bulk of what was pasted into it."""
    text = text.strip()
    if len(text) <= _WHOLE:
        return text
    # A log can pass for prose, but its lines differ only in their many numbers.
    shapes = {_shape(s.text): s for s in prose.sentences(text)}
    spans = [(sentence.start, sentence.end) for sentence in shapes.values()]
    spans += [(0, len(_head(text, _ENDS))), (len(text) - len(_tail(text, _ENDS)), len(text))]
    kept: list[list[int]] = []
    for start, end in sorted(spans):
        if kept and start - kept[-1][1] <= 2 * len(GAP):
            kept[-1][1] = max(kept[-1][1], end)
        else:
            kept.append([start, end])
    return GAP.join(text[start:end] for start, end in kept)


def _shape(sentence: str) -> str:
    numbers = re.findall(r"\d+", sentence)
    return re.sub(r"\d+", "", sentence) if len(numbers) > 3 else sentence


def _before(message: Said, reply: Said | None, call: Said | None) -> Iterator[Line]:
    if reply and reply.text:
        yield Line(reply, _tail(reply.text, _REPLY))
    if call and message.kind != "answer":
        did = calls.parse(call.text)
        what = did.command or " ".join("/".join(path.split("/")[-3:]) for path in did.paths)
        yield Line(call, _head(f"{did.tool} {what}".strip(), _CALL))


def _finding(reply: Said) -> Iterator[Line]:
    """From the sentence in which the agent explains a cause, a choice or a dead end."""
    if found := _FOUND_OUT.search(reply.text):
        earliest = max(found.start() - _FINDING // 2, 0)
        ends = (reply.text.rfind(mark, earliest, found.start()) + 1 for mark in ("\n", ". "))
        yield Line(reply, _head(reply.text[max(earliest, *ends) :].lstrip(), _FINDING))


def _one_line_a_turn(lines: list[Line]) -> list[Line]:
    joined: dict[int, Line] = {}
    for line in lines:
        if (first := joined.get(line.turn.position)) and line.text not in first.text:
            text = line.text if first.text in line.text else f"{first.text}{GAP}{line.text}"
            joined[line.turn.position] = Line(line.turn, text)
        joined.setdefault(line.turn.position, line)
    return [joined[position] for position in sorted(joined)]


def cut(text: str, room: int) -> int:
    """Where a text that is too long is best parted."""
    if len(text) <= room:
        return len(text)
    ends = (text.rfind(mark, room // 2, room) + 1 for mark in ("\n", ". ", "。", " "))
    return next(filter(None, ends), room)


def _head(text: str, room: int) -> str:
    return text[: cut(text, room)].rstrip()


def _tail(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    end = text[-room:]
    starts = (end.find(mark, 0, room // 2) + 1 for mark in ("\n", ". ", " "))
    return end[next(filter(None, starts), 0) :].lstrip()


def resembling(new: Sequence[str], earlier: Sequence[Said]) -> list[Said]:
    """The earlier requests that share most rare words with new ones, the closest first.

    With these, a model that reads one session a day can still see a habit.
    """
    earlier = [turn for turn in earlier if not _only_goes_on(turn.text)]
    bags = [count_terms(text).keys() for text in (*(turn.text for turn in earlier), *new)]
    seen_in = Counter(term for bag in bags for term in bag)
    weight = {term: math.log(1 + len(bags) / count) ** 2 for term, count in seen_in.items()}
    lengths = [math.sqrt(sum(map(weight.__getitem__, bag))) for bag in bags]
    having = grouped((term, at) for at, bag in enumerate(bags[: len(earlier)]) for term in bag)
    best = defaultdict[int, float](float)
    for new_place in range(len(earlier), len(bags)):
        cosines = defaultdict[int, float](float)
        for term in bags[new_place]:
            for place in having[term]:
                cosines[place] += weight[term] / lengths[new_place] / lengths[place]
        for place in nlargest(4, sorted(cosines), key=cosines.__getitem__):
            if cosines[place] >= _ALIKE:
                best[place] = max(best[place], cosines[place])
    return [earlier[place] for place in sorted(best, key=lambda place: (-best[place], place))]
