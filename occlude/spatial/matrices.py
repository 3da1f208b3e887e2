"""Checks on the matrices that users pass in. All are row-vector: the translation is in row 3."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import checked_vector, frozen, numbers
from .types import Matrices, Matrix, Vector

IDENTITY = frozen(np.eye(4))
_TOLERANCE = 1e-5  # a float32 inverse leaves noise in the last column
_LARGEST = 1e18
_TRANSPOSED = "{} looks transposed: occlude takes row-vector matrices, with the translation in row 3. Pass its .T"


def as_rows(value: Any) -> Any:
    """PyGLM stores a matrix as pyglet and pyrr do, but shows it to numpy transposed. Lists of them are taken too."""
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, list | tuple):
        return [as_rows(each) for each in value] if any(map(_is_glm_type, set(map(type, value)))) else value
    return as_rows(value.to_list()) if _is_glm_type(type(value)) else value


def _is_glm_type(kind: type) -> bool:
    return kind.__module__.endswith("glm")


def affine(value: ArrayLike, what: str) -> Matrix:
    matrix = square(value, what)
    if matrix[:, 3].tolist() != [0, 0, 0, 1]:
        _make_affine(matrix[None], what)
    return matrix


def checked_translation(value: ArrayLike, what: str) -> Vector:
    vector = checked_vector(value, what)
    if max(map(abs, vector.tolist())) > _LARGEST:
        _require_moderate(vector, what)
    return vector


def affine_stack(value: ArrayLike, what: str) -> Matrices:
    """(n, 4, 3) from (n, 4, 4) matrices. Float32 input stays float32, which halves what a large crowd keeps."""
    single = getattr(value, "dtype", None) == np.float32
    stack = numbers(as_rows(value), what, np.float32 if single else np.float64)
    if stack.shape[1:] not in ((4, 4), (16,)) and stack.shape != (0,):
        raise ValueError(f"{what} must have the shape (n, 4, 4), not {stack.shape}")
    stack = stack.reshape(-1, 4, 4)
    _require_moderate(stack, what)
    _make_affine(stack, what + "[{}]")
    return np.ascontiguousarray(stack[:, :, :3])


def widened(stack: Matrices) -> Matrices:
    """The inverse of `affine_stack`."""
    return np.concatenate([stack, np.broadcast_to(IDENTITY[:, 3:], (len(stack), 4, 1))], axis=2, dtype=stack.dtype)


def projective(value: ArrayLike, what: str) -> Matrix:
    matrix = square(value, what)
    _, _, (*_, w_per_z), (x, y, z, w) = matrix.tolist()
    transposed_perspective = w == 0 and abs(z) == 1 and abs(w_per_z) != 1
    transposed_orthographic = (x, y, z, w) == (0, 0, 0, 1) and matrix[:3, 3].any()
    if transposed_perspective or transposed_orthographic:
        raise ValueError(_TRANSPOSED.format(what))
    return matrix


def inverse(matrices: Matrices, what: str) -> Matrices:
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        raise ValueError(f"{what} is singular: it has no inverse") from None


def affine_inverse(rows: list[list[float]], what: str) -> list[list[float]]:
    """The (4, 3) inverse of an affine matrix. For a single one, plain Python is several times faster than numpy."""
    (a, b, c, _), (d, e, f, _), (g, h, i, _), (x, y, z, _) = rows
    adjugate = [
        [e * i - f * h, c * h - b * i, b * f - c * e],
        [f * g - d * i, a * i - c * g, c * d - a * f],
        [d * h - e * g, b * g - a * h, a * e - b * d],
    ]
    determinant = a * adjugate[0][0] + b * adjugate[1][0] + c * adjugate[2][0]
    if not determinant:
        raise ValueError(f"{what} is singular: it has no inverse")
    turn = [[entry / determinant for entry in row] for row in adjugate]
    return [*turn, [-(x * p + y * q + z * r) for p, q, r in zip(*turn, strict=True)]]


def mirrors(rows: Any) -> Any:
    """Whether the determinant of 3x3 numbers, or arrays, is negative; `np.linalg.det` is several times slower."""
    (a, b, c), (d, e, f), (g, h, i) = rows
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0


def square(value: ArrayLike, what: str) -> Matrix:
    """A private (4, 4) copy."""
    value = as_rows(value)
    try:
        matrix = np.array(value, float, order="C")
    except (TypeError, ValueError):
        matrix = numbers(value, what)  # raises, with the cause
    if matrix.size != 16:
        raise ValueError(f"{what} must be a 4x4 matrix or 16 numbers, not of shape {matrix.shape}")
    if not sum(map(abs, matrix.ravel().tolist())) < _LARGEST:  # one quick look, since every frame takes it twice
        _require_moderate(numbers(matrix, what), what)
    return matrix.reshape(4, 4)


def _require_moderate(matrices: Matrices, what: str) -> None:
    if matrices.size and max(matrices.max(), -matrices.min()) > _LARGEST:
        raise ValueError(f"{what} holds a number beyond {_LARGEST:g}, whose square float32 cannot hold")


def _make_affine(stack: Matrices, what: str) -> None:
    if not stack[:, :3, 3].any() and (stack[:, 3, 3] == 1).all():
        return
    wrong = np.abs(stack[:, :, 3] - IDENTITY[3]) > _TOLERANCE
    if wrong.any():
        index = int(wrong.any(axis=1).argmax())
        if np.allclose(stack[index, 3], IDENTITY[3], atol=_TOLERANCE):
            raise ValueError(_TRANSPOSED.format(what.format(index)))
        raise ValueError(f"{what.format(index)} is not affine: its last column must be (0, 0, 0, 1)")
    stack[:, :, 3] = IDENTITY[3]
