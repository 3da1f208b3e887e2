"""Draws a scene from one view."""

from time import perf_counter
from typing import Self

import moderngl
from numpy.typing import ArrayLike

from .culling.baselines import FrustumEngine, UnculledEngine
from .culling.engine import Engine
from .culling.queries import QueryEngine
from .culling.visibility import Visibility
from .drawing.painter import Painter
from .drawing.resources import Resources
from .drawing.submit import Submitter
from .errors import ContextError
from .gl.context import Context
from .gl.ring import checked_size
from .scene.arrays import Array
from .scene.graph import Instances, Node, Scene
from .scene.view import View
from .stats import FrameStats

ENGINES = ("auto", "queries", "frustum", "none")
GATINGS = ("exact",)


class Renderer:
    """Make one for each view: it remembers what that view saw. Call `release` when done."""

    def __init__(
        self,
        scene: Scene,
        ctx: moderngl.Context | None = None,
        engine: str = "auto",
        ring_size: int = 3,
        gating: str = "exact",
    ) -> None:
        if not isinstance(scene, Scene):
            raise TypeError(f"scene must be an occlude.Scene, not {type(scene).__name__}")
        for what, value, choices in (("engine", engine, ENGINES), ("gating", gating, GATINGS)):
            if value not in choices:
                raise ValueError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
        self.scene = scene
        self.engine = "queries" if engine == "auto" else engine
        self.ring_size = checked_size(ring_size, "ring_size")
        items = scene._hierarchy.items
        self._context = context = Context.attach(ctx)
        with context.borrowed():
            self._resources = context.share(scene, lambda: Resources(context, items))
            self._engine = self._make_engine()
        self._released = False
        self._frame = 0
        self._visibility = Visibility(scene._hierarchy, self._engine)

    def draw(self, view: ArrayLike, projection: ArrayLike) -> FrameStats:
        """Draws into the bound framebuffer and viewport, against the depth that is already there."""
        started = perf_counter()
        if self._released:
            raise ContextError("this renderer has been released")
        context, resources, scene = self._context, self._resources, self.scene
        self._frame += 1
        stats = FrameStats(self.engine, self._frame, scene.object_count, scene.triangle_count)
        with context.borrowed():
            if target := context.target():
                resources.update()
                sight = View(view, projection, target, resources.reach)
                context.reset_pipeline()
                painter = Painter(resources, Submitter(context, resources, sight, scene.light, stats), sight, stats)
                self._engine.draw(sight, painter, stats)
                self._visibility.note_frame(sight)
        stats.cpu_ms = (perf_counter() - started) * 1e3
        return stats

    def is_visible(self, node: Node) -> bool:
        """The latest known answer; for a group or instances, whether any part is visible."""
        return self._visibility.any_below(self.scene._row_of(node, "node"))

    def visible_instances(self, node: Instances) -> Array:
        """One bool for each instance, with the meaning of `is_visible`."""
        return self._visibility.of_row(self.scene._row_of(node, "node"))

    def release(self) -> None:
        """Frees the GL objects. The renderer's context must be current."""
        if not self._released:
            with self._context.borrowed():
                self._engine.release()
                self._context.unshare(self.scene)
            self._context.detach()
            self._released = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _make_engine(self) -> Engine:
        bvh = self._resources.items.bvh
        if self.engine == "queries":
            return QueryEngine(self._context, bvh, self.ring_size)
        return FrustumEngine(bvh) if self.engine == "frustum" else UnculledEngine(bvh)
