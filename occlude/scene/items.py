"""The table of things that are culled one by one: a mesh, or a game's drawing, at a place."""

from collections.abc import Sequence

import numpy as np

from . import boxes
from .arrays import Array, grown
from .bvh import COST, OBJECTS, TRIANGLES, Bvh
from .matrices import mirrors
from .mesh import Mesh
from .registry import Registry
from .style import Style

# Costs are counted in triangles. These are added for setting up an object and filling its pixels,
# and for a call in Python. An item that draws nothing costs most, so that its tests are its own.
OBJECT_COST, CALL_COST, UNDRAWN_COST = 50, 1000, 8000
_KIND_COSTS = np.array([OBJECT_COST, OBJECT_COST, CALL_COST, CALL_COST, UNDRAWN_COST])
NO_MESH = Mesh([(0, 0, 0)], mode="points")  # stands in for what the library does not draw


class Items:
    """Rows are called slots. Slot 0 is never used, so that 0 can mean "nothing"."""

    def __init__(self) -> None:
        self.bvh = Bvh()
        self.meshes: Registry[Mesh] = Registry()
        self.styles: Registry[Style] = Registry()
        self.mesh: Array = np.zeros(1, np.int32)
        self.state: Array = np.zeros(1, np.int32)  # twice the style's id, plus 1 if mirrored
        self.owner: Array = np.zeros(1, np.int32)  # a number that means something to whoever took the slot
        # As placement.glsl reads it: three columns of the world matrix, then what float32 drops
        # from the translation, then the colour's bytes.
        self.records: Array = np.zeros((1, 4, 4), np.float32)
        self.data: Array = np.zeros((1, 0), np.float32)  # for a game's shaders, in whole vec4s
        self.kinds: Array = np.zeros(2, np.int8)  # per state
        self.layers: Array = np.zeros(2, np.uint32)  # per state
        self.ranges: Array = np.zeros((2, 2), np.float32)  # per state, as squared distances
        self.grouping_version = 0  # rises when a slot comes, goes or changes its state
        self.used = 1  # no slot from here on has ever been taken
        self._free: list[int] = []
        self._mesh_boxes: Array = np.zeros((1, 6))
        self._mesh_sizes: Array = np.zeros((1, 2))  # triangles, and primitives of any kind

    @property
    def version(self) -> int:
        return self.bvh.version

    @property
    def count(self) -> int:
        return self.used - 1 - len(self._free)

    def take(self, copies: int, parts: Sequence[tuple[Mesh, Style]], owner: int) -> Array:
        """`copies` slots for each part in turn. They draw nothing until they are placed."""
        count = copies * len(parts)
        reused = min(count, len(self._free))
        slots = np.arange(self.used - reused, self.used - reused + count, dtype=np.int32)
        if reused:
            slots[:reused] = sorted(self._free[-reused:])
            del self._free[-reused:]
        self.used += count - reused
        if self.used > len(self.mesh):
            self._reserve(self.used + min(self.used // 2, 2**18))
        for index, (mesh, style) in enumerate(parts if copies else ()):
            these = int(slots[index]) if copies == 1 else slots[index * copies : (index + 1) * copies]
            self.mesh[these] = self._acquire_mesh(mesh, copies)
            self.state[these] = 2 * self._acquire_style(style, copies)
            self.owner[these], self.bvh.unculled[these] = owner, style.never_cull
        self.grouping_version += 1
        return slots

    def in_range(self, slots: Array, origin: Array) -> Array:
        """Which are at a distance from `origin` at which their style is drawn. See `in_range` in traverse.comp."""
        x, y, z = (self.records[slots, :3, 3] - origin.astype(np.float32)).T
        squared, (nearest, farthest) = x * x + y * y + z * z, self.ranges[self.state[slots]].T
        return (nearest <= squared) & (squared < farthest)

    def free(self, slots: Array) -> None:
        for registry, ids in ((self.meshes, self.mesh[slots]), (self.styles, self.state[slots] // 2)):
            for index, users in np.transpose(np.unique(ids, return_counts=True)).tolist():
                registry.release(index, users)
        self.bvh.remove(slots)
        self.grouping_version += 1
        self._free += slots.tolist()

    def paint(self, slots: Array, rgba: Array, data: Array | None) -> None:
        """Rows are repeated over the parts of a split mesh. It takes effect when the slots are next placed."""
        if len(slots) == 1:
            slots = slots[0]
        elif len(slots):
            slots = slots.reshape(-1, len(data) if data is not None else len(rgba) if rgba.ndim == 2 else 1)
        self.records.view(np.uint8)[slots, 3, 12:] = rgba
        if data is not None and data.shape[1] > self.data.shape[1]:
            self.data = np.pad(self.data, ((0, 0), (0, -(-data.shape[1] // 4) * 4 - self.data.shape[1])))
        if self.data.shape[1]:
            self.data[slots] = 0
        if data is not None:
            self.data[slots, : data.shape[1]] = data

    def triangles_of(self, slots: Array) -> Array:
        return self._mesh_sizes[self.mesh[slots], 0]

    def mesh_boxes(self, slots: Array) -> Array:
        return self._mesh_boxes.take(self.mesh[slots], axis=0)

    def place(self, slots: Array, worlds: Array, local_boxes: Array, load: Array | None = None) -> None:
        """Shows the items at these (n, 4, 3) world matrices. Without a `load`, theirs follows from their meshes."""
        self.move(slots, worlds, local_boxes, self._loads(slots) if load is None else load)

    def move(self, slots: Array, worlds: Array, local_boxes: Array, load: Array | None = None) -> None:
        """Without a `load`, the items must be shown already."""
        slots, columns = slots.astype(np.intp), np.ascontiguousarray(worlds.transpose(1, 2, 0))
        records = np.empty((15, len(slots)), np.float32)
        records[:12].reshape(3, 4, -1)[:] = columns.transpose(1, 0, 2)
        records[12:] = columns[3] - records[3:12:4]
        self.records.reshape(-1, 16)[slots, :15] = records.T
        if len(flipped := slots[self.state[slots] & 1 != mirrors(columns[:3])]):
            self.state[flipped] ^= 1
            self.grouping_version += 1
            self.bvh.regroup(flipped)
        self.bvh.put(slots, boxes.transformed(local_boxes, columns), load)

    def _loads(self, slots: Array) -> Array:
        load = np.empty((len(slots), 3))
        triangles, primitives = self._mesh_sizes.take(self.mesh[slots], axis=0).T
        load[:, OBJECTS], load[:, TRIANGLES] = 1, triangles
        load[:, COST] = primitives + _KIND_COSTS[self.kinds[self.state[slots]]]
        return load

    def _acquire_mesh(self, mesh: Mesh, users: int) -> int:
        is_new = mesh not in self.meshes.ids
        index = self.meshes.acquire(mesh, users)
        if is_new:
            if index >= len(self._mesh_boxes):
                self._mesh_boxes = grown(self._mesh_boxes, 2 * index)
                self._mesh_sizes = grown(self._mesh_sizes, 2 * index)
            self._mesh_boxes[index] = mesh.box
            self._mesh_sizes[index] = mesh.triangle_count, len(mesh.indices)
        return index

    def _acquire_style(self, style: Style, users: int) -> int:
        is_new = style not in self.styles.ids
        index = self.styles.acquire(style, users)
        if is_new:
            if 2 * index >= len(self.kinds):
                for name in ("kinds", "layers", "ranges"):
                    setattr(self, name, grown(getattr(self, name), 4 * index))
            states = slice(2 * index, 2 * index + 2)
            self.kinds[states], self.layers[states] = style.kind, style.layers
            self.ranges[states] = np.square(style.distances)
        return index

    def _reserve(self, capacity: int) -> None:
        for name in ("mesh", "state", "owner", "records", "data"):
            setattr(self, name, grown(getattr(self, name), capacity))
        self.bvh.reserve(capacity)
