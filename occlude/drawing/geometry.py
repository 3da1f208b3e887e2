"""All of a scene's meshes in one vertex buffer and one index buffer."""

import numpy as np

from ..gl import enums as GL
from ..gl.context import Context
from ..scene.arrays import Array, grown
from ..scene.mesh import Mesh
from ..scene.registry import Registry
from .buffers import patch

# In the order of the locations in placement.glsl; the names are those of Mesh's attributes.
_VERTEX = np.dtype([("positions", "f4", 3), ("normals", "f4", 3), ("uvs", "f4", 2), ("colors", "u1", 4)])
SLOT_LOCATION = 4
INDEX_COUNT, INSTANCE_COUNT, FIRST_INDEX, BASE_VERTEX, FIRST_INSTANCE = range(5)


class Geometry:
    """New meshes are appended. When a buffer is full, the live ones are packed into a new one."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._api = api = context.api
        self.commands: Array = np.zeros((0, 5), np.uint32)  # per mesh id, as glDrawElementsIndirect reads them
        self._vertices = context.ctx.buffer(reserve=4)
        self._indices = context.ctx.buffer(reserve=4)
        self._vertex_count = self._index_count = 0
        self._uploaded: dict[int, Mesh] = {}
        self._version = -1
        self.vertex_array = api.create(api.GenVertexArrays)
        context.state.vertex_array.set(self.vertex_array)
        api.BindBuffer(GL.ELEMENT_ARRAY_BUFFER, self._indices.glo)
        api.BindBuffer(GL.ARRAY_BUFFER, self._vertices.glo)
        for location, (kind, offset, *_) in enumerate((_VERTEX.fields or {}).values()):
            is_bytes = kind.base == np.uint8
            gl_type = GL.UNSIGNED_BYTE if is_bytes else GL.FLOAT
            api.VertexAttribPointer(location, kind.shape[0], gl_type, is_bytes, _VERTEX.itemsize, offset)
            api.EnableVertexAttribArray(location)
        api.EnableVertexAttribArray(SLOT_LOCATION)
        api.VertexAttribDivisor(SLOT_LOCATION, 1)

    def update(self, meshes: Registry[Mesh]) -> None:
        if meshes.version == self._version:
            return
        if meshes.limit > len(self.commands):
            self.commands = grown(self.commands, 2 * meshes.limit)
        new = {index: mesh for index, mesh in meshes.values.items() if self._uploaded.get(index) is not mesh}
        vertex_bytes, index_bytes = _sizes(new)
        if (
            self._vertex_count * _VERTEX.itemsize + vertex_bytes > self._vertices.size
            or self._index_count * 4 + index_bytes > self._indices.size
        ):
            new = meshes.values
            for buffer, size in zip((self._vertices, self._indices), _sizes(new), strict=True):
                buffer.orphan(size * 3 // 2)
            self._vertex_count = self._index_count = 0
        for index, mesh in new.items():
            self._append(index, mesh)
        self._uploaded, self._version = dict(meshes.values), meshes.version

    def release(self) -> None:
        self._api.delete(self._api.DeleteVertexArrays, self.vertex_array)
        self._vertices.release()
        self._indices.release()

    def _append(self, index: int, mesh: Mesh) -> None:
        vertices = np.zeros(len(mesh.positions), _VERTEX)
        vertices["colors"] = 255
        for name in _VERTEX.names or ():
            if (attribute := getattr(mesh, name)) is not None:
                vertices[name] = attribute
        indices = mesh.indices
        if mesh.mode == "lines":  # each end must know the other: see mesh.frag
            vertices, indices = vertices[indices.ravel()], np.arange(indices.size, dtype=np.uint32)
            vertices["normals"] = vertices["positions"][indices ^ 1]
        patch(self._context, self._vertices, self._vertex_count * _VERTEX.itemsize, vertices.view(np.uint8))
        patch(self._context, self._indices, self._index_count * 4, indices)
        self.commands[index] = mesh.indices.size, 0, self._index_count, self._vertex_count, 0
        self._vertex_count += len(vertices)
        self._index_count += mesh.indices.size


def _sizes(meshes: dict[int, Mesh]) -> tuple[int, int]:
    return (
        sum(mesh.indices.size if mesh.mode == "lines" else len(mesh.positions) for mesh in meshes.values())
        * _VERTEX.itemsize,
        sum(mesh.indices.nbytes for mesh in meshes.values()),
    )
