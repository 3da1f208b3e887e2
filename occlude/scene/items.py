"""The table of things that are culled one by one: a mesh in a style at a place."""

import numpy as np

from . import boxes
from .arrays import Array, grown
from .bvh import Bvh
from .mesh import Mesh
from .registry import Registry
from .style import Style

# Costs are counted in triangles. This much is added for setting up an object and filling its pixels.
OBJECT_COST = 50
_CHUNK = 16384  # keeps temporary arrays in the cache


class Items:
    """Rows are called slots. Slot 0 is never used, so that 0 can mean "nothing"."""

    def __init__(self) -> None:
        self.bvh = Bvh()
        self.meshes: Registry[Mesh] = Registry()
        self.styles: Registry[Style] = Registry()
        self.mesh: Array = np.zeros(1, np.int32)
        self.state: Array = np.zeros(1, np.int32)  # twice the style's id, plus 1 if mirrored
        # As mesh.vert reads it: three columns of the world matrix, then what float32 drops from
        # the translation, then the colour's bytes.
        self.records: Array = np.zeros((1, 4, 4), np.float32)
        self.written: Array = np.zeros(1, np.int32)  # the version at which a record last changed
        self.blended: Array = np.zeros(2, bool)  # per state
        self.used = 1  # no slot from here on has ever been taken
        self._free: list[int] = []
        self._mesh_boxes: Array = np.zeros((1, 6))
        self._mesh_loads: Array = np.zeros((1, 3))

    @property
    def version(self) -> int:
        return self.bvh.version

    def take(self, count: int, mesh: Mesh, style: Style) -> Array:
        """Slots that draw nothing until they are placed."""
        reused = min(count, len(self._free))
        slots = np.arange(self.used - reused, self.used - reused + count, dtype=np.int32)
        if reused:
            slots[:reused] = sorted(self._free[-reused:])
            del self._free[-reused:]
        self.used += count - reused
        if self.used > len(self.mesh):
            self._reserve(self.used * 3 // 2)
        if count:
            self.mesh[slots] = self._acquire_mesh(mesh, count)
            self.state[slots] = 2 * self._acquire_style(style, count)
        return slots

    def give_back(self, slots: Array) -> None:
        """Takes slots that came from one call of `take`."""
        if len(slots):
            self.meshes.release(int(self.mesh[slots[0]]), len(slots))
            self.styles.release(int(self.state[slots[0]]) // 2, len(slots))

    def free(self, slots: Array) -> None:
        self.bvh.remove(slots)
        self._free += slots.tolist()

    def paint(self, slots: Array, rgba: Array) -> None:
        self.records.view(np.uint8)[slots, 3, 12:] = rgba

    def place(self, slots: Array, worlds: Array) -> None:
        """Shows the items at these world matrices."""
        for first in range(0, len(slots), _CHUNK):
            self._place(slots[first : first + _CHUNK].astype(np.intp), worlds[first : first + _CHUNK])

    def hide(self, slots: Array) -> None:
        if len(slots):
            self.bvh.put(slots, boxes.EMPTY, 0)

    def _place(self, slots: Array, worlds: Array) -> None:
        self.records[slots, :3] = worlds[:, :, :3].transpose(0, 2, 1)
        translations = worlds[:, 3, :3]
        self.records[slots, 3, :3] = translations - translations.astype(np.float32)
        self.written[slots] = self.version + 1
        old_state = self.state[slots]
        self.state[slots] = state = old_state & ~1 | _mirrors(worlds)
        self.bvh.regroup(slots[state != old_state])
        meshes = self.mesh[slots]
        load = np.c_[self._mesh_loads[meshes], ~self.blended[state]]
        self.bvh.put(slots, boxes.transformed(self._mesh_boxes[meshes], worlds), load)

    def _acquire_mesh(self, mesh: Mesh, users: int) -> int:
        is_new = mesh not in self.meshes.ids
        index = self.meshes.acquire(mesh, users)
        if is_new:
            if index >= len(self._mesh_boxes):
                self._mesh_boxes = grown(self._mesh_boxes, 2 * index)
                self._mesh_loads = grown(self._mesh_loads, 2 * index)
            self._mesh_boxes[index] = mesh.box
            self._mesh_loads[index] = 1, mesh.triangle_count, len(mesh.indices) + OBJECT_COST
        return index

    def _acquire_style(self, style: Style, users: int) -> int:
        index = self.styles.acquire(style, users)
        if 2 * index >= len(self.blended):
            self.blended = grown(self.blended, 4 * index)
        self.blended[2 * index : 2 * index + 2] = style.blended
        return index

    def _reserve(self, capacity: int) -> None:
        for name in ("mesh", "state", "records", "written"):
            setattr(self, name, grown(getattr(self, name), capacity))
        self.bvh.reserve(capacity)


def _mirrors(worlds: Array) -> Array:
    """Whether each determinant is negative; `np.linalg.det` is several times slower."""
    (a, b, c), (d, e, f), (g, h, i) = worlds[:, :3, :3].transpose(1, 2, 0)
    return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g) < 0
