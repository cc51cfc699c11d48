"""What is known of turns before any question is asked. Each thing is worked out when needed."""

from functools import cached_property

import numpy as np

from troth.search.corpus import Array, Columns
from troth.search.tables import ASKS, BY_ASSISTANT, BY_TOOL, TELLS_TIME

NEARBY = {-2: 0.5, -1: 0.7, 1: 0.5, 2: 0.3}  # how much a turn so many places away counts
_LONGEST = 400  # terms: a longer text counts as this long, or nothing in a big log could be found


def capped(lengths: Array) -> Array:
    counted: Array = np.minimum(lengths, _LONGEST).astype(np.float32)
    return counted


class Conversation:
    def __init__(self, columns: Columns, rows: Array) -> None:
        """`rows` are these turns' places among all of a reader's, which are in session order."""
        self._columns = columns
        self._rows = rows
        sessions = columns["session"]
        opens = np.concatenate([[True], sessions[1:] != sessions[:-1]])
        self.starts = np.flatnonzero(opens)
        self.session = opens.cumsum() - 1

    @cached_property
    def lengths(self) -> Array:
        return capped(self._columns["length"])

    @cached_property
    def window_lengths(self) -> Array:
        lengths: Array = self.lengths + self.around(self.lengths)
        return lengths

    @cached_property
    def session_lengths(self) -> Array:
        return np.add.reduceat(self.lengths, self.starts)

    @cached_property
    def priors(self) -> dict[str, Array]:
        fresh, position = np.minimum(self._columns["fresh"], 40), self._columns["position"]
        return {
            "substance": np.log1p(fresh, dtype=np.float32) / 3,
            "opening": 1 / (1 + position.astype(np.float32)),
            "machine": self.by_assistant + 1.5 * self._flagged(BY_TOOL),
        }

    @cached_property
    def by_assistant(self) -> Array:
        return self._flagged(BY_ASSISTANT)

    @cached_property
    def by_person(self) -> Array:
        return 1 - self._flagged(BY_ASSISTANT | BY_TOOL)

    @cached_property
    def tells_time(self) -> Array:
        return self._flagged(TELLS_TIME)

    @cached_property
    def answers(self) -> Array:
        """For each turn but the first, 1 if it follows somebody else's question."""
        speaker, role = self._columns["speaker"], self._columns["role"]
        other = (speaker[1:] != speaker[:-1]) | (role[1:] != role[:-1])
        answers: Array = self._flagged(ASKS)[:-1] * (other & self._links[1])
        return answers

    @cached_property
    def has_tools(self) -> bool:
        return not self.spoken.all()

    @cached_property
    def spoken(self) -> Array:
        """Which turns are messages, and not tools' calls or output."""
        spoken: Array = self._columns["flags"] & BY_TOOL == 0
        return spoken

    @cached_property
    def mean_spoken_length(self) -> float:
        return float(self.exchange_lengths.sum() / max(self.spoken.sum(), 1)) or 1.0

    @cached_property
    def exchange_starts(self) -> Array:
        opens = self.by_person > 0
        opens[self.starts] = True
        return np.flatnonzero(opens)

    @cached_property
    def exchange(self) -> Array:
        """For each turn, the number of its exchange: a person's turn and all until the next."""
        return self.exchange_starts.searchsorted(np.arange(len(self._rows)), "right") - 1

    @cached_property
    def exchange_lengths(self) -> Array:
        return np.add.reduceat(self.lengths * self.spoken, self.exchange_starts)

    def around(self, values: Array) -> Array:
        """The weighted sum over each turn's neighbours in its session."""
        total = np.zeros_like(values)
        for here, there, weights, _ in self._neighbours:
            total[..., here] += weights * values[..., there]
        return total

    def best_nearby(self, values: Array) -> Array:
        best = values.copy()
        for here, there, _, barrier in self._neighbours:
            np.maximum(best[here], values[there] + barrier, out=best[here])
        return best

    def _flagged(self, flags: int) -> Array:
        flagged: Array = (self._columns["flags"] & flags > 0).astype(np.float32)
        return flagged

    @cached_property
    def _links(self) -> dict[int, Array]:
        """Whether the turn so many places on is of the same session, with none left out between."""
        stretch = self.session + self._rows - np.arange(len(self._rows))
        return {gap: stretch[gap:] == stretch[:-gap] for gap in NEARBY if gap > 0}

    @cached_property
    def _neighbours(self) -> list[tuple[slice, slice, Array, Array]]:
        """For each step: the rows that have a row so far away, those rows, and what joins them."""
        found = []
        for step, weight in NEARBY.items():
            earlier, later = slice(None, -abs(step)), slice(abs(step), None)
            here, there = (earlier, later) if step > 0 else (later, earlier)
            linked = self._links[abs(step)].astype(np.float32)
            found.append((here, there, linked * weight, (linked - 1) * 1e9))
        return found
