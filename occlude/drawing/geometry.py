"""All of a scene's meshes in one vertex buffer and one index buffer."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .. import tuning
from ..gl.context import Context
from ..gl.draws import FIRST_INDEX, INDEX_COUNT
from ..gl.range_buffer import RangeBuffer
from ..gl.vertex_arrays import VertexArray
from ..scene.mesh import Mesh
from ..scene.registry import Registry
from ..spatial.arrays import grown
from ..spatial.types import Array, Bytes, Integers

# In the order of the locations in placement.glsl; the names are those of Mesh's attributes.
_VERTEX = np.dtype([("positions", "f4", 3), ("normals", "f4", 3), ("uvs", "f4", 2), ("colors", "u1", 4)])
ENTRY_LOCATION = 4


@dataclass(slots=True)
class _Vertices:
    """Where a whole mesh's vertices lie, and how many meshes use them: it, or its clusters."""

    start: int
    users: int = 0


class Geometry:
    """A mesh takes a range of each buffer for as long as the scene has it. Nothing is ever moved."""

    def __init__(self, context: Context) -> None:
        self.commands: Integers = np.zeros((0, 5), np.uint32)  # per mesh id, for no instances
        self.version = 0  # that of the meshes which it holds
        self._vertices = RangeBuffer(context, _VERTEX.itemsize)
        self._indices = RangeBuffer(context, 4)
        self._held: dict[int, Mesh] = {}
        self._vertices_of: dict[Mesh, _Vertices] = {}
        self.vertex_array = VertexArray(context)
        self.vertex_array.add_instance_integer(ENTRY_LOCATION)
        self._point_at_buffers()

    def update(self, meshes: Registry[Mesh]) -> None:
        if meshes.version == self.version and not (self._vertices.is_growing or self._indices.is_growing):
            return
        if meshes.limit > len(self.commands):
            self.commands = grown(self.commands, 2 * meshes.limit)
        gone, new = meshes.changes(self._held, self.version)
        self.version = meshes.version
        for index in gone:
            self._free(index)
        wholes = [mesh.whole for index, mesh in new.items() if self._take(index, mesh)]

        buffers = self._vertices.buffer, self._indices.buffer
        self._vertices.make_room()
        self._indices.make_room()
        if buffers[0] is not self._vertices.buffer or buffers[1] is not self._indices.buffer:
            self._point_at_buffers()
        _write(self._vertices, ((self._vertices_of[whole].start, _packed(whole)) for whole in wholes))
        _write(self._indices, ((int(self.commands[index, FIRST_INDEX]), _indices(mesh)) for index, mesh in new.items()))

    def release(self) -> None:
        for part in (self.vertex_array, self._vertices, self._indices):
            part.release()

    def _point_at_buffers(self) -> None:
        self.vertex_array.bind()
        self.vertex_array.use_indices(self._indices.buffer)
        self.vertex_array.add_attributes(self._vertices.buffer, _VERTEX)

    def _take(self, index: int, mesh: Mesh) -> bool:
        """Returns whether its vertices are new."""
        if mesh.whole not in self._vertices_of:
            self._vertices_of[mesh.whole] = _Vertices(self._vertices.ranges.take(_vertex_count(mesh)))
        vertices = self._vertices_of[mesh.whole]
        vertices.users += 1
        self.commands[index] = mesh.indices.size, 0, self._indices.ranges.take(mesh.indices.size), vertices.start, 0
        self._held[index] = mesh
        return vertices.users == 1

    def _free(self, index: int) -> None:
        mesh = self._held.pop(index)
        self._indices.ranges.give_back(*self.commands[index, [FIRST_INDEX, INDEX_COUNT]].tolist())
        vertices = self._vertices_of[mesh.whole]
        vertices.users -= 1
        if not vertices.users:
            self._vertices.ranges.give_back(vertices.start, _vertex_count(mesh))
            del self._vertices_of[mesh.whole]


def _write(buffer: RangeBuffer, pieces: Iterable[tuple[int, Array]]) -> None:
    """Takes starts and rows. Small neighbours are sent together, since each upload costs the driver an allocation."""
    unsent: list[Array] = []
    first = end = 0
    for start, rows in pieces:
        if unsent and (start != end or (end - first) * rows[0].nbytes > tuning.BYTES_PER_UPLOAD):
            buffer.write(first, np.concatenate(unsent))
            unsent = []
        if not unsent:
            first = start
        unsent.append(rows)
        end = start + len(rows)
    if unsent:
        buffer.write(first, np.concatenate(unsent))


def _vertex_count(mesh: Mesh) -> int:
    return mesh.indices.size if mesh.mode == "lines" else len(mesh.positions)


def _indices(mesh: Mesh) -> Integers:
    return np.arange(mesh.indices.size, dtype=np.uint32) if mesh.mode == "lines" else mesh.indices.ravel()


def _packed(mesh: Mesh) -> Bytes:
    """A row of bytes for each vertex."""
    vertices = np.zeros(len(mesh.positions), _VERTEX)
    vertices["colors"] = 255
    for name in _VERTEX.names or ():
        if (attribute := getattr(mesh, name)) is not None:
            vertices[name] = attribute
    if mesh.is_deformed:  # see deform.glsl
        vertices["positions"] = np.arange(len(vertices))[:, None]
    if mesh.mode == "lines":  # each end must know the other: see main.frag
        vertices = vertices[mesh.indices.ravel()]
        vertices["normals"] = vertices["positions"][np.arange(len(vertices)) ^ 1]
    return vertices.view(np.uint8).reshape(len(vertices), -1)
