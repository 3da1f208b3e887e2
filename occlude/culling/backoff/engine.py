"""Runs an occlusion engine in the frames in which testing pays, and culls the others by the frustum alone."""

from functools import partial

import numpy as np

from ... import tuning
from ...gl.context import Context
from ...gl.target import host_is_querying
from ...spatial.arrays import NOTHING
from ...spatial.bvh import Bvh
from ...spatial.types import Slots
from ..engine import Engine, Frame, NodesByState, OcclusionEngine
from ..frustum import Frustum, FrustumHits
from ..walk import objects_in_frustum
from .policy import BackoffPolicy
from .spot_checks import SpotChecks
from .survey import Surveyor


class Backoff(Engine):
    """Both kinds of frame are exact, so the choice only bears on speed."""

    def __init__(self, context: Context, bvh: Bvh, engine: OcclusionEngine, ring_size: int) -> None:
        super().__init__(bvh)
        self.name = engine.name
        self.engine = engine
        self._context = context
        self._policy = BackoffPolicy()
        self._surveyor = Surveyor(context, bvh)
        self._spot_checks = SpotChecks(context, bvh, ring_size)
        self._was_tested = True  # the latest frame
        self._handover_frames = 0  # for which spot checks go on, until the engine has answers again
        self._sorts_by_depth = False
        self._version = 0

    def draw(self, frame: Frame) -> None:
        frame.begin_phase("harvest")
        self._harvest(frame)
        hits, checks = self._choose_mode(frame)
        if self._policy.begin_frame(self._has_changed(frame)) and not self._surveyor.is_busy:
            self._surveyor.start(self._policy.frames_to_time)
        needs_queries = hits is None or len(checks) or self._surveyor.is_measuring
        if needs_queries and host_is_querying(self._context):  # boxes would count towards the host's samples
            self._draw_untested(frame, hits or self._in_frustum(frame), NOTHING)
            return
        draw = partial(self._draw_tested, frame) if hits is None else partial(self._draw_untested, frame, hits, checks)
        if self._surveyor.is_measuring:
            self._surveyor.measure(frame, draw, hits)
        else:
            draw()

    def poll(self) -> None:
        self.engine.poll()

    def visible(self, frustum: Frustum) -> Slots:
        slots = self.engine.visible(frustum) if self._was_tested else super().visible(frustum)
        occluded = self._spot_checks.occluded
        return slots[~np.isin(slots, occluded)] if len(occluded) else slots

    def states(self, frustum: Frustum) -> NodesByState:
        return self.engine.states(frustum) if self._was_tested else super().states(frustum)

    def drawn_by_gpu(self) -> Slots:
        return self.engine.drawn_by_gpu() if self._was_tested else NOTHING

    def release(self) -> None:
        for part in (self.engine, self._surveyor, self._spot_checks):
            part.release()

    def _harvest(self, frame: Frame) -> None:
        self._spot_checks.harvest()
        if found := self._surveyor.poll():
            hidden_objects = found.objects_in_view * found.hidden_share
            too_many_to_check = frame.watchlist.wants_all and hidden_objects > tuning.MOST_SPOT_CHECKS / 2
            self.engine.prices = self._surveyor.prices
            self._policy.learn(found, not too_many_to_check, self._surveyor.knows_triangle_price)

    def _choose_mode(self, frame: Frame) -> tuple[FrustumHits | None, Slots]:
        """The objects in the frustum and those to spot-check; None if this frame is to be tested."""
        if self._policy.is_testing:
            return None, NOTHING
        hits = self._in_frustum(frame)
        if self._was_tested and frame.watchlist.is_active:
            self._spot_checks.reset(np.setdiff1d(hits.nodes, self.engine.visible(frame.frustum)))
        checks = self._spot_checks.choose(hits, frame.watchlist)
        if self._may_stay_untested(frame, hits, checks):
            return hits, checks
        self._policy.resume()
        self._surveyor.cancel()
        return None, NOTHING

    def _in_frustum(self, frame: Frame) -> FrustumHits:
        return objects_in_frustum(self._bvh, self._bvh.roots, frame.frustum)

    def _has_changed(self, frame: Frame) -> bool:
        has_changed = frame.motion.has_changed or self._version != self._bvh.version
        self._version = self._bvh.version
        return has_changed

    def _may_stay_untested(self, frame: Frame, hits: FrustumHits, checks: Slots) -> bool:
        motion = frame.motion
        is_cut = motion.is_cut(0) and motion.is_cut(tuning.CUT_PARALLAX * hits.typical_depth)
        load = self._bvh.load.take(hits.nodes[frame.queue.would_draw(hits.nodes)], axis=0)
        time_in_view = float(self._surveyor.prices.of(load).sum())
        return len(checks) <= tuning.MOST_SPOT_CHECKS and self._policy.may_stay_untested(time_in_view, is_cut)

    def _draw_tested(self, frame: Frame) -> None:
        if not self._was_tested:
            self._handover_frames = tuning.HANDOVER_FRAMES
        self._was_tested = frame.stats.is_tested = True
        self._sorts_by_depth = False
        self.engine.draw(frame)
        if self._handover_frames:
            self._handover_frames -= 1
            occluded = self._spot_checks.occluded if self._handover_frames else NOTHING
            hits = frame.frustum.hits(self._bvh.occupied(occluded), self._bvh.boxes)
            self._spot_checks.run(frame, hits.nodes[~hits.touching])

    def _draw_untested(self, frame: Frame, hits: FrustumHits, checks: Slots) -> None:
        self._was_tested = False
        self.engine.skip_frame()
        # The order settles ties in depth, so a still picture keeps the one that it had with testing.
        self._sorts_by_depth |= frame.motion.has_changed
        frame.begin_phase("draw")
        frame.queue.draw(hits.nodes, hits.depth if self._sorts_by_depth else None)
        self._spot_checks.run(frame, checks)
