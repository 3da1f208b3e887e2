"""Writing to buffers without waiting for the GPU."""

import moderngl
import numpy as np

from ..gl import enums as GL
from ..gl.context import Context
from ..scene.arrays import Array

_GAP = 256  # unchanged rows that are cheaper to upload than to skip with another call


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


def patch_rows(context: Context, buffer: moderngl.Buffer, rows: Array, is_changed: Array) -> None:
    """Brings the buffer's copy of `rows` up to date."""
    changed = is_changed.nonzero()[0]
    if len(changed):
        breaks = (np.diff(changed) > _GAP).nonzero()[0]
        for first, last in zip([changed[0], *changed[breaks + 1]], [*changed[breaks], changed[-1]], strict=True):
            patch(context, buffer, int(first) * rows[0].nbytes, rows[first : last + 1])
