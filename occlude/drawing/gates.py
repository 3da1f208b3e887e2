"""Keeps count of what the GPU is left to decide."""

from collections.abc import Callable

import numpy as np

from ..gl.ring import Batch
from ..scene.arrays import Array
from ..scene.bvh import OBJECTS, TRIANGLES
from ..stats import FrameStats


class Gates:
    """A batch of queries as predicates, with the objects and triangles submitted under each."""

    def __init__(self, batch: Batch, stats: FrameStats, poll: Callable[[], None]) -> None:
        self.batch, self._stats, self._poll = batch, stats, poll
        self._load: Array | None = None

    def answered(self) -> bool:
        """Polls, unless the answers are in."""
        if not self.batch.answered:
            self._poll()
        return self.batch.answered

    def submitted(self, queries: Array, load: Array) -> None:
        added = np.array([np.bincount(queries, load[:, each], len(self.batch.names)) for each in (OBJECTS, TRIANGLES)])
        self._load = added if self._load is None else self._load + added
        self._count_undecided(added.sum(axis=1))

    def settle(self) -> None:
        """Moves the counts from undecided to drawn or culled. Call it once the batch is answered."""
        if self._load is None:
            return
        objects, triangles = (self._load @ self.batch.passed).tolist()
        self._stats.objects_drawn += int(objects)
        self._stats.triangles_drawn += int(triangles)
        self._count_undecided(-self._load.sum(axis=1))

    def _count_undecided(self, load: Array) -> None:
        objects, triangles = load.tolist()
        self._stats.objects_undecided += int(objects)
        self._stats.triangles_undecided += int(triangles)
