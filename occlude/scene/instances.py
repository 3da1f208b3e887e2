"""A node that draws many copies of one mesh."""

from collections.abc import Set

import numpy as np
from numpy.typing import ArrayLike

from ..spatial.arrays import NOTHING, distinct, frozen, numbers
from ..spatial.matrices import affine, affine_stack, as_rows, widened
from ..spatial.types import Bytes, Floats, Integers, Matrices
from .content import Content, checked_data
from .crowd import Crowd
from .locking import locked
from .material import color_bytes
from .mesh import Mesh
from .nodes import Node


class Instances(Node):
    """Many copies of one mesh, made by `Scene.add_many`."""

    __slots__ = ()

    @property
    @locked
    def count(self) -> int:
        return self._crowd.count

    @property
    @locked
    def transforms(self) -> Matrices:
        """(n, 4, 4), from each instance's space to this node's. Setting it may change n."""
        return frozen(widened(self._crowd.transforms.take(self._crowd.places, axis=0)))

    @transforms.setter
    @locked
    def transforms(self, transforms: ArrayLike) -> None:
        crowd = self._crowd
        new = affine_stack(transforms, "transforms")
        if len(new) == crowd.count:
            numbers_each = 4 * 3
            moved = distinct(np.flatnonzero(new != crowd.transforms.take(crowd.places, axis=0)) // numbers_each)
            self._table.move_instances(self._row, crowd.places[moved], new.take(moved, axis=0))
            return
        if crowd.tints is not None or crowd.data is not None:
            raise ValueError(f"there are colors or data for {crowd.count}, not {len(new)}: set them to None first")
        self._table.set_crowd(self._row, Crowd(new))
        self._table.set_content(self._row, self._content, resized=True)

    @locked
    def move(self, indices: ArrayLike, transforms: ArrayLike) -> None:
        """Sets the transforms of some instances, given by number or by a mask."""
        is_one = not isinstance(indices, Set) and np.ndim(indices) == 0
        new = _one(transforms) if is_one else affine_stack(transforms, "transforms")
        chosen = self._checked(indices)
        if len(chosen) != len(new):
            raise ValueError(f"there are {len(chosen)} indices but {len(new)} transforms")
        self._table.move_instances(self._row, self._crowd.places[chosen], new)

    @locked
    def add_instances(
        self, transforms: ArrayLike, colors: ArrayLike | None = None, data: ArrayLike | None = None
    ) -> Integers:
        """Appends instances at (n, 4, 4) transforms, or at a single one. Returns their numbers."""
        crowd = self._crowd
        new = _one(transforms) if _is_one_matrix(transforms) else affine_stack(transforms, "transforms")
        if not len(new):
            return NOTHING
        tints = None if colors is None else _colors(colors, len(new))
        rows = checked_data(data, len(new))
        if rows is not None and crowd.data is not None and rows.shape[1] != crowd.data.shape[1]:
            raise ValueError(f"data must have the shape {len(new), crowd.data.shape[1]}: a row for each, as before")
        places = self._table.add_instances(self._row, new)
        if tints is not None:
            crowd.set_tints(places, tints)
        if rows is not None:
            crowd.set_data(places, rows)
        self._table.paint(self._row, places)
        return np.arange(crowd.count - len(new), crowd.count)

    @locked
    def remove_instances(self, indices: ArrayLike) -> None:
        """Takes numbers or a mask. The others keep their order, so later ones get lower numbers, as in `np.delete`."""
        self._table.remove_instances(self._row, self._checked(indices))

    @locked
    def recolor(self, indices: ArrayLike, colors: ArrayLike) -> None:
        """Sets the `colors` of some instances: one for each, or one for all."""
        crowd = self._crowd
        places = crowd.places[self._checked(indices)]
        if not len(places):
            return
        crowd.set_tints(places, _colors(colors, len(places)))
        self._table.paint(self._row, places)
        self._table.objects.bvh.touch(crowd.slots[places].ravel())

    def overlapping(self, low: ArrayLike, high: ArrayLike) -> Integers:
        """The numbers of the instances that touch the box, in world space."""
        from .overlaps import overlapping_instances

        return overlapping_instances(self._table, self._row, low, high)

    @property
    @locked
    def colors(self) -> Floats | None:
        """(n, 4) factors on the material's colour."""
        crowd = self._crowd
        return None if crowd.tints is None else frozen(crowd.tints[crowd.places] / 255)

    @colors.setter
    @locked
    def colors(self, colors: ArrayLike | None) -> None:
        crowd = self._crowd
        crowd.replace_tints(None if colors is None else color_bytes(colors, "colors", crowd.count))
        self._table.set_content(self._row, self._content)

    @property
    @locked
    def data(self) -> Floats | None:
        crowd = self._crowd
        return None if crowd.data is None else frozen(crowd.data[crowd.places])

    @data.setter
    @locked
    def data(self, data: ArrayLike | None) -> None:
        self._crowd.replace_data(checked_data(data, self._crowd.count))
        self._table.set_content(self._row, self._content)

    @property
    def _crowd(self) -> Crowd:
        return self._table.crowds[self._row]

    @staticmethod
    def _check(content: Content) -> None:
        if not isinstance(content.drawable, Mesh):
            raise TypeError(f"instances need an occlude.Mesh, not {type(content.drawable).__name__}")

    def _checked(self, indices: ArrayLike) -> Integers:
        count = self._crowd.count
        chosen = np.asarray(sorted(indices) if isinstance(indices, Set) else indices)
        if chosen.dtype == bool and chosen.shape == (count,):
            return chosen.nonzero()[0]
        if chosen.size and chosen.dtype.kind not in "iu":
            raise ValueError(f"indices must be whole numbers, or a mask of {count} bools")
        if chosen.size and (chosen.min() < 0 or chosen.max() >= count):
            raise ValueError(f"indices are out of range: there are {count} instances, numbered from 0")
        return chosen.ravel().astype(np.intp)


def _one(transform: ArrayLike) -> Matrices:
    return affine(transform, "transform")[None, :, :3]


def _is_one_matrix(transforms: ArrayLike) -> bool:
    return numbers(as_rows(transforms), "transforms").shape in ((4, 4), (16,))


def _colors(colors: ArrayLike, count: int) -> Bytes:
    if colors is None:
        raise TypeError("colors must be RGB or RGBA, not None")
    is_one_for_all = numbers(colors, "colors").shape in ((3,), (4,))
    return (
        color_bytes(colors, "colors", 1).repeat(count, axis=0)
        if is_one_for_all
        else color_bytes(colors, "colors", count)
    )
