"""The engines without occlusion culling: the yardsticks for speed, and the truth for tests."""

import numpy as np

from ..drawing.painter import Painter
from ..scene.arrays import NOTHING, Array
from ..scene.bvh import Bvh
from ..scene.view import Sighting, View, unsighted
from ..stats import FrameStats
from .engine import Engine, States

_FEW = 64  # items that are quicker to test one by one than to narrow down by another level


def in_frustum(bvh: Bvh, nodes: Array, view: View) -> Sighting:
    """The items below `nodes` that lie in the frustum."""
    candidates = []
    while (large := bvh.count[nodes] > _FEW).any():
        candidates.append(nodes[~large])
        nodes = bvh.occupied(nodes[large])
        nodes = nodes[view.in_frustum(bvh.boxes[nodes])]
        inside = view.wholly_in_frustum(bvh.boxes[nodes])
        candidates.append(nodes[inside])
        nodes = bvh.children(nodes[~inside]).ravel()
    return view.sight(bvh.leaves(np.concatenate([*candidates, nodes])), bvh.boxes)


class FrustumEngine(Engine):
    def draw(self, view: View, painter: Painter, stats: FrameStats) -> None:
        painter.draw(in_frustum(self._bvh, self._bvh.roots, view))

    def states(self, view: View) -> States:
        seen = in_frustum(self._bvh, self._bvh.roots, view).nodes
        nodes, outside = self._bvh.occupied(self._bvh.roots), [NOTHING]
        while len(nodes):
            inside = view.in_frustum(self._bvh.boxes[nodes])
            outside.append(nodes[~inside])
            nodes = self._bvh.below(nodes[inside])
        return {"visible": seen, "outside the frustum": np.concatenate(outside)}


class UnculledEngine(FrustumEngine):
    """Draws every shown item. It reads no inner node, so a fault in the hierarchy cannot hide here."""

    def draw(self, view: View, painter: Painter, stats: FrameStats) -> None:
        slots = self._bvh.occupied((~self._bvh.unculled).nonzero()[0])
        seen = view.sight(slots, self._bvh.boxes)
        outside = np.setdiff1d(slots, seen.nodes, assume_unique=True)
        painter.draw(seen.plus(unsighted(outside)))
