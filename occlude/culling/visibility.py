"""Answers the game's questions about what is visible. A game that asks none pays nothing."""

import numpy as np

from ..scene.arrays import NOTHING, Array, distinct, grown
from ..scene.bvh import OBJECTS
from ..scene.content import ALL_LAYERS
from ..scene.nodes import Node, NodeTable
from ..scene.style import UNDRAWN
from ..scene.view import View
from .baselines import in_frustum
from .engine import Engine


class Visibility:
    """Never updates the scene, so that asking stays cheap between edits."""

    def __init__(self, table: NodeTable, engine: Engine) -> None:
        self._table, self._items, self._bvh, self._engine = table, table.items, table.items.bvh, engine
        self.view: View | None = None
        self._layers = ALL_LAYERS
        self._seen = NOTHING
        self._seen_at: Array = np.zeros(0, np.int32)
        self._stamp = 0
        self._stamped_for: tuple[int, int] | None = None
        self._reported: set[Node] = set()
        self._changes: tuple[set[Node], set[Node]] | None = None

    def note_frame(self, view: View, layers: int) -> None:
        self.view, self._layers, self._stamped_for, self._changes = view, layers, None, None

    def any_below(self, row: int) -> bool:
        table = self._table
        if row in table.children or len(table.slots[row]) != 1:
            rows = [below for below in table.subtree([row]) if len(table.slots[below]) or below in table.passes]
            shown = [below for below in rows or [row] if self._is_drawn(below)]
            if not shown or not all(len(table.slots[below]) for below in shown):
                return bool(shown)  # with nothing to test, unknown means visible
            return bool(self._of_slots(np.concatenate([table.slots[below] for below in shown])).any())
        return self._is_drawn(row) and bool(self._of_slots(int(table.slots[row][0])))

    def of_row(self, row: int) -> Array:
        by_part = self._of_slots(self._table.slots[row]).reshape(-1, max(self._table.copies(row), 1))
        return np.asarray(by_part.any(axis=0))[: self._table.copies(row)] & self._is_drawn(row)

    def slots(self) -> Array:
        if self.view:
            self._refresh(self.view)
        return self._seen

    def nodes(self) -> list[Node]:
        if self.view is None:
            return []
        items, table, seen = self._items, self._table, self.slots()
        self._engine.watch(seen[items.kinds[items.state[seen]] == UNDRAWN], in_bulk=True)
        rows = distinct(items.owner[seen]).tolist()
        # A row that has changed since the frame may be another node's by now.
        return [
            table.nodes[row]
            for row in (*rows, *table.passes)
            if row in table.nodes and self._is_drawn(row) and (row not in table.dirty or self.any_below(row))
        ]

    def changes(self) -> tuple[set[Node], set[Node]]:
        if self._changes is None:
            before, self._reported = self._reported, set(self.nodes())
            self._changes = self._reported - before, before - self._reported
        return self._changes

    def _is_drawn(self, row: int) -> bool:
        return self._table.is_shown(row) and bool(self._table.nodes[row].layers & self._layers)

    def _refresh(self, view: View) -> None:
        bvh = self._bvh
        if self._stamped_for != (bvh.version, bvh.capacity):
            self._stamped_for = bvh.version, bvh.capacity
            self._stamp += 1
            if len(self._seen_at) < bvh.capacity:
                self._seen_at = grown(self._seen_at, bvh.capacity)
            self._seen = np.concatenate([in_frustum(bvh, self._engine.not_occluded(), view).nodes, bvh.outside])
            self._seen = self._seen[self._items.in_range(self._seen, view.origin)]
            self._seen_at[self._seen] = self._stamp

    def _of_slots(self, slots: Array | int) -> Array:
        if self.view is None:
            return np.ones_like(slots, bool)
        self._refresh(self.view)
        self._engine.watch(slots)
        # An item without a load has been added or shown since the last frame.
        return (self._seen_at[slots] == self._stamp) | (self._bvh.load[slots, OBJECTS] == 0)
