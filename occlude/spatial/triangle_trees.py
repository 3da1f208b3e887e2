"""A hierarchy over the triangles of each of many meshes, all in the same arrays, so that rays walk them together.

Nodes are numbered as in `Bvh`. A leaf is a packet of `WIDTH` triangles. The trees are balanced, which
makes them far quicker to build than by the surface area heuristic.
"""

import numpy as np

from . import boxes
from .arrays import grown, grown_in_middle
from .free_ranges import FreeRanges
from .sah import WIDTH
from .types import Boxes, Floats, Integers, NodeIds, Points


class TriangleTrees:
    """A tree of n packets has the rows from `start` to `start + n`, for its leaves and for its inner nodes."""

    def __init__(self) -> None:
        self.boxes: Boxes = np.full((2, 6), boxes.EMPTY)
        self.packets: Floats = np.zeros((1, WIDTH, 3, 3), np.float32)  # by triangle, corner and coordinate
        self._child_rows: Integers = np.zeros((1, WIDTH), np.int32)
        self._rows = FreeRanges()
        self._rows.take(1)  # node 0 is nothing
        self._spans: dict[int, tuple[int, int]] = {}  # by root: the start and n

    def children(self, inner: NodeIds) -> Integers:
        return self._child_rows.take(~inner, axis=0)

    def add(self, positions: Points, triangles: Integers) -> int:
        """Returns the root."""
        corners = positions.take(triangles.T, axis=0)
        sides = np.concatenate([-corners.min(axis=0), corners.max(axis=0)], axis=1)
        order = _compact_order(np.ascontiguousarray((sides[:, 3:] - sides[:, :3]).T))
        order = _padded(order, order[-1]).reshape(-1, WIDTH)
        start = self._take(len(order))
        nodes = np.arange(start, start + len(order))
        self.packets[start : start + len(order)] = positions.take(triangles.take(order, axis=0), axis=0)
        self.boxes[nodes] = sides.take(order.T, axis=0).max(axis=0)
        row = start
        while len(nodes) > 1:
            children = _padded(nodes, 0).reshape(-1, WIDTH)
            nodes = ~np.arange(row, row + len(children))
            self._child_rows[row : row + len(children)] = children
            self.boxes[nodes] = self.boxes.take(children.T, axis=0).max(axis=0)
            row += len(children)
        root = int(nodes[0])
        self._spans[root] = start, len(order)
        return root

    def remove(self, root: int) -> None:
        self._rows.give_back(*self._spans.pop(root))

    def _take(self, count: int) -> int:
        start = self._rows.take(count)
        if start + count > len(self.packets):
            capacity = (start + count) * 3 // 2
            self.boxes = grown_in_middle(self.boxes, 2 * capacity)
            self.packets = grown(self.packets, capacity)
            self._child_rows = grown(self._child_rows, capacity)
        return start


def _compact_order(centres: Floats) -> Integers:
    """An order of the (3, n) points in which each aligned run of a power of two is compact."""
    count = centres.shape[1]
    order = np.arange(count)
    size = 1 << (count - 1).bit_length()
    while size > WIDTH:
        whole = count - count % size
        for runs in (order[:whole].reshape(-1, size), order[None, whole:]):
            if len(runs) and runs.shape[1] > size // 2:
                _halve(centres, runs, size // 2)
        size //= 2
    return order


def _halve(centres: Floats, runs: Integers, half: int) -> None:
    """Reorders each row of `runs` in place: first come the `half` that lie lowest along its longest side."""
    # Reductions are quick only if the last axis is the long one.
    points, axis = (centres.take(runs, axis=1), 2) if half > len(runs) else (centres.take(runs.T, axis=1), 1)
    longest = (points.max(axis=axis) - points.min(axis=axis)).argmax(axis=0)
    keys = centres.take(runs + longest[:, None] * centres.shape[1])
    runs[:] = runs.take(keys.argpartition(half) + np.arange(0, runs.size, runs.shape[1])[:, None])


def _padded(values: Integers, filler: int) -> Integers:
    return np.concatenate([values, np.full(-len(values) % WIDTH, filler)])
