"""Nodes: the handles through which users edit the scene."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..spatial import boxes, trs
from ..spatial.arrays import as_value, checked_vector, frozen
from ..spatial.matrices import affine, checked_translation
from ..spatial.types import Floats, Matrix, Vector
from .animation.playable import Playable
from .bounds import bounds_below
from .content import NO_CONTENT, Content, Drawable, checked_box, checked_data, checked_layers, checked_lods
from .locking import locked
from .material import Material
from .mesh import Mesh
from .node_table import NodeTable

T = TypeVar("T")


def row_of(node: Node, table: NodeTable, what: str) -> int:
    if not isinstance(node, Node):
        raise TypeError(f"{what} must be a node, not {type(node).__name__}")
    if node._table is not table:
        raise ValueError(f"{what} belongs to another scene")
    return node._row


class _Option(Generic[T]):
    """A field of a node's content as an attribute of the node."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, node: Node, _: type | None = None) -> T:
        return self if node is None else getattr(node._content, self._name)

    def __set__(self, node: Node, value: T) -> None:
        node._change(**{self._name: value})


class _Component:
    """The rotation or the scale of a node's transform as an attribute of the node."""

    def __init__(self, columns: slice, check: Callable[[ArrayLike], Floats]) -> None:
        self._columns = columns
        self._check = check

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, node: Node, _: type | None = None) -> Floats:
        return self if node is None else as_value(node._trs()[self._columns])

    def __set__(self, node: Node, value: ArrayLike) -> None:
        given = self._check(value)
        with node._lock:
            values = node._trs()
            values[self._columns] = given
            node._table.set_local(node._row, affine(trs.compose(values), self._name), values)


