"""Brings a level from its file's units and up axis to the game's."""

import math
from dataclasses import replace
from numbers import Real

import numpy as np

from ..scene.graph import Scene
from ..spatial.types import Matrix

# For each axis that may be up in a file, where its X, Y and Z go. All are turns, so nothing is mirrored.
UP_AXES = {
    "x": [(0, 1, 0), (-1, 0, 0), (0, 0, 1)],
    "y": [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
    "z": [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
    "-x": [(0, -1, 0), (1, 0, 0), (0, 0, 1)],
    "-y": [(1, 0, 0), (0, -1, 0), (0, 0, -1)],
    "-z": [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
}


def conversion(scale: float, up: str) -> Matrix:
    """The transform that multiplies lengths by `scale` and turns the axis `up` to +Y."""
    if not isinstance(scale, Real):
        raise TypeError(f"scale must be a number, such as 0.01 for a file in centimetres, not {scale!r}")
    if not 0 < scale < math.inf:
        raise ValueError(f"scale must be above 0 and finite, not {scale}")
    axis = str(up).lower().removeprefix("+")
    if axis not in UP_AXES:
        raise ValueError(f"up must be one of {', '.join(UP_AXES)}, not {up!r}")
    matrix = np.eye(4)
    matrix[:3, :3] = np.array(UP_AXES[axis]) * float(scale)
    return matrix


def convert(scene: Scene, matrix: Matrix) -> None:
    """Applies a `conversion` to the scene's top nodes, and to the lengths in its cameras."""
    if np.array_equal(matrix, np.eye(4)):
        return
    tops = scene.children
    if scene.clips:  # a clip would overwrite a top node's transform
        group = scene.add(transform=matrix)
        for node in tops:
            node.parent = group
    else:
        for node in tops:
            node.transform = node.transform @ matrix
    scale = float(np.linalg.norm(matrix[0]))
    scene.cameras = [
        replace(camera, near=camera.near * scale, far=camera.far * scale, half_height=camera.half_height * scale)
        for camera in scene.cameras
    ]
