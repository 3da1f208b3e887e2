"""Small array operations that numpy has no single call for."""

import math
import mmap
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .types import Array, Floats, Integers, Vector

A = TypeVar("A", bound=Array)

NOTHING: Integers = np.zeros(0, np.intp)


def numbers(value: ArrayLike, what: str, dtype: type = np.float64) -> Floats:
    """A private copy of `value` as finite floats."""
    try:
        with np.errstate(over="ignore"):
            array: Floats = np.array(value, dtype=dtype, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must be an array of numbers: {error}") from None
    if not np.isfinite(array).all():
        raise ValueError(f"{what} must be finite, but holds NaN or infinity")
    return array


def checked_vector(value: ArrayLike, what: str, size: int = 3) -> Vector:
    """A private copy. For so few numbers, one look in plain Python is several times faster than numpy's checks."""
    try:
        vector = np.array(value, float)
        is_sound = math.isfinite(sum(vector.ravel().tolist()))
    except (TypeError, ValueError):
        is_sound = False
    if not is_sound:
        vector = numbers(value, what)  # raises, with the cause
    if vector.shape != (size,):
        raise ValueError(f"{what} must be {'three' if size == 3 else size} numbers, not of shape {vector.shape}")
    return vector


def frozen(array: A) -> A:
    """Makes an edit in place fail, where it would otherwise go unnoticed."""
    array.flags.writeable = False
    return array


class _Value(np.ndarray[Any, Any]):
    """`+=` and the like make a new array, and so does all other arithmetic: a plain one."""

    __array_priority__ = -1
    __iadd__, __isub__ = np.ndarray.__add__, np.ndarray.__sub__  # type: ignore[assignment]
    __imul__, __itruediv__ = np.ndarray.__mul__, np.ndarray.__truediv__  # type: ignore[assignment]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain if plain.ndim else plain[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def as_value(array: Floats) -> Floats:
    """A read-only array for a property, with which `owner.name += step` still works."""
    return frozen(array).view(_Value)


def ranges(starts: Integers, counts: Integers) -> Integers:
    """`arange(start, start + count)` for each pair, joined."""
    offsets = (starts - counts.cumsum() + counts).repeat(counts)
    return offsets + np.arange(len(offsets))


def run_starts(values: Integers) -> Integers:
    """Where each run of equal values begins."""
    changes = np.empty(len(values), bool)
    changes[:1] = True
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes.nonzero()[0]


def run_lengths(starts: Integers, total: int) -> Integers:
    lengths = -starts
    lengths[:-1] += starts[1:]
    lengths[-1:] += total
    return lengths


def distinct(values: Integers) -> Integers:
    """The sorted set of `values`; several times faster than `np.unique` on short arrays."""
    values = np.sort(values)
    return values[run_starts(values)]


def highest(scores: Floats, least: float, most: int) -> Integers:
    """The indices of the highest scores above `least`, up to `most` of them."""
    indices = (scores > least).nonzero()[0]
    return indices if len(indices) <= most else indices[(-scores[indices]).argsort()[:most]]


def joined_columns(*tables: Sequence[Array]) -> Sequence[Array]:
    """The first arrays of all the tables joined, then the second ones, and so on."""
    return tables[0] if len(tables) == 1 else [np.concatenate(column) for column in zip(*tables, strict=True)]


def grown(array: Array, length: int) -> Array:
    """`array` with zeros appended."""
    shape = (length, *array.shape[1:])
    size = math.prod(shape) * array.itemsize
    # Pages of a mapping take no memory until they are written. numpy's own zeros come in huge pages, or recycled.
    pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY) if size >= 2**20 else bytearray(size)
    larger = np.ndarray(shape, array.dtype, pages)
    larger[: len(array)] = array
    return larger


def grown_in_middle(array: Array, length: int) -> Array:
    """`array` with zeros between its halves, so that negative indices keep their meaning too."""
    half = len(array) // 2
    larger = grown(array[:half], length)
    larger[length - half :] = array[half:]
    return larger
