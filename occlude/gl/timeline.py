"""Times the phases of frames on the CPU and the GPU, and labels them for graphics debuggers."""

import ctypes
import re
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import numpy as np

from ..scene.arrays import Array
from ..stats import FrameStats, Phase
from . import enums as GL
from .api import Api
from .context import Context
from .ring import Ring

_TIMED_FRAMES_IN_FLIGHT = 16


def timer_doubt(api: Api) -> str | None:
    """Why this driver's GPU timers cannot be trusted; None if they can."""
    if re.search(rb"llvmpipe|softpipe|swiftshader|software|basic render", api.GetString(GL.RENDERER), re.IGNORECASE):
        return "a software renderer's timers miss most of its work"
    if re.search(rb"Metal|APPLE|INTEL-|ATI-|NVIDIA-", api.GetString(GL.VERSION)):
        return "macOS's timestamps are unreliable"
    if api.ask(api.GetQueryiv, GL.TIMESTAMP, GL.QUERY_COUNTER_BITS) < 32:
        return "the driver has no timestamp counter"
    return None


class _TimerRing(Ring):
    def _read(self, names: list[int]) -> Array:
        nanoseconds = ctypes.c_uint64()
        self._api.GetQueryObjectui64v(names[0], GL.QUERY_RESULT, ctypes.byref(nanoseconds))
        return np.array([nanoseconds.value], np.uint64)


class Timeline:
    """Keeps the latest frames' statistics, with their phases filled in."""

    def __init__(self, frames: int) -> None:
        self.frames: deque[FrameStats] = deque(maxlen=frames)
        self.driver = ""
        self.timer_doubt: str | None = "nothing has been drawn"
        self._context: Context | None = None
        self._timers: _TimerRing | None = None
        self._open: Phase | None = None
        self._last_stamp = 0
        self._finalizer: weakref.finalize[..., Timeline] | None = None

    @contextmanager
    def following(self, context: Context, stats: FrameStats) -> Iterator[None]:
        """Listens to `context.mark` for one frame."""
        if self._context is None:
            self._attach(context)
        if not self.frames or self.frames[-1] is not stats:
            self.frames.append(stats)
        self._collect()
        outer, context.mark = context.mark, lambda name: self._mark(context, stats, name)
        try:
            context.mark("update")
            yield
        finally:
            context.mark = outer
            self._mark(context, stats, None)

    def release(self) -> None:
        if self._context and self._timers and self._finalizer and self._finalizer.detach():
            self._context.detach(self._timers.release)
        self._context = self._timers = None

    def _attach(self, context: Context) -> None:
        self._context, self.driver, self.timer_doubt = context, context.api.description, timer_doubt(context.api)
        if self.timer_doubt is None:
            self._timers = _TimerRing(Context.attach(context.ctx), _TIMED_FRAMES_IN_FLIGHT)
            self._finalizer = weakref.finalize(self, context.abandon, self._timers.release)

    def _mark(self, context: Context, stats: FrameStats, name: str | None) -> None:
        api, now, ended = context.api, perf_counter(), self._open
        if ended:
            ended.cpu_ms = (now - ended.start) * 1e3
            if context.debug_groups:
                api.PopDebugGroup()
        if self._timers and self._timers.spare:
            with self._timers.issuing(1) as batch:
                batch.tag = ended
                api.QueryCounter(batch.names[0], GL.TIMESTAMP)
        self._open = Phase(name, now) if name else None
        if self._open:
            stats.phases += (self._open,)
            if context.debug_groups:
                api.PushDebugGroup(GL.DEBUG_SOURCE_APPLICATION, 0, -1, f"occlude: {name}".encode())

    def _collect(self) -> None:
        """Each timestamp ends the phase that began with the one before."""
        for batch in self._timers.begin_frame() if self._timers else ():
            stamp = int(batch.passed[0])
            if batch.tag and stamp >= self._last_stamp:
                batch.tag.gpu_ms = (stamp - self._last_stamp) / 1e6
            self._last_stamp = stamp
