"""A frame's camera.

The library works in camera-relative space: world space moved so that the camera is at zero. Numbers
near the camera are then small, and float32 stays precise anywhere in the world.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from . import boxes
from .arrays import checked_vector
from .lens import Target, lens_of
from .matrices import affine, affine_inverse, mirrors
from .types import Boxes, Floats, Matrix, Vector


class View:
    """The view and projection matrices of one frame, and what follows from them."""

    def __init__(
        self, view: ArrayLike, projection: ArrayLike, target: Target, lod_origin: ArrayLike | None = None
    ) -> None:
        self.matrix = affine(view, "view")
        self.lens = lens = lens_of(projection, target)
        self.target = target
        to_world = np.array(affine_inverse(self.matrix.tolist(), "view"))
        self.origin: Vector = to_world[3]  # the camera's position
        self.lod_origin = self.origin if lod_origin is None else checked_vector(lod_origin, "lod_origin")
        self.from_eye: Floats = to_world[:3]  # from eye space to camera-relative space
        self.to_eye: Matrix = self.matrix.copy()  # and back
        self.to_eye[3, :3] = 0
        self.to_clip: Matrix = self.to_eye @ lens.projection
        self.nearer_is_greater = lens.reversed_z != target.range_flipped
        self.clockwise = lens.clockwise != mirrors(self.to_eye[:3, :3].tolist())

    @cached_property
    def origin_parts(self) -> Floats:
        """(2, 3) float32: the origin, and what float32 dropped from it."""
        parts = np.empty((2, 3), np.float32)
        parts[0] = self.origin
        parts[1] = self.origin - parts[0]
        return parts

    @cached_property
    def forward(self) -> Vector:
        """The near plane's unit normal."""
        normal = self.to_eye[:3] @ self.lens.near
        return normal / math.hypot(*normal.tolist())

    def distances(self, world_boxes: Boxes) -> Floats:
        """A measure by which to sort box centres from near to far. In perspective, turning the camera keeps it."""
        offsets = boxes.centres(world_boxes) - self.origin
        # Not a matrix product, whose rounding may depend on which other boxes are in the array.
        return (offsets * (offsets if self.lens.perspective else self.forward)).sum(axis=1)
