"""How much a proposal deserves its reviewer's attention."""

import math
from collections.abc import Sequence

from troth.model.memory import Evidence

_BENEFIT_OF_THE_DOUBT = 4  # as if this many of each group had been approved, and as many rejected
_FOR_EACH_DOUBLING = 0.6  # of the sessions that it came up in
_LIKE_A_REJECTED_ONE = -2.0
_OCCASIONS: dict[str | None, str] = {
    "interruption": "said after stopping the agent",
    "refusal": "said on refusing a tool call",
    "answer": "said in answer to the agent's question",
}
_USUAL_CERTAINTY = 0.7  # for a change that carries no memory


def leaning(approved: int, rejected: int) -> float:
    """How a person has treated a group of proposals, in log-odds from -2 to 2.

    A group is the memories of one kind with the same tags, such as habits.
    """
    odds = (approved + _BENEFIT_OF_THE_DOUBT) / (rejected + _BENEFIT_OF_THE_DOUBT)
    return max(-2, min(math.log(odds), 2))


def worth(certainty: float | None, sessions: int, taste: float, *, like_rejected: bool) -> float:
    """The inbox's order, highest first. `taste` is the reviewer's `leaning` for its group."""
    sure = min(max(_USUAL_CERTAINTY if certainty is None else certainty, 0.05), 0.95)
    value = math.log(sure / (1 - sure)) + _FOR_EACH_DOUBLING * math.log2(max(sessions, 1)) + taste
    return value + _LIKE_A_REJECTED_ONE if like_rejected else value


def reason_for(evidence: Sequence[Evidence], *, lesson: bool) -> str | None:
    """Why it is worth a look, counted from the evidence that this reader is shown."""
    if not ((turns := [each for each in evidence if each.session]) or lesson):
        return None
    if lesson and (failures := [each for each in evidence if each.source == "tool"]):
        sessions = len({each.session for each in failures})
        times = "failed once" if len(failures) == 1 else f"failed {len(failures):,} times"
        return f"{times}, in {sessions:,} sessions" if sessions > 1 else times
    said = [each for each in turns if each.source in ("user", "import")]
    if (sessions := len({each.session for each in said})) > 1:
        return f"said in {sessions:,} sessions"
    if (messages := len({each.episode for each in said})) > 1:
        return f"said {messages:,} times in one session"
    return next((_OCCASIONS[x.occasion] for x in said if x.occasion in _OCCASIONS), None)
