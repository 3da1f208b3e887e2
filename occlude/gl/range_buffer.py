"""A buffer whose ranges are taken and freed one by one. It grows by a copy that is spread over frames."""

import math

import moderngl

from .. import tuning
from ..spatial.free_ranges import FreeRanges
from ..spatial.types import Array
from .buffers import copy, new_buffer, patch
from .context import Context


class RangeBuffer:
    """Take ranges from `ranges`, call `make_room`, and then write them. `buffer` may be another after `make_room`."""

    def __init__(self, context: Context, item_bytes: int) -> None:
        self._context = context
        self._item_bytes = item_bytes
        self.ranges = FreeRanges()
        self.buffer = new_buffer(context, dynamic=False)
        self._written = 0  # bytes. All that has to be kept lies below
        self._larger: moderngl.Buffer | None = None  # which is to take over
        self._copied = 0  # bytes
        self._is_unused = False  # by the GPU, so that a write cannot wait

    @property
    def is_growing(self) -> bool:
        return self._larger is not None

    def make_room(self) -> None:
        """Call it in every frame while it is growing."""
        needed = self.ranges.end * self._item_bytes
        self._written = min(self._written, needed)
        self._is_unused = False
        if self._larger and needed > self._larger.size:
            self._drop_larger()
        if not self._larger and needed > self.buffer.size * tuning.FULL_GEOMETRY:
            spare = tuning.SPARE_GEOMETRY_LATER if self._written else tuning.SPARE_GEOMETRY_AT_FIRST
            self._larger = new_buffer(self._context, dynamic=False)
            self._larger.orphan(math.ceil(needed * (1 + spare) / tuning.SMALLEST_BUFFER) * tuning.SMALLEST_BUFFER)
            self._copied = 0
        if self._larger:
            self._copy_towards(
                self._larger, self._written if needed > self.buffer.size else tuning.BYTES_COPIED_A_FRAME
            )

    def write(self, start: int, data: Array) -> None:
        offset = start * self._item_bytes
        if self._is_unused:
            self.buffer.write(data, offset)  # which spares a large scene one copy
        else:
            patch(self._context, self.buffer, offset, data)
        self._written = max(self._written, offset + data.nbytes)
        if self._larger and offset < self._copied:
            copy(self._context, self.buffer, self._larger, data.nbytes, offset, offset)

    def release(self) -> None:
        self._drop_larger()
        self.buffer.release()

    def _copy_towards(self, larger: moderngl.Buffer, most: int) -> None:
        if (size := min(self._written - self._copied, most)) > 0:
            copy(self._context, self.buffer, larger, size, self._copied, self._copied)
            self._copied += size
        if self._copied >= self._written:
            self._release(self.buffer)
            self.buffer = larger
            self._is_unused = not self._copied
            self._larger = None

    def _drop_larger(self) -> None:
        if self._larger:
            self._release(self._larger)
            self._larger = None

    def _release(self, buffer: moderngl.Buffer) -> None:
        self._context.state.copy_buffer.expect_change()  # deleting unbinds it, and its name may be used again
        buffer.release()
