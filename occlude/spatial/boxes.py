"""Axis-aligned boxes, stored as six numbers: (-low, high).

With the low corner negated, a union is a `max`, padding is an addition, and the reach of a box
along any direction is linear in the six numbers, so plane tests are one matrix product.
"""

import math

import numpy as np

from .types import Box, Boxes, BoxRows, Floats, Matrices, Planes, Points, Vector

EMPTY = -np.inf
# The error of a few float32 operations in a vertex shader, relative to their operands.
ROUNDING = 2.0**-20


def from_corners(low: Points, high: Points) -> Boxes:
    return np.concatenate([-low, high], axis=-1)


def to_corners(boxes: Boxes) -> tuple[Points, Points]:
    return -boxes[..., :3], boxes[..., 3:].copy()


def centres(boxes: Boxes) -> Points:
    return (boxes[..., 3:] - boxes[..., :3]) / 2


def half_areas(boxes: Boxes) -> Floats:
    x, y, z = np.maximum(boxes[:, :3] + boxes[:, 3:], 0).T
    return x * y + y * z + z * x


def transformed(boxes: Boxes, matrices: Matrices) -> Boxes:
    """Boxes that hold `boxes` after `matrices`, also when a shader does the sums in float32.

    `matrices` is (4, 3, n): numpy is several times faster along the long axis.
    """
    sides = boxes.T
    magnitude = np.abs(matrices[:3])
    middle = (sides[3:] - sides[:3]) / 2
    half = (sides[3:] + sides[:3]) / 2
    extent = np.einsum("in,ijn->jn", half, magnitude)
    centre = matrices[3]
    if middle.any():
        # A view pads for errors in proportion to a box's size. Vertices far from their origin err more.
        remoteness = np.einsum("in,ijn->jn", np.abs(middle), magnitude) - 2 * extent.sum(axis=0)
        extent += np.maximum(remoteness, 0) * ROUNDING
        centre = np.einsum("in,ijn->jn", middle, matrices[:3]) + centre
    return np.concatenate([extent - centre, extent + centre]).T


def farthest_distance(box: Box, point: Vector) -> float:
    return math.hypot(*np.maximum(box[:3] + point, box[3:] - point).tolist())


def greatest_rows(planes: Planes) -> BoxRows:
    """Rows that give each plane's greatest value over a box. It lies at the corner that the normal points to."""
    rows = np.concatenate([-planes[:, :3], planes], axis=1)
    np.maximum(rows[:, :6], 0, out=rows[:, :6])
    return rows
