"""Splits a large vertex list into compact parts, so that a level in one list can be culled."""

import numpy as np
from pyglet.graphics.vertexbuffer import BufferObject

from ... import tuning
from ...spatial import boxes, sah
from ...spatial.types import Boxes, Integers, Points


class Parts:
    """The list's triangles sorted by part, in an index buffer of their own. The game's buffers stay as they are."""

    def __init__(self, points: Points, indices: Integers) -> None:
        triangles = indices.reshape(-1, 3)
        a, b, c = points[triangles.T]
        triangle_boxes = boxes.from_corners(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
        largest = max(tuning.FINEST_CLUSTER, len(triangles) // tuning.MOST_PARTS_OF_A_LIST)
        parts = [np.sort(part) for part in sah.partition(triangle_boxes.astype(float), largest)]
        self._indices = np.ascontiguousarray(triangles[np.concatenate(parts)].ravel(), np.uint32)
        sizes = 3 * np.array([len(part) for part in parts])
        self._starts = sizes.cumsum() - sizes
        self._buffer = BufferObject(self._indices.nbytes)  # pyglet deletes it when it is collected
        self._buffer.set_data(self._indices.ctypes.data)
        self.spans = [(start, size, self._buffer.id) for start, size in np.c_[self._starts, sizes].tolist()]
        self.boxes: Boxes = self._measured(points)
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
