"""A pyglet Batch that leaves out what cannot be seen."""

from collections.abc import Hashable
from typing import Any

import moderngl
from numpy.typing import ArrayLike
from pyglet.graphics import Group
from pyglet.graphics.shader import ShaderProgram

from ...gl.timeline import Timeline
from ...options import EngineName, Gating, Options
from ...scene.content import checked_box
from ...spatial.boxes import to_corners
from ...stats import FrameStats
from .groups import Trust, program_of
from .reporting_batch import ReportingBatch


class CulledBatch(ReportingBatch):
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
        # A batch has no meshes of the library's own, which are all that `indirect` is better at.
        self.options = Options("queries" if engine == "auto" else engine, ring_size, gating, check)
        super().__init__(ctx, self.options)
        self.stats = self.occlude_drawer.stats
        self.timeline: Timeline | None = None  # for the recorder
        self._contents = self.occlude_drawer.contents

    @property
    def settled_stats(self) -> FrameStats | None:
        """The statistics of the latest frame that the GPU has answered, so that nothing in them is undecided."""
        return self.occlude_drawer.recent.settled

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
        self.occlude_drawer.timeline = self.timeline
        self.stats = self.occlude_drawer.draw(view, projection, key)

    def explain(self) -> str:
        """What the latest draw could not cull, why, and what to do about it: a line for each cause."""
        obstacles = self.occlude_drawer.obstacles
        if obstacles is None:
            return "The batch has not been drawn yet."
        return "\n".join(obstacles.lines(only_3d=False)) or "Every list can be culled."

    def release(self) -> None:
        """Frees the GL objects used for culling. A later draw makes them again."""
        self.occlude_drawer.release()

    def migrate(self, vertex_list: Any, mode: int, group: Any, batch: Any) -> None:
        tracker = self._contents.trackers.get(vertex_list.domain)
        region = tracker and tracker.region_of(vertex_list)
        super().migrate(vertex_list, mode, group, batch)
        is_tracked = isinstance(batch, CulledBatch) and batch._contents.trackers.get(vertex_list.domain)
        if region and region.declared is not None and is_tracked:
            batch.set_bounds(vertex_list, *to_corners(region.declared))
