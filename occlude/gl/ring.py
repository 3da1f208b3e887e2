"""Queries in flight, and the only place in a frame that reads their results.

A result is read only after GL_QUERY_RESULT_AVAILABLE has said so, and a name is reused only
after that. Queries of one target finish in order, so one poll of the last covers a batch.
"""

import ctypes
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

Question = TypeVar("Question")


@dataclass(eq=False)
class QueryBatch(Generic[Question]):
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
        self.in_flight: deque[QueryBatch[Question]] = deque()
        self._limit = tuning.MOST_QUERIES_IN_FLIGHT if context.can.query else 0
        self._names: list[int] = []
        self._free: list[int] = []
        self._spent: list[int] = []  # answered, but a predicate of this frame may still name them
        self._kept_frames: deque[int] = deque()

    @property
    def spare(self) -> int:
        """How many more queries can be issued now."""
        return len(self._free) + self._limit - len(self._names)

    @property
    def frames_in_flight(self) -> int:
        return len(self._kept_frames)

    @property
    def oldest_frame(self) -> int:
        """All frames before this one have been answered."""
        return self.in_flight[0].frame if self.in_flight else self.frame + 1

    def begin_frame(self) -> list[QueryBatch[Question]]:
        """Returns the batches of earlier frames that have been answered."""
        self.frame += 1
        answered = self.poll()
        self._free += self._spent
        self._spent.clear()
        return answered

    @contextmanager
    def issuing(self, count: int, question: Question) -> Iterator[QueryBatch[Question]]:
        """Gives names for 1 to `spare` queries, all of which the caller must issue, in order."""
        if self.frame not in self._kept_frames and len(self._kept_frames) < self.size:
            self._kept_frames.append(self.frame)
        batch = QueryBatch(self._take_names(count), question, self.frame, self.frame in self._kept_frames)
        try:
            yield batch
        except BaseException:  # some are in flight and some are not, so no poll could vouch for them
            self._names = sorted(set(self._names) - set(batch.names))
            self._api.delete(self._api.DeleteQueries, *batch.names)
            raise
        self.in_flight.append(batch)

    def poll(self) -> list[QueryBatch[Question]]:
        """The batches whose answers have arrived since the last poll, oldest first."""
        if self.in_flight and self._context.can.query_buffers:
            self._context.state.query_buffer.set(0)  # or the result would be written there
        answered = []
        while self.in_flight and self._is_available(self.in_flight[0]):
            batch = self.in_flight.popleft()
            self._spent += batch.names
            self.latency = self.frame - batch.frame
            batch.kept |= self.latency == 0
            batch.results = self._read(batch.names)
            batch.answered = True
            answered.append(batch)
        while self._kept_frames and self._kept_frames[0] < self.oldest_frame:
            self._kept_frames.popleft()
        return answered

    def release(self) -> None:
        self._api.delete(self._api.DeleteQueries, *self._names)

    def _take_names(self, count: int) -> list[int]:
        if (missing := count - len(self._free)) > 0:
            fresh = (ctypes.c_uint * missing)()
            self._api.GenQueries(missing, fresh)
            self._names += fresh
            self._free += fresh
        names = self._free[:count]
        del self._free[:count]
        return names

    def _is_available(self, batch: QueryBatch[Question]) -> bool:
        return bool(self._api.ask(self._api.GetQueryObjectuiv, batch.names[-1], GL.QUERY_RESULT_AVAILABLE))

    def _read(self, names: list[int]) -> Array:
        results = np.empty(len(names), np.uint32)
        first = results.__array_interface__["data"][0]
        addresses = range(first, first + results.nbytes, results.itemsize)
        in_turn(map(self._api.GetQueryObjectuiv, names, repeat(GL.QUERY_RESULT), addresses))
        return results != 0
