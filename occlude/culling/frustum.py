"""Tests boxes against one view: whether they are in it, how deep, and whether the near plane may cut them.

Every test is made on the padded box (see `padding`), and is a row that acts on (box, 1). So all
tests of all boxes are one matrix product.
"""

import copy
import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..spatial import boxes
from ..spatial.arrays import joined_columns
from ..spatial.boxes import ROUNDING
from ..spatial.lens import Lens
from ..spatial.types import Boxes, BoxRows, Floats, Integers, Mask, Matrix, NodeIds, Planes, Points
from ..spatial.view import View
from .near_plane import near_window, overlap_rows, window_box
from .padding import depth_slack, for_rasterisation, padded, padding_rows, world_space_error

# The tests, in the order of their rows.
PLANES = slice(0, 6)  # all at least 0 for a box in the frustum
SIDES = slice(0, 4)  # the first of those
NEAR_PLANE = slice(6, 13)  # all at least 0 for a box that the near plane may cut
PAST_NEAR_PLANE = 6  # the first of those: how far the box reaches past the near plane, towards the eye
GIRTH = 13

_GIRTH_ROW = np.array([[1, 1, 1, 1, 1, 1, 1e-30]])  # never 0, so that it can divide
# From (-low, high) to the eight corners; bits 2, 1 and 0 of a corner's number choose x, y and z.
_TO_CORNERS = np.array(
    [np.eye(6)[axis + 3] if corner >> (2 - axis) & 1 else -np.eye(6)[axis] for corner in range(8) for axis in range(3)]
).T


