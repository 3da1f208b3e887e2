"""Nodes: the handles through which users edit the scene."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..spatial import boxes
from ..spatial.arrays import NOTHING, distinct, frozen
from ..spatial.matrices import affine, affine_stack, widened
from ..spatial.types import Bytes, Floats, Matrices, Matrix, NodeIds, Vector
from .clusters import parts_of
from .content import Content, Drawable, checked_box, checked_data, checked_layers, checked_lods
from .material import Material, color_bytes
from .mesh import Mesh
from .transforms import TransformTree

T = TypeVar("T")
_EMPTY = Content()


class NodeTable(TransformTree):
    """A transform tree that knows each row's handle."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes: dict[int, Node] = {}
        self.passes: dict[int, Node] = {}  # the callables that are never culled, oldest first
        self._as_drawn: dict[int, tuple[Node, Drawable | None]] = {}  # rows that were edited during a frame

    def as_drawn(self, row: int) -> tuple[Node, Drawable | None]:
        """The row's node and what it draws, as they were when the frame began."""
        return self._as_drawn.get(row) or (self.nodes[row], self.nodes[row].drawable)

    def keep_as_drawn(self, row: int) -> None:
        """Call it before a row's drawable changes."""
        if self._readers:
            self._as_drawn[row] = self.as_drawn(row)

    def update(self) -> None:
        if not self._readers:
            self._as_drawn.clear()
        super().update()

    def row_of(self, node: Node, what: str) -> int:
        if not isinstance(node, Node):
            raise TypeError(f"{what} must be a node, not {type(node).__name__}")
        if node._table is not self:
            raise ValueError(f"{what} belongs to another scene")
        return node._row

    def nodes_below(self, row: int) -> list[Node]:
        return [self.nodes[child] for child in self.children.get(row, ())]

    def bounds_of(self, bvh_nodes: NodeIds) -> tuple[Vector, Vector]:
        self.update()
        shown = self.objects.bvh.occupied(bvh_nodes)
        return boxes.to_corners(self.objects.bvh.boxes[shown].max(axis=0) if len(shown) else np.zeros(6))


