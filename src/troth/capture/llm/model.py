"""One run's calls to a model: retried, paced together, metered and kept within a budget."""

import random
import threading
import time
from typing import Any, NamedTuple, Protocol

from msgspec import Struct, inspect

from troth.capture.llm.answers import A, parse, schema
from troth.model.errors import Unavailable

ATTEMPTS = 4
HOPELESS = 10  # questions in a row that failed every attempt
FIRST_PAUSE = 1.0  # seconds, doubled each time
LONGEST_PAUSE = 120.0  # a longer one ends the run, and a later run goes on
ANSWER_TOKENS = 400  # what an estimate allows for one answer

_RETRIED = ("llm.busy", "llm.timeout", "llm.bad_answer", "llm.unreachable", "llm.command_failed")
_ENDING = ("llm.unreachable", "llm.refused", "llm.command_failed", "llm.budget", "llm.wait")


class Spent(Struct):
    calls: int = 0
    tokens: int = 0  # as the endpoint counts them, or else estimated

    def add(self, other: "Spent") -> None:
        self.calls += other.calls
        self.tokens += other.tokens


class Question(NamedTuple):
    instructions: str
    data: str
    schema: dict[str, Any]
    effort: str


class Reply(NamedTuple):
    text: str
    tokens: int | None = None
    failure: Unavailable | None = None  # why the text cannot be used, though it was paid for


class Transport(Protocol):
    def send(self, question: Question) -> Reply: ...

    def close(self) -> None: ...


class Busy(Unavailable):
    retry_after = 0.0


def estimate(*texts: str) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts) // 4


class Model:
    """Safe to share between threads."""

    def __init__(self, transport: Transport, budget: Spent) -> None:
        """A zero in `budget` is no limit."""
        self.transport, self.budget = transport, budget
        self.spent = Spent()
        self.ended: Unavailable | None = None  # why no more calls are made
        self.not_before = 0.0  # what the endpoint asked for applies to every thread
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._answered, self._failures = False, 0

    def ask(self, instructions: str, data: str, shape: type[A], effort: str, meter: Spent) -> A:
        question = Question(instructions, data, schema(inspect.type_info(shape)), effort)
        attempt = 0
        while True:
            try:
                answer = parse(self._send(question, meter), shape)
            except Unavailable as error:
                attempt += 1
                if isinstance(error, Busy):
                    self.not_before = max(self.not_before, time.time() + error.retry_after)
                if error.code in _RETRIED and attempt < ATTEMPTS:
                    self._closed.wait(FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(0.5, 1))
                    continue
                # Some errors would be the same for every session, so they end the run.
                one_off = error.code == "llm.command_failed" and self._answered
                if error.code != "llm.overflow":
                    self._failures += 1
                if (error.code in _ENDING and not one_off) or self._failures >= HOPELESS:
                    self.ended = self.ended or error
                raise
            self._answered, self._failures = True, 0
            return answer

    def close(self) -> None:
        self._closed.set()
        self.transport.close()

    def _send(self, question: Question, meter: Spent) -> str:
        sent = estimate(question.instructions, question.data)
        self._admit(sent + ANSWER_TOKENS)
        used = 0
        try:
            reply = self.transport.send(question)
            used = reply.tokens or sent + estimate(reply.text)
            if reply.failure:
                raise reply.failure
            return reply.text
        finally:
            meter.add(Spent(1, used))
            with self._lock:
                self.spent.tokens += used - sent - ANSWER_TOKENS

    def _admit(self, tokens: int) -> None:
        """Wait as asked, then set the call's cost aside, so that threads cannot overspend."""
        while (pause := self.not_before - time.time()) > 0 and not self._closed.is_set():
            if pause > LONGEST_PAUSE:
                raise Unavailable(
                    "llm.wait",
                    f"The endpoint asked for a pause of {pause:,.0f} seconds.",
                    "Run it again after that.",
                )
            self._closed.wait(pause)
        with self._lock:
            spent, budget = self.spent, self.budget
            if self._closed.is_set():
                raise Unavailable("llm.wait", "The run was interrupted.", "Run it again.")
            if 0 < budget.calls <= spent.calls or 0 < budget.tokens < spent.tokens + tokens:
                raise Unavailable(
                    "llm.budget",
                    "This run's budget is spent.",
                    "Run it again, or raise the budget.",
                )
            spent.add(Spent(1, tokens))
