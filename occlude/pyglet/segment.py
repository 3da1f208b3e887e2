"""A stretch of a batch's draws that is culled as one scene."""

import warnings
from collections.abc import Hashable
from typing import Any, NamedTuple

import moderngl
from numpy.typing import ArrayLike

from ..culler import Culler, Options
from ..errors import NoDepthError
from ..gl import enums as GL
from ..gl.timeline import Timeline
from ..scene.content import ALL_LAYERS
from ..scene.material import Light
from ..stats import FrameStats
from .groups import ALWAYS, OPAQUE, Chain, Cursor
from .members import Member, Members
from .merged import MergedDraws
from .observer import Observer

_UNUSED_LIGHT = Light()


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
        self._ctx, self._options = ctx, options
        self._cullers: dict[Hashable, Culler] = {}
        self._observer = Observer([], options.check)

    def assign(self, base: Chain, members: list[Member]) -> None:
        self.base, self._observer = base, Observer(members, self._options.check)
        self.members.assign(members)

    def draw(self, request: Request) -> None:
        if not self._draw_culled(request):
            cursor = Cursor()
            for member in self.members.all:
                cursor.move_to(member.chain)
                member.tracker.domain.draw(GL.TRIANGLES)
            cursor.move_to(())

    def release(self) -> None:
        while self._cullers:
            self._cullers.popitem()[1].release()

    def _draw_culled(self, request: Request) -> bool:
        """Returns False, having drawn nothing, where that would not give a Batch's picture."""
        window, view, projection, key, stats, timeline = request
        if key not in self._cullers:
            self._cullers[key] = Culler(self.members.items, self._ctx, self._options)
        culler = self._cullers[key]
        treatment, tests_greater = self._observer.verdict(culler.context, window)
        if treatment == ALWAYS:
            return False
        self.members.update(in_order=treatment != OPAQUE)
        with culler.frame(stats, timeline):
            try:
                sight = culler.view(
                    window.view if view is None else view, window.projection if projection is None else projection
                )
            except NoDepthError as error:
                warnings.warn(f"CulledBatch cannot cull: {error}", stacklevel=4)
                return False
            except ValueError:
                if view is None and projection is None:
                    return False  # a Batch would draw with whatever the window holds
                raise
            if sight and sight.nearer_is_greater == tests_greater:
                culler.paint(sight, MergedDraws(culler.context.api, self.members), _UNUSED_LIGHT, ALL_LAYERS, stats)
                return True
        return False
