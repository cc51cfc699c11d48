"""Which L2 memories belong together. Pure, and through an index of their words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from troth.capture.compare import lexicon
from troth.model.memory import topics_among
from troth.search.text import stems, terms, words
from troth.search.vocabulary import COMMON, topic_words
from troth.store.pairs import grouped
from troth.store.queries.upkeep import Approved

_LONGEST = 300  # characters of a statement
_LARGEST = 12  # a word that more memories share is the project's vocabulary, and no topic

_DOING = """add ask avoid build bump check commit create deploy do don't format generate keep lint
make merge name open pin prefer publish push put rebase restart review run sign squash start stop
tag test update use verify write"""
_VERBS = "|".join(_DOING.split())
_PRACTICE = re.compile(
    rf"^(?:{_VERBS})\s"
    r"|\b(?:always|never|must|should|prefers?|likes?|avoids?|uses?|only|instead)\b",
    re.IGNORECASE,
)
_STEP = re.compile(
    r"`|^to \w+,|\b(?:run|first|before|after|then|next|finally|step)\b", re.IGNORECASE
)
_INSTRUCTS = re.compile(
    r"`|^(?:first|then|next|finally|step)\b|\b(?:must|should)\b"
    rf"|(?:^|[,:;] |\b(?:always|never|then|we) )(?:{_VERBS})\s",
    re.IGNORECASE,
)
_ORDER = [re.compile(rf"\b(?:{cue})\b", re.IGNORECASE) for cue in ("finally|last", "after|then")]
_EARLY = re.compile(r"\b(?:first|before)\b", re.IGNORECASE)
_MANNER = frozenset(
    stems(["always", "never", "must", "prefer", "use", "avoid", "keep", "like", "instead", "only"])
)
_NO_TOPIC = (
    COMMON | _MANNER | frozenset(stems(["team", "finally", *re.findall(r"\w+", lexicon.FILLER)]))
)
_NO_TOPIC -= frozenset(stems(["small", "short", "simple"]))  # everyday words, but a taste
_TECHNICAL = frozenset(stems(topic_words()))


class Cluster(NamedTuple):
    workarea: str
    topic: str | None  # None where its members say one thing in several workareas
    members: list[Approved]


def is_practice(memory: Approved) -> bool:
    """Whether it says how things are to be done, and not only how they are."""
    return memory.kind != "fact" or bool(_PRACTICE.search(memory.text))


def is_step(memory: Approved) -> bool:
    """Facts and stories say "first" and "after" too, so it must also tell someone what to do."""
    if not (is_statement(memory) and _STEP.search(memory.text)):
        return False
    return memory.kind != "fact" or bool(_INSTRUCTS.search(memory.text))


def is_statement(memory: Approved) -> bool:
    """Lessons are left out: each has its own moment, and unrelated ones are worded alike."""
    plain = memory.layer == "L2" and memory.kind not in ("procedure", "lesson")
    return plain and not memory.about and len(memory.text) <= _LONGEST


def in_order(steps: Iterable[Approved]) -> list[Approved]:
    """By the words that order them, and otherwise as they were recorded."""

    def place(step: Approved) -> tuple[object, ...]:
        late = [bool(cue.search(step.text)) for cue in _ORDER]
        return *late, not _EARLY.search(step.text), step.no

    return sorted(steps, key=place)


def by_workarea(memories: Iterable[Approved]) -> dict[str, list[Approved]]:
    return grouped((memory.workarea, memory) for memory in memories)


def by_topic(memories: Sequence[Approved], least: int) -> Iterator[Cluster]:
    """Memories of one workarea that share a tag or a telling word, the closest first.

    Each joins one cluster. Two need a tag, a technical word or a second word in common.
    Lessons join none, since they share words such as "fails".
    """
    sharing: dict[tuple[str, int | str], list[Approved]] = defaultdict(list)
    for memory in (memory for memory in memories if memory.kind != "lesson"):
        tags = {tag.casefold() for tag in topics_among(msgspec.json.decode(memory.tags))}
        marks: list[int | str] = [term for term in _said(memory) if term not in _NO_TOPIC]
        for mark in marks + sorted(tags):
            sharing[memory.workarea, mark].append(memory)
    most = max(_LARGEST, 4 * least)
    groups = [item for item in sharing.items() if least <= len(item[1]) <= most]
    groups.sort(key=lambda item: (not isinstance(item[0][1], str), -len(item[1])))
    taken: set[int] = set()
    for (workarea, mark), group in groups:
        members = [memory for memory in group if memory.no not in taken]
        if len(members) < least:
            continue
        if isinstance(mark, int):
            first, second = map(_said, members[:2])
            shared = len(first.keys() & second.keys() - _MANNER) + (mark in _TECHNICAL)
            if len(members) == 2 and shared < 2:
                continue
            mark = first[mark]
        taken.update(memory.no for memory in members)
        yield Cluster(workarea, mark, members)


def _said(memory: Approved) -> dict[int, str]:
    """Each term, with the word that spells it here."""
    found = (word for word in words(memory.text) if len(word) > 1 and not word[0].isdigit())
    return {
        stemmed[0]: word.lower() if word.istitle() else word
        for word in found
        if (stemmed := terms(word))
    }
