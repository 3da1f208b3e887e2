"""Copies of a buffer's start that are read once a fence says that they are there."""

from collections import deque
from typing import Any

import moderngl
import numpy as np

from ..scene.arrays import Array
from . import enums as GL
from .context import Context

MOST_IN_FLIGHT = 32  # past this, a frame's results are lost


class Mailbox:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.in_flight: deque[tuple[int, moderngl.Buffer, Any]] = deque()
        self._spare: list[moderngl.Buffer] = []

    def post(self, source: moderngl.Buffer, words: int, tag: object) -> None:
        if len(self.in_flight) >= MOST_IN_FLIGHT:
            return
        api = self._context.api
        copy = self._spare.pop() if self._spare else self._context.ctx.buffer(reserve=4 * words, dynamic=True)
        if copy.size != 4 * words:
            copy.orphan(4 * words)
        api.BindBuffer(GL.ARRAY_BUFFER, source.glo)
        self._context.state.copy_buffer.set(copy.glo)
        api.CopyBufferSubData(GL.ARRAY_BUFFER, GL.COPY_WRITE_BUFFER, 0, 0, copy.size)
        self.in_flight.append((api.FenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0), copy, tag))
        api.Flush()

    def collect(self) -> list[tuple[Array, Any]]:
        """The words and tag of each copy that has arrived, oldest first."""
        api, arrived = self._context.api, []
        while self.in_flight and api.ClientWaitSync(self.in_flight[0][0], 0, 0) != GL.TIMEOUT_EXPIRED:
            fence, copy, tag = self.in_flight.popleft()
            api.DeleteSync(fence)
            arrived.append((np.frombuffer(copy.read(), np.uint32), tag))
            self._spare.append(copy)
        return arrived

    def release(self) -> None:
        for fence, copy, _ in self.in_flight:
            self._context.api.DeleteSync(fence)
            self._spare.append(copy)
        for copy in self._spare:
            copy.release()
