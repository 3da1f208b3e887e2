"""One camera's view of boxes: which lie in the frustum, how far away, and what to rasterise for them.

Everything is done on padded boxes, so that no rounding in the GPU can put a fragment of an
object outside, or in front of, the box that stands for it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NOTHING, Array
from .boxes import ROUNDING, centres
from .matrices import affine, inverse, projective

# GL snaps vertices to a sixteenth of a pixel or finer, and so moves box and object by half of that each.
SNAP = 1 / 16
_SCREEN_CORNERS = np.array([[-1, -1, 0, 1], [1, -1, 0, 1], [-1, 1, 0, 1], [1, 1, 0, 1]], float)
_GIRTH = np.array([[1, 1, 1, 1, 1, 1, 1e-30]])  # never 0, so that it can divide
# From (-low, high) to the eight corners; bits 2, 1 and 0 of a corner's number choose x, y and z.
_TO_CORNERS = np.array(
    [np.eye(6)[axis + 3] if corner >> (2 - axis) & 1 else -np.eye(6)[axis] for corner in range(8) for axis in range(3)]
).T


class Target(NamedTuple):
    """What the host's GL state says about the way from clip space to the depth buffer."""

    width: int
    height: int
    zero_to_one: bool = False  # glClipControl
    range_flipped: bool = False  # glDepthRange(1, 0)
    tests_greater: bool = False  # glDepthFunc
    upside_down: bool = False  # glClipControl


class Sighting(NamedTuple):
    """Nodes in the frustum."""

    nodes: Array
    measures: Array  # (3, n), in one array so that a selection is one call

    @property
    def depth(self) -> Array:
        """Of a box's nearest point behind the near plane, in world units."""
        return self.measures[0]

    @property
    def girth(self) -> Array:
        """The sum of a box's three sides."""
        return self.measures[1]

    @property
    def touching(self) -> Array:
        """Whether the near plane may cut a box, so that a query could miss it."""
        return self.measures[2] >= 0

    @property
    def on_screen(self) -> Array:
        """Roughly the share of the screen that a box covers."""
        return np.square(self.girth / np.maximum(self.depth, self.girth))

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
        self.origin = inverse(self.view, "view")[3, :3]
        self.matrix = self.projection.copy()
        self.matrix[:3] = self.view[:3, :3] @ self.projection[:3]
        x, y, z, w = self.matrix.T
        self.perspective = bool(w[:3].any())
        from_clip = inverse(self.matrix, "projection")
        if self.perspective:
            reversed_z = bool(from_clip[2, 3] > 0)
        else:  # a reversed orthographic matrix could as well be a left-handed one
            reversed_z = target.tests_greater != target.range_flipped and bool(self.projection[2, 2] > 0)
        self.nearer_is_greater = reversed_z != target.range_flipped
        self.clockwise = bool(np.linalg.det(self.matrix) > 0) != reversed_z
        near, far = (z if target.zero_to_one else w + z), w - z
        if reversed_z:
            near, far = far, near
        self.forward = near[:3] / np.linalg.norm(near[:3])

        # Depth is rounded in clip space too, where no padding in the world can make up for it.
        slack = w * ROUNDING
        world_error = float(np.abs(self.origin).sum()) * ROUNDING if absolute else 0.0
        slack[3] += world_error * np.abs(z[:3]).max()
        self.box_matrix = self.matrix.copy()
        self.box_matrix[:, 2] += slack if reversed_z else -slack

        window = _near_window(x, y, w, near, slack)
        pixel = np.abs(from_clip[0, :3]) * (2 / target.width) + np.abs(from_clip[1, :3]) * (2 / target.height)
        beyond_near = (2 * slack - near) / np.linalg.norm(near[:3])
        self._planes = np.array([w + x, w - x, w + y, w - y, near + slack, far + slack, beyond_near])
        self._overlap = np.eye(6, 7)
        self._overlap[:, 6] = 1e300 if window is None else window
        self._use_padding(self._padding(w, pixel * reach + pixel.max() * SNAP, window, world_error))

    def grow_boxes(self, margin: float, per_depth: float) -> None:
        """Pads all boxes from now on by `margin`, and by `per_depth` for each unit of their depth."""
        growth = _reach(np.array([[*self.forward * per_depth, margin]]))[0] @ self._local_padding
        self._use_padding(self._local_padding + np.outer([1, 1, 1, 1, 1, 1, 0], growth))

    def for_shaders(self) -> Array:
        """(19, 8) float32 rows that act on (box around the origin, 1, 0): the 13 tests of `sight`, then the padding."""
        rows = np.concatenate([_reach(self._planes), self._overlap, np.eye(6, 7)]) @ self._local_padding
        return np.pad(np.minimum(rows, 1e30), ((0, 0), (0, 1))).astype(np.float32)

    def _use_padding(self, padding: Array) -> None:
        self._local_padding, self._padded = padding, (padded := padding.copy())
        padded[:, 6] += (padding[:, :3] - padding[:, 3:6]) @ self.origin
        reach = _reach(self._planes)
        self._tests = np.concatenate([reach[:6], -reach[6:], _GIRTH, reach[6:], self._overlap]) @ padded

    def _padding(self, w: Array, spread: Array, window: Array | None, error: float) -> Array:
        """The 7x7 matrix from (box, 1) to (padded box, 1), both around the origin.

        `spread` is the padding on each axis for each unit of clip-space w.
        """
        # A vertex of an object in view is no farther off than the object's size, plus its depth,
        # plus the size of the near window; the frustum's widening is dwarfed by the pixel term.
        greatest_w, rounding = _reach(np.array([w, [*self.forward * ROUNDING, 0]]))
        rounding[:6] += ROUNDING
        rounding[6] += error + (0 if window is None else 4 * ROUNDING * np.abs(window).max())
        pad = np.concatenate([spread, spread])[:, None] * greatest_w + rounding
        return np.eye(7) + np.vstack([pad, np.zeros(7)])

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


def _near_window(x: Array, y: Array, w: Array, near: Array, slack: Array) -> Array | None:
    """(high, -low) of the part of the near plane that is on screen; None if that has no end.

    A ray through a box that stays clear of this enters it by a front face that is not clipped.
    """
    frames = np.array([[x, y, near + slack, w], [x, y, near - 2 * slack, w]]).transpose(0, 2, 1)
    corners = (_SCREEN_CORNERS @ inverse(frames, "projection")).reshape(8, 4)
    if corners[:, 3].min() <= 0:
        return None
    corners = corners[:, :3] / corners[:, 3:]
    return np.concatenate([corners.max(axis=0), -corners.min(axis=0)])
