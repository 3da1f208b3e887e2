"""The scene: the root of the nodes."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..spatial import boxes, trs
from ..spatial.bvh import OBJECTS, TRIANGLES
from ..spatial.matrices import IDENTITY, affine, affine_stack
from ..spatial.types import Matrices, Matrix, Vector
from .animation.playable import Playable, require_finite
from .content import ALL_LAYERS, DEFAULT_MATERIAL, Content, Drawable, checked_box, checked_data, checked_lods
from .copies import Blueprints
from .crowd import Crowd
from .instances import Instances
from .lighting import Fog, Light
from .locking import locked
from .material import Material, color_bytes
from .mesh import Mesh
from .node_table import NodeTable
from .nodes import Node, row_of
from .objects import ObjectTable
from .viewpoint import Viewpoint

if TYPE_CHECKING:  # the code for rays is loaded with the first, since many games cast none
    from .hits import Hit, Hits

N = TypeVar("N", bound=Node)


class Scene(Playable):
    """A tree of nodes. It holds no GL objects, and may be edited at any time, from any thread."""

    __slots__ = ("__weakref__", "_fog", "_light", "_lock", "cameras", "table")

    def __init__(self) -> None:
        self.cameras: list[Viewpoint] = []  # those of the file that it came from
        self._light = Light()
        self._fog: Fog | None = None
        self.table = NodeTable()  # for the library's renderers and tools
        self._lock = self.table.lock

    @property
    def lock(self) -> AbstractContextManager[object]:
        """No frame is drawn while a thread holds it, so edits in a `with scene.lock:` block appear together."""
        return self._lock

    def add(
        self,
        drawable: "Drawable | Scene | None" = None,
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
        position: ArrayLike | None = None,
        rotation: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        user: object = None,
    ) -> Node:
        """Adds a mesh, or a callable that draws inside `bounds`.

        With neither, it adds a group or, given `bounds`, a volume whose visibility can be asked for.
        Another scene is copied under a new group.
        """
        values = trs.from_parts(position, rotation, scale)
        if values is not None:
            if transform is not None:
                raise TypeError("give either transform, or position, rotation and scale")
            transform = trs.compose(values)
        blueprints = None
        if isinstance(drawable, Scene):
            has_own_content = any(each is not None for each in (material, bounds, data, lods))
            if has_own_content or any((margin, transparent, never_cull, order)):
                raise TypeError(
                    "a scene is added with transform or its parts, parent, name, user, visible, layers and "
                    "draw_distance only: set the rest on its nodes"
                )
            blueprints = Blueprints(drawable.table)
            for each in blueprints.nodes:
                self._prepare(each.content, transform, parent, each.worlds)
            drawable = None
        material = DEFAULT_MATERIAL if material is None else material
        content = Content(
            drawable,
            material,
            checked_box(bounds),
            margin,
            transparent,
            never_cull,
            order,
            1 if layers is None else layers,
            checked_lods(lods),
            draw_distance,
        )
        rows = checked_data(data, 1)
        local = self._prepare(content, transform, parent, IDENTITY[None])
        with self._lock:
            node = self._new(Node, local, parent, name, visible)
            node.user = user
            if values is not None:
                self.table.trs[node._row] = values
            if rows is not None:
                self.table.data[node._row] = rows
            self.table.set_content(node._row, _on_layers(content, layers, parent))
            if blueprints:
                blueprints.build(self.table, node._row, layers)
                if draw_distance is not None:
                    node.draw_distance = draw_distance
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
        material = DEFAULT_MATERIAL if material is None else material
        content = Content(
            mesh,
            material,
            checked_box(bounds),
            margin,
            False,
            never_cull,
            0,
            1 if layers is None else layers,
            checked_lods(lods),
            draw_distance,
        )
        Instances._check(content)
        crowd = Crowd(affine_stack(transforms, "transforms"))
        crowd.replace_tints(None if colors is None else color_bytes(colors, "colors", crowd.count))
        crowd.replace_data(checked_data(data, crowd.count))
        local = self._prepare(content, transform, parent, crowd.transforms)
        with self._lock:
            node = self._new(Instances, local, parent, name, visible)
            self.table.set_crowd(node._row, crowd)
            self.table.set_content(node._row, _on_layers(content, layers, parent))
        return node

    @locked
    def advance(self, dt: float) -> None:
        """Moves every clip that is playing on by `dt` seconds."""
        require_finite(dt, "dt")
        self.table.animator.advance(dt)

    def find(self, name: str) -> Node:
        """The first node of that name. Raises `KeyError` if there is none."""
        for node in self:
            if node.name == name:
                return node
        raise KeyError(f"the scene has no node named {name!r}")

    def raycast(
        self, origin: ArrayLike, direction: ArrayLike, max_distance: float = np.inf, layers: int = ALL_LAYERS
    ) -> "Hit | None":
        """The first triangle that the ray meets, from either side, among the meshes that are shown on `layers`."""
        from .raycast import raycast

        return raycast(self.table, origin, direction, max_distance, layers)

    def raycast_many(
        self, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike = np.inf, layers: int = ALL_LAYERS
    ) -> "Hits":
        """`raycast` for (n, 3) rays at once. One origin, direction or `max_distance` may serve for all."""
        from .raycast import raycast_many

        return raycast_many(self.table, origins, directions, max_distance, layers)

    def overlapping(self, low: ArrayLike, high: ArrayLike, layers: int = ALL_LAYERS) -> list[Node]:
        """The shown nodes that touch the box: meshes by their geometry, callables and volumes by their bounds."""
        from .overlaps import overlapping

        return overlapping(self.table, low, high, layers)

    @locked
    def __iter__(self) -> Iterator[Node]:
        return iter(list(self.table.nodes.values()))

    @property
    @locked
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
    def fog(self) -> Fog | None:
        return self._fog

    @fog.setter
    def fog(self, fog: Fog | None) -> None:
        if not isinstance(fog, Fog | None):
            raise TypeError(f"fog must be an occlude.Fog or None, not {type(fog).__name__}")
        self._fog = fog

    @property
    @locked
    def bounds(self) -> tuple[Vector, Vector]:
        """The low and high corner of all that is shown; both are zero in an empty scene."""
        bvh = self.updated_objects().bvh
        shown = bvh.occupied(np.concatenate([bvh.roots, bvh.never_culled]))
        return boxes.to_corners(bvh.boxes[shown].max(axis=0) if len(shown) else np.zeros(6))

    @property
    @locked
    def object_count(self) -> int:
        """The meshes, instances and nodes with bounds that are shown."""
        return self.updated_objects().bvh.total(OBJECTS)

    @property
    @locked
    def triangle_count(self) -> int:
        return self.updated_objects().bvh.total(TRIANGLES)

    @locked
    def updated_objects(self) -> ObjectTable:
        """For the library's renderers and tools: the object table, with all edits applied."""
        self.table.update()
        return self.table.objects

    def _top(self) -> tuple[NodeTable, int]:
        return self.table, 0

    def _prepare(self, content: Content, transform: ArrayLike | None, parent: Node | None, copies: Matrices) -> Matrix:
        """Does the slow work before the lock is taken. Returns the checked transform."""
        local = IDENTITY if transform is None else affine(transform, "transform")
        if content.is_splittable_but_for_shader:
            world = local @ parent.world_transform if isinstance(parent, Node) else local
            self.table.prepare(content, copies[:, :3, :3] @ world[:3, :3])
        return local

    def _new(self, kind: type[N], local: Matrix, parent: Node | None, name: str | None, visible: bool) -> N:
        parent_row = 0 if parent is None else row_of(parent, self.table, "parent")
        return kind(self.table, self.table.add(parent_row, local, bool(visible)), name)


def _on_layers(content: Content, layers: int | None, parent: Node | None) -> Content:
    """Without layers of its own, a node takes its parent's."""
    inherits = layers is None and parent is not None and parent.layers != content.layers
    return replace(content, layers=parent.layers) if parent and inherits else content
