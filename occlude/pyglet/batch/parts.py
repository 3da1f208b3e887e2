"""Splits a large vertex list into compact parts, so that a level in one list can be culled."""

import numpy as np
from pyglet.graphics.vertexbuffer import BufferObject

from ... import tuning
from ...spatial import boxes
from ...spatial.triangles import cluster_triangles
from ...spatial.types import Boxes, Integers, Points


class Parts:
    """The list's triangles sorted by part, in an index buffer of their own. The game's buffers stay as they are."""

    def __init__(self, points: Points, indices: Integers) -> None:
        largest = max(tuning.FINEST_CLUSTER, len(indices) // 3 // tuning.MOST_PARTS_OF_A_LIST)
        triangles, starts, part_boxes = cluster_triangles(points, indices.reshape(-1, 3), largest)
        self._indices = np.ascontiguousarray(triangles.ravel(), np.uint32)
        self._starts = 3 * starts
        sizes = np.diff(self._starts, append=len(indices))
        self._buffer = BufferObject(self._indices.nbytes)  # pyglet deletes it when it is collected
        self._buffer.set_data(self._indices.ctypes.data)
        self.spans = [(start, size, self._buffer.id) for start, size in np.c_[self._starts, sizes].tolist()]
        self.boxes: Boxes = part_boxes
        self._first_area = boxes.half_areas(self.boxes).sum()

    def refit(self, points: Points) -> bool:
        """For vertices that have moved. Returns whether the parts are still compact."""
        self.boxes = self._measured(points)
        return bool(boxes.half_areas(self.boxes).sum() <= tuning.STRETCH * self._first_area)

    def _measured(self, points: Points) -> Boxes:
        corners = points.T.take(self._indices, axis=1)
        low = np.minimum.reduceat(corners, self._starts, axis=1)
        high = np.maximum.reduceat(corners, self._starts, axis=1)
        return boxes.from_corners(low.T, high.T).astype(float)
