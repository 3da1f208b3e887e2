"""One frame, from top to bottom. `Renderer` and `CulledBatch` both draw through it."""

import dataclasses
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from time import perf_counter
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from .culling.check import Check, CheckedQueue
from .culling.engine import Engine, Frame
from .culling.engines import make_engine, suits_indirect
from .culling.frustum import Frustum
from .culling.motion import CameraMotion
from .culling.untestable import untested_slots, why_untestable
from .culling.watchlist import Watchlist
from .drawing.frame_context import FrameContext, Look
from .drawing.gpu_scene import GpuScene
from .drawing.host_draws import HostDraws
from .drawing.queue import DrawQueue
from .errors import ContextError
from .gl.context import Context
from .gl.target import read_target
from .gl.timeline import Timeline
from .options import OCCLUSION_ENGINES, Options
from .scene.content import ALL_LAYERS
from .scene.objects import ObjectTable
from .spatial.bvh import OBJECTS, TRIANGLES
from .spatial.types import Slots
from .spatial.view import View
from .stats import FrameStats, PhaseName


class FrameRequest(NamedTuple):
    """One call of `draw`."""

    view: ArrayLike
    projection: ArrayLike
    host: HostDraws
    look: Look
    stats: FrameStats
    timeline: Timeline | None = None
    only: Slots | None = None  # for tools: draw just these objects, in place of what the engine chooses
    lod_origin: ArrayLike | None = None


class _GlObjects:
    """What a pipeline holds in GL. It stands apart, so that it can be freed after the pipeline has been collected."""

    def __init__(self, context: Context, objects: ObjectTable, options: Options) -> None:
        self._context = context
        self.gpu_scene = context.shared.acquire(objects, lambda: GpuScene(context, objects))
        try:
            self.engine = make_engine(context, self.gpu_scene, options)
        except BaseException:
            context.shared.release(objects)
            raise

    def change_engine(self, options: Options) -> None:
        """The new one is made first, so that the shaders which they share are not compiled again."""
        old = self.engine
        self.engine = make_engine(self._context, self.gpu_scene, options)
        old.release()

    def release(self) -> None:
        self.engine.release()
        self._context.shared.release(self.gpu_scene.objects)


