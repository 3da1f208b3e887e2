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
_VERTICES_PER_UPLOAD = 2**15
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
                buffer.orphan(size + size // (2 if self._uploaded else 8))  # most scenes never grow
            self._vertex_count = self._index_count = 0
        self._append(new)
        self._uploaded, self._version = dict(meshes.values), meshes.version

    def release(self) -> None:
        self._api.delete(self._api.DeleteVertexArrays, self.vertex_array)
        self._vertices.release()
        self._indices.release()

    def _append(self, meshes: dict[int, Mesh]) -> None:
        """Small meshes are sent together: each upload costs the driver an allocation."""
        parts: list[tuple[Array, Array]] = []
        sent = self._vertex_count, self._index_count
        for number, (index, mesh) in enumerate(meshes.items(), 1):
            parts.append(_packed(mesh))
            self.commands[index] = mesh.indices.size, 0, self._index_count, self._vertex_count, 0
            self._vertex_count += len(parts[-1][0])
            self._index_count += mesh.indices.size
            if number == len(meshes) or self._vertex_count - sent[0] > _VERTICES_PER_UPLOAD:
                vertices, indices = map(np.concatenate, zip(*parts, strict=True))
                patch(self._context, self._vertices, sent[0] * _VERTEX.itemsize, vertices)
                patch(self._context, self._indices, sent[1] * 4, indices)
                parts, sent = [], (self._vertex_count, self._index_count)


def _packed(mesh: Mesh) -> tuple[Array, Array]:
    """A row of bytes for each vertex, and the indices."""
    vertices = np.zeros(len(mesh.positions), _VERTEX)
    vertices["colors"] = 255
    for name in _VERTEX.names or ():
        if (attribute := getattr(mesh, name)) is not None:
            vertices[name] = attribute
    indices = mesh.indices.ravel()
    if mesh.mode == "lines":  # each end must know the other: see mesh.frag
        vertices, indices = vertices[indices], np.arange(len(indices), dtype=np.uint32)
        vertices["normals"] = vertices["positions"][indices ^ 1]
    return vertices.view(np.uint8).reshape(len(vertices), -1), indices


def _sizes(meshes: dict[int, Mesh]) -> tuple[int, int]:
    return (
        sum(mesh.indices.size if mesh.mode == "lines" else len(mesh.positions) for mesh in meshes.values())
        * _VERTEX.itemsize,
        sum(mesh.indices.nbytes for mesh in meshes.values()),
    )