class Node(Playable):
    """A group, mesh, callable or volume, made by `Scene.add`. Arrays that it returns are read-only."""

    __slots__ = ("__weakref__", "_index", "_lock", "_table", "_user", "name")

    drawable: _Option[Drawable | None] = _Option()
    material: _Option[Material] = _Option()
    margin: _Option[float] = _Option()
    transparent: _Option[bool] = _Option()
    never_cull: _Option[bool] = _Option()
    order: _Option[int] = _Option()
    rotation = _Component(trs.ROTATION, trs.checked_rotation)
    scale = _Component(trs.SCALE, trs.checked_scale)

    def __init__(self, table: NodeTable, row: int, name: str | None) -> None:
        self.name = name
        self._user: Any = None
        self._table = table
        self._index = row
        self._lock = table.lock
        table.attach(row, self)

    @property
    @locked
    def label(self) -> str:
        """Its name, or else that of the nearest ancestor that has one."""
        node: Node | None = self
        while node and not node.name:
            node = node.parent
        return "unnamed" if node is None else str(self.name) if node is self else f"part of {node.name}"

    @property
    def removed(self) -> bool:
        return not self._index

    @locked
    def remove(self) -> None:
        """Removes this node and all below it. Their handles raise an error from then on."""
        for node in self._table.remove_nodes(self._row):
            node._index = 0

    @property
    @locked
    def transform(self) -> Matrix:
        """From this node's space to its parent's."""
        return frozen(self._table.local_of(self._row).copy())

    @transform.setter
    def transform(self, matrix: ArrayLike) -> None:
        local = affine(matrix, "transform")
        with self._lock:
            self._table.set_local(self._row, local)

    @property
    @locked
    def position(self) -> Vector:
        """The translation of `transform`. With `rotation` and `scale`, it makes that up."""
        return as_value(self._table.local_of(self._row)[3, :3].copy())

    @position.setter
    @locked
    def position(self, position: ArrayLike) -> None:
        self._table.set_position(self._row, checked_translation(position, "position"))

    @property
    @locked
    def weights(self) -> Floats | None:
        """Those of its mesh's morph targets; None if it has none."""
        if self._row not in self._table.animator.members:
            return None
        model, node = self._table.animator.posed(self._row)
        weights = model.values[deformer.weights] if (deformer := model.rig.deformers.get(node)) else ()
        return frozen(np.array(weights)) if len(weights) else None

    @weights.setter
    @locked
    def weights(self, weights: ArrayLike) -> None:
        if (old := self.weights) is None:
            raise ValueError(f"{self!r} has no morph targets")
        self._table.animator.set_weights(self._row, checked_vector(weights, "weights", len(old)))

    @property
    @locked
    def user(self) -> Any:
        """The game's own object. A node that has none gives that of its nearest ancestor that has one."""
        node: Node | None = self
        while node and node._user is None and not node.removed:
            node = node.parent
        return node and node._user

    @user.setter
    def user(self, user: Any) -> None:
        self._user = user

    @locked
    def find(self, name: str) -> Node:
        """The first node of that name at or below this one. Raises `KeyError` if there is none."""
        for row in self._table.subtree([self._row]):
            if self._table.nodes[row].name == name:
                return self._table.nodes[row]
        raise KeyError(f"{self!r} has no node named {name!r} below it")

    @property
    @locked
    def world_transform(self) -> Matrix:
        return frozen(self._table.world_of(self._row).copy())

    @property
    @locked
    def visible(self) -> bool:
        """False hides this node and all below it."""
        return bool(self._table.visible[self._row])

    @visible.setter
    @locked
    def visible(self, visible: bool) -> None:
        self._table.set_visible(self._row, bool(visible))

    @property
    @locked
    def parent(self) -> Node | None:
        """Setting it keeps `transform`, so the node moves with its new parent."""
        return self._table.nodes.get(self._table.parent[self._row])

    @parent.setter
    @locked
    def parent(self, parent: Node | None) -> None:
        self._table.reparent(self._row, 0 if parent is None else row_of(parent, self._table, "parent"))

    @property
    @locked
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
    def draw_distance(self) -> float | None:
        """From this distance on it is not drawn. Setting that of a group sets all below it too."""
        return self._content.draw_distance

    @draw_distance.setter
    @locked
    def draw_distance(self, distance: float | None) -> None:
        is_group = self._content.drawable is None and self._content.box is None
        for row in self._table.subtree([self._row]) if is_group else [self._row]:
            self._table.nodes[row]._change(draw_distance=distance)

    @property
    @locked
    def world_bounds(self) -> tuple[Vector, Vector]:
        """The low and high corner of what is shown at and below this node."""
        return bounds_below(self._table, self._row)

    @property
    def layers(self) -> int:
        """A mask; a renderer draws the node if its own shares a bit. Setting it sets all below too."""
        return self._content.layers

    @layers.setter
    @locked
    def layers(self, layers: int) -> None:
        layers = checked_layers(layers)
        for row in self._table.subtree([self._row]):
            self._table.nodes[row]._change(layers=layers)

    @property
    @locked
    def data(self) -> Floats | None:
        """A row of numbers for each object, which a `Shader` reads with `occlude_data`."""
        return self._table.data.get(self._index)

    @data.setter
    @locked
    def data(self, data: ArrayLike | None) -> None:
        if (rows := checked_data(data, 1)) is None:
            self._table.data.pop(self._row, None)
        else:
            self._table.data[self._row] = rows
        self._table.set_content(self._row, self._content)

    @property
    def _row(self) -> int:
        if not self._index:
            raise ValueError(f"{self!r} has been removed from its scene")
        return self._index

    @property
    @locked
    def _content(self) -> Content:
        return self._table.contents.get(self._index, NO_CONTENT)

    def _top(self) -> tuple[NodeTable, int]:
        return self._table, self._row

    @locked
    def _trs(self) -> Floats:
        known = self._table.known_trs(self._row)
        return trs.decompose(self._table.local[self._row]) if known is None else known.copy()

    @staticmethod
    def _check(content: Content) -> None:
        """Raises if this kind of node cannot have that content."""

    def _change(self, **fields: Any) -> None:
        old = self._content
        if fields.get("drawable", old.drawable) is not old.drawable:
            fields["deformed"] = None  # the skin and the morph targets were those of the old mesh
        content = replace(old, **fields)
        self._check(content)
        has_new_meshes = content.drawable != old.drawable or content.lods != old.lods
        has_new_shader = content.material.shader is not old.material.shader
        if content.is_splittable_but_for_shader and (has_new_meshes or has_new_shader):
            with self._lock:
                worlds = self._table.worlds_of(self._row)
            self._table.prepare(content, worlds, self._index)
        with self._lock:  # another thread may have changed other fields meanwhile
            self._table.set_content(self._row, replace(self._content, **fields))

    def __repr__(self) -> str:
        kind = type(self).__name__
        function = getattr(self._content.drawable, "__qualname__", None)
        return (
            f"<{kind} {self.name!r}>" if self.name else f"<{kind} of {function}>" if function else f"<unnamed {kind}>"
        )
