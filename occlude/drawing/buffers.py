"""Writing to buffers without waiting for the GPU."""

import moderngl

from ..gl import enums as GL
from ..gl.context import Context
from ..scene.arrays import Array


def replace(buffer: moderngl.Buffer, data: Array) -> None:
    """Gives the buffer new storage, so that draws in flight keep the old and nothing waits."""
    # A size that stays the same lets drivers recycle the storage.
    buffer.orphan(1 << max(data.nbytes, 4096).bit_length())
    buffer.write(data)


def patch(context: Context, buffer: moderngl.Buffer, offset: int, data: Array) -> None:
    """Changes part of a buffer that draws in flight may read. A direct write could wait for them."""
    replace(context.staging, data)
    context.state.copy_buffer.set(buffer.glo)
    context.api.CopyBufferSubData(GL.ARRAY_BUFFER, GL.COPY_WRITE_BUFFER, 0, offset, data.nbytes)
