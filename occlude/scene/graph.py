"""The scene: the root of the nodes."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..spatial.bvh import OBJECTS, TRIANGLES
from ..spatial.matrices import IDENTITY, affine, affine_stack
from ..spatial.types import Vector
from .content import DEFAULT_MATERIAL, Content, Drawable, checked_box, checked_data, checked_lods
from .material import Light, Material, color_bytes
from .mesh import Mesh
from .nodes import Instances, Node, NodeTable
from .objects import ObjectTable
from .viewpoint import Viewpoint

N = TypeVar("N", bound=Node)


class Scene:
    """A tree of nodes. It holds no GL objects, and may be edited at any time."""

    def __init__(self) -> None:
        self.cameras: list[Viewpoint] = []  # those of the file that it came from
        self._light = Light()
        self.table = NodeTable()  # for the library's renderers and tools

    def add(
        self,
        drawable: Drawable | None = None,
        *,
        transform: ArrayLike | None = None,
        material: Material | None = None,
        parent: Node | None = None,
        name: str | None = None,
        visible: bool = True,
        bounds: ArrayLike | None = None,
        margin: float = 0.0,
        transparent: bool = False,
        never_cull: bool = False,
        order: int = 0,
        layers: int | None = None,
        data: ArrayLike | None = None,
        lods: Iterable[tuple[float, Mesh]] | None = None,
        draw_distance: float | None = None,
    ) -> Node:
        """Adds a mesh, or a callable that draws inside `bounds`.

        With neither, it adds a group or, given `bounds`, a volume whose visibility can be asked for.
        """
        layers = self._layers(layers, parent)
        material = DEFAULT_MATERIAL if material is None else material
        content = Content(
            drawable,
            material,
            checked_box(bounds),
            margin,
            transparent,
            never_cull,
            order,
            layers,
            checked_lods(lods),
            draw_distance,
        )
        rows = checked_data(data, 1)
        node = self._new(Node, transform, parent, name, visible)
        node._data = rows
        node._set_content(content)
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
        bounds: ArrayLike | None = None,
        margin: float = 0.0,
        never_cull: bool = False,
        layers: int | None = None,
        data: ArrayLike | None = None,
        lods: Iterable[tuple[float, Mesh]] | None = None,
        draw_distance: float | None = None,
    ) -> Instances:
        """Adds one node that draws `mesh` at each of the (n, 4, 4) `transforms`, culled one by one."""
        layers = self._layers(layers, parent)
        material = DEFAULT_MATERIAL if material is None else material
        content = Content(
            mesh, material, checked_box(bounds), margin, False, never_cull, 0, layers, checked_lods(lods), draw_distance
        )
        Instances._check(content)
        stack = affine_stack(transforms, "transforms")
        tints = None if colors is None else color_bytes(colors, "colors", len(stack))
        rows = checked_data(data, len(stack))
        node = self._new(Instances, transform, parent, name, visible)
        node._tints = tints
        node._data = rows
        self.table.set_instances(node._row, stack)
        node._set_content(content)
        return node

    def find(self, name: str) -> Node:
        """The first node of that name. Raises `KeyError` if there is none."""
        for node in self:
            if node.name == name:
                return node
        raise KeyError(f"the scene has no node named {name!r}")

    def __iter__(self) -> Iterator[Node]:
        return iter(list(self.table.nodes.values()))

    @property
    def children(self) -> list[Node]:
        """The nodes that have no parent."""
        return self.table.nodes_below(0)

    @property
    def light(self) -> Light:
        return self._light

    @light.setter
    def light(self, light: Light) -> None:
        if not isinstance(light, Light):
            raise TypeError(f"light must be an occlude.Light, not {type(light).__name__}")
        self._light = light

    @property
    def bounds(self) -> tuple[Vector, Vector]:
        """The low and high corner of all that is shown; both are zero in an empty scene."""
        bvh = self.updated_objects().bvh
        return self.table.bounds_of(np.concatenate([bvh.roots, bvh.never_culled]))

    @property
    def object_count(self) -> int:
        """The meshes, instances and nodes with bounds that are shown."""
        return self.updated_objects().bvh.total(OBJECTS)

    @property
    def triangle_count(self) -> int:
        return self.updated_objects().bvh.total(TRIANGLES)

    def updated_objects(self) -> ObjectTable:
        """For the library's renderers and tools: the object table, with all edits applied."""
        self.table.update()
        return self.table.objects

    def _layers(self, layers: int | None, parent: Node | None) -> int:
        return layers if layers is not None else parent._content.layers if isinstance(parent, Node) else 1

    def _new(
        self, kind: type[N], transform: ArrayLike | None, parent: Node | None, name: str | None, visible: bool
    ) -> N:
        local = IDENTITY if transform is None else affine(transform, "transform")
        parent_row = 0 if parent is None else self.table.row_of(parent, "parent")
        return kind(self.table, self.table.add(parent_row, local, bool(visible)), name)
