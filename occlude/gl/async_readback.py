"""Copies of a buffer's start that are read once a fence says that they are there."""

from collections import deque
from typing import Generic, TypeVar

import moderngl
import numpy as np

from .. import tuning
from ..spatial.types import Integers
from .buffers import copy, new_buffer
from .context import Context
from .fences import Fence

Label = TypeVar("Label")


class AsyncReadback(Generic[Label]):
    """Each copy carries a label, which says what it is a copy of."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.in_flight: deque[tuple[Fence, moderngl.Buffer, Label]] = deque()
        self._spare: list[moderngl.Buffer] = []

    def request(self, source: moderngl.Buffer, words: int, label: Label) -> None:
        if len(self.in_flight) >= tuning.MOST_READBACKS_IN_FLIGHT:
            return
        target = self._spare.pop() if self._spare else new_buffer(self._context)
        if target.size != 4 * words:
            target.orphan(4 * words)
        copy(self._context, source, target, target.size)
        self.in_flight.append((Fence(self._context), target, label))

    def poll(self) -> list[tuple[Integers, Label]]:
        """The words and label of each copy that has arrived, oldest first."""
        arrived: list[tuple[Integers, Label]] = []
        while self.in_flight and self.in_flight[0][0].has_passed():
            fence, buffer, label = self.in_flight.popleft()
            fence.release()
            arrived.append((np.frombuffer(buffer.read(), np.uint32), label))
            self._spare.append(buffer)
        return arrived

    def release(self) -> None:
        for fence, buffer, _ in self.in_flight:
            fence.release()
            buffer.release()
        for buffer in self._spare:
            buffer.release()
