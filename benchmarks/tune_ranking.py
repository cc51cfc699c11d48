"""Fit the ranking's weights.

It reads the tuning splits only: LoCoMo's first five conversations, LongMemEval's odd lines and
every other devmembench question. Three sets made from those stand for what they lack: chats sent
in short bursts, look-ups of one rare word, and brief statements asked about in other words.
Copy the printed weights to search/ranking.py.
"""

import json
import random
import re
import tomllib
from collections import Counter
from datetime import datetime
from pathlib import Path

import numpy as np

import troth
from benchmarks.peers import datasets
from troth.search.ranking import TURN_WEIGHTS

EXAMPLES = Path(__file__).parents[1] / "tests" / "search" / "examples.toml"
SHARES = {"locomo": 1, "bursts": 0.5, "longmemeval": 0.5, "coding": 0.2}
SHARES |= {"look-ups": 0.2, "rewordings": 0.25}
CANDIDATES = {"keyword": 150, "semantic": 150, "deep": 50}

# A haystack is (name, sessions, questions). A session is a list of turns, and a question is its
# text with the (session, turn) places of its evidence.


def as_turns(haystack):
    sessions = [
        [troth.Turn(t.role, t.text, t.speaker, datetime.fromisoformat(t.at)) for t in turns]
        for turns in haystack.sessions
    ]
    return haystack.name, sessions, haystack.questions


def overlap(text, other):
    beginnings = [
        {word[:5] for word in re.findall(r"\w{4,}", f"{t}".lower())} for t in (text, other)
    ]
    return len(beginnings[0] & beginnings[1])


def bursts(folder, haystacks):
    """Each sentence is a turn, and the one most like the question and answer is the evidence."""
    samples = json.loads((folder / "locomo10.json").read_bytes())[:5]
    answers = {qa["question"]: qa.get("answer") for sample in samples for qa in sample["qa"]}
    for name, sessions, questions in haystacks:
        split, parts = [[] for _ in sessions], {}
        for number, turns in enumerate(sessions):
            for index, turn in enumerate(turns):
                for text in re.split(r"(?<=[.!?])\s+", turn.text):
                    parts.setdefault((number, index), {})[number, len(split[number])] = text
                    split[number].append(troth.Turn(turn.role, text, turn.speaker, turn.at))
        asked = []
        for query, evidence in questions[::2]:
            about = f"{query} {answers[query]}"
            shared = [{at: overlap(x, about) for at, x in parts[turn].items()} for turn in evidence]
            asked.append((query, {max(each, key=each.get) for each in shared}))
        yield name.replace("locomo", "bursts"), split, asked


def coding(folder):
    """Its labels name sessions. The turn there that is most like the answer is the evidence."""
    given = json.loads((folder / "devmembench" / "sessions.json").read_bytes())
    sessions = [[troth.Turn(t["role"], t["content"]) for t in s["messages"]] for s in given]
    numbers = {session["sessionId"]: number for number, session in enumerate(given)}
    questions = []
    for item in json.loads((folder / "devmembench" / "questions.json").read_bytes())[::2]:
        evidence = set()
        for number in map(numbers.get, item["haystackSessionIds"]):
            shared = [overlap(turn.text, item["groundTruth"]) for turn in sessions[number]]
            evidence.add((number, shared.index(max(shared))))
        questions += [(item["question"], evidence)] * bool(evidence)
    yield "coding", sessions, questions


def look_ups(haystacks):
    for name, sessions, _ in haystacks:
        words = [
            (word, (number, index))
            for number, turns in enumerate(sessions)
            for index, turn in enumerate(turns)
            for word in re.findall(r"\w{7,}", turn.text.lower())
        ]
        counts = Counter(word[:5] for word, _ in words)
        rare = [(word, {place}) for word, place in words if counts[word[:5]] == 1]
        yield name, sessions, random.Random(0).sample(rare, 30)


