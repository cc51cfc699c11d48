"""How much a proposal deserves its reviewer's attention."""

import math

_BENEFIT_OF_THE_DOUBT = 4  # as if this many of each group had been approved, and as many rejected


def leaning(approved: int, rejected: int) -> float:
    """How a person has treated a group of proposals, in log-odds from -2 to 2.

    A group is the memories of one kind with the same tags, such as habits.
    """
    odds = (approved + _BENEFIT_OF_THE_DOUBT) / (rejected + _BENEFIT_OF_THE_DOUBT)
    return max(-2, min(math.log(odds), 2))
