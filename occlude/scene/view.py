"""One camera's view of boxes: which lie in the frustum, how far away, and what to rasterise for them.

Everything is done on padded boxes, so that no rounding in the GPU can put a fragment of an
object outside, or in front of, the box that stands for it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NOTHING, Array
from .boxes import ROUNDING, centres
from .lens import Target, lens_of
from .matrices import affine, inverse, mirrors, projective

# GL snaps vertices to a sixteenth of a pixel or finer, and so moves box and object by half of that each.
SNAP = 1 / 16
_IDENTITY = np.eye(7)
_TO_SIDES = np.c_[np.eye(3), np.eye(3), np.zeros(3)]  # from a number for each axis to one for each side
_GIRTH = np.array([[1, 1, 1, 1, 1, 1, 1e-30]])  # never 0, so that it can divide
# From (-low, high) to the eight corners; bits 2, 1 and 0 of a corner's number choose x, y and z.
_TO_CORNERS = np.array(
    [np.eye(6)[axis + 3] if corner >> (2 - axis) & 1 else -np.eye(6)[axis] for corner in range(8) for axis in range(3)]
).T


class Sighting(NamedTuple):
    """Nodes in the frustum."""

    nodes: Array
    measures: Array  # (3, n), in one array so that a selection is one call

    @property
    def depth(self) -> Array:
        """Of a box's nearest point behind the near plane, in world units."""
        return self.measures[0]

    @property
    def touching(self) -> Array:
        """Whether the near plane may cut a box, so that a query could miss it."""
        return self.measures[2] >= 0

    @property
    def on_screen(self) -> Array:
        """Roughly the share of the screen that a box covers."""
        girth = self.measures[1]  # the sum of its three sides
        return np.square(girth / np.maximum(self.depth, girth))

    def where(self, mask: Array) -> "Sighting":
        return self.at(mask.nonzero()[0])

    def at(self, indices: Array) -> "Sighting":
        return Sighting(self.nodes[indices], self.measures.take(indices, axis=1))

    def plus(self, other: "Sighting") -> "Sighting":
        if not len(self.nodes) or not len(other.nodes):
            return self if len(self.nodes) else other
        return Sighting(np.concatenate([self.nodes, other.nodes]), np.concatenate([self.measures, other.measures], 1))


def unsighted(nodes: Array) -> Sighting:
    """For nodes that are drawn wherever they are."""
    return Sighting(nodes, np.zeros((3, len(nodes))))


NONE_SEEN = unsighted(NOTHING)


