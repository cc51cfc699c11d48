"""The public data sets, in one shape that every system is given."""

import json
import lzma
import random
import re
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count, islice
from typing import NamedTuple

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_FILLER_SESSION = 40  # turns


class Turn(NamedTuple):
    role: str
    text: str
    speaker: str | None
    at: str


class Question(NamedTuple):
    text: str
    evidence: list[tuple[int, int]]  # a session's number, and the turn's within it


class Haystack(NamedTuple):
    name: str
    sessions: list[list[Turn]]
    questions: list[Question]


def locomo(folder):
    """All ten conversations. The last five are the test half."""
    haystacks = []
    for number, sample in enumerate(json.loads((folder / "locomo10.json").read_bytes())):
        talk, sessions, places = sample["conversation"], [], {}
        while said := talk.get(name := f"session_{len(sessions) + 1}"):
            at = _iso(talk[f"{name}_date_time"], "%I:%M %p on %d %B, %Y")
            places |= {turn["dia_id"]: (len(sessions), i) for i, turn in enumerate(said)}
            texts = [f"{turn['text']} {turn.get('blip_caption', '')}".strip() for turn in said]
            sessions.append(
                [Turn("user", x, turn["speaker"], at) for x, turn in zip(texts, said, strict=True)]
            )
        questions = []
        for qa in sample["qa"]:
            cited = {places[x] for x in re.findall(r"D\d+:\d+", str(qa["evidence"])) if x in places}
            if cited and qa["category"] != 5:
                questions.append(Question(qa["question"], sorted(cited)))
        haystacks.append(Haystack(f"locomo{number}", sessions, questions))
    return haystacks


@cache
def longmemeval(folder):
    """A haystack a line. Session ids and `has_answer` give the answer away, so neither is kept."""
    haystacks = []
    with lzma.open(folder / "longmemeval-s-94.jsonl.xz") as lines:
        for number, item in enumerate(map(json.loads, lines), 1):
            sessions, evidence = [], []
            for date, said in zip(item["haystack_dates"], item["haystack_sessions"], strict=True):
                at = _iso(date, "%Y/%m/%d (%a) %H:%M")
                if said := [turn for turn in said if turn["content"].strip()]:
                    evidence += [
                        (len(sessions), i) for i, t in enumerate(said) if t.get("has_answer")
                    ]
                    sessions.append([Turn(t["role"], t["content"], None, at) for t in said])
            questions = [Question(item["question"], evidence)]
            haystacks.append(Haystack(f"line{number}", sessions, questions))
    return haystacks


def filler(folder, size):
    """`size` different sentences of LongMemEval's chats, and its questions as queries."""
    start = datetime(2023, 1, 1, tzinfo=UTC)
    said, sessions = islice(_endless(sentences(folder)), size), []
    while part := list(islice(said, _FILLER_SESSION)):
        at = (start + timedelta(hours=len(sessions))).isoformat()
        sessions.append([Turn(role, text, None, at) for text, role in part])
    questions = [Question(each.questions[0].text, []) for each in longmemeval(folder)]
    return Haystack("filler", sessions, questions)


@cache
def sentences(folder):
    """Each sentence once, in the order said, with the role that said it."""
    return {
        sentence.strip(): turn.role
        for haystack in longmemeval(folder)
        for session in haystack.sessions
        for turn in session
        for sentence in _SENTENCE_END.split(turn.text)
        if 40 <= len(sentence.strip()) <= 300
    }


def _endless(roles):
    """When the sentences run out, the first half of each is joined to the second of another."""
    yield from roles.items()
    for seed in count():
        endings = random.Random(seed).sample(list(roles), len(roles))
        for (text, role), other in zip(roles.items(), endings, strict=True):
            first, second = text.split(), other.split()
            yield " ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 + 1 :]), role


def coding(folder):
    """devmembench: the user's sentences by session, and the test questions with their sessions."""
    statements = {
        session["sessionId"]: [
            sentence
            for turn in session["messages"]
            if turn["role"] == "user"
            for sentence in _SENTENCE_END.split(turn["content"])
            if len(sentence) > 25
        ]
        for session in json.loads((folder / "devmembench" / "sessions.json").read_bytes())
    }
    asked = json.loads((folder / "devmembench" / "questions.json").read_bytes())[1::2]
    return statements, [(q["question"], gold) for q in asked if (gold := q["haystackSessionIds"])]


def _iso(text, form):
    return datetime.strptime(text, form).replace(tzinfo=UTC).isoformat()
