"""Queries used as predicates, and the count of what the GPU is left to decide."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..gl.ring import QuerySet
from ..spatial.bvh import OBJECTS, TRIANGLES
from ..spatial.types import Floats, Integers, Mask, QueryNames, Slots
from ..stats import FrameStats

SKIP = -1  # in place of a query's name: the draw is not made at all


class Predicates:
    """One frame's queries for some groups of objects. The first queries of `batch` are for the `tested` groups.

    What is submitted under them counts as undecided in their frame's statistics until `settle`.
    """

    def __init__(self, batch: QuerySet[Any], tested: Integers, group_count: int, stats: FrameStats) -> None:
        self.batch = batch
        self._tested = tested
        self._stats = stats
        self._load: Floats = np.zeros((2, group_count))  # objects and triangles
        self.names: QueryNames = np.full(group_count, SKIP)  # for each group
        self.names[tested] = batch.names[: len(tested)]

    @cached_property
    def passed(self) -> Mask:
        """For each group. The batch must have been answered."""
        passed = np.zeros(len(self.names), bool)
        passed[self._tested] = self.batch.results[: len(self._tested)]
        return passed

    def count(self, load: Floats) -> None:
        """Takes (2, groups) objects and triangles."""
        self._load += load
        self._stats.add_undecided(*(load @ (self.names != SKIP)).tolist())

    def settle(self) -> None:
        """Moves the counts from undecided to drawn or culled. Call it once the batch is answered."""
        self._stats.add_drawn(*(self._load @ self.passed).tolist())
        self._stats.add_undecided(*(-(self._load @ (self.names != SKIP))).tolist())


class GroupedSlots(NamedTuple):
    """Objects that are still to be drawn, each with the number of the group whose query decides about it."""

    slots: Slots
    groups: Integers

    def take(self, which: Mask | Integers | slice) -> "GroupedSlots":
        return GroupedSlots(self.slots[which], self.groups[which])


def load_by_group(load: Floats, groups: Integers, group_count: int) -> Floats:
    """(2, groups) objects and triangles, from rows of the BVH's `load`."""
    return np.array([np.bincount(groups, load[:, column], group_count) for column in (OBJECTS, TRIANGLES)], float)
