"""Occlusion queries in flight, and the only place that reads their results.

A result is read only after GL_QUERY_RESULT_AVAILABLE has said so, and a name is reused only
after that. Queries of one target finish in order, so one poll of the last covers a batch.
"""

import ctypes
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import repeat
from numbers import Integral
from typing import Any

import numpy as np

from ..scene.arrays import Array
from . import enums as GL
from .api import in_turn
from .context import Context

MOST_QUERIES = 32768  # in flight at once


@dataclass(eq=False)
class Batch:
    """Queries that were issued together."""

    names: list[int]
    frame: int
    kept: bool  # whether its frame has a place in the ring
    tag: Any = None
    answered: bool = False
    passed: Array = field(default_factory=lambda: np.zeros(0, bool))  # for each query


def checked_size(size: object, what: str) -> int:
    if not isinstance(size, Integral) or isinstance(size, bool) or int(size) < 1:
        raise ValueError(f"{what} must be a whole number of at least 1, not {size!r}")
    return int(size)


class Ring:
    """Keeps the answers of up to `size` frames in flight.

    When the GPU is further behind than that, new frames still get queries to predicate on, but
    their answers are not to be acted on. Dropping the oldest instead would mean that none ever arrived.
    """

    def __init__(self, context: Context, size: int) -> None:
        self._context, self._api = context, context.api
        self.size = size
        self.frame = 0
        self.latency = 0  # how many frames old the latest answer was
        self._limit = MOST_QUERIES if context.can_query else 0
        self._names: list[int] = []
        self._free: list[int] = []
        self._spent: list[int] = []  # answered, but a predicate of this frame may still name them
        self.in_flight: deque[Batch] = deque()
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

    def begin_frame(self) -> list[Batch]:
        """Returns the batches of earlier frames that have been answered."""
        self.frame += 1
        answered = self.poll()
        self._free += self._spent
        self._spent.clear()
        return answered

    @contextmanager
    def issuing(self, count: int) -> Iterator[Batch]:
        """Names for 1 to `spare` queries, all of which the caller must issue, in order."""
        missing = count - len(self._free)
        if missing > 0:
            fresh = (ctypes.c_uint * missing)()
            self._api.GenQueries(missing, fresh)
            self._names += fresh
            self._free += fresh
        if self.frame not in self._kept_frames and len(self._kept_frames) < self.size:
            self._kept_frames.append(self.frame)
        batch = Batch(self._free[:count], self.frame, self.frame in self._kept_frames)
        del self._free[:count]
        try:
            yield batch
        except BaseException:  # some are in flight and some are not, so no poll could vouch for them
            self._names = sorted(set(self._names) - set(batch.names))
            self._api.delete(self._api.DeleteQueries, *batch.names)
            raise
        self.in_flight.append(batch)

    def poll(self) -> list[Batch]:
        """The batches whose answers have arrived since the last poll, oldest first."""
        if self.in_flight and self._context.query_buffers:
            self._context.state.query_buffer.set(0)  # or the result would be written there
        answered = []
        get, result = self._api.GetQueryObjectuiv, (ctypes.c_uint * 1)()
        while self.in_flight:
            batch = self.in_flight[0]
            get(batch.names[-1], GL.QUERY_RESULT_AVAILABLE, result)
            if not result[0]:
                break
            self.in_flight.popleft()
            self._spent += batch.names
            self.latency = self.frame - batch.frame
            batch.kept |= not self.latency
            batch.passed, batch.answered = self._read(batch.names), True
            answered.append(batch)
        while self._kept_frames and self._kept_frames[0] < self.oldest_frame:
            self._kept_frames.popleft()
        return answered

    def release(self) -> None:
        self._api.delete(self._api.DeleteQueries, *self._names)

    def _read(self, names: list[int]) -> Array:
        results = np.empty(len(names), np.uint32)
        address = results.__array_interface__["data"][0]
        in_turn(
            map(
                self._api.GetQueryObjectuiv, names, repeat(GL.QUERY_RESULT), range(address, address + results.nbytes, 4)
            )
        )
        return results != 0