class FrustumHits(NamedTuple):
    """Nodes of the BVH that are in the frustum, with what the test found out about each."""

    nodes: NodeIds
    depth: Floats  # of a box's nearest point, behind the near plane, in world units
    girth: Floats  # the sum of its three sides
    touching: Mask  # whether the near plane may cut it, so that a query could miss it

    @property
    def on_screen(self) -> Floats:
        """Roughly the share of the screen that a box covers."""
        return np.square(self.girth / np.maximum(self.depth, self.girth))

    @property
    def typical_depth(self) -> float:
        """The median of those that are wholly behind the near plane."""
        depths = np.sort(self.depth[self.depth > 0])
        return float(depths[len(depths) // 2]) if len(depths) else math.inf

    def take(self, which: Mask | Integers | slice) -> "FrustumHits":
        return FrustumHits(self.nodes[which], self.depth[which], self.girth[which], self.touching[which])

    def plus(self, other: "FrustumHits") -> "FrustumHits":
        if not len(self.nodes) or not len(other.nodes):
            return self if len(self.nodes) else other
        return FrustumHits(*joined_columns(self, other))


class _EyeSpace(NamedTuple):
    """The part of a frustum that stays the same while the camera moves."""

    planes: Floats  # (4, 9): the six sides, the near plane turned to the eye, the same facing away, and w
    box_projection: Matrix
    window: Points | None
    window_distance: float


@lru_cache(maxsize=32)
def _eye_space(lens: Lens, depth_error: float) -> _EyeSpace:
    slack = depth_slack(lens, depth_error)
    facing_the_eye = 2 * slack - lens.near
    planes = [*lens.sides, lens.near + slack, lens.far + slack, facing_the_eye, lens.near, lens.projection[:, 3]]
    box_projection = lens.projection.copy()
    box_projection[:, 2] += slack if lens.reversed_z else -slack
    window = near_window(lens, slack)
    distance = 0.0 if window is None else float(np.linalg.norm(window, axis=1).max())
    return _EyeSpace(np.array(planes).T, box_projection, window, distance)


class Frustum:
    """The box tests of one view.

    `reach` is how many pixels past their geometry objects may draw. Set `in_world_space` if a game's
    own shaders draw some of them.
    """

    def __init__(self, view: View, reach: float = 0.0, in_world_space: bool = False) -> None:
        self.view = view
        world_error = world_space_error(view.origin) if in_world_space else 0.0
        eye = _eye_space(view.lens, _depth_error(view, world_error) if world_error else 0.0)
        self.box_matrix: Matrix = view.to_eye @ eye.box_projection  # from camera-relative space

        self._planes = planes = (view.to_eye @ eye.planes).T
        planes[6:8] /= math.hypot(*planes[7, :3].tolist())  # so that depths are in world units
        self._greatest = boxes.greatest_rows(planes)
        self._window = window_box(eye.window, view.from_eye)

        eye_unit = max(math.hypot(*axis) for axis in view.from_eye.tolist())  # in the world, if the view scales
        world_error += 4 * ROUNDING * eye.window_distance * eye_unit
        greatest_depth, greatest_w = self._greatest[7:]
        self._padding = padding_rows(greatest_w, greatest_depth, view.lens.pixel @ view.from_eye, reach, world_error)

    def for_shaders(self) -> bytes:
        """The `frustum` uniform of traverse.comp."""
        packed = np.zeros((18, 4), np.float32)
        packed[:7] = self._planes[:7]
        packed[7:13].reshape(3, 8)[:, :7] = self._padding[:3]
        packed[13:15, :3] = self._window.reshape(2, 3)
        packed[15:17, :3] = self.view.origin_parts
        packed[17, :3] = self.view.lod_origin
        return packed.tobytes()

    def with_larger_boxes(self, margin: float, per_depth: float) -> "Frustum":
        """A copy that pads all boxes by `margin` more, and by `per_depth` for each unit of their depth."""
        other = copy.copy(self)
        other._padding = self._padding + self._growth(margin, per_depth)
        other._tests = other._all_tests()
        return other

    def widened(self, margin: float, angle: float) -> "Frustum":
        """A copy that takes in what is within `margin`, or about that angle, of the frustum. It is for `measure`."""
        other = copy.copy(self)
        other._tests = self._tests.copy()
        growth = self._greatest[PLANES, :6].sum(axis=1, keepdims=True) * self._growth(margin, angle)
        other._tests[PLANES] += self._in_world_space(growth)
        return other

    def enlarged(self, world_boxes: Boxes, pixels: float) -> Boxes:
        """The boxes, grown by that many pixels on screen."""
        view = self.view
        rows = self._in_world_space(for_rasterisation(self._greatest[8], view.lens.pixel @ view.from_eye, pixels))
        return world_boxes + _apply(rows, world_boxes).T

    def classify(self, world_boxes: Boxes) -> tuple[Mask, Mask]:
        """Which boxes are in the frustum, and which the near plane may cut."""
        return _verdicts(_apply(self._tests, world_boxes))

    def measure(self, nodes: NodeIds, all_boxes: Boxes) -> tuple[FrustumHits, Mask]:
        """Like `hits`, but for all of `nodes`, with a mask of those that are in the frustum."""
        results = _apply(self._tests, all_boxes.take(nodes, axis=0))
        inside, touching = _verdicts(results)
        return FrustumHits(nodes, -results[PAST_NEAR_PLANE], results[GIRTH], touching), inside

    def hits(self, nodes: NodeIds, all_boxes: Boxes) -> FrustumHits:
        """Those of `nodes` that are in the frustum. `all_boxes` is indexed by node."""
        results = _apply(self._tests, all_boxes.take(nodes, axis=0))
        inside = (results[PLANES].min(axis=0) >= 0).nonzero()[0]
        results = results.take(inside, axis=1)
        touching = results[NEAR_PLANE].min(axis=0) >= 0
        return FrustumHits(nodes[inside], -results[PAST_NEAR_PLANE], results[GIRTH], touching)

    def depths(self, world_boxes: Boxes) -> Floats:
        row = self._tests[PAST_NEAR_PLANE]
        return -(world_boxes @ row[:6] + row[6])

    def overlaps(self, world_boxes: Boxes) -> Mask:
        """Which boxes are at least partly in the frustum."""
        return _apply(self._tests[PLANES], world_boxes).min(axis=0) >= 0

    def overlaps_sides(self, world_boxes: Boxes) -> Mask:
        """The same without the near and far planes, which clip nothing under depth clamp."""
        return _apply(self._tests[SIDES], world_boxes).min(axis=0) >= 0

    def contains(self, world_boxes: Boxes) -> Mask:
        """Which boxes are wholly in the frustum."""
        return _apply(self._tests_of(-self._planes[PLANES]), world_boxes).max(axis=0) <= 0

    def shows_more_of(self, world_boxes: Boxes, earlier: "Frustum") -> Mask:
        """Which boxes may have a part that is on screen now and was not in the earlier view."""
        sides_then = earlier._planes[:4].copy()
        sides_then[:, 3] += sides_then[:, :3] @ (self.view.origin - earlier.view.origin)
        one_pixel = self.view.to_clip[:, 3] * (2 / self.view.target.width)
        was_outside = _apply(self._tests_of(-sides_then), world_boxes) > 0
        has_moved_in = _apply(self._tests_of(self._planes[:4] - sides_then - one_pixel), world_boxes) > 0
        return np.logical_or.reduce(was_outside & has_moved_in)

    def corners(self, world_boxes: Boxes) -> Floats:
        """(n, 24) float32: the padded corners, to draw with `box_matrix`."""
        to_corners = self._in_world_space(padded(np.eye(6, 7), self._padding)).T @ _TO_CORNERS
        return (world_boxes @ to_corners[:6] + to_corners[6]).astype(np.float32)

    @cached_property
    def _tests(self) -> BoxRows:
        return self._all_tests()

    def _all_tests(self) -> BoxRows:
        rows = np.concatenate([self._greatest[:7], overlap_rows(self._window), _GIRTH_ROW])
        return self._in_world_space(padded(rows, self._padding))

    def _growth(self, margin: float, per_depth: float) -> Floats:
        """The row for that much padding. It is not negative for a box in the frustum."""
        growth = padded(self._greatest[7:8], self._padding)[0] * per_depth
        growth[6] += margin
        return growth

    def _tests_of(self, planes: Planes) -> BoxRows:
        """Rows that give the greatest value of each camera-relative plane over a padded world box."""
        return self._in_world_space(padded(boxes.greatest_rows(planes), self._padding))

    def _in_world_space(self, rows: BoxRows) -> BoxRows:
        moved = rows.copy()
        moved[:, 6] += (rows[:, :3] - rows[:, 3:6]) @ self.view.origin
        return moved


def _apply(rows: BoxRows, world_boxes: Boxes) -> Floats:
    """A row of results for each test, with a column for each box."""
    results = rows[:, :6] @ world_boxes.T
    results += rows[:, 6:]
    return results


def _verdicts(results: Floats) -> tuple[Mask, Mask]:
    return results[PLANES].min(axis=0) >= 0, results[NEAR_PLANE].min(axis=0) >= 0


def _depth_error(view: View, world_error: float) -> float:
    """What an error in the world does to clip-space z. It is rounded up to a power of two, so that it recurs."""
    error = world_error * max(map(abs, view.to_clip[:3, 2].tolist()))
    return 2.0 ** math.frexp(error)[1]
