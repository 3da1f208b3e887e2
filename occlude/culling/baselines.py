"""The engines without occlusion culling: the yardsticks for speed, and the truth for tests."""

from .engine import Engine, Frame
from .walk import objects_in_frustum


class FrustumEngine(Engine):
    """Draws all that is in the frustum."""

    name = "frustum"

    def draw(self, frame: Frame) -> None:
        frame.begin_phase("draw")
        hits = objects_in_frustum(self._bvh, self._bvh.roots, frame.frustum)
        frame.queue.draw(hits.nodes, hits.depth)


class UnculledEngine(Engine):
    """Draws every shown object. It reads no inner node, so a fault in the BVH cannot hide here."""

    name = "none"

    def draw(self, frame: Frame) -> None:
        frame.begin_phase("draw")
        bvh = self._bvh
        slots = bvh.occupied((~bvh.unculled).nonzero()[0])
        frame.queue.draw(slots, frame.frustum.depths(bvh.boxes[slots]))
