"""Queries in flight, and the only place in a frame that reads their results.

A result is read only after GL_QUERY_RESULT_AVAILABLE has said so for that very query, since some
drivers do not keep the order that the specification promises. A name is reused only after that.

A fence says when to look. Asking earlier is useless, and on some drivers it hides a finished
result for several polls or ends in a wait.
"""

import ctypes
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import repeat
from typing import Generic, TypeVar

import numpy as np

from .. import tuning
from ..spatial.types import Array
from . import enums as GL
from .api import in_turn
from .context import Context
from .fences import Fence

Question = TypeVar("Question")


@dataclass(eq=False)
class QuerySet(Generic[Question]):
    """Queries that were issued together. Only the ring writes to it."""

    names: list[int]
    question: Question  # what the issuer needs in order to understand the results
    frame: int
    kept: bool  # whether its frame has a place in the ring, so that its results may be learnt from
    answered: bool = False
    results: Array = field(default_factory=lambda: np.zeros(0, bool))  # for each query, whether a sample passed


class Ring(Generic[Question]):
    """Keeps the answers of up to `size` frames in flight.

    When the GPU is further behind than that, new frames still get queries to predicate on, but
    their answers are not to be acted on. Dropping the oldest instead would mean that none ever arrived.
    """

    def __init__(self, context: Context, size: int) -> None:
        self._context = context
        self._api = context.api
        self.size = size
        self.frame = 0
        self.latency = 0  # how many frames old the latest answer was
        self.in_flight: deque[QuerySet[Question]] = deque()
        self._limit = tuning.MOST_QUERIES_IN_FLIGHT if context.can.query else 0
        self._names: list[int] = []
        self._free: list[int] = []
        self._free_next_frame: list[int] = []  # answered, but a predicate of this frame may still name them
        self._kept_frames: deque[int] = deque()
        self._fences: deque[tuple[Fence, int]] = deque()  # each with the number of batches since the one before
        self._unfenced = 0  # batches after the last fence
        self._past_a_fence = 0  # batches, from the oldest on, that the GPU has finished

    @property
    def spare(self) -> int:
        """How many more queries can be issued now."""
        return len(self._free) + self._limit - len(self._names)

    @property
    def frames_in_flight(self) -> int:
        return len(self._kept_frames)

    @property
    def keeps_this_frame(self) -> bool:
        """Whether the frame has a place in the ring, or can still get one."""
        return self.frame in self._kept_frames or len(self._kept_frames) < self.size

    @property
    def oldest_frame(self) -> int:
        """All frames before this one have been answered."""
        return self.in_flight[0].frame if self.in_flight else self.frame + 1

    def begin_frame(self) -> list[QuerySet[Question]]:
        """Returns the batches of earlier frames that have been answered."""
        self.frame += 1
        answered = self.poll()
        self._free += self._free_next_frame
        self._free_next_frame.clear()
        return answered

    @contextmanager
    def issuing(self, count: int, question: Question) -> Iterator[QuerySet[Question]]:
        """Gives names for 1 to `spare` queries, all of which the caller must issue. Call `send` afterwards."""
        if self.keeps_this_frame and self.frame not in self._kept_frames:
            self._kept_frames.append(self.frame)
        batch = QuerySet(self._take_names(count), question, self.frame, self.frame in self._kept_frames)
        try:
            yield batch
        except BaseException:  # some are in flight and some are not, so no poll could vouch for them
            self._names = sorted(set(self._names) - set(batch.names))
            self._api.delete(self._api.DeleteQueries, *batch.names)
            raise
        self.in_flight.append(batch)
        self._unfenced += 1

    def send(self) -> None:
        """Starts the GPU on the batches issued so far, and places the fence that tells when they are done."""
        if self._unfenced:
            self._fences.append((Fence(self._context), self._unfenced))
            self._unfenced = 0

    def poll(self) -> list[QuerySet[Question]]:
        """The batches whose answers have arrived since the last poll, oldest first."""
        while self._fences and self._fences[0][0].has_passed():
            fence, batches = self._fences.popleft()
            fence.release()
            self._past_a_fence += batches
        if self._past_a_fence and self._context.can.query_buffers:
            self._context.state.query_buffer.set(0)  # or the result would be written there
        answered = []
        while self._past_a_fence and all(self._ask(self.in_flight[0].names, GL.QUERY_RESULT_AVAILABLE)):
            self._past_a_fence -= 1
            batch = self.in_flight.popleft()
            self._free_next_frame += batch.names
            self.latency = self.frame - batch.frame
            batch.kept |= self.latency == 0  # an answer within its own frame needs no place in the ring
            batch.results = self._read(batch.names)
            batch.answered = True
            answered.append(batch)
        while self._kept_frames and self._kept_frames[0] < self.oldest_frame:
            self._kept_frames.popleft()
        return answered

    def release(self) -> None:
        self._api.delete(self._api.DeleteQueries, *self._names)
        for fence, _ in self._fences:
            fence.release()

    def _take_names(self, count: int) -> list[int]:
        if (missing := count - len(self._free)) > 0:
            fresh = (ctypes.c_uint * missing)()
            self._api.GenQueries(missing, fresh)
            self._names += fresh
            self._free += fresh
        names = self._free[:count]
        del self._free[:count]
        return names

    def _ask(self, names: list[int], parameter: int) -> "array[int]":
        values = array("I", bytes(4 * len(names)))
        first, _ = values.buffer_info()
        in_turn(map(self._api.GetQueryObjectuiv, names, repeat(parameter), range(first, first + 4 * len(names), 4)))
        return values

    def _read(self, names: list[int]) -> Array:
        return np.frombuffer(self._ask(names, GL.QUERY_RESULT), np.uint32) != 0


class TimestampRing(Ring[Question]):
    """Each batch is one reading of the GPU's clock, in nanoseconds."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, tuning.TIMED_FRAMES_IN_FLIGHT)

    def stamp(self, question: Question) -> QuerySet[Question] | None:
        """Notes the time at which the GPU has finished all that was submitted; None if no query is left."""
        if not self.spare:
            return None
        with self.issuing(1, question) as batch:
            self._api.QueryCounter(batch.names[0], GL.TIMESTAMP)
        return batch

    def _read(self, names: list[int]) -> Array:
        nanoseconds = ctypes.c_uint64()
        self._api.GetQueryObjectui64v(names[0], GL.QUERY_RESULT, ctypes.byref(nanoseconds))
        return np.array([nanoseconds.value], np.uint64)
