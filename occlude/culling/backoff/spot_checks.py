"""Keeps the game's questions answered while no engine tests: one query for each object that it asks about."""

import numpy as np

from ... import tuning
from ...gl.context import Context
from ...spatial.arrays import NOTHING
from ...spatial.bvh import Bvh
from ...spatial.types import Slots
from ..box_tests import BoxTests
from ..engine import Frame
from ..frustum import FrustumHits
from ..watchlist import Watchlist


class SpotChecks:
    """These queries decide about no draw. An object that is found occluded is tested again in every frame."""

    def __init__(self, context: Context, bvh: Bvh, ring_size: int) -> None:
        self._bvh = bvh
        self._tests: BoxTests[tuple[Slots, int]] = BoxTests(context, ring_size)  # with the BVH's version
        self._occluded = NOTHING
        self._found_at = 0  # the BVH's version
        self._first_valid_frame = 0
        self._turn = 0

    @property
    def occluded(self) -> Slots:
        return self._occluded[self._bvh.born[self._occluded] <= self._found_at]

    def reset(self, occluded: Slots = NOTHING) -> None:
        """Starts from what an engine knew, or from nothing."""
        self._occluded = occluded
        self._found_at = self._bvh.version
        self._first_valid_frame = self._tests.ring.frame + 1

    def harvest(self) -> None:
        for batch in self._tests.ring.begin_frame() if self._tests.ring.in_flight else ():
            if batch.kept and batch.frame >= self._first_valid_frame:
                slots, self._found_at = batch.question
                self._occluded = slots[~batch.results]

    def choose(self, hits: FrustumHits, watchlist: Watchlist) -> Slots:
        """The watched objects among `hits`. If the game asks about all, the others take turns."""
        if not watchlist.is_active:
            return NOTHING
        slots = hits.nodes[~hits.touching]
        chosen = watchlist.holds(slots)
        if watchlist.wants_all:
            self._turn += 1
            period = max(tuning.BULK_PERIOD, len(slots) // tuning.MOST_SPOT_CHECKS_IN_TURN)
            chosen |= np.isin(slots, self._occluded) | ((slots + self._turn) % period == 0)
        return slots[chosen]

    def run(self, frame: Frame, slots: Slots) -> None:
        """None of them may touch the near plane."""
        if 0 < len(slots) <= self._tests.ring.spare:
            if not self._tests.ring.in_flight:
                self._tests.ring.begin_frame()
            frame.test(self._tests, self._bvh.boxes[slots], None, (slots, self._bvh.version))
            self._tests.ring.send()
        elif len(self._occluded) or self._tests.ring.in_flight:
            self.reset()

    def release(self) -> None:
        self._tests.release()
