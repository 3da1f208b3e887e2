"""A stretch of a batch's draws that is culled as one scene."""

from collections.abc import Hashable
from typing import Any

import moderngl
from numpy.typing import ArrayLike

from ..culler import Culler, Options
from ..gl import enums as GL
from ..gl.api import Api
from ..gl.timeline import Timeline
from ..scene.content import ALL_LAYERS
from ..scene.material import Light
from ..stats import FrameStats
from .groups import ALWAYS, OPAQUE, Chain, Cursor, Pipeline, is_stock
from .members import Member, Members
from .merged import MergedDraws

_OBSERVED_EACH_FRAME = 8  # chains with a game's own groups; they take turns
_UNUSED_LIGHT = Light()


class Segment:
    """Its members follow each other in the batch, have the same order, and lie below the groups of `base`."""

    def __init__(self, base: Chain, ctx: moderngl.Context | None, options: Options) -> None:
        self.base, self.members = base, Members()
        self._ctx, self._options = ctx, options
        self._cullers: dict[Hashable, Culler] = {}
        self._stock_promises: set[bool] = set()
        self._custom: list[Member] = []
        self._observed: dict[Pipeline, dict[Member, tuple[int, bool]]] = {}
        self._turn = 0

    def assign(self, members: list[Member]) -> None:
        self.members.assign(members)
        self._custom = [member for member in members if not all(map(is_stock, member.chain))]
        custom = set(self._custom)
        self._stock_promises = {member.placement.trust.opaque for member in members if member not in custom}
        self._observed.clear()

    def draw(
        self,
        window: Any,
        view: ArrayLike | None,
        projection: ArrayLike | None,
        key: Hashable,
        stats: FrameStats,
        timeline: Timeline | None,
    ) -> None:
        if key not in self._cullers:
            self._cullers[key] = Culler(self.members.items, self._ctx, self._options)
        culler = self._cullers[key]
        treatment, tests_greater = self._treatment(culler.context.api, window)
        if treatment != ALWAYS:
            self.members.update(in_order=treatment != OPAQUE)
            with culler.frame(stats, timeline):
                try:
                    sight = culler.view(
                        window.view if view is None else view, window.projection if projection is None else projection
                    )
                except ValueError:
                    if view is not None or projection is not None:
                        raise
                    treatment = ALWAYS  # a Batch would draw with whatever the window holds
                else:
                    if sight and sight.nearer_is_greater != tests_greater:
                        treatment = ALWAYS
                    elif sight:
                        game = MergedDraws(culler.context.api, self.members)
                        culler.paint(sight, game, _UNUSED_LIGHT, ALL_LAYERS, stats)
        if treatment == ALWAYS:
            cursor = Cursor()
            for member in self.members.all:
                cursor.move_to(member.chain)
                member.tracker.domain.draw(GL.TRIANGLES)
            cursor.move_to(())

    def release(self) -> None:
        while self._cullers:
            self._cullers.popitem()[1].release()

    def _treatment(self, api: Api, window: Any) -> tuple[int, bool]:
        """The weakest that any member allows in the state that GL is in, and which way depth is tested."""
        around = Pipeline.read(api, None)
        found = {(around.treatment(around, promise), around.tests_greater) for promise in self._stock_promises}
        if self._custom:
            if len(self._observed) > 8:
                self._observed.clear()
            observed = self._observed.setdefault(around, {})
            self._turn = (self._turn + _OBSERVED_EACH_FRAME) % len(self._custom)
            due = (
                self._custom[self._turn :][:_OBSERVED_EACH_FRAME] if len(self._custom) > _OBSERVED_EACH_FRAME else None
            )
            for member in due if observed and due else self._custom:
                observed[member] = _observe(member, api, window)
            found.update(observed.values())
        treatments, directions = zip(*found, strict=True)
        return (min(treatments) if len(set(directions)) == 1 else ALWAYS), directions[0]


def _observe(member: Member, api: Api, window: Any) -> tuple[int, bool]:
    """Sets a game's groups just to see what state they make."""

    def read() -> Pipeline:
        return Pipeline.read(api, window and (id(window.view), id(window.projection)))

    cursor, before = Cursor(), read()
    cursor.move_to(member.chain)
    inside = read()
    cursor.move_to(())
    return inside.treatment(before, member.placement.trust.opaque), inside.tests_greater