class View:
    """`reach` is how many pixels past their geometry objects may draw.

    The library's shaders work relative to `origin`, the camera's position, and so stay precise
    anywhere. Set `absolute` if other shaders, which use world coordinates, draw the objects.
    """

    def __init__(
        self, view: ArrayLike, projection: ArrayLike, target: Target, reach: float = 0.0, absolute: bool = False
    ) -> None:
        self.view, self.projection = affine(view, "view"), projective(projection, "projection")
        self.target = target
        to_world = inverse(self.view, "view")
        self.origin, to_world = to_world[3, :3], to_world[:3, :3]
        turn = self.view.copy()
        turn[3, :3] = 0
        world_error = depth_error = 0.0
        if absolute:
            world_error = sum(map(abs, self.origin.tolist())) * ROUNDING
            depth_error = world_error * max(map(abs, (turn[:3] @ self.projection[:, 2]).tolist()))
            depth_error = depth_error and 2.0 ** math.frexp(depth_error)[1]  # rounded up, so that lenses recur
        lens = lens_of(self.projection.tobytes(), target, depth_error)
        self.perspective, self.nearer_is_greater = lens.perspective, lens.reversed_z != target.range_flipped
        self.clockwise = lens.clockwise != mirrors(turn[:3, :3].tolist())
        columns = turn @ lens.columns
        self.matrix, self.box_matrix, planes = columns[:, :4], columns[:, 4:8], columns[:, 8:].T
        planes[6::2] /= math.hypot(*planes[8, :3].tolist())
        self._planes, self.forward, reaches = planes[:7], planes[8, :3], _reach(planes)

        # On (box, 1): the frustum, depth, girth, and then the seven tests of touching the near window.
        self._rows = np.concatenate([reaches[:6], -reaches[6:7], _GIRTH, reaches[6:7], _IDENTITY[:6]])
        if lens.window is None:
            self._rows[9:, 6] = 1e300
        else:
            corners = lens.window @ to_world
            self._rows[9:, 6] = window = np.concatenate([corners, -corners], axis=1).max(axis=0)
            world_error += 4 * ROUNDING * max(map(abs, window.tolist()))

        # The padding leads from (box, 1) to (padded box, 1), both around the origin. A vertex of an
        # object in view is no farther off than the object's size, plus its depth, plus the size of
        # the near window; the frustum's widening is dwarfed by the pixel term.
        pixel = np.abs(lens.pixel @ to_world).sum(axis=0)
        spread = (pixel * reach + max(pixel.tolist()) * SNAP) @ _TO_SIDES  # for each unit of clip-space w
        rounding = (reaches[8] + 1) * ROUNDING
        rounding[6] = world_error
        padding = spread[:, None] * reaches[7] + _IDENTITY
        padding[:6] += rounding
        self._use_padding(padding)

    def grow_boxes(self, margin: float, per_depth: float) -> None:
        """Pads all boxes from now on by `margin`, and by `per_depth` for each unit of their depth."""
        growth = _reach(np.array([[*self.forward * per_depth, margin]]))[0] @ self._local_padding
        self._use_padding(self._local_padding + np.outer([1, 1, 1, 1, 1, 1, 0], growth))

    def for_shaders(self) -> Array:
        """(19, 8) float32 rows that act on (box around the origin, 1, 0): the 13 tests of `sight`, then the padding."""
        rows = np.concatenate([self._rows[:6], self._rows[8:], _IDENTITY[:6]]) @ self._local_padding
        return np.pad(np.minimum(rows, 1e30), ((0, 0), (0, 1))).astype(np.float32)

    def _use_padding(self, padding: Array) -> None:
        self._local_padding, self._padded = padding, (padded := padding.copy())
        padded[:, 6] += (padding[:, :3] - padding[:, 3:6]) @ self.origin
        self._tests = self._rows @ padded

    def sight(self, nodes: Array, boxes: Array) -> Sighting:
        """Those of `nodes` that are in the frustum; `boxes` is indexed by node."""
        results = self._tests[:, :6] @ boxes.take(nodes, axis=0).T
        results += self._tests[:, 6:]
        inside = (results[:6].min(axis=0) >= 0).nonzero()[0]
        results = results[6:].take(inside, axis=1)
        results[2] = results[2:].min(axis=0)
        return Sighting(nodes[inside], results[:3])

    def in_frustum(self, boxes: Array) -> Array:
        return (self._tests[:6, :6] @ boxes.T + self._tests[:6, 6:]).min(axis=0) >= 0

    def wholly_in_frustum(self, boxes: Array) -> Array:
        outside = _reach(-self._planes[:6]) @ self._padded
        return (outside[:, :6] @ boxes.T + outside[:, 6:]).max(axis=0) <= 0

    def shows_more_of(self, boxes: Array, earlier: "View") -> Array:
        """Which boxes may have a part that is on screen now and was not in the earlier view."""
        then = earlier._planes[:4].copy()
        then[:, 3] += then[:, :3] @ (self.origin - earlier.origin)
        a_pixel = self.matrix[:, 3] * (2 / self.target.width)
        tests = _reach(np.concatenate([-then, self._planes[:4] - then - a_pixel])) @ self._padded
        outside_then, moved_in = (tests[:, :6] @ boxes.T + tests[:, 6:]).reshape(2, 4, -1) > 0
        return (outside_then & moved_in).any(axis=0)

    def corners(self, boxes: Array) -> Array:
        """(n, 24) float32: the corners to draw with `box_matrix`."""
        to_corners = self._padded[:6].T @ _TO_CORNERS
        return (boxes @ to_corners[:6] + to_corners[6]).astype(np.float32)

    def distances(self, boxes: Array) -> Array:
        """A measure by which to sort box centres from near to far. Turning the camera keeps it."""
        offsets = centres(boxes) - self.origin
        # Not a matrix product, whose rounding may depend on which other boxes are in the array.
        return (offsets * (offsets if self.perspective else self.forward)).sum(axis=1)


def _reach(planes: Array) -> Array:
    """For (n, 4) planes, the (n, 7) rows that give each one's greatest value over a (box, 1)."""
    rows = np.concatenate([-planes[:, :3], planes], axis=1)
    np.maximum(rows[:, :6], 0, out=rows[:, :6])
    return rows
