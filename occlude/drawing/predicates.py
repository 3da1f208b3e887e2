"""Keeps count of what the GPU is left to decide."""

from typing import Any, NamedTuple

import numpy as np

from ..gl.ring import QueryBatch
from ..spatial.bvh import OBJECTS, TRIANGLES
from ..spatial.types import Floats, Integers, Mask, Slots
from ..stats import FrameStats


class Predicates:
    """A batch of queries used as predicates, with the objects and triangles submitted under each.

    Those count as undecided in their frame's statistics until `settle`.
    """

    def __init__(self, batch: QueryBatch[Any], stats: FrameStats) -> None:
        self.batch = batch
        self._stats = stats
        self._load: Floats | None = None  # (2, queries): objects and triangles

    def count(self, queries: Integers, load: Floats) -> None:
        """Takes rows of the BVH's `load`, each with the number of its query in the batch."""
        size = len(self.batch.names)
        added: Floats = np.array([np.bincount(queries, load[:, column], size) for column in (OBJECTS, TRIANGLES)])
        self._load = added if self._load is None else self._load + added
        self._stats.add_undecided(*added.sum(axis=1).tolist())

    def settle(self) -> None:
        """Moves the counts from undecided to drawn or culled. Call it once the batch is answered."""
        if self._load is not None:
            self._stats.add_drawn(*(self._load @ self.batch.results).tolist())
            self._stats.add_undecided(*(-self._load.sum(axis=1)).tolist())


class Undecided(NamedTuple):
    """Objects that are still to be drawn, each with the number of the query that decides about it."""

    slots: Slots
    queries: Integers

    def take(self, which: Mask | Integers | slice) -> "Undecided":
        return Undecided(self.slots[which], self.queries[which])
