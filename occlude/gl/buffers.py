"""Writing to buffers without waiting for the GPU."""

from collections.abc import Callable

import moderngl
import numpy as np

from .. import tuning
from ..spatial.types import Array, Integers
from . import enums as GL
from .context import Context
from .unmanaged import unmanaged


def new_buffer(context: Context, dynamic: bool = True) -> moderngl.Buffer:
    """An empty buffer, for `replace` or `orphan` to size."""
    return unmanaged(context.ctx.buffer(reserve=4, dynamic=dynamic))


def replace(buffer: moderngl.Buffer, data: Array, room: int = 0) -> None:
    """Gives the buffer new storage of at least `room` bytes, so that draws in flight keep the old and nothing waits."""
    needed = max(data.nbytes, room, tuning.SMALLEST_BUFFER)
    # Drivers recycle storage only while its size stays the same.
    still_fits = needed <= buffer.size <= needed * tuning.MOST_BUFFER_SLACK
    buffer.orphan(buffer.size if still_fits else 1 << needed.bit_length())
    buffer.write(data)


def copy(
    context: Context, source: moderngl.Buffer, target: moderngl.Buffer, size: int, offset: int = 0, start: int = 0
) -> None:
    """Has the GPU copy from `start` in `source` to `offset` in `target`."""
    context.api.BindBuffer(GL.ARRAY_BUFFER, source.glo)
    context.state.copy_buffer.set(target.glo)
    context.api.CopyBufferSubData(GL.ARRAY_BUFFER, GL.COPY_WRITE_BUFFER, start, offset, size)


def patch(context: Context, buffer: moderngl.Buffer, offset: int, data: Array) -> None:
    """Changes part of a buffer that draws in flight may read. A direct write could wait for them."""
    replace(context.staging, data)
    copy(context, context.staging, buffer, data.nbytes, offset)


def patch_rows(
    context: Context,
    buffer: moderngl.Buffer,
    rows: Array,
    changed: Integers,
    convert: Callable[[Array], Array] = np.asarray,
    offset: int = 0,
) -> None:
    """Brings the buffer's copy of `rows` up to date. `changed` lists row numbers in rising order.

    `convert` gives rows as the buffer holds them, in as many bytes. The copy starts at `offset` bytes.
    """
    if not len(changed):
        return
    gaps = (np.diff(changed) > tuning.LONGEST_UPLOADED_GAP).nonzero()[0]
    firsts = [changed[0], *changed[gaps + 1]]
    lasts = [*changed[gaps], changed[-1]]
    for first, last in zip(firsts, lasts, strict=True):
        patch(context, buffer, offset + int(first) * rows[0].nbytes, convert(rows[first : last + 1]))