class FramePipeline:
    """Draws the frames of one view of an object table."""

    def __init__(self, objects: ObjectTable, ctx: moderngl.Context | None, options: Options) -> None:
        self.objects = objects
        self.context = context = Context.attach(ctx)
        self._options = options
        try:
            with context.borrowed():
                self._held = _GlObjects(context, objects, options)
        except BaseException:
            context.detach(lambda: None)
            raise
        self._finalizer = weakref.finalize(self, context.abandon, self._held.release)
        self.view: View | None = None  # of the latest frame
        self.frustum: Frustum | None = None  # of the latest that was culled
        self.layers = ALL_LAYERS  # likewise
        self.watchlist = Watchlist()
        self._motion = CameraMotion()
        self._check = Check() if options.check else None
        self._frozen: Slots | None = None
        self._has_warned = False
        self._drawing = False

    @property
    def engine(self) -> Engine:
        return self._held.engine

    def draw(self, request: FrameRequest) -> bool:
        """Returns False, with nothing drawn, if there is no pixel to draw or the host declines the view."""
        context = self.context
        gpu_scene = self._held.gpu_scene
        bvh = self.objects.bvh
        host = request.host
        stats = request.stats
        with self._frame_scope(request) as begin_phase, host.edits_paused():
            # Find out where the frame goes, and bring the GPU's copy of the scene up to date.
            target = read_target(context)
            if target is None:
                return False
            view = View(request.view, request.projection, target, request.lod_origin)
            if not host.accept(view):
                return False
            gpu_scene.update(has_fog=request.look.fog is not None)
            self._leave_indirect_if_unsuited()
            stats.engine = self.engine.name
            stats.objects += bvh.total(OBJECTS)
            stats.triangles += bvh.total(TRIANGLES)

            frustum = Frustum(view, gpu_scene.styles.reach, in_world_space=gpu_scene.styles.has_host_shaders)
            drawing = FrameContext(context, gpu_scene, host, view, request.look)
            self.view = view
            if request.only is not None:
                _draw_only(request.only, drawing, frustum, stats)
                return True

            untestable = why_untestable(drawing)
            self._run_passes(host.passes_before(), stats, begin_phase)
            if self._frozen is not None:
                _draw_only(bvh.occupied(self._frozen), drawing, frustum, stats)
            elif untestable:
                self._warn_once(untestable)
                meshes = drawing._replace(look=request.look._replace(meshes_alone=True))
                self._cull_and_draw(meshes, frustum, stats, begin_phase)
                _draw_only(untested_slots(drawing, frustum), drawing, frustum, stats)
            else:
                self._cull_and_draw(drawing, frustum, stats, begin_phase)
            self._run_passes(host.passes_after(), stats, begin_phase)
        return True

    def _cull_and_draw(
        self, drawing: FrameContext, frustum: Frustum, stats: FrameStats, begin_phase: Callable[[PhaseName], None]
    ) -> None:
        # What is never culled goes first, since it may hide the rest.
        queue = CheckedQueue(drawing, stats) if self._check else DrawQueue(drawing, stats)
        queue.draw(self.objects.bvh.never_culled)

        # The engine draws the opaque objects that may be visible. The queue holds transparent ones back.
        self._motion.follow(drawing.view)
        self.watchlist.begin_frame()
        self.engine.draw(Frame(frustum, self._motion, self.watchlist, queue, stats, begin_phase))
        self.frustum = frustum
        self.layers = drawing.look.layers

        begin_phase("transparent")
        if queue.holds_predicated:
            self.engine.poll()
        queue.draw_transparent()

        if self._check and isinstance(queue, CheckedQueue):
            self._check.verify(drawing, np.setdiff1d(queue.culled(), self.engine.drawn_by_gpu()))

    def freeze(self) -> None:
        """For tools: until `thaw`, frames draw just what the latest one kept."""
        if self.frustum:
            self._frozen = np.concatenate([self.engine.visible(self.frustum), self.objects.bvh.never_culled])

    def thaw(self) -> None:
        self._frozen = None

    def fall_back(self) -> None:
        """Changes to the query engine for good."""
        with self.context.borrowed():
            self._held.change_engine(dataclasses.replace(self._options, engine="queries"))

    def release(self) -> None:
        if self._drawing:
            raise ContextError("a renderer cannot be released while it draws")
        if self._finalizer.detach():
            self.context.detach(self._held.release)

    @contextmanager
    def _frame_scope(self, request: FrameRequest) -> Iterator[Callable[[PhaseName], None]]:
        """Borrows the host's GL state and times the frame. It gives the function that begins a phase."""
        started = perf_counter()
        if not self._finalizer.alive:
            raise ContextError("this renderer has been released")
        if self._drawing or self.context.conditional.in_host_draw:
            raise ContextError(
                "a draw cannot start inside one of the same renderer, or inside a callable that may be culled: "
                "use another renderer, from a callable with never_cull=True"
            )
        timeline = request.timeline
        timing = timeline.following(self.context, request.stats) if timeline else nullcontext(_untimed)
        self._drawing = True
        try:
            with self.context.borrowed(), timing as begin_phase:
                yield begin_phase
        finally:
            self._drawing = False
        request.stats.cpu_ms += (perf_counter() - started) * 1e3

    def _leave_indirect_if_unsuited(self) -> None:
        is_free_to_choose = self._options.engine == "auto" and self.engine.name == "indirect"
        if is_free_to_choose and not suits_indirect(self.context, self._held.gpu_scene):
            self.fall_back()

    def _warn_once(self, untestable: str) -> None:
        if not self._has_warned and self.engine.name in OCCLUSION_ENGINES:
            self._has_warned = True
            warnings.warn(f"{untestable} in draw, so callables are culled by the frustum alone", stacklevel=4)

    def _run_passes(
        self, passes: Sequence[Callable[[], object]], stats: FrameStats, begin_phase: Callable[[PhaseName], None]
    ) -> None:
        if passes:
            begin_phase("unculled")
            self.context.lend()
            for run in passes:
                run()
            stats.calls += len(passes)


def _draw_only(slots: Slots, drawing: FrameContext, frustum: Frustum, stats: FrameStats) -> None:
    queue = DrawQueue(drawing, stats)
    queue.draw(slots, frustum.depths(drawing.gpu_scene.objects.bvh.boxes[slots]))
    queue.draw_transparent()


def _untimed(phase: PhaseName) -> None:
    pass