def rewordings(haystacks):
    """The test suite's statements, planted among other talk."""
    statements = tomllib.loads(EXAMPLES.read_text("utf-8"))["memories"]
    for name, sessions, _ in haystacks:
        sessions, questions = [list(turns) for turns in sessions if turns], []
        for count, (text, prompts) in enumerate(statements.items()):
            turns = sessions[number := count % len(sessions)]
            questions += [(prompt, {(number, len(turns))}) for prompt in prompts]
            turns += [troth.Turn("user", text), troth.Turn("assistant", "Noted.")]
        yield f"{name}-planted", sessions, questions


def candidates(memory, haystacks, mode):
    """Each question's candidates: their signals, and their shares of its evidence."""
    weights, most = TURN_WEIGHTS[mode], CANDIDATES[mode]
    signals, gold = [], []
    for name, sessions, questions in haystacks:
        try:
            memory.search_sessions("", workarea=name)
        except troth.TrothError:
            memory.create_workarea(name)
            for number, turns in enumerate(sessions):
                memory.add_session(str(number), turns, workarea=name)
        memory.index()
        for query, evidence in questions[:: 2 if mode == "deep" else 1]:
            options = {"mode": mode, "limit": most, "explain": True, "workarea": name}
            signals.append(np.full((most, len(weights)), np.nan))
            gold.append(np.zeros(most))
            for row, hit in enumerate(memory.search_sessions(query, **options)):
                signals[-1][row] = [hit.signals.get(x, 0) / weight for x, weight in weights.items()]
                gold[-1][row] = ((int(hit.session), hit.index) in evidence) / len(evidence)
    return np.array(signals), np.array(gold)


def scores(signals, weights):
    return np.nan_to_num(signals @ weights, nan=-1e3)


def fit(sets, width):
    """Damped Newton steps on the softmax loss of each question's evidence."""
    weights = np.zeros(width)
    for _ in range(20):
        slope, curve = 0.002 * weights, 0.002 * np.eye(width)
        for name, (signals, gold) in sets.items():
            odds = np.exp((x := scores(signals, weights)) - x.max(1, keepdims=True))
            chance, values = odds / odds.sum(1, keepdims=True), np.nan_to_num(signals)
            centred = (values - chance[:, None] @ values).reshape(-1, width)
            share = SHARES[name] / len(gold)
            slope -= share * gold.ravel() @ centred
            curve += share * (centred.T * (chance * gold.sum(1, keepdims=True)).ravel()) @ centred
        step = np.linalg.solve(curve, slope)
        weights -= step / (1 + np.sqrt(slope @ step))
    return weights


def report(title, sets, weights):
    recalls = []
    for name, (signals, gold) in sets.items():
        ranked = np.take_along_axis(gold, np.argsort(-scores(signals, weights), kind="stable"), 1)
        recalls.append(f"{name} {ranked[:, 0].mean():.3f}/{ranked[:, :10].sum(1).mean():.3f}")
    print(f"{title}, recall at 1/10:", ", ".join(recalls))


def tuning_sets(folder):
    chats = list(map(as_turns, datasets.locomo(folder)[:5]))
    long = list(map(as_turns, datasets.longmemeval(folder)[::2]))
    code = list(coding(folder))
    return {
        "locomo": chats,
        "bursts": list(bursts(folder, chats)),
        "longmemeval": long,
        "coding": code,
        "look-ups": list(look_ups(chats[:2] + long[:2] + code)),
        "rewordings": list(rewordings(chats[:1] + long[:1])),
    }


def arguments(add):
    add("modes", nargs="*")


def main(options):
    haystacks, modes = tuning_sets(options.data), options.modes
    with troth.open(options.cached("tune-ranking", lambda folder: None)) as memory:
        for mode in modes or TURN_WEIGHTS:
            now = TURN_WEIGHTS[mode]
            sets = {name: candidates(memory, each, mode) for name, each in haystacks.items()}
            report(f"{mode} now", sets, np.array(list(now.values())))
            fitted = fit(sets, len(now))
            report(f"{mode} fitted", sets, fitted)
            print(dict(zip(now, fitted.round(2).tolist(), strict=True)))
