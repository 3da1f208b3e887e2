"""Answers the game's questions about what is visible. A game that asks none pays nothing."""

import numpy as np

from .culling.frustum import Frustum
from .frame import FramePipeline
from .scene.node_table import NodeTable
from .scene.nodes import Node
from .scene.style import Kind
from .spatial.arrays import NOTHING, distinct, grown
from .spatial.bvh import OBJECTS
from .spatial.types import Mask, Slots


class Visibility:
    """What one renderer saw in its latest frame. It never updates the scene, so asking stays cheap between edits."""

    def __init__(self, table: NodeTable, pipeline: FramePipeline) -> None:
        self._table = table
        self._objects = table.objects
        self._bvh = table.objects.bvh
        self._pipeline = pipeline
        self._seen = NOTHING
        self._is_seen: Mask = np.zeros(0, bool)  # the same, by slot
        self._seen_in: tuple[Frustum, int, int] | None = None  # the frame, and the BVH's version and capacity
        self._reported: set[Node] = set()
        self._changes: tuple[set[Node], set[Node]] = (set(), set())
        self._changes_in: Frustum | None = None

    def of_subtree(self, row: int) -> bool:
        """Whether any part of the node, or of those below it, is visible."""
        table = self._table
        if row not in table.children and row not in table.crowds and len(table.slots_of(row)) == 1:
            return self._is_drawn(row) and bool(self._of_slots(int(table.slots_of(row)[0])))
        slots = {below: table.slots_of(below) for below in table.subtree([row])}
        rows = [below for below in slots if len(slots[below]) or below in table.passes]
        drawn = [slots[below] for below in rows or [row] if self._is_drawn(below)]
        if not drawn:
            return False
        if not all(map(len, drawn)):
            return True  # there is nothing to test, and unknown means visible
        return bool(self._of_slots(np.concatenate(drawn)).any())

    def of_instances(self, row: int) -> Mask:
        copies = self._table.copies(row)
        by_part = self._of_slots(self._table.slots_of(row)).reshape(-1, max(copies, 1))
        return np.asarray(by_part.any(axis=0))[:copies] & self._is_drawn(row)

    def slots(self) -> Slots:
        """The objects that the latest frame did not cull."""
        self._refresh()
        return self._seen

    def nodes(self) -> list[Node]:
        if self._pipeline.frustum is None:
            return []
        table = self._table
        seen = self.slots()
        volumes = seen[self._objects.kinds_of(seen) == Kind.VOLUME]
        self._pipeline.watchlist.add(volumes, self._bvh.capacity, wants_all=True)
        rows = distinct(self._objects.owner[seen]).tolist()
        # A row that has changed since the frame may be another node's by now.
        return [
            table.nodes[row]
            for row in (*rows, *table.passes)
            if row in table.nodes and self._is_drawn(row) and (row not in table.dirty or self.of_subtree(row))
        ]

    def changes(self) -> tuple[set[Node], set[Node]]:
        if self._changes_in is not self._pipeline.frustum:
            self._changes_in = self._pipeline.frustum
            before = self._reported
            self._reported = set(self.nodes())
            self._changes = self._reported - before, before - self._reported
        return self._changes

    def _is_drawn(self, row: int) -> bool:
        return self._table.is_shown(row) and bool(self._table.nodes[row].layers & self._pipeline.layers)

    def _refresh(self) -> None:
        bvh = self._bvh
        frustum = self._pipeline.frustum
        if frustum is None or self._seen_in == (frustum, bvh.version, bvh.capacity):
            return
        self._seen_in = frustum, bvh.version, bvh.capacity
        if len(self._is_seen) < bvh.capacity:
            self._is_seen = grown(self._is_seen, bvh.capacity)
        self._is_seen[self._seen] = False
        in_view = self._pipeline.engine.visible(frustum)
        seen = np.concatenate([in_view, bvh.never_culled])
        self._seen = seen[self._objects.in_range(seen, frustum.view.lod_origin)]
        self._is_seen[self._seen] = True

    def _of_slots(self, slots: Slots | int) -> Mask:
        if self._pipeline.frustum is None:
            return np.ones_like(slots, bool)
        self._refresh()
        self._pipeline.watchlist.add(slots, self._bvh.capacity)
        is_new = self._bvh.load[slots, OBJECTS] == 0  # added or shown since the last frame
        return self._is_seen[slots] | is_new
