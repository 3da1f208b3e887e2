"""Where rays meet boxes and triangles.

Coordinates lie along the first axis of every array, and the other axes broadcast: numpy is several
times faster along the long axis. A miss may come out as NaN, so call these with numpy's
floating-point errors ignored.
"""

from typing import Any

import numpy as np

from .types import Boxes, Floats, Integers, Mask, Vector

# A triangle counts as larger by this share of its size. That closes the cracks that rounding leaves
# between neighbours, also the float32 rounding between two objects that are meant to meet.
OVERLAP = 2.0**-18
BOX_OVERLAP = 8 * OVERLAP  # of a box's half size. It holds the triangles within, as enlarged.
_LEAST_SLOPE = 1e-100  # stands in for 0, whose reciprocal would make NaN of a box's side
_PARALLEL = 1e-10  # a sine. Below it, a ray runs along a triangle, or the triangle has no area.
_FLAT = 2.0**-24  # of a matrix's greatest stretch. Float32 cannot tell a lesser one from 0.


def slabs_of(origins: Floats, directions: Floats) -> Floats:
    """(9, ...): what `enter_boxes` needs to know of each ray. The factors of 2 spare it halving each box."""
    half_rates = 0.5 / np.where(np.abs(directions) < _LEAST_SLOPE, _LEAST_SLOPE, directions)
    return np.concatenate([2 * origins, half_rates, np.abs(half_rates) * (1 + BOX_OVERLAP)])


def enter_boxes(slabs: Floats, sides: Boxes, reach: Floats | float) -> tuple[Floats, Mask]:
    """How far each ray goes before it is in its box, and whether it gets there within `reach`.

    `sides` is (6, ...). An empty box is missed.
    """
    sides = np.ascontiguousarray(sides)
    # Along each axis: the distance to the box's middle, and half the distance that the ray spends within it.
    middles = sides[3:] - sides[:3] - slabs[:3]
    middles *= slabs[3:6]
    halves = (sides[3:] + sides[:3]) * slabs[6:]
    entries = np.maximum.reduce(middles - halves, initial=0.0)
    exits = np.minimum.reduce(middles + halves)
    return entries, entries <= np.minimum(exits, reach)


def triangle_distances(origin: Any, direction: Any, corners: Any) -> Floats:
    """How many lengths of `direction` lead to each triangle, from either side; infinite for a miss.

    `corners` is (3, 3, ...) float64: by corner, then by coordinate.
    """
    first = corners[0]
    side = corners[1] - first
    other_side = corners[2] - first
    offset = origin - first
    normal = cross(side, other_side)
    moment = cross(direction, offset)
    approach = dot(direction, normal)
    u = dot(other_side, moment) / approach
    v = -dot(side, moment) / approach
    distances = -dot(offset, normal) / approach
    is_inside = (np.minimum(u, v) >= -OVERLAP) & (u + v <= 1 + OVERLAP)
    least_squared = dot(side, side) * dot(other_side, other_side) * (dot(direction, direction) * _PARALLEL**2)
    return np.where(is_inside & (distances >= 0) & (approach * approach > least_squared), distances, np.inf)


def triangles_round_origin(flat: Floats, triangles: Integers) -> Integers:
    """The rows of `triangles` that may cover (0, 0), given the (2, n) vertices as seen along a ray."""
    slack = BOX_OVERLAP * (flat.max() - flat.min())
    # A bit for each side of the ray. A triangle whose corners share one lies wholly on that side.
    x_sides, y_sides = (flat > slack).view(np.uint8) | (flat < -slack).view(np.uint8) << 1
    a, b, c = (x_sides | y_sides << 2).take(triangles).T
    return triangles.take(((a & b & c) == 0).nonzero()[0], axis=0)


def inverses_of(turns: Floats) -> Floats:
    """(3, 3, n) from (n, 3, 3). One that flattens its object is taken to leave a thickness too small to tell."""
    x, y, z = np.ascontiguousarray(turns.transpose(2, 1, 0))
    adjugates = np.array([cross(y, z), cross(z, x), cross(x, y)])
    determinants = dot(x, adjugates[0])
    inverses = adjugates / determinants
    is_flat = determinants**2 <= _FLAT**2 * dot(x, x) * dot(y, y) * dot(z, z)
    if is_flat.any():
        left, stretches, right = np.linalg.svd(turns[is_flat])
        least = stretches[:, :1] * _FLAT
        stretches = np.where(stretches[:, 1:2] > least, np.maximum(stretches, least), np.nan)  # a line has no area
        inverses[:, :, is_flat] = np.einsum("nki,nk,njk->ijn", right, 1 / stretches, left)
    return inverses


def across(direction: Vector) -> Floats:
    """(2, 3): two vectors at right angles to a unit `direction`, and to each other."""
    x, y, z = direction.tolist()
    side = (-y, x, 0.0) if abs(z) < 0.5 else (0.0, -z, y)
    return np.array([side, cross((x, y, z), side)])


def cross(a: Any, b: Any) -> tuple[Any, Any, Any]:
    """For numbers or arrays; `np.cross` is several times slower."""
    (ax, ay, az), (bx, by, bz) = a, b
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


def dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
