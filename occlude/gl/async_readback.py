"""Copies of a buffer's start that are read once a fence says that they are there."""

from collections import deque
from typing import Generic, TypeVar

import moderngl

from .. import tuning
from . import enums as GL
from .buffers import copy
from .context import Context
from .fences import Fence
from .unmanaged import unmanaged

Label = TypeVar("Label")


class AsyncReadback(Generic[Label]):
    """Each copy carries a label, which says what it is a copy of."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.in_flight: deque[tuple[Fence, moderngl.Buffer, Label]] = deque()
        self._spare: list[moderngl.Buffer] = []

    def request(self, source: moderngl.Buffer, size: int, label: Label) -> None:
        if len(self.in_flight) >= tuning.MOST_READBACKS_IN_FLIGHT:
            return
        while self._spare and self._spare[-1].size != size:
            self._spare.pop().release()
        target = self._spare.pop() if self._spare else self._new_buffer(size)
        copy(self._context, source, target, size)
        self.in_flight.append((Fence(self._context), target, label))

    def poll(self) -> list[tuple[bytes, Label]]:
        """The bytes and label of each copy that has arrived, oldest first."""
        arrived = []
        while self.in_flight and self.in_flight[0][0].has_passed():
            fence, buffer, label = self.in_flight.popleft()
            fence.release()
            arrived.append((buffer.read(), label))
            self._spare.append(buffer)
        return arrived

    def release(self) -> None:
        for fence, buffer, _ in self.in_flight:
            fence.release()
            buffer.release()
        for buffer in self._spare:
            buffer.release()

    def _new_buffer(self, size: int) -> moderngl.Buffer:
        """With any other usage, some drivers keep it in video memory, and a read queues a copy and waits for it."""
        buffer = unmanaged(self._context.ctx.buffer(reserve=size))
        self._context.api.BindBuffer(GL.ARRAY_BUFFER, buffer.glo)
        self._context.api.BufferData(GL.ARRAY_BUFFER, size, None, GL.STREAM_READ)
        return buffer
