"""Orders the host's own draws so that as few as possible are made in vain.

Such a draw costs Python whatever the GPU then decides, so only an answer can save it. The frame
asks early, does useful work, and then makes the doubtful draws a few at a time, polling between.
"""

from collections.abc import Callable

import numpy as np

from ... import tuning
from ...drawing.predicates import GroupedSlots, Predicates
from ...drawing.queue import DrawQueue
from ...scene.style import Kind
from ...spatial.arrays import NOTHING, highest
from ...spatial.bvh import CALLS, Bvh
from ..frustum import FrustumHits
from ..prices import Prices


class HostCalls:
    """Lives for one frame. `poll` picks up the answers that have arrived."""

    def __init__(self, queue: DrawQueue, poll: Callable[[], None]) -> None:
        self._queue = queue
        self._poll = poll
        self._visible = NOTHING
        self._undecided: list[tuple[GroupedSlots, Predicates]] = []

    def draw_visible(self, hits: FrustumHits, bvh: Bvh, prices: Prices) -> None:
        """The farthest hide little, so they are kept as work to do while the GPU answers."""
        queue = self._queue
        is_own_call = (queue.kinds.of(hits.nodes) == Kind.CALL) & (bvh.load[hits.nodes, CALLS] >= 1)
        may_wait = is_own_call & ~bvh.are_occluders(hits.nodes)
        most = int(min(tuning.POSTPONED_SECONDS / max(prices.call, 1e-9), len(hits.nodes) * tuning.POSTPONED_SHARE))
        farthest = highest(hits.depth * may_wait, 0, most)
        self._visible = hits.nodes[farthest]
        queue.draw(np.delete(hits.nodes, farthest), np.delete(hits.depth, farthest))

    def postpone(self, calls: GroupedSlots, predicates: Predicates) -> None:
        self._undecided.append((calls, predicates))

    def draw_undecided(self, calls: GroupedSlots, predicates: Predicates) -> None:
        made = 0
        size = 1  # some drivers wait for the first predicate, and then have all the answers
        while made < len(calls.slots):
            self._poll()
            if predicates.batch.answered:
                rest = calls.take(slice(made, None))
                self._queue.call(rest.slots[predicates.passed[rest.groups]])
                return
            self._queue.call_predicated(calls.take(slice(made, made + size)), predicates)
            made += size
            size = min(size * tuning.CALL_GROWTH, tuning.MOST_CALLS_BETWEEN_POLLS)

    def finish(self) -> None:
        """Call it once all queries have been sent."""
        self._queue.call(self._visible)
        for calls, predicates in self._undecided:
            self.draw_undecided(calls, predicates)
