"""Times the phases of frames on the CPU and the GPU, and labels them for graphics debuggers."""

import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter

from ..stats import FrameStats, Phase, PhaseName
from . import enums as GL
from .context import Context
from .ring import TimestampRing


class Timeline:
    """Keeps the latest frames' statistics, with their phases filled in."""

    def __init__(self, frames: int) -> None:
        self.frames: deque[FrameStats] = deque(maxlen=frames)
        self.driver = ""
        self.timer_doubt: str | None = "nothing has been drawn"
        self._context: Context | None = None
        self._timers: TimestampRing[Phase | None] | None = None  # a reading's question is the phase that it ends
        self._open: Phase | None = None
        self._last_stamp = 0
        self._finalizer: weakref.finalize[..., Timeline] | None = None

    @contextmanager
    def following(self, context: Context, stats: FrameStats) -> Iterator[Callable[[PhaseName], None]]:
        """The scope of one frame. It gives the function that ends one phase and begins the next."""
        if self._context is None:
            self._attach(context)
        if not self.frames or self.frames[-1] is not stats:
            self.frames.append(stats)
        self._collect()
        try:
            self._begin_phase(context, stats, "update")
            yield partial(self._begin_phase, context, stats)
        finally:
            self._end_phase(context)
            if self._timers:
                self._timers.send()

    def release(self) -> None:
        if self._context and self._timers and self._finalizer and self._finalizer.detach():
            self._context.detach(self._timers.release)
        self._context = self._timers = None

    def _attach(self, context: Context) -> None:
        self._context = context
        self.driver = context.can.driver
        self.timer_doubt = context.can.timer_doubt
        if self.timer_doubt is None:
            self._timers = TimestampRing(Context.attach(context.ctx))
            self._finalizer = weakref.finalize(self, context.abandon, self._timers.release)

    def _begin_phase(self, context: Context, stats: FrameStats, name: PhaseName) -> None:
        self._open = Phase(name, self._end_phase(context))
        stats.phases += (self._open,)
        if context.can.debug_groups:
            context.api.PushDebugGroup(GL.DEBUG_SOURCE_APPLICATION, 0, -1, f"occlude: {name}".encode())

    def _end_phase(self, context: Context) -> float:
        """Returns the time at which it ended."""
        now = perf_counter()
        ended = self._open
        self._open = None
        if ended:
            ended.cpu_ms = (now - ended.start) * 1e3
            if context.can.debug_groups:
                context.api.PopDebugGroup()
        if self._timers:
            self._timers.stamp(ended)
        return now

    def _collect(self) -> None:
        """Each timestamp ends the phase that began with the one before."""
        for batch in self._timers.begin_frame() if self._timers else ():
            stamp = int(batch.results[0])
            if batch.question and stamp >= self._last_stamp:
                batch.question.gpu_ms = (stamp - self._last_stamp) / 1e6
            self._last_stamp = stamp
