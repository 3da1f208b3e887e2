"""What follows from a projection alone, in eye space. It is worked out once for all frames that share it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .matrices import inverse, projective, square
from .types import Floats, Matrix, Planes


class Target(NamedTuple):
    """What the host's GL state says about the way from clip space to the depth buffer."""

    width: int
    height: int
    zero_to_one: bool = False  # glClipControl
    range_flipped: bool = False  # glDepthRange(1, 0)
    tests_greater: bool = False  # glDepthFunc
    upside_down: bool = False  # glClipControl
    outputs: int = 1  # glDrawBuffers: none from this one on is in use


@dataclass(frozen=True, eq=False)
class Lens:
    """A projection onto a target."""

    projection: Matrix
    target: Target
    perspective: bool
    reversed_z: bool
    clockwise: bool  # whether front faces are, under a view that does not mirror
    sides: Planes  # left, right, bottom and top
    near: Floats  # a plane
    far: Floats
    pixel: Floats  # (2, 3): the two sides of a pixel, where clip-space w is 1


def lens_of(projection: ArrayLike, target: Target) -> Lens:
    return _lens_of(square(projection, "projection").tobytes(), target)


@lru_cache(maxsize=32)
def _lens_of(projection: bytes, target: Target) -> Lens:
    matrix = projective(np.frombuffer(projection), "projection")
    from_clip = inverse(matrix, "projection")
    x, y, z, w = matrix.T
    perspective = bool(w[:3].any())
    if perspective:
        reversed_z = bool(from_clip[2, 3] > 0)
    else:  # a reversed orthographic matrix could as well be a left-handed one, so the depth test decides
        reversed_z = target.tests_greater != target.range_flipped and bool(matrix[2, 2] > 0)
    lowest_depth = z if target.zero_to_one else w + z
    highest_depth = w - z
    return Lens(
        projection=matrix,
        target=target,
        perspective=perspective,
        reversed_z=reversed_z,
        clockwise=bool(np.linalg.det(matrix) > 0) != reversed_z,
        sides=np.array([w + x, w - x, w + y, w - y]),
        near=highest_depth if reversed_z else lowest_depth,
        far=lowest_depth if reversed_z else highest_depth,
        pixel=from_clip[:2, :3] * [[2 / target.width], [2 / target.height]],
    )
