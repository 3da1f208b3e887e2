"""A camera that came with a scene file."""

import math
from dataclasses import dataclass

import numpy as np

from ..spatial.types import Matrix
from .nodes import Node


@dataclass(frozen=True)
class Viewpoint:
    """It looks along its node's -Z. The picture's width follows the aspect that it is asked for."""

    node: Node
    near: float
    far: float  # may be infinite for a perspective camera
    fov: float | None = None  # vertical, in degrees; None for an orthographic camera
    half_height: float = 1.0  # of an orthographic camera's picture

    def __post_init__(self) -> None:
        lens = (
            self.half_height > 0 and self.far < math.inf if self.fov is None else 0 < self.fov < 180 and self.near > 0
        )
        if not (lens and 0 <= self.near < self.far):
            raise ValueError("its camera has an impossible field of view, or near and far planes")

    @property
    def view(self) -> Matrix:
        world = self.node.world_transform.copy()
        world[:3, :3] /= np.linalg.norm(world[:3, :3], axis=1, keepdims=True)
        return np.linalg.inv(world)

    def projection(self, aspect: float) -> Matrix:
        # pyrr has no infinite far plane.
        near = self.near
        far = self.far
        scale = 1 / (self.half_height if self.fov is None else math.tan(math.radians(self.fov) / 2))
        matrix = np.diag([scale / aspect, scale, 2 / (near - far), 1])
        if self.fov is None:
            matrix[3, 2] = (far + near) / (near - far)
        else:
            matrix[2:, 2:] = [[(1 + near / far) / (near / far - 1), -1], [2 * near / (near / far - 1), 0]]
        return matrix
