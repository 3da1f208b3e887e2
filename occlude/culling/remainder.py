"""The items that the GPU cannot draw by itself: blended meshes, callables and volumes. They go through the ring."""

import numpy as np

from ..drawing.gates import Gates
from ..drawing.painter import Painter
from ..scene.arrays import Array
from ..scene.bvh import OBJECTS, Bvh
from ..scene.items import Items
from ..scene.style import MESH
from ..scene.view import Sighting


class Remainder:
    """A hierarchy of their own over them, with the same slots, and a painter for its nodes."""

    def __init__(self, items: Items) -> None:
        self._items, self.bvh = items, Bvh()
        self._version = 0
        self.painter: Painter | None = None

    def update(self) -> None:
        items, whole = self._items, self._items.bvh
        if whole.version == self._version:
            return
        self.bvh.reserve(whole.capacity)
        changed = (whole.written[: items.used] > self._version).nonzero()[0]
        belongs = (
            (items.kinds[items.state[changed]] != MESH) & (whole.load[changed, OBJECTS] > 0) & ~whole.unculled[changed]
        )
        gone = changed[(~belongs | (whole.born[changed] > self._version)) & (self.bvh.count[changed] > 0)]
        if len(gone):
            self.bvh.remove(gone)
        if len(slots := changed[belongs]):
            self.bvh.put(slots, whole.boxes[slots], whole.load[slots])
        self.bvh.commit()
        self._version = whole.version

    def draw(self, seen: Sighting) -> None:
        if self.painter:
            self.painter.draw(seen)

    def draw_gated(self, nodes: Array, queries: Array, gates: Gates) -> None:
        slots, queries = self.bvh.leaves_with(nodes, queries)
        if self.painter and len(slots):
            self.painter.draw_gated(slots.astype(np.intp), queries, gates)
