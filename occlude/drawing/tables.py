"""Per-item rows that vertex shaders read by slot."""

from ..errors import ContextError
from ..gl import enums as GL
from ..gl.context import Context
from ..scene.arrays import Array
from ..scene.items import Items
from .batching import SLOT_BITS
from .buffers import patch_rows


class Table:
    """A buffer texture that follows one of the items' columns."""

    def __init__(self, context: Context, unit: int, texel_format: int) -> None:
        self._context, self._unit, self._format = context, unit, texel_format
        self._buffer = context.ctx.buffer(reserve=4, dynamic=True)
        self._texture = context.api.create(context.api.GenTextures)
        self._version, self._row_bytes = -1, 0

    def update(self, items: Items, rows: Array) -> None:
        row_bytes = rows[0].nbytes
        if row_bytes != self._row_bytes or self._buffer.size < items.used * row_bytes:
            self._upload_all(rows, items.used)
        elif items.version != self._version:
            patch_rows(self._context, self._buffer, rows, items.bvh.written[: items.used] > self._version)
        self._version, self._row_bytes = items.version, row_bytes

    def bind(self) -> None:
        self._context.state.texture(self._unit, GL.TEXTURE_BUFFER).set(self._texture)

    def release(self) -> None:
        self._context.api.delete(self._context.api.DeleteTextures, self._texture)
        self._buffer.release()

    def _upload_all(self, rows: Array, used: int) -> None:
        api = self._context.api
        if used > (limit := min(api.integer(GL.MAX_TEXTURE_BUFFER_SIZE) * 16 // rows[0].nbytes, 2**SLOT_BITS)):
            raise ContextError(f"{used - 1} objects are over the limit of {limit - 1} on this driver")
        self._buffer.orphan(rows[:limit].nbytes)
        self._buffer.write(rows[:used])
        self.bind()
        self._context.state.active_texture.set(GL.TEXTURE0 + self._unit)
        api.TexBuffer(GL.TEXTURE_BUFFER, self._format, self._buffer.glo)
