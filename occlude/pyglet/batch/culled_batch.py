"""A pyglet Batch that leaves out what cannot be seen."""

import warnings
import weakref
from collections.abc import Hashable
from functools import partial
from time import perf_counter
from typing import Any

import moderngl
import pyglet
from numpy.typing import ArrayLike
from pyglet.graphics import Batch, Group
from pyglet.graphics.shader import ShaderProgram

from ... import tuning
from ...frame import FramePipeline
from ...gl.context import Context
from ...gl.timeline import Timeline
from ...options import EngineName, Gating, Options
from ...scene.content import checked_box
from ...spatial.boxes import to_corners
from ...stats import FrameStats, RecentStats
from .contents import Contents
from .culler import Request, RunCuller
from .entries import Entry
from .groups import Trust, program_of
from .internals import require
from .obstacles import Obstacles
from .surroundings import Host
from .walk import Barriers, Walk


class CulledBatch(Batch):  # type: ignore[misc]
    """Gives the picture that a Batch gives. The options are `Renderer`'s."""

    def __init__(
        self,
        ctx: moderngl.Context | None = None,
        engine: EngineName = "auto",
        ring_size: int = 3,
        gating: Gating = "exact",
        *,
        check: bool = False,
    ) -> None:
        super().__init__()
        require(self, "group_map", "group_children", "top_groups", "_draw_list_dirty")
        require(Group(), "_order", "_visible", "_assigned_batches")
        self._ctx = ctx
        # A batch has no meshes of the library's own, which are all that `indirect` is better at.
        self.options = Options("queries" if engine == "auto" else engine, ring_size, gating, check)
        self.stats = FrameStats(self.options.engine, 0)
        self.timeline: Timeline | None = None
        self._recent = RecentStats()
        self._contents = Contents(self, check)
        self._barriers = Barriers()
        self._cullers: dict[Hashable, RunCuller] = {}
        self._contexts: dict[Hashable, tuple[Context, weakref.finalize[..., CulledBatch]]] = {}
        self._obstacles: Obstacles | None = None
        self._is_3d: weakref.WeakKeyDictionary[Entry, bool] = weakref.WeakKeyDictionary()
        self.warns = True  # until it has; the library's own tools may switch it off

    @property
    def settled_stats(self) -> FrameStats | None:
        """The statistics of the latest frame that the GPU has answered, so that nothing in them is undecided."""
        return self._recent.settled

    def trust(self, shader: Any, position: str | None = None, *, margin: float = 0.0, opaque: bool = False) -> None:
        """Lets the lists of a ShaderProgram, a Group or a class of groups be culled.

        It promises that vertices land within `margin` of projection x view x `position`, after the
        group's `matrix` if it has one. `opaque` promises that blending changes nothing for them.
        """
        if not isinstance(shader, Group | ShaderProgram) and not (
            isinstance(shader, type) and issubclass(shader, Group)
        ):
            raise TypeError(f"trust takes a ShaderProgram, a Group or a class of groups, not {shader!r}")
        if not 0 <= margin < float("inf"):
            raise ValueError(f"margin must be 0 or more, not {margin!r}")
        trust = Trust(Trust().positions if position is None else (position,), margin, opaque)
        program = shader if isinstance(shader, ShaderProgram) else program_of(shader)
        if program and program.attributes.keys().isdisjoint(trust.positions):
            raise ValueError(
                f"the program has no attribute {trust.positions[0]!r}; name one of {', '.join(program.attributes)}"
            )
        self._contents.tree.trust(shader, trust)

    def set_bounds(self, vertex_list: Any, low: ArrayLike, high: ArrayLike) -> None:
        """Promises that a list is drawn inside this box, after its group's `matrix` if it has one."""
        box = checked_box((low, high))  # type: ignore[arg-type]
        tracker = self._contents.trackers.get(getattr(vertex_list, "domain", None))
        region = tracker and tracker.region_of(vertex_list)
        if tracker and not getattr(vertex_list, "index_count", vertex_list.count):
            return
        if not tracker or not region:
            raise ValueError("that is not a vertex list of plain triangles in this batch")
        tracker.declare(region, box)

    def draw(self, view: ArrayLike | None = None, projection: ArrayLike | None = None, *, key: Hashable = None) -> None:
        """The matrices are the shaders' own, by default the window's. Give each view of a frame its own `key`."""
        started = perf_counter()
        contents = self._contents
        contents.begin_frame()
        self.stats = stats = FrameStats(self.options.engine, self.stats.frame + 1)
        window = next((each for each in pyglet.app.windows if each.context is pyglet.gl.current_context), None)
        draw_list = contents.tree.draw_list
        if window is None and (view is None or projection is None) and draw_list.columns.last_cullable >= 0:
            raise ValueError("no pyglet window is current, so draw needs a view and a projection")
        if key not in self._cullers:
            self._cullers[key] = RunCuller(contents, self._ctx, self.options)
        self._cullers[key].begin_frame()
        judges = stats.frame.bit_count() == 1 or stats.frame % tuning.JUDGING_PERIOD == 0
        self._obstacles = obstacles = Obstacles(draw_list.entries, projection, self._is_3d, judges)
        request = Request(view, projection, stats, self.timeline)
        Walk(contents, self._barriers, self._cullers[key], partial(self._host, key, window), request, obstacles).draw()
        stats.cpu_ms = (perf_counter() - started) * 1e3
        self._recent.add(stats)
        if judges and self.warns and (worst := obstacles.worst_if_most_is_lost(stats.objects, stats.triangles)):
            self.warns = False
            warnings.warn(f"CulledBatch cannot cull most of this batch. {worst}", stacklevel=2)

    def explain(self) -> str:
        """What the latest draw could not cull, why, and what to do about it: a line for each cause."""
        if self._obstacles is None:
            return "The batch has not been drawn yet."
        return "\n".join(self.obstacles()) or "Every list can be culled."

    def obstacles(self, only_3d: bool = False) -> list[str]:
        """For the library's own tools: the lines of `explain`, if there is anything to say."""
        return self._obstacles.lines(only_3d) if self._obstacles else []

    @property
    def pipelines(self) -> list[FramePipeline]:
        """For the library's own tools: those that drew each view's latest frame."""
        return [pipeline for culler in self._cullers.values() for pipeline in culler.pipelines]

    def release(self) -> None:
        """Frees the GL objects used for culling. A later draw makes them again."""
        while self._cullers:
            self._cullers.popitem()[1].release()
        while self._contexts:
            context, finalizer = self._contexts.popitem()[1]
            finalizer.detach()
            context.detach(_nothing)

    def invalidate(self) -> None:
        super().invalidate()
        self._contents.tree.invalidate()

    def get_domain(self, indexed: bool, instanced: bool, mode: int, group: Any, attributes: dict[str, Any]) -> Any:
        domain = super().get_domain(indexed, instanced, mode, group, attributes)
        self._contents.note_domain(group, domain, mode, instanced)
        return domain

    def migrate(self, vertex_list: Any, mode: int, group: Any, batch: Any) -> None:
        tracker = self._contents.trackers.get(vertex_list.domain)
        region = tracker and tracker.region_of(vertex_list)
        super().migrate(vertex_list, mode, group, batch)
        is_tracked = isinstance(batch, CulledBatch) and batch._contents.trackers.get(vertex_list.domain)
        if region and region.declared is not None and is_tracked:
            batch.set_bounds(vertex_list, *to_corners(region.declared))

    def _update_draw_list(self) -> None:
        """Only `Batch.draw` calls this. It must find nothing left to drop that the tree does not know of."""
        self._contents.tree.is_dirty = True
        self._contents.follow_structure()
        self._obstacles = None
        super()._update_draw_list()

    def _host(self, key: Hashable, window: Any) -> Host:
        if key not in self._contexts:
            context = Context.attach(self._ctx)
            self._contexts[key] = context, weakref.finalize(self, context.abandon, _nothing)
        return Host(self._contexts[key][0], window)


def _nothing() -> None:
    """The batch itself holds no GL objects."""
