"""All of a scene's meshes in one vertex buffer and one index buffer."""

import numpy as np

from .. import tuning
from ..gl.buffers import new_buffer, patch
from ..gl.context import Context
from ..gl.vertex_arrays import VertexArray
from ..scene.mesh import Mesh
from ..scene.registry import Registry
from ..spatial.arrays import grown, joined_columns
from ..spatial.types import Bytes, Integers

# In the order of the locations in placement.glsl; the names are those of Mesh's attributes.
_VERTEX = np.dtype([("positions", "f4", 3), ("normals", "f4", 3), ("uvs", "f4", 2), ("colors", "u1", 4)])
ENTRY_LOCATION = 4


class Geometry:
    """New meshes are appended. When a buffer is full, the live ones are packed into a new one."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.commands: Integers = np.zeros((0, 5), np.uint32)  # per mesh id, for no instances
        self.version = -1  # that of the meshes which it holds
        self._vertices = new_buffer(context, dynamic=False)
        self._indices = new_buffer(context, dynamic=False)
        self._vertex_count = self._index_count = 0
        self._uploaded: dict[int, Mesh] = {}
        self.vertex_array = VertexArray(context, self._indices)
        self.vertex_array.add_attributes(self._vertices, _VERTEX)
        self.vertex_array.add_instance_integer(ENTRY_LOCATION)

    def update(self, meshes: Registry[Mesh]) -> None:
        if meshes.version == self.version:
            return
        if meshes.limit > len(self.commands):
            self.commands = grown(self.commands, 2 * meshes.limit)
        new = {index: mesh for index, mesh in meshes.values.items() if self._uploaded.get(index) is not mesh}
        if not self._has_room(new):
            new = meshes.values
            spare = tuning.SPARE_GEOMETRY_LATER if self._uploaded else tuning.SPARE_GEOMETRY_AT_FIRST
            for buffer, size in zip((self._vertices, self._indices), _sizes(new), strict=True):
                buffer.orphan(size + int(size * spare))
            self._vertex_count = self._index_count = 0
        self._append(new)
        self._uploaded = dict(meshes.values)
        self.version = meshes.version

    def release(self) -> None:
        for part in (self.vertex_array, self._vertices, self._indices):
            part.release()

    def _has_room(self, meshes: dict[int, Mesh]) -> bool:
        vertex_bytes, index_bytes = _sizes(meshes)
        return (
            self._vertex_count * _VERTEX.itemsize + vertex_bytes <= self._vertices.size
            and self._index_count * 4 + index_bytes <= self._indices.size
        )

    def _append(self, meshes: dict[int, Mesh]) -> None:
        """Small meshes are sent together: each upload costs the driver an allocation."""
        unsent: list[tuple[Bytes, Integers]] = []
        unsent_vertices = 0
        for number, (index, mesh) in enumerate(meshes.items(), 1):
            vertices, indices = _packed(mesh)
            self.commands[index] = len(indices), 0, self._index_count, self._vertex_count, 0
            self._vertex_count += len(vertices)
            self._index_count += len(indices)
            unsent.append((vertices, indices))
            unsent_vertices += len(vertices)
            if number == len(meshes) or unsent_vertices > tuning.VERTICES_PER_UPLOAD:
                self._send_last(*joined_columns(*unsent))
                unsent.clear()
                unsent_vertices = 0

    def _send_last(self, vertices: Bytes, indices: Integers) -> None:
        patch(self._context, self._vertices, (self._vertex_count - len(vertices)) * _VERTEX.itemsize, vertices)
        patch(self._context, self._indices, (self._index_count - len(indices)) * 4, indices)


def _packed(mesh: Mesh) -> tuple[Bytes, Integers]:
    """A row of bytes for each vertex, and the indices."""
    vertices = np.zeros(len(mesh.positions), _VERTEX)
    vertices["colors"] = 255
    for name in _VERTEX.names or ():
        if (attribute := getattr(mesh, name)) is not None:
            vertices[name] = attribute
    indices = mesh.indices.ravel()
    if mesh.mode == "lines":  # each end must know the other: see mesh.frag
        vertices = vertices[indices]
        indices = np.arange(len(indices), dtype=np.uint32)
        vertices["normals"] = vertices["positions"][indices ^ 1]
    return vertices.view(np.uint8).reshape(len(vertices), -1), indices


def _sizes(meshes: dict[int, Mesh]) -> tuple[int, int]:
    """The bytes of their vertices, and of their indices."""
    vertices = sum(mesh.indices.size if mesh.mode == "lines" else len(mesh.positions) for mesh in meshes.values())
    return vertices * _VERTEX.itemsize, sum(mesh.indices.nbytes for mesh in meshes.values())
