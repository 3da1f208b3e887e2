"""One view's frames over a table of items. `Renderer` and `CulledBatch` are both built on it."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from time import perf_counter

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from .culling.baselines import FrustumEngine, UnculledEngine
from .culling.check import Check, RecordingPainter
from .culling.engine import Engine
from .culling.queries import QueryEngine
from .drawing.game import Game
from .drawing.painter import Canvas, Painter
from .drawing.resources import Resources
from .errors import ContextError
from .gl.context import Context
from .gl.ring import checked_size
from .gl.timeline import Timeline
from .scene.bvh import OBJECTS, TRIANGLES
from .scene.items import Items
from .scene.material import Light
from .scene.view import View, unsighted
from .stats import FrameStats

OCCLUSION_ENGINES = ("queries", "indirect")
ENGINES = ("auto", *OCCLUSION_ENGINES, "frustum", "none")
GATINGS = ("exact", "lagged")


@dataclass(frozen=True)
class Options:
    engine: str = "auto"
    ring_size: int = 3
    gating: str = "exact"
    check: bool = False

    def __post_init__(self) -> None:
        for what, value, choices in (("engine", self.engine, ENGINES), ("gating", self.gating, GATINGS)):
            if value not in choices:
                raise ValueError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
        checked_size(self.ring_size, "ring_size")
        if self.engine == "auto":
            object.__setattr__(self, "engine", "queries")


class Culler:
    def __init__(self, items: Items, ctx: moderngl.Context | None, options: Options) -> None:
        self._items, self._options = items, options
        self.context = context = Context.attach(ctx)
        if options.engine == "indirect" and not context.compute:
            context.detach(lambda: None)
            raise ContextError(f"the indirect engine needs OpenGL 4.3, and this is {context.api.description}")
        with context.borrowed():
            self._resources = context.share(items, lambda: Resources(context, items))
            self.engine = self._make_engine()
        self._check = Check() if options.check else None
        self._drawing = False
        self._free = partial(_free, context, self.engine, items)
        self._finalizer = weakref.finalize(self, context.abandon, self._free)

    @contextmanager
    def frame(self, stats: FrameStats, timeline: Timeline | None = None) -> Iterator[None]:
        """The scope of a frame's GL work, after which the host has its state back."""
        started = perf_counter()
        if not self._finalizer.alive:
            raise ContextError("this renderer has been released")
        if self._drawing or self.context.in_culled_call:
            raise ContextError(
                "a draw cannot start inside one of the same renderer, or inside a callable that may be culled: "
                "use another renderer, from a callable with never_cull=True"
            )
        self._drawing = True
        try:
            with self.context.borrowed(), timeline.following(self.context, stats) if timeline else nullcontext():
                yield
        finally:
            self._drawing = False
        stats.cpu_ms += (perf_counter() - started) * 1e3

    def view(self, view: ArrayLike, projection: ArrayLike) -> View | None:
        """Brings the GPU's copy of the items up to date. None if there is no pixel to draw."""
        target = self.context.target()
        if target is None:
            return None
        self._resources.update()
        return View(view, projection, target, self._resources.reach, absolute=self._resources.foreign)

    def canvas(self, view: View, game: Game, light: Light, layers: int, shading: str = "lit") -> Canvas:
        return Canvas(self.context, self._resources, game, view, light, layers, shading)

    def paint(self, view: View, game: Game, light: Light, layers: int, stats: FrameStats) -> None:
        bvh = self._items.bvh
        stats.objects += bvh.total(OBJECTS)
        stats.triangles += bvh.total(TRIANGLES)
        if self._resources.foreign:
            self.context.guard_against_game()
        canvas = self.canvas(view, game, light, layers)
        if self._options.engine not in OCCLUSION_ENGINES:
            self.context.mark("draw")
        painter = RecordingPainter(canvas, stats) if self._check else Painter(canvas, stats)
        if len(bvh.outside):
            painter.draw(unsighted(bvh.outside))
        self.engine.draw(view, painter, stats)
        self.context.mark("transparent")
        painter.finish()
        if self._check and isinstance(painter, RecordingPainter):
            self._check(canvas, np.setdiff1d(painter.culled(), self.engine.drawn_by_gpu()))

    def release(self) -> None:
        if self._drawing:
            raise ContextError("a renderer cannot be released while it draws")
        if self._finalizer.detach():
            self.context.detach(self._free)

    def _make_engine(self) -> Engine:
        bvh, options = self._items.bvh, self._options
        lagged = options.gating == "lagged" and not options.check
        if options.engine == "queries":
            return QueryEngine(self.context, bvh, options.ring_size, lagged)
        if options.engine == "indirect":
            from .culling.indirect import IndirectEngine

            return IndirectEngine(self.context, self._resources, options.ring_size, lagged)
        return FrustumEngine(bvh) if options.engine == "frustum" else UnculledEngine(bvh)


def _free(context: Context, engine: Engine, items: Items) -> None:
    engine.release()
    context.unshare(items)
