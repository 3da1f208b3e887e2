"""The table of things that are culled one by one: a mesh, or a game's drawing, at a place."""

import numpy as np

from . import boxes
from .arrays import Array, grown
from .bvh import COST, OBJECTS, TRIANGLES, Bvh
from .mesh import Mesh
from .registry import Registry
from .style import Style

# Costs are counted in triangles. These are added for setting up an object and filling its pixels,
# and for a call in Python. An item that draws nothing costs most, so that its tests are its own.
OBJECT_COST, CALL_COST, UNDRAWN_COST = 50, 1000, 8000
_KIND_COSTS = np.array([OBJECT_COST, OBJECT_COST, CALL_COST, CALL_COST, UNDRAWN_COST])
_CHUNK = 16384  # keeps temporary arrays in the cache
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
        self.written: Array = np.zeros(1, np.int32)  # the version at which those two last changed
        self.kinds: Array = np.zeros(2, np.int8)  # per state
        self.layers: Array = np.zeros(2, np.uint32)  # per state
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

    def take(self, copies: int, meshes: tuple[Mesh, ...], style: Style, owner: int) -> Array:
        """`copies` slots for each mesh in turn. They draw nothing until they are placed."""
        count = copies * len(meshes)
        reused = min(count, len(self._free))
        slots = np.arange(self.used - reused, self.used - reused + count, dtype=np.int32)
        if reused:
            slots[:reused] = sorted(self._free[-reused:])
            del self._free[-reused:]
        self.used += count - reused
        if self.used > len(self.mesh):
            self._reserve(self.used * 3 // 2)
        if count:
            ids = [self._acquire_mesh(mesh, copies) for mesh in meshes]
            self.mesh[slots] = ids[0] if len(ids) == 1 else np.repeat(ids, copies)
            self.state[slots] = 2 * self._acquire_style(style, count)
            self.owner[slots] = owner
            self.bvh.unculled[slots] = style.never_cull
        return slots

    def free(self, slots: Array) -> None:
        for registry, ids in ((self.meshes, self.mesh[slots]), (self.styles, self.state[slots] // 2)):
            for index, users in np.transpose(np.unique(ids, return_counts=True)).tolist():
                registry.release(index, users)
        self.bvh.remove(slots)
        self._free += slots.tolist()

    def paint(self, slots: Array, rgba: Array, data: Array | None) -> None:
        """Rows are repeated over the parts of a split mesh. It takes effect when the slots are next placed."""
        if len(slots) > 1:
            slots = slots.reshape(-1, len(data) if data is not None else len(rgba) if rgba.ndim == 2 else 1)
        self.records.view(np.uint8)[slots, 3, 12:] = rgba
        if data is not None and data.shape[1] > self.data.shape[1]:
            self.data = np.pad(self.data, ((0, 0), (0, -(-data.shape[1] // 4) * 4 - self.data.shape[1])))
        if self.data.shape[1]:
            self.data[slots] = 0
        if data is not None:
            self.data[slots, : data.shape[1]] = data

    def mesh_boxes(self, slots: Array) -> Array:
        return self._mesh_boxes.take(self.mesh[slots], axis=0)

    def place(self, slots: Array, worlds: Array, local_boxes: Array, load: Array | None = None) -> None:
        """Shows the items at these world matrices. Without a `load`, theirs follows from their meshes."""
        load = self._loads(slots) if load is None else load
        for first in range(0, len(slots), _CHUNK):
            part = slice(first, first + _CHUNK)
            self._place(slots[part].astype(np.intp), worlds[part], local_boxes[part], load[part])

    def hide(self, slots: Array) -> None:
        if len(slots):
            self.bvh.put(slots, boxes.EMPTY, 0)

    def _place(self, slots: Array, worlds: Array, local_boxes: Array, load: Array) -> None:
        self.records[slots, :3] = worlds[:, :, :3].transpose(0, 2, 1)
        translations = worlds[:, 3, :3]
        self.records[slots, 3, :3] = translations - translations.astype(np.float32)
        self.written[slots] = self.version + 1
        old_state = self.state[slots]
        self.state[slots] = state = old_state & ~1 | _mirrors(worlds)
        self.bvh.regroup(slots[state != old_state])
        self.bvh.put(slots, boxes.transformed(local_boxes, worlds), load)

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
                self.kinds, self.layers = grown(self.kinds, 4 * index), grown(self.layers, 4 * index)
            states = slice(2 * index, 2 * index + 2)
            self.kinds[states], self.layers[states] = style.kind, style.layers
        return index

    def _reserve(self, capacity: int) -> None:
        for name in ("mesh", "state", "owner", "records", "data", "written"):
            setattr(self, name, grown(getattr(self, name), capacity))
        self.bvh.reserve(capacity)


def _mirrors(worlds: Array) -> Array:
    """Whether each determinant is negative; `np.linalg.det` is several times slower."""
    (a, b, c), (d, e, f), (g, h, i) = worlds[:, :3, :3].transpose(1, 2, 0)
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0
