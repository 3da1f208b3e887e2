"""A stretch of a batch's draws that is culled as one scene."""

import warnings
from collections.abc import Hashable
from typing import Any, NamedTuple

import moderngl
import pyglet
from numpy.typing import ArrayLike

from ...drawing.frame_context import Look
from ...errors import NoDepthError
from ...frame import FramePipeline, FrameRequest
from ...gl.timeline import Timeline
from ...options import Options
from ...stats import FrameStats
from .groups import Chain, Cursor, Treatment
from .members import Member, Members
from .merged import MergedDraws
from .observer import Observer


class Request(NamedTuple):
    """One call of `CulledBatch.draw`."""

    window: Any
    view: ArrayLike | None
    projection: ArrayLike | None
    key: Hashable
    stats: FrameStats
    timeline: Timeline | None


class Segment:
    """Its members follow each other in the batch, have the same order, and lie below the groups of `base`."""

    def __init__(self, ctx: moderngl.Context | None, options: Options) -> None:
        self.base: Chain = ()
        self.members = Members()
        self._ctx = ctx
        self._options = options
        self._pipelines: dict[Hashable, FramePipeline] = {}
        self._observer = Observer([], options.check)

    def assign(self, base: Chain, members: list[Member]) -> None:
        self.base = base
        self._observer = Observer(members, self._options.check)
        self.members.assign(members)

    def draw(self, request: Request) -> None:
        if not self._draw_culled(request):
            cursor = Cursor()
            for member in self.members.all:
                cursor.move_to(member.chain)
                member.tracker.domain.draw(pyglet.gl.GL_TRIANGLES)
            cursor.move_to(())

    def release(self) -> None:
        while self._pipelines:
            self._pipelines.popitem()[1].release()

    def _draw_culled(self, request: Request) -> bool:
        """Returns False, having drawn nothing, where that would not give a Batch's picture."""
        window, view, projection, key, stats, timeline = request
        if key not in self._pipelines:
            self._pipelines[key] = FramePipeline(self.members.objects, self._ctx, self._options)
        pipeline = self._pipelines[key]
        treatment, tests_greater = self._observer.verdict(pipeline.context, window)
        if treatment == Treatment.ALWAYS:
            return False
        self.members.update(in_order=treatment != Treatment.OPAQUE)
        host = MergedDraws(self.members, tests_greater)
        matrices = window.view if view is None else view, window.projection if projection is None else projection
        try:
            return pipeline.draw(FrameRequest(*matrices, host, Look(), stats, timeline))
        except NoDepthError as error:
            warnings.warn(f"CulledBatch cannot cull: {error}", stacklevel=4)
        except ValueError:
            if view is not None or projection is not None or host.has_view:
                raise  # otherwise the window's matrices were unusable, and a Batch would draw with them all the same
        return False
