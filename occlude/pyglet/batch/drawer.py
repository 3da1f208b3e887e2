"""Draws one batch's frames. `CulledBatch` is its public face, and the library's tools use it directly."""

import warnings
import weakref
from collections.abc import Hashable
from functools import partial
from time import perf_counter
from typing import Any

import moderngl
from numpy.typing import ArrayLike

from ... import tuning
from ...frame import FramePipeline
from ...gl.context import Context
from ...gl.timeline import Timeline
from ...options import Options
from ...stats import FrameStats, RecentStats
from ..host import Host, current_window
from .contents import Contents
from .culler import Request, RunCuller
from .obstacles import Appearances, Obstacles
from .walk import Barriers, Walk


class _KeyedView:
    """What is kept for one `key`."""

    def __init__(self, culler: RunCuller) -> None:
        self.culler = culler
        self.drawn_in = 0
        self._context: Context | None = None
        self._finalizer: weakref.finalize[..., _KeyedView] | None = None

    def host(self, ctx: moderngl.Context | None, window: Any) -> Host:
        if self._context is None:
            self._context = Context.attach(ctx)
            self._finalizer = weakref.finalize(self, self._context.abandon, _nothing)
        return Host(self._context, window)

    def release(self) -> None:
        self.culler.release()
        if self._context and self._finalizer and self._finalizer.detach():
            self._context.detach(_nothing)


class BatchDrawer:
    """`warns` until it has done so once."""

    def __init__(self, batch: Any, ctx: moderngl.Context | None, options: Options) -> None:
        self.batch = batch
        self.options = options
        self.contents = Contents(batch, options.check)
        self.stats = FrameStats(options.engine, 0)
        self.recent = RecentStats()
        self.timeline: Timeline | None = None
        self.obstacles: Obstacles | None = None  # of the latest draw
        self.warns = True
        self._ctx = ctx
        self._barriers = Barriers()
        self._views: dict[Hashable, _KeyedView] = {}
        self._appearances: Appearances = weakref.WeakKeyDictionary()

    @property
    def pipelines(self) -> list[FramePipeline]:
        """Those that drew the latest frame."""
        recent = (view for view in self._views.values() if view.drawn_in > self.stats.frame - len(self._views))
        return [pipeline for view in recent for pipeline in view.culler.pipelines]

    def draw(self, view: ArrayLike | None, projection: ArrayLike | None, key: Hashable) -> FrameStats:
        started = perf_counter()
        contents = self.contents
        contents.begin_frame()
        self.stats = stats = FrameStats(self.options.engine, self.stats.frame + 1)
        window = current_window()
        if window is None and (view is None or projection is None) and contents.tree.draw_list.columns.cullable_count:
            raise ValueError("no pyglet window is current, so draw needs a view and a projection")
        keyed = self._begin_view(key)
        may_warn = stats.frame.bit_count() == 1 or stats.frame % tuning.WARNING_PERIOD == 0
        if may_warn:
            self._appearances.clear()
        self.obstacles = Obstacles(contents, projection, self._appearances)
        request = Request(view, projection, stats, self.timeline)
        Walk(
            contents, self._barriers, keyed.culler, partial(keyed.host, self._ctx, window), request, self.obstacles
        ).draw()
        stats.cpu_ms = (perf_counter() - started) * 1e3
        self.recent.add(stats)
        if may_warn and self.warns and (worst := self.obstacles.worst_if_most_is_lost(stats.objects, stats.triangles)):
            self.warns = False
            warnings.warn(f"CulledBatch cannot cull most of this batch. {worst}", stacklevel=3)
        return stats

    def release(self) -> None:
        while self._views:
            self._views.popitem()[1].release()

    def _begin_view(self, key: Hashable) -> _KeyedView:
        """Views are kept in the order of their latest draws, and one that has long been unused is let go."""
        view = self._views.pop(key, None) or _KeyedView(RunCuller(self.contents, self._ctx, self.options))
        self._views[key] = view
        view.drawn_in = self.stats.frame
        view.culler.begin_frame()
        oldest = next(iter(self._views))
        if self._views[oldest].drawn_in < view.drawn_in - tuning.UNUSED_VIEW_DRAWS:
            self._views.pop(oldest).release()
        return view


def _nothing() -> None:
    """A view itself holds no GL objects."""
