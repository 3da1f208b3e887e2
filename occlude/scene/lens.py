"""What follows from a projection alone. It is worked out in eye space, once for all the frames that share it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .boxes import ROUNDING
from .matrices import inverse

_SCREEN_CORNERS = np.array([[-1, -1, 0, 1], [1, -1, 0, 1], [-1, 1, 0, 1], [1, 1, 0, 1]], float)


class Target(NamedTuple):
    """What the host's GL state says about the way from clip space to the depth buffer."""

    width: int
    height: int
    zero_to_one: bool = False  # glClipControl
    range_flipped: bool = False  # glDepthRange(1, 0)
    tests_greater: bool = False  # glDepthFunc
    upside_down: bool = False  # glClipControl
    outputs: int = 1  # glDrawBuffers: none from this one on is in use


class Lens(NamedTuple):
    perspective: bool
    reversed_z: bool
    clockwise: bool  # whether front faces are, under a view that does not mirror
    # (4, 17): the projection; the same for boxes; the frustum's six planes; the plane from which
    # depth counts, facing the eye; clip-space w; and the near plane without slack.
    columns: Array
    pixel: Array  # (2, 3): a pixel's sides, for each unit of w
    window: Array | None  # (8, 3): corners of the part of the near plane that is on screen; None if it has no end


@lru_cache(maxsize=32)
def lens_of(projection: bytes, target: Target, depth_error: float) -> Lens:
    """`depth_error` is how far shaders may be out in clip-space depth, beyond its own rounding."""
    matrix = np.frombuffer(projection).reshape(4, 4)
    x, y, z, w = matrix.T
    perspective, from_clip = bool(w[:3].any()), inverse(matrix, "projection")
    if perspective:
        reversed_z = bool(from_clip[2, 3] > 0)
    else:  # a reversed orthographic matrix could as well be a left-handed one
        reversed_z = target.tests_greater != target.range_flipped and bool(matrix[2, 2] > 0)
    near, far = (z if target.zero_to_one else w + z), w - z
    if reversed_z:
        near, far = far, near
    # Depth is rounded in clip space too, where no padding in the world can make up for it.
    slack = w * ROUNDING + (0, 0, 0, depth_error)
    planes = [w + x, w - x, w + y, w - y, near + slack, far + slack, 2 * slack - near]
    return Lens(
        perspective,
        reversed_z,
        bool(np.linalg.det(matrix) > 0) != reversed_z,
        np.array([x, y, z, w, x, y, z + slack if reversed_z else z - slack, w, *planes, w, near]).T,
        from_clip[:2, :3] * [[2 / target.width], [2 / target.height]],
        _near_window(x, y, w, near, slack),
    )


def _near_window(x: Array, y: Array, w: Array, near: Array, slack: Array) -> Array | None:
    """A ray through a box that stays clear of this enters it by a front face that is not clipped."""
    frames = np.array([[x, y, near + slack, w], [x, y, near - 2 * slack, w]]).transpose(0, 2, 1)
    corners = (_SCREEN_CORNERS @ inverse(frames, "projection")).reshape(8, 4)
    return corners[:, :3] / corners[:, 3:] if corners[:, 3].min() > 0 else None
