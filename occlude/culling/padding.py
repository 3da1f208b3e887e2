"""How much a box must grow so that it is sure to hide no fragment of its object.

A query stands for an object only if each of the object's fragments is covered by a fragment of the
box that is at least as near. In exact arithmetic any bounding box does that. On a GPU three things
break it, and each has a function here that bounds it. Every side of a box moves out by their sum.

Each bound is linear in the box's six numbers, so it is made of rows of seven, acting on (box, 1).
"""

import numpy as np

from ..spatial.boxes import ROUNDING
from ..spatial.lens import Lens
from ..spatial.types import BoxRows, Floats, Vector

# GL snaps vertices to a sixteenth of a pixel or finer. That moves box and object by half of it each.
SNAP_PIXELS = 1 / 16


def padding_rows(w: Floats, depth: Floats, pixel: Floats, reach: float, world_error: float) -> BoxRows:
    """A row for each side. `w` and `depth` are the rows that give a box's greatest clip-space w and depth."""
    return for_rasterisation(w, pixel, reach) + for_rounding(depth, world_error)


def for_rasterisation(w: Floats, pixel: Floats, reach: float) -> BoxRows:
    """Covers the snapping of vertices, and points and lines that draw `reach` pixels past their geometry.

    `pixel` holds a pixel's two sides as world vectors, where w is 1. They grow with w, and no part of
    the box has a greater w than its farthest corner. So a step of one pixel in both screen directions
    moves a point along each world axis by at most w times the sides' summed lengths on that axis.
    Snapping also tilts a face's depth, so it pads every axis alike.
    """
    lengths = [abs(across) + abs(up) for across, up in zip(*pixel.tolist(), strict=True)]
    snap = max(lengths) * SNAP_PIXELS
    per_w = [[length * reach + snap] for length in lengths]
    return np.array(per_w * 2) * w


def for_rounding(depth: Floats, world_error: float) -> Floats:
    """Covers a vertex shader's float32 arithmetic, which errs in proportion to a vertex's distance from the camera.

    A vertex of an object in view is no farther off than the object's girth (the sum of its box's
    sides), plus its depth, plus the distance to the near plane's corners, which `world_error` includes.
    The frustum also widens with depth, but `for_rasterisation` dwarfs that term.
    """
    row = (depth + 1) * ROUNDING  # the six numbers add up to the girth
    row[6] = world_error
    return row


def world_space_error(origin: Vector) -> float:
    """How far a game's own shaders may misplace a vertex near the camera.

    They work in world space, so their numbers are as large as the camera's coordinates.
    """
    return sum(map(abs, origin.tolist())) * ROUNDING


def depth_slack(lens: Lens, depth_error: float) -> Floats:
    """The plane whose value at a point is how far clip-space z may be out there.

    z is rounded in proportion to w. Far away, that is more than any padding in the world makes up
    for, so boxes are moved nearer by this much in clip space.
    """
    slack = lens.projection[:, 3] * ROUNDING
    slack[3] += depth_error
    return slack


def padded(rows: BoxRows, padding: BoxRows) -> BoxRows:
    """Rows that give for a box what `rows` give for the padded box."""
    return rows + rows[:, :6] @ padding
