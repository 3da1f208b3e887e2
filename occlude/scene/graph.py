"""The scene and its nodes: the handles through which users edit the hierarchy."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from . import boxes
from .arrays import NOTHING, Array, frozen
from .bvh import OBJECTS, TRIANGLES
from .hierarchy import Hierarchy
from .items import Items
from .material import Light, Material, color_bytes
from .matrices import IDENTITY, affine, affine_stack
from .mesh import Mesh
from .style import style_of

DEFAULT_MATERIAL = Material()


class Scene:
    """A tree of nodes. It holds no GL objects, and may be edited at any time between draws."""

    def __init__(self) -> None:
        self.light = Light()
        self._hierarchy = Hierarchy()
        self._nodes: dict[int, Node] = {}

    def add(
        self,
        mesh: Mesh | None = None,
        *,
        transform: ArrayLike | None = None,
        material: Material | None = None,
        parent: Node | None = None,
        name: str | None = None,
        visible: bool = True,
    ) -> Node:
        """Adds a node that draws `mesh`, or a group if there is none."""
        _check_look(mesh, material)
        node = Node(self, transform, parent, name, visible)
        node._dress(mesh, material)
        return node

    def add_many(
        self,
        mesh: Mesh,
        transforms: ArrayLike,
        *,
        colors: ArrayLike | None = None,
        transform: ArrayLike | None = None,
        material: Material | None = None,
        parent: Node | None = None,
        name: str | None = None,
        visible: bool = True,
    ) -> Instances:
        """Adds one node that draws `mesh` at each of the (n, 4, 4) `transforms`, culled one by one."""
        _check_look(mesh, material, needs_mesh=True)
        stack = affine_stack(transforms, "transforms")
        tints = None if colors is None else color_bytes(colors, "colors", len(stack))
        node = Instances(self, transform, parent, name, visible)
        node._tints = tints
        self._hierarchy.instances[node._row] = stack
        node._dress(mesh, material)
        return node

    def find(self, name: str) -> Node:
        """The first node of that name."""
        for node in self:
            if node.name == name:
                return node
        raise KeyError(f"the scene has no node named {name!r}")

    def __iter__(self) -> Iterator[Node]:
        return iter(list(self._nodes.values()))

    @property
    def children(self) -> list[Node]:
        """The nodes that have no parent."""
        return self._children_of(0)

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The low and high corner of all that is shown; both are zero in an empty scene."""
        return self._bounds_of(self._updated().bvh.roots)

    @property
    def object_count(self) -> int:
        """The meshes and instances that are shown."""
        return self._total(OBJECTS)

    @property
    def triangle_count(self) -> int:
        return self._total(TRIANGLES)

    def _updated(self) -> Items:
        self._hierarchy.update()
        return self._hierarchy.items

    def _total(self, column: int) -> int:
        bvh = self._updated().bvh
        return int(bvh.load[bvh.roots, column].sum())

    def _bounds_of(self, bvh_nodes: Array) -> tuple[Array, Array]:
        bvh = self._updated().bvh
        shown = bvh.occupied(bvh_nodes)
        return boxes.to_corners(bvh.boxes[shown].max(axis=0) if len(shown) else np.zeros(6))

    def _children_of(self, row: int) -> list[Node]:
        return [self._nodes[child] for child in self._hierarchy.children.get(row, ())]

    def _row_of(self, node: Node, what: str) -> int:
        if not isinstance(node, Node):
            raise TypeError(f"{what} must be a node, not {type(node).__name__}")
        if node._scene is not self:
            raise ValueError(f"{what} belongs to another scene")
        return node._row


