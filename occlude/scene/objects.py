"""The table of objects: the things that are culled one by one: a mesh, or a game's drawing, at a place."""

from collections.abc import Sequence

import numpy as np

from .. import tuning
from ..spatial import boxes
from ..spatial.arrays import grown
from ..spatial.bvh import CALLS, COST, OBJECTS, TRIANGLES, Bvh
from ..spatial.matrices import mirrors
from ..spatial.types import Box, Boxes, Bytes, Floats, Integers, Mask, Matrices, Points, Slots, Vector
from .animation.deformed import DeformedMesh
from .animation.poses import PoseTable
from .mesh import Mesh
from .registry import Registry
from .states import flipped, is_mirrored, state_of, states_of, style_id_of
from .style import Style, is_call

_KIND_COSTS = np.array([tuning.OBJECT_COST] * 2 + [tuning.CALL_COST] * 2 + [tuning.VOLUME_COST])  # in Kind's order
NO_MESH = Mesh([(0, 0, 0)], mode="points")  # stands in for what the library does not draw


class ObjectTable:
    """Its rows are called slots. Slot 0 is never used, so that 0 can mean "nothing"."""

    def __init__(self) -> None:
        self.bvh = Bvh()
        self.meshes: Registry[Mesh] = Registry()
        self.styles: Registry[Style] = Registry()
        self.mesh: Integers = np.zeros(1, np.int32)
        self.state: Integers = np.zeros(1, np.int32)  # see `states`
        self.owner: Integers = np.zeros(1, np.int32)  # a number that means something to whoever took the slot
        # As placement.glsl reads it: three columns of the world matrix, then what float32 drops
        # from the translation, then the colour's bytes.
        self.records: Floats = np.zeros((1, 4, 4), np.float32)
        self.data: Floats = np.zeros((1, 0), np.float32)  # for a game's shaders, in whole vec4s
        self.is_deformed: Mask = np.zeros(1, bool)
        self.poses = PoseTable()
        self.pose_headers: Integers = np.zeros((1, 0), np.uint32)  # it gets its columns with the first deformed mesh
        self.kinds: Integers = np.zeros(2, np.int8)  # per state
        self.layers: Integers = np.zeros(2, np.uint32)  # per state
        self.ranges: Floats = np.zeros((2, 2), np.float32)  # per state, as squared distances
        self.used = 1  # no slot from here on has ever been taken
        self._free: list[int] = []
        self._mesh_boxes: Boxes = np.zeros((1, 6))
        self._mesh_sizes: Floats = np.zeros((1, 2))  # triangles, and primitives of any kind

    @property
    def version(self) -> int:
        return self.bvh.version

    @property
    def count(self) -> int:
        return self.used - 1 - len(self._free)

    def take(self, copies: int, parts: Sequence[tuple[Mesh, Style]], owner: int) -> Slots:
        """`copies` slots for each part in turn. They draw nothing until they are placed."""
        count = copies * len(parts)
        reused = min(count, len(self._free))
        slots = np.arange(self.used - reused, self.used - reused + count, dtype=np.int32)
        if reused:
            slots[:reused] = sorted(self._free[-reused:])
            del self._free[-reused:]
        self.used += count - reused
        if self.used > len(self.mesh):
            self._reserve(self.used + min(self.used // 2, tuning.MOST_SPARE_SLOTS))
        for index, (mesh, style) in enumerate(parts if copies else ()):
            these = int(slots[index]) if copies == 1 else slots[index * copies : (index + 1) * copies]
            self.mesh[these] = self._acquire_mesh(mesh, copies)
            self.state[these] = state_of(self._acquire_style(style, copies))
            self.owner[these] = owner
            self.is_deformed[these] = mesh.is_deformed
            self.bvh.set_unculled(these, style.never_cull)
        return slots

    def changed_since(self, version: int) -> Slots:
        """The slots that have been placed, moved or hidden since then, in rising order."""
        return self.bvh.changed_since(version, self.used)

    def kinds_of(self, slots: Slots) -> Integers:
        return self.kinds[self.state[slots]]

    def in_range(self, slots: Slots, origin: Vector) -> Mask:
        """Which are at a distance from `origin` at which their style is drawn. See `in_range` in traverse.comp."""
        x, y, z = (self.records[slots, :3, 3] - origin.astype(np.float32)).T
        squared = x * x + y * y + z * z
        nearest, farthest = self.ranges[self.state[slots]].T
        return (nearest <= squared) & (squared < farthest)

    def free(self, slots: Slots) -> None:
        for registry, ids in ((self.meshes, self.mesh[slots]), (self.styles, style_id_of(self.state[slots]))):
            for index, users in np.transpose(np.unique(ids, return_counts=True)).tolist():
                registry.release(index, users)
        self.bvh.remove(slots)
        self._free += slots.tolist()

    def paint(self, slots: Slots, rgba: Bytes, data: Floats | None) -> None:
        """Rows are repeated over the parts of a split mesh. It takes effect once the slots are placed or touched."""
        if not len(slots):
            return
        if len(slots) == 1:
            slots = slots[0]
        else:
            slots = slots.reshape(-1, len(data) if data is not None else len(rgba) if rgba.ndim == 2 else 1)
        self.records.view(np.uint8)[slots, 3, 12:] = rgba
        if data is not None and data.shape[1] > self.data.shape[1]:
            self.data = np.pad(self.data, ((0, 0), (0, -(-data.shape[1] // 4) * 4 - self.data.shape[1])))
        if self.data.shape[1]:
            self.data[slots] = 0
        if data is not None:
            self.data[slots, : data.shape[1]] = data

    def triangles_of_meshes(self, mesh_ids: Integers) -> Floats:
        return self._mesh_sizes[mesh_ids, 0]

    def mesh_box(self, slot: int) -> Box:
        return self._mesh_boxes[self.mesh.item(slot)]

    def mesh_boxes(self, slots: Slots) -> Boxes:
        """For a deformed mesh, it is a box that holds its pose."""
        found = self._mesh_boxes.take(self.mesh[slots], axis=0)
        if self.pose_headers.shape[1]:
            is_deformed = self.is_deformed[slots]
            found[is_deformed] = self.poses.boxes[self.pose_headers[slots[is_deformed], 0]]
        return found

    def mesh_of(self, slot: int) -> Mesh:
        return self.meshes.values[self.mesh.item(slot)]

    def deformed_mesh(self, slot: int) -> DeformedMesh:
        mesh = self.mesh_of(slot)
        assert isinstance(mesh, DeformedMesh)
        return mesh

    def set_pose_header(self, slot: int, header: tuple[int, int, int, int]) -> None:
        """It takes effect once the slot is placed."""
        if not self.pose_headers.shape[1]:
            self.pose_headers = grown(np.zeros((0, 4), np.uint32), len(self.mesh))
        self.pose_headers[slot] = header

    def posed_positions(self, slot: int) -> Points:
        """A deformed object's vertices as they are drawn, in its own space."""
        return self.poses.positions(self.pose_headers.item(slot, 0), self.deformed_mesh(slot))

    def place(self, slots: Slots, worlds: Matrices, local_boxes: Boxes, load: Floats | None = None) -> None:
        """Shows the objects at these (n, 4, 3) world matrices. Without a `load`, theirs follows from their meshes."""
        self.move(slots, worlds, local_boxes, self._loads(slots) if load is None else load)

    def move(self, slots: Slots, worlds: Matrices, local_boxes: Boxes, load: Floats | None = None) -> None:
        """Without a `load`, the objects must be shown already."""
        slots = slots.astype(np.intp)
        columns = np.ascontiguousarray(worlds.transpose(1, 2, 0))
        records = np.empty((15, len(slots)), np.float32)
        records[:12].reshape(3, 4, -1)[:] = columns.transpose(1, 0, 2)
        records[12:] = columns[3] - records[3:12:4]
        self.records.reshape(-1, 16)[slots, :15] = records.T
        if len(turned := slots[is_mirrored(self.state[slots]) != mirrors(columns[:3])]):
            self.state[turned] = flipped(self.state[turned])
            self.bvh.regroup(turned)
        self.bvh.put(slots, boxes.transformed(local_boxes, columns), load)

    def _loads(self, slots: Slots) -> Floats:
        load = np.empty((len(slots), 4))
        triangles, primitives = self._mesh_sizes.take(self.mesh[slots], axis=0).T
        load[:, OBJECTS] = 1
        load[:, TRIANGLES] = triangles
        kinds = self.kinds_of(slots)
        load[:, COST] = primitives + _KIND_COSTS[kinds]
        load[:, CALLS] = is_call(kinds)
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
            if state_of(index) >= len(self.kinds):
                for name in ("kinds", "layers", "ranges"):
                    setattr(self, name, grown(getattr(self, name), 2 * state_of(index)))
            states = states_of(index)
            self.kinds[states] = style.kind
            self.layers[states] = style.layers
            self.ranges[states] = np.square(style.distances)
        return index

    def _reserve(self, capacity: int) -> None:
        for name in ("mesh", "state", "owner", "records", "data", "is_deformed", "pose_headers"):
            setattr(self, name, grown(getattr(self, name), capacity))
        self.bvh.reserve(capacity)
