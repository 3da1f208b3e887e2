"""How many times as fast one engine is as another, and how sure that is.

The engines take turns, and a round is one turn of each. Neighbouring frames share the machine's load and the
view, so they are no independent samples: a round counts as one, and with many rounds so does a batch of them.
"""

import math
from typing import NamedTuple

import numpy as np

from ..spatial.types import Floats

FEWEST_ROUNDS = 4  # with fewer, the interval takes in nearly everything
MOST_BATCHES = 12  # so few are long enough to be independent, and enough to estimate a variance from
# Student's t for a two-sided interval of 99%, by degrees of freedom.
_STUDENT_T = (math.inf, 63.657, 9.925, 5.841, 4.604, 4.032, 3.707, 3.499, 3.355, 3.250, 3.169, 3.106)


class Interval(NamedTuple):
    """A speed-up, and the range that holds the true one in 99 of 100 measurements under such a load."""

    estimate: float
    low: float
    high: float


def speed_up(baseline_ms: Floats, other_ms: Floats, passes: int = 1) -> Interval:
    """The times are those of each round, in order. They may be several `passes` over the same places.

    With too few rounds the range is unbounded.
    """
    estimate = float(baseline_ms.sum() / other_ms.sum())
    if len(baseline_ms) < FEWEST_ROUNDS:
        return Interval(estimate, 0.0, math.inf)

    # The jackknife: a round's influence is how far the estimate's logarithm moves when it is left out.
    without_each = (baseline_ms.sum() - baseline_ms) / (other_ms.sum() - other_ms)
    influence = np.log(estimate / without_each).reshape(passes, -1)
    batches = min(len(baseline_ms), MOST_BATCHES)
    if passes > 1:  # what a place does in every pass is the level's doing, and no noise
        influence -= influence.mean(axis=0)
        freedom = batches * (passes - 1) // passes
    else:
        influence -= influence.mean()
        freedom = batches - 1

    by_batch = np.array([part.sum() for part in np.array_split(influence.ravel(), batches)])
    variance = np.square(by_batch).sum() * batches / freedom
    factor = math.exp(_STUDENT_T[freedom] * math.sqrt(variance))
    return Interval(estimate, estimate / factor, estimate * factor)
