"""Transforms as glTF gives them: ten numbers for a translation, an (x, y, z, w) quaternion and a scale."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import checked_vector, frozen
from .matrices import mirrors
from .types import Floats, Matrices, Matrix

TRANSLATION, ROTATION, SCALE = slice(0, 3), slice(3, 7), slice(7, 10)
NEUTRAL = frozen(np.array([0.0, 0, 0, 0, 0, 0, 1, 1, 1, 1]))
SIZE = len(NEUTRAL)


def checked_rotation(value: ArrayLike) -> Floats:
    quaternion = checked_vector(value, "rotation, an (x, y, z, w) quaternion,", 4)
    if not (length := np.linalg.norm(quaternion)):
        raise ValueError("rotation must not be all zeros: (0, 0, 0, 1) is no turn")
    return quaternion / length


def checked_scale(value: ArrayLike) -> Floats:
    """One number stands for all three."""
    return checked_vector(np.repeat(value, 3) if np.ndim(value) == 0 else value, "scale")


def from_parts(position: ArrayLike | None, rotation: ArrayLike | None, scale: ArrayLike | None) -> Floats | None:
    """Checks those that are given. None if none is."""
    if position is None and rotation is None and scale is None:
        return None
    values = NEUTRAL.copy()
    if position is not None:
        values[TRANSLATION] = checked_vector(position, "position")
    if rotation is not None:
        values[ROTATION] = checked_rotation(rotation)
    if scale is not None:
        values[SCALE] = checked_scale(scale)
    return values


def compose(trs: Floats) -> Matrices:
    """(..., 4, 4) from (..., 10). A quaternion need not have unit length."""
    x, y, z, w = np.moveaxis(trs[..., ROTATION], -1, 0)
    two = 2 / np.maximum(x * x + y * y + z * z + w * w, 1e-60)
    turn = two * np.array(
        [
            [-y * y - z * z, x * y + z * w, x * z - y * w],
            [x * y - z * w, -x * x - z * z, y * z + x * w],
            [x * z + y * w, y * z - x * w, -x * x - y * y],
        ]
    )
    matrices = np.zeros((*trs.shape[:-1], 4, 4))
    matrices[..., :3, :3] = (turn.transpose(*range(2, turn.ndim), 0, 1) + np.eye(3)) * trs[..., SCALE, None]
    matrices[..., 3, :3] = trs[..., TRANSLATION]
    matrices[..., 3, 3] = 1
    return matrices


def decompose(matrix: Matrix) -> Floats:
    """Any shear is lost. Of a mirroring matrix, the axis that points most nearly backwards gets the negative scale."""
    axes = matrix[:3, :3]
    scale = np.linalg.norm(axes, axis=1)
    if mirrors(axes.tolist()):
        scale[(axes.diagonal() / scale).argmin()] *= -1
    unit_axes = np.divide(axes, scale[:, None], out=1e-6 * np.eye(3), where=scale[:, None] != 0)
    return np.concatenate([matrix[3, :3], _nearest_quaternion(unit_axes), scale])


def _nearest_quaternion(axes: Floats) -> Floats:
    """Bar-Itzhack's method, which also serves for axes that are sheared or missing."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = axes.tolist()
    lower_triangle = [
        [xx - yy - zz, 0, 0, 0],
        [xy + yx, yy - xx - zz, 0, 0],
        [xz + zx, yz + zy, zz - xx - yy, 0],
        [yz - zy, zx - xz, xy - yx, xx + yy + zz],
    ]
    quaternion = np.linalg.eigh(lower_triangle)[1][:, -1]
    return (-quaternion if quaternion[3] < 0 else quaternion) + 0.0  # the sum turns -0.0 into 0.0