class Node:
    """A group or a mesh in a scene, made by `Scene.add`. Arrays that it returns are read-only."""

    __slots__ = ("__weakref__", "_index", "_material", "_mesh", "_scene", "name")

    def __init__(
        self, scene: Scene, transform: ArrayLike | None, parent: Node | None, name: str | None, visible: bool
    ) -> None:
        local = IDENTITY if transform is None else affine(transform, "transform")
        parent_row = 0 if parent is None else scene._row_of(parent, "parent")
        self.name = name
        self._scene = scene
        self._mesh: Mesh | None = None
        self._material = DEFAULT_MATERIAL
        self._index = scene._hierarchy.add(parent_row, local, bool(visible))
        scene._nodes[self._index] = self

    @property
    def removed(self) -> bool:
        return not self._index

    def remove(self) -> None:
        """Removes this node and all below it. Their handles raise an error from then on."""
        for row in self._scene._hierarchy.remove(self._row):
            node = self._scene._nodes.pop(row)
            node._index, node._mesh, node._material = 0, None, DEFAULT_MATERIAL

    @property
    def transform(self) -> Array:
        """From this node's space to its parent's."""
        return frozen(self._scene._hierarchy.local[self._row].copy())

    @transform.setter
    def transform(self, matrix: ArrayLike) -> None:
        hierarchy, row = self._scene._hierarchy, self._row
        hierarchy.local[row] = affine(matrix, "transform")
        hierarchy.dirty.add(row)

    @property
    def world_transform(self) -> Array:
        return frozen(self._scene._hierarchy.world_of(self._row))

    @property
    def visible(self) -> bool:
        """False hides this node and all below it."""
        return bool(self._scene._hierarchy.visible[self._row])

    @visible.setter
    def visible(self, visible: bool) -> None:
        if bool(visible) != self.visible:
            self._scene._hierarchy.visible[self._row] = bool(visible)
            self._scene._hierarchy.dirty.add(self._row)

    @property
    def parent(self) -> Node | None:
        """Setting it keeps `transform`, so the node moves with its new parent."""
        return self._scene._nodes.get(self._scene._hierarchy.parent[self._row])

    @parent.setter
    def parent(self, parent: Node | None) -> None:
        self._scene._hierarchy.reparent(self._row, 0 if parent is None else self._scene._row_of(parent, "parent"))

    @property
    def children(self) -> list[Node]:
        return self._scene._children_of(self._row)

    @property
    def world_bounds(self) -> tuple[Array, Array]:
        """The low and high corner of what is shown at and below this node."""
        return self._scene._bounds_of(self._scene._hierarchy.slots_below(self._row))

    @property
    def mesh(self) -> Mesh | None:
        return self._mesh

    @mesh.setter
    def mesh(self, mesh: Mesh | None) -> None:
        _check_look(mesh, None, needs_mesh=isinstance(self, Instances))
        self._dress(mesh, self._material)

    @property
    def material(self) -> Material:
        return self._material

    @material.setter
    def material(self, material: Material | None) -> None:
        _check_look(None, material)
        self._dress(self._mesh, material)

    @property
    def _row(self) -> int:
        if not self._index:
            raise ValueError(f"{self!r} has been removed from its scene")
        return self._index

    def _dress(self, mesh: Mesh | None, material: Material | None) -> None:
        hierarchy, row = self._scene._hierarchy, self._row
        material = material or DEFAULT_MATERIAL
        slots = hierarchy.slots[row]
        count = 0 if mesh is None else len(hierarchy.instances[row]) if row in hierarchy.instances else 1
        if mesh is None:
            hierarchy.set_slots(row, NOTHING)
        else:
            style = style_of(mesh, material)
            if mesh is not self._mesh or count != len(slots) or style != style_of(mesh, self._material):
                slots = hierarchy.items.take(count, mesh, style)
                hierarchy.set_slots(row, slots)
            hierarchy.items.paint(slots, self._rgba(material))
            hierarchy.dirty.add(row)
        self._mesh, self._material = mesh, material

    def _rgba(self, material: Material) -> Array:
        return material.rgba

    def __repr__(self) -> str:
        kind = type(self).__name__
        return f"<{kind} {self.name!r}>" if self.name else f"<unnamed {kind}>"


class Instances(Node):
    """Many copies of one mesh, made by `Scene.add_many`."""

    __slots__ = ("_tints",)
    _tints: Array | None

    @property
    def count(self) -> int:
        return len(self._stack)

    @property
    def transforms(self) -> Array:
        """(n, 4, 4), from each instance's space to this node's. Setting it may change n."""
        return frozen(self._stack.copy())

    @transforms.setter
    def transforms(self, transforms: ArrayLike) -> None:
        old, new = self._stack, affine_stack(transforms, "transforms")
        if len(new) == len(old):
            moved = (new != old).reshape(-1, 16).any(axis=1).nonzero()[0]
            self._scene._hierarchy.move_instances(self._row, moved, new[moved])
            return
        if self._tints is not None:
            raise ValueError(f"there are {len(old)} colors but {len(new)} transforms: set colors to None first")
        self._scene._hierarchy.instances[self._row] = new
        self._dress(self._mesh, self._material)

    def move(self, indices: ArrayLike, transforms: ArrayLike) -> None:
        """Sets the transforms of some instances, at a cost that does not depend on the others."""
        chosen, new = np.asarray(indices).ravel(), affine_stack(transforms, "transforms")
        if len(chosen) != len(new):
            raise ValueError(f"there are {len(chosen)} indices but {len(new)} transforms")
        if not len(chosen):
            return
        if chosen.dtype.kind not in "iu" or chosen.min() < 0 or chosen.max() >= self.count:
            raise ValueError(f"indices are out of range: they must be integers from 0 to {self.count - 1}")
        self._scene._hierarchy.move_instances(self._row, chosen.astype(np.intp), new)

    @property
    def colors(self) -> Array | None:
        """(n, 4) factors on the material's colour."""
        return None if self._tints is None else frozen(self._tints / 255)

    @colors.setter
    def colors(self, colors: ArrayLike | None) -> None:
        count = self.count
        self._tints = None if colors is None else color_bytes(colors, "colors", count)
        self._dress(self._mesh, self._material)

    @property
    def _stack(self) -> Array:
        return self._scene._hierarchy.instances[self._row]

    def _rgba(self, material: Material) -> Array:
        return material.rgba if self._tints is None else np.rint(self._tints * (material.rgba / 255))


def _check_look(mesh: Mesh | None, material: Material | None, needs_mesh: bool = False) -> None:
    if not isinstance(mesh, Mesh) and (needs_mesh or mesh is not None):
        raise TypeError(f"mesh must be an occlude.Mesh, not {type(mesh).__name__}")
    if not isinstance(material, Material | None):
        raise TypeError(f"material must be an occlude.Material, not {type(material).__name__}")
