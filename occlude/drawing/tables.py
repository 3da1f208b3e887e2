"""Rows for each object, which vertex shaders read by slot."""

from ..errors import ContextError
from ..gl.buffers import patch_rows
from ..gl.context import Context
from ..gl.textures import BufferTexture
from ..scene.objects import ObjectTable
from ..spatial.types import Array
from .batching import SLOT_BITS


class ObjectRows:
    """A buffer texture that follows one column of the object table."""

    def __init__(self, context: Context, unit: int, unsigned: bool) -> None:
        self._context = context
        self.texture = BufferTexture(context, unit, unsigned)
        self._version = -1
        self.row_bytes = 0

    def update(self, objects: ObjectTable, rows: Array) -> None:
        row_bytes = rows.strides[0]
        if row_bytes != self.row_bytes or self.texture.buffer.size < objects.used * row_bytes:
            self._upload_all(rows, objects.used)
        elif objects.version != self._version:
            patch_rows(self._context, self.texture.buffer, rows, objects.changed_since(self._version))
        self._version = objects.version
        self.row_bytes = row_bytes

    def release(self) -> None:
        self.texture.release()

    def _upload_all(self, rows: Array, used: int) -> None:
        limit = min(self._context.can.most_buffer_texels * 16 // rows[0].nbytes, 2**SLOT_BITS)
        if used > limit:
            raise ContextError(f"{used - 1} objects are over the limit of {limit - 1} on this driver")
        self.texture.resize(rows[:limit].nbytes)
        self.texture.buffer.write(rows[:used])
