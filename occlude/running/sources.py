"""A game's batches and renderers, each of which can be drawn culled or unculled."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from ..frame import FramePipeline
from ..gl.context import Context
from ..renderer import Renderer
from ..stats import FrameStats


@dataclass(eq=False)
class Findings:
    """What is reported about one source. It outlives the source."""

    name: str
    made_at: str = ""  # for a Batch that was replaced
    has_culled: bool = False
    is_drawn_twice: bool = False  # in one frame, as one view
    lines: list[str] = field(default_factory=list)


class Source(ABC):
    """It holds no reference to the batch or renderer, which the game may drop."""

    baseline: str  # the engine that its unculled draws amount to

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.context: Context | None = None  # known once something has been culled

    @abstractmethod
    def pipelines(self, owner: Any) -> list[FramePipeline]: ...

    def note_culled_draw(self, owner: Any, asks_for_obstacles: bool) -> None:
        if pipelines := self.pipelines(owner):
            self.context = pipelines[0].context
            self.findings.has_culled = True


class BatchSource(Source):
    """Its owner is a batch's drawer. Unculled, it is drawn by pyglet's own code."""

    baseline = "none"

    @staticmethod
    def unculled(owner: Any) -> FrameStats:
        from pyglet.graphics import Batch

        started = perf_counter()
        Batch.draw(owner.batch)
        stats = FrameStats("none", 0, owner.stats.objects, owner.stats.triangles)
        stats.add_drawn(stats.objects, stats.triangles)
        stats.cpu_ms = (perf_counter() - started) * 1e3
        stats.calls = sum(map(len, owner.batch.group_map.values()))
        return stats

    def pipelines(self, owner: Any) -> list[FramePipeline]:
        return owner.pipelines

    def note_culled_draw(self, owner: Any, asks_for_obstacles: bool) -> None:
        super().note_culled_draw(owner, asks_for_obstacles)
        if asks_for_obstacles:
            self.findings.lines = owner.obstacles.lines(only_3d=True)


class RendererSource(Source):
    """Unculled, it is drawn by a second renderer that only culls by the frustum."""

    baseline = "frustum"
    _twin: Renderer | None = None

    def unculled(self, owner: Renderer, *matrices: Any, **options: Any) -> FrameStats:
        self._twin = self._twin or Renderer(owner.scene, owner.pipeline.context.ctx, "frustum")
        self._twin.layers = owner.layers
        return self._twin.draw(*matrices, **options)

    def pipelines(self, owner: Renderer) -> list[FramePipeline]:
        return [owner.pipeline]