class _Option(Generic[T]):
    """A field of a node's content as an attribute of the node."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, node: Node, _: type | None = None) -> T:
        return self if node is None else getattr(node._content, self._name)

    def __set__(self, node: Node, value: T) -> None:
        node._change(**{self._name: value})


class Node:
    """A group, mesh, callable or volume, made by `Scene.add`. Arrays that it returns are read-only."""

    __slots__ = ("__weakref__", "_content", "_data", "_index", "_table", "name")

    drawable: _Option[Drawable | None] = _Option()
    material: _Option[Material] = _Option()
    margin: _Option[float] = _Option()
    transparent: _Option[bool] = _Option()
    never_cull: _Option[bool] = _Option()
    order: _Option[int] = _Option()
    draw_distance: _Option[float | None] = _Option()

    def __init__(self, table: NodeTable, row: int, name: str | None) -> None:
        self.name = name
        self._table = table
        self._index = row
        self._content = _EMPTY
        self._data: Floats | None = None
        table.nodes[row] = self

    @property
    def label(self) -> str:
        """Its name, or else that of the nearest ancestor that has one."""
        node: Node | None = self
        while node and not node.name:
            node = node.parent
        return "unnamed" if node is None else str(self.name) if node is self else f"part of {node.name}"

    @property
    def removed(self) -> bool:
        return not self._index

    def remove(self) -> None:
        """Removes this node and all below it. Their handles raise an error from then on."""
        for row in self._table.remove(self._row):
            self._table.keep_as_drawn(row)
            self._table.passes.pop(row, None)
            node = self._table.nodes.pop(row)
            node._index = 0
            node._content = _EMPTY

    @property
    def transform(self) -> Matrix:
        """From this node's space to its parent's."""
        return frozen(self._table.local[self._row].copy())

    @transform.setter
    def transform(self, matrix: ArrayLike) -> None:
        self._table.set_local(self._row, affine(matrix, "transform"))

    @property
    def world_transform(self) -> Matrix:
        return frozen(self._table.world_of(self._row))

    @property
    def visible(self) -> bool:
        """False hides this node and all below it."""
        return bool(self._table.visible[self._row])

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._table.set_visible(self._row, bool(visible))

    @property
    def parent(self) -> Node | None:
        """Setting it keeps `transform`, so the node moves with its new parent."""
        return self._table.nodes.get(self._table.parent[self._row])

    @parent.setter
    def parent(self, parent: Node | None) -> None:
        self._table.reparent(self._row, 0 if parent is None else self._table.row_of(parent, "parent"))

    @property
    def children(self) -> list[Node]:
        return self._table.nodes_below(self._row)

    @property
    def mesh(self) -> Mesh | None:
        """The `drawable`, if that is a mesh."""
        return self._content.drawable if isinstance(self._content.drawable, Mesh) else None

    @mesh.setter
    def mesh(self, mesh: Mesh | None) -> None:
        self._change(drawable=mesh)

    @property
    def bounds(self) -> tuple[Vector, Vector] | None:
        """The low and high corner in the node's own space: those given, or else its mesh's."""
        box = self.mesh.box if self._content.box is None and self.mesh else self._content.box
        return None if box is None else boxes.to_corners(box)

    @bounds.setter
    def bounds(self, bounds: ArrayLike | None) -> None:
        self._change(box=checked_box(bounds))

    @property
    def lods(self) -> tuple[tuple[float, Mesh], ...]:
        """Coarser meshes, each with the distance from the camera at which it takes over."""
        return self._content.lods

    @lods.setter
    def lods(self, lods: Iterable[tuple[float, Mesh]] | None) -> None:
        self._change(lods=checked_lods(lods))

    @property
    def world_bounds(self) -> tuple[Vector, Vector]:
        """The low and high corner of what is shown at and below this node."""
        return self._table.bounds_of(self._table.slots_below(self._row))

    @property
    def layers(self) -> int:
        """A mask; a renderer draws the node if its own shares a bit. Setting it sets all below too."""
        return self._content.layers

    @layers.setter
    def layers(self, layers: int) -> None:
        layers = checked_layers(layers)
        for row in self._table.subtree([self._row]):
            self._table.nodes[row]._change(layers=layers)

    @property
    def data(self) -> Floats | None:
        """A row of numbers for each object, which a `Shader` reads with `occlude_data`."""
        return self._data

    @data.setter
    def data(self, data: ArrayLike | None) -> None:
        self._data = checked_data(data, self._copies)
        self._set_content(self._content)

    @property
    def _row(self) -> int:
        if not self._index:
            raise ValueError(f"{self!r} has been removed from its scene")
        return self._index

    @property
    def _copies(self) -> int:
        return self._table.copies(self._row)

    @staticmethod
    def _check(content: Content) -> None:
        """Raises if this kind of node cannot have that content."""

    def _change(self, **fields: Any) -> None:
        content = replace(self._content, **fields)
        self._check(content)
        self._set_content(content)

    def _set_content(self, content: Content, resized: bool = False) -> None:
        table = self._table
        row = self._row
        table.keep_as_drawn(row)
        levels = content.levels
        if not levels:
            table.set_slots(row, NOTHING)
        else:
            if resized or levels != self._content.levels or content.is_splittable != self._content.is_splittable:
                if content.is_splittable:
                    levels = [(part, style) for mesh, style in levels for part in self._parts(mesh)]
                table.set_slots(row, table.objects.take(self._copies, levels, row))
            table.objects.paint(table.slots[row], self._rgba(content.material), self._data)
            table.set_box(row, content.box, content.margin)
        if content.is_pass:
            table.passes[row] = self
        else:
            table.passes.pop(row, None)
        self._content = content

    def _parts(self, mesh: Mesh) -> tuple[Mesh, ...]:
        table = self._table
        world = self._table.world_of(self._row)
        worlds = table.instances[self._row] @ world[:3, :3] if self._row in table.instances else world[None]
        return parts_of(mesh, worlds, table.objects.count)

    def _rgba(self, material: Material) -> Bytes:
        return material.rgba

    def __repr__(self) -> str:
        kind = type(self).__name__
        function = getattr(self._content.drawable, "__qualname__", None)
        return (
            f"<{kind} {self.name!r}>" if self.name else f"<{kind} of {function}>" if function else f"<unnamed {kind}>"
        )


class Instances(Node):
    """Many copies of one mesh, made by `Scene.add_many`."""

    __slots__ = ("_tints",)
    _tints: Bytes | None

    @property
    def count(self) -> int:
        return self._copies

    @property
    def transforms(self) -> Matrices:
        """(n, 4, 4), from each instance's space to this node's. Setting it may change n."""
        return frozen(widened(self._table.instances[self._row]))

    @transforms.setter
    def transforms(self, transforms: ArrayLike) -> None:
        old = self._table.instances[self._row]
        new = affine_stack(transforms, "transforms")
        if len(new) == len(old):
            moved = distinct(np.flatnonzero(new != old) // 12)
            self._table.move_instances(self._row, moved, new.take(moved, axis=0))
            return
        if self._tints is not None or self._data is not None:
            raise ValueError(f"there are colors or data for {len(old)}, not {len(new)}: set them to None first")
        self._table.set_instances(self._row, new)
        self._set_content(self._content, resized=True)

    def move(self, indices: ArrayLike, transforms: ArrayLike) -> None:
        """Sets the transforms of some instances, given by number or by a mask."""
        chosen = np.asarray(indices)
        new = affine_stack(transforms, "transforms") if chosen.ndim else affine(transforms, "transform")[None, :, :3]
        chosen = chosen.nonzero()[0] if chosen.dtype == bool and chosen.shape == (self.count,) else chosen.ravel()
        if chosen.size and (chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= self.count):
            raise ValueError(f"indices are out of range: they must be a mask, or from 0 to {self.count - 1}")
        if len(chosen) != len(new):
            raise ValueError(f"there are {len(chosen)} indices but {len(new)} transforms")
        self._table.move_instances(self._row, chosen.astype(np.intp), new)

    @property
    def colors(self) -> Floats | None:
        """(n, 4) factors on the material's colour."""
        return None if self._tints is None else frozen(self._tints / 255)

    @colors.setter
    def colors(self, colors: ArrayLike | None) -> None:
        count = self.count
        self._tints = None if colors is None else color_bytes(colors, "colors", count)
        self._set_content(self._content)

    @staticmethod
    def _check(content: Content) -> None:
        if not isinstance(content.drawable, Mesh):
            raise TypeError(f"instances need an occlude.Mesh, not {type(content.drawable).__name__}")

    def _rgba(self, material: Material) -> Bytes:
        return material.rgba if self._tints is None else np.rint(self._tints * (material.rgba / 255))
