"""Decides when testing hides too little to pay, and when it may pay again. No GL here.

Meanwhile frames are culled by the frustum alone, and now and then a few drawn objects are tested.
"""

from collections.abc import Callable

import numpy as np

from ...spatial.arrays import NOTHING, run_lengths, run_starts
from ...spatial.bvh import COST, Bvh
from ...spatial.types import Array, Floats, Mask
from ..frustum import Frustum, FrustumHits
from .prices import ROUND_COST

SAMPLES = 16
SOME, MUCH = 0.1, 0.3  # hidden shares of a sample, from which testing resumes, and starts afresh
# Frames between samples: the cheaper the frames, the more a sample adds and the less it could save.
SHORTEST_PERIOD, LONGEST_PERIOD, COST_BETWEEN_SAMPLES = 12, 48, 200 * ROUND_COST
STILLNESS = 3  # frames without a change. A sample is also taken when a still scene starts to change, and when it stops
GROWTH = 1.5  # of the cost in view, past which no sample vouches for it
_GOLDEN = 0.618034  # steps of this size cover the unit interval evenly


class Backoff:
    """Lives for one spell without testing."""

    def __init__(self, bvh: Bvh, cost_in_view: float) -> None:
        self._bvh = bvh
        self._vouched = cost_in_view
        self._frame = self._changed_at = 0
        self._next_sample_at = SHORTEST_PERIOD
        self._state: tuple[int, bytes] | None = None
        self.hidden_share = 0.0  # the most in any sample

    def holds_for(self, seen: FrustumHits) -> bool:
        """Whether to draw all of these. A turn from the sky to the street must not cost an unculled frame."""
        cost = self._bvh.load[seen.nodes, COST].sum()
        return self.hidden_share < SOME and cost <= GROWTH * self._vouched + ROUND_COST

    def sample(self, seen: FrustumHits, view: Frustum, may_query: Callable[[], bool]) -> tuple[Array, Array]:
        """The objects to test in this frame, each as likely as it is dear, and the cost that each stands for."""
        self._frame += 1
        still_for = self._frame - self._changed_at
        if has_changed := (state := (self._bvh.version, view.view.matrix.tobytes())) != self._state:
            self._state = state
            self._changed_at = self._frame
        starts_or_stops = still_for > STILLNESS if has_changed else still_for == STILLNESS
        is_due = starts_or_stops or self._frame >= self._next_sample_at
        if not is_due or not may_query() or not len(nodes := seen.nodes[~seen.touching]):
            return NOTHING, NOTHING
        totals = self._bvh.load[nodes, COST].cumsum()
        self._next_sample_at = (
            self._frame + np.clip(COST_BETWEEN_SAMPLES // totals[-1], SHORTEST_PERIOD, LONGEST_PERIOD).item()
        )
        shares = (np.arange(SAMPLES) + self._frame * _GOLDEN % 1) / SAMPLES
        picked = totals.searchsorted(shares * totals[-1])
        firsts = run_starts(picked)
        return nodes[picked[firsts]], run_lengths(firsts, SAMPLES) * (totals[-1] / SAMPLES)

    def learn(self, costs: Floats, passed: Mask) -> None:
        self.hidden_share = max(self.hidden_share, float(costs @ ~passed / costs.sum()))
        self._vouched = max(self._vouched, costs.sum())
