"""A plan says what to draw outright and what to test. It is kept for as many frames as it holds. No GL here."""

import numpy as np

from ...spatial.bvh import Bvh
from ...spatial.types import Boxes, Mask, NodeIds, Slots
from ..frustum import Frustum
from .grouping import Wave


class Plan:
    """A copy of the front, in three parts that together cover each object once.

    The `visible` leaves are drawn. The nodes of the `waves` are tested, and drawn if they pass. The
    `skipped` nodes are left out. That is exact in any frame in which no skipped node is in the frustum,
    and no tested node touches the near plane. `tested_in_frustum` checks both, in every frame.
    """

    def __init__(self, bvh: Bvh, visible: Slots, waves: list[Wave], skipped: NodeIds) -> None:
        self.visible = visible
        self.waves = waves
        self._bvh = bvh
        self._nodes = np.concatenate([*(wave.nodes for wave in waves), skipped])
        self._tested_count = len(self._nodes) - len(skipped)
        self._membership = bvh.membership_version
        self._boxes_version = -1
        self.boxes: Boxes = np.zeros((0, 6))  # of the waves' nodes in turn, and then of the skipped

    def tested_in_frustum(self, frustum: Frustum) -> Mask | None:
        """Which of the waves' nodes are in the frustum; None if the plan no longer holds."""
        bvh = self._bvh
        if bvh.membership_version != self._membership:
            return None
        if bvh.version != self._boxes_version:  # objects have moved
            self._boxes_version = bvh.version
            self.boxes = bvh.boxes.take(self._nodes, axis=0)
        inside, touching = frustum.classify(self.boxes)
        if np.count_nonzero(inside[self._tested_count :]) or np.count_nonzero(inside & touching):
            return None
        return inside[: self._tested_count]
