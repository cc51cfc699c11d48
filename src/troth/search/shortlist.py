"""Which of very many rows are worth ranking: those that score best roughly, and their context."""

from collections.abc import Mapping

import numpy as np

from troth.model import NamedTuple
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


def shortlist(
    question: ranking.Question, view: View, wanted: Wanted, vector: Array | None
) -> tuple[Rows, ranking.Question]:
    """The best rows and their neighbours, and the question as it stands among them."""
    scores = _by_words(question, view, wanted.weights)
    if vector is not None:
        meaning = sum(each for name, each in wanted.weights.items() if name.startswith("meaning"))
        centred = vector if view.centre is None else vector - view.centre
        scores += _SIGN * meaning * view.agreement(centred)
    if (passing := view.passing(wanted.filters)) is not True:
        scores[~np.asarray(passing)] = -np.inf
    steps = _CONTEXT if view.conversation else _CONTEXT[:1]
    count = max(_ROWS // len(steps), _PER_RESULT * wanted.limit)
    seeds = ranking.best(scores, scores >= _floor(scores, count), count)
    kept = np.zeros(view.size, bool)
    kept[(seeds[:, None] + steps).clip(0, view.size - 1)] = True
    rows = np.flatnonzero(kept)
    return view.part(rows), question._replace(found=question.found.moved(places(rows, view.size)))


def _by_words(question: ranking.Question, view: View, weights: Mapping[str, float]) -> Array:
    """Rough scores, in which a row's own words stand in for its neighbours'."""
    turns, matching = view.conversation, question.found.row
    own = ranking.own_words(question, view).take(matching)
    shares = ranking.covered(question, view).take(matching)
    matched = (weights["words"] + weights.get("words_nearby", 0)) / own.max(initial=1e-9) * own
    matched += weights["all_words"] * ranking.all_words(question, shares)
    signals = ranking.circumstances(question, view)
    if turns and question.sessions is not None:
        matched += weights["words_in_session"] * question.sessions[turns.session.take(matching)]
        signals |= turns.priors
    scores = ranking.total(signals, weights) if signals else np.zeros(view.size, "f")
    scores[matching] += matched
    return scores


def _floor(scores: Array, count: int) -> float:
    """A score that at least `count` rows reach, and few more. Quicker than the exact one."""
    if len(scores) < count * _BLOCK:
        return -np.inf
    highest = scores[len(scores) % _BLOCK :].reshape(_BLOCK, -1).max(axis=0)
    return float(np.partition(highest, -count)[-count])
