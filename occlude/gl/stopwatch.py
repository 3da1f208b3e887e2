"""Times stretches of the GPU's work without waiting for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from .context import Context
from .ring import QuerySet, TimestampRing


class Span:
    """One stretch. `seconds` is None until its readings arrive, and 0 where the driver has no usable clock."""

    def __init__(self) -> None:
        self.readings: list[QuerySet[None] | None] = []

    @property
    def seconds(self) -> float | None:
        start, end = self.readings
        if start is None or end is None:
            return 0.0
        return max(int(end.results[0]) - int(start.results[0]), 0) / 1e9 if end.answered else None


class Stopwatch:
    """A span also holds the time for which the GPU was idle because the CPU was still submitting."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._ring: TimestampRing[None] = TimestampRing(context)

    @contextmanager
    def timing(self) -> Iterator[Span]:
        span = Span()
        self._read_clock(span)
        try:
            yield span
        finally:
            self._read_clock(span)

    def poll(self) -> None:
        if self._ring.in_flight:
            self._ring.begin_frame()

    def release(self) -> None:
        self._ring.release()

    def _read_clock(self, span: Span) -> None:
        span.readings.append(self._ring.stamp(None) if self._context.can.timestamps else None)
        self._ring.send()  # or a driver that gathers a frame's work could read the clock after what follows
