"""Answers the game's questions about what is visible. A game that asks none pays nothing."""

import numpy as np

from ..scene.arrays import Array, grown
from ..scene.bvh import OBJECTS
from ..scene.hierarchy import Hierarchy
from ..scene.view import View
from .baselines import in_frustum
from .engine import Engine


class Visibility:
    """Never updates the scene, so that asking stays cheap between edits."""

    def __init__(self, hierarchy: Hierarchy, engine: Engine) -> None:
        self._hierarchy, self._bvh, self._engine = hierarchy, hierarchy.items.bvh, engine
        self._view: View | None = None
        self._seen_at: Array = np.zeros(0, np.int32)
        self._stamp = 0
        self._stamped_for: tuple[int, int] | None = None

    def note_frame(self, view: View) -> None:
        self._view, self._stamped_for = view, None

    def any_below(self, row: int) -> bool:
        hierarchy = self._hierarchy
        if row in hierarchy.children or len(hierarchy.slots[row]) != 1:
            rows = [below for below in hierarchy.subtree([row]) if len(hierarchy.slots[below])]
            if not rows:  # nothing to test, and unknown means visible
                return hierarchy.is_shown(row)
            shown = [hierarchy.slots[below] for below in rows if hierarchy.is_shown(below)]
            return bool(shown) and bool(self._of_slots(np.concatenate(shown)).any())
        return hierarchy.is_shown(row) and bool(self._of_slots(int(hierarchy.slots[row][0])))

    def of_row(self, row: int) -> Array:
        return self._of_slots(self._hierarchy.slots[row]) & self._hierarchy.is_shown(row)

    def _of_slots(self, slots: Array | int) -> Array:
        bvh = self._bvh
        if self._view is None:
            return np.ones_like(slots, bool)
        if self._stamped_for != (bvh.version, bvh.capacity):
            self._stamped_for = bvh.version, bvh.capacity
            self._stamp += 1
            if len(self._seen_at) < bvh.capacity:
                self._seen_at = grown(self._seen_at, bvh.capacity)
            self._seen_at[in_frustum(bvh, self._engine.not_occluded(), self._view).nodes] = self._stamp
        self._engine.watch(slots)
        # An item without a load has been added or shown since the last frame.
        return (self._seen_at[slots] == self._stamp) | (bvh.load[slots, OBJECTS] == 0)
