"""Writing to buffers without waiting for the GPU."""

import moderngl

from ..scene.arrays import Array


def replace(buffer: moderngl.Buffer, data: Array) -> None:
    """Gives the buffer new storage, so that draws in flight keep the old and nothing waits."""
    # A size that stays the same lets drivers recycle the storage.
    buffer.orphan(1 << max(data.nbytes, 4096).bit_length())
    buffer.write(data)
