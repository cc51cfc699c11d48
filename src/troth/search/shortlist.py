"""Which of very many rows are worth ranking: those that score best roughly, and their context."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from troth.search import ranking
from troth.search.conversation import NEARBY
from troth.search.corpus import Array
from troth.search.query import Filters
from troth.search.view import Rows, View, places

_ROWS = 750
_PER_RESULT = 5
_BLOCK = 16
_SIGN = 0.07  # the standard score of meaning that one more agreeing sign stands for
_CONTEXT = np.array([0, *NEARBY])


class Wanted(NamedTuple):
    filters: Filters
    weights: Mapping[str, float]
    limit: int


class Shortlist:
    def __init__(self, question: ranking.Question, view: View, wanted: Wanted) -> None:
        """Does all that needs no model. A row's own words stand in for its neighbours'."""
        self._question, self._view, self._wanted = question, view, wanted
        weights, turns, matching = wanted.weights, view.conversation, question.found.row
        own = ranking.own_words(question, view).take(matching)
        shares = ranking.covered(question, view).take(matching)
        matched = (weights["words"] + weights.get("words_nearby", 0)) / own.max(initial=1e-9) * own
        matched += weights["all_words"] * ranking.all_words(question, shares)
        signals = ranking.circumstances(question, view)
        if turns and question.sessions is not None:
            matched += weights["words_in_session"] * question.sessions[turns.session.take(matching)]
            signals |= turns.priors
        self._scores = ranking.total(signals, weights) if signals else np.zeros(view.size, "f")
        self._scores[matching] += matched
        if (passing := view.passing(wanted.filters)) is not True:
            self._scores[~np.asarray(passing)] = -np.inf

    def chosen(self, vector: Array | None) -> tuple[Rows, ranking.Question]:
        """The best rows and their neighbours, and the question as it stands among them."""
        view, (_, weights, limit), scores = self._view, self._wanted, self._scores
        if vector is not None:
            meaning = sum(weight for name, weight in weights.items() if name.startswith("meaning"))
            scores = scores + _SIGN * meaning * view.agreement(vector)
        steps = _CONTEXT if view.conversation else _CONTEXT[:1]
        count = max(_ROWS // len(steps), _PER_RESULT * limit)
        seeds = ranking.best(scores, scores >= _floor(scores, count), count)
        kept = np.zeros(view.size, bool)
        kept[(seeds[:, None] + steps).clip(0, view.size - 1)] = True
        rows = np.flatnonzero(kept)
        found = self._question.found.moved(places(rows, view.size))
        return view.part(rows), self._question._replace(found=found)


def _floor(scores: Array, count: int) -> float:
    """A score that at least `count` rows reach, and few more. Quicker than the exact one."""
    if len(scores) < count * _BLOCK:
        return -np.inf
    highest = scores[len(scores) % _BLOCK :].reshape(_BLOCK, -1).max(axis=0)
    return float(np.partition(highest, -count)[-count])
