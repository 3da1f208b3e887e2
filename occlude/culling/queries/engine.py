"""The query engine. It is made for answers that come late: the GPU applies them, and the CPU only learns from them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ... import tuning
from ...drawing.gpu_scene import GpuScene
from ...drawing.predicates import Predicates
from ...drawing.recording import Recording
from ...gl.context import Context
from ...gl.ring import QuerySet
from ...options import Options
from ...spatial.arrays import NOTHING
from ...spatial.bvh import Bvh
from ...spatial.types import Boxes, Integers, Mask, NodeIds, Slots
from ..box_tests import BoxTests
from ..engine import Frame, NodesByState, NodeState, OcclusionEngine
from ..frustum import Frustum
from ..walk import objects_in_frustum
from .grouping import Wave
from .host_calls import HostCalls
from .lag import Lag, with_grown_boxes
from .plan import Plan
from .planner import Planner
from .probes import NO_PROBES, ProbeBoxes


class _Question(NamedTuple):
    """What a batch of queries asked. The probes come last, with a query each."""

    nodes: NodeIds
    counts: Integers  # of nodes, for each query that is not a probe
    probes: NodeIds
    frustum: Frustum
    frame: int


class QueryEngine(OcclusionEngine):
    """Its steps are those of docs/design.md, in order."""

    name = "queries"

    def __init__(self, context: Context, gpu_scene: GpuScene, bvh: Bvh, options: Options) -> None:
        super().__init__(bvh)
        self._context = context
        self._tests: BoxTests[_Question] = BoxTests(context, options.ring_size)
        self._predicates: dict[QuerySet[_Question], Predicates] = {}  # of the batches in flight
        self._planner = Planner(bvh)
        self._front = self._planner.front
        self._lag = Lag(bvh) if options.lagged else None
        self._plan: Plan | None = None
        self._new_recording = partial(Recording, context, gpu_scene)
        self._visible_draws = self._new_recording()
        self._wave_draws: list[Recording] = []  # there may be more than the plan has waves
        self._calls_per_group = 1.0

    def draw(self, frame: Frame) -> None:
        self._harvest()
        frame = self._follow_camera(frame)
        plan, in_frustum = self._keep_or_replace_plan(frame)
        frame.begin_phase("draw")
        if in_frustum is None:  # a box lies so exactly on a plane that rounding has judged it in two ways
            frame.queue.draw(super().visible(frame.frustum))
            return
        calls = self._draw_visible(frame)
        frame.begin_phase("test")
        self._test_and_draw_waves(frame, plan, in_frustum, calls)
        self._tests.ring.send()
        calls.finish()
        frame.stats.frames_in_flight = self._tests.ring.frames_in_flight
        frame.stats.latency = self._tests.ring.latency

    def poll(self) -> None:
        self._apply(self._tests.ring.poll())

    def skip_frame(self) -> None:
        if self._plan or self.has_queries_in_flight:
            self._plan = None
            self._harvest()
            self._front.forget()

    @property
    def has_queries_in_flight(self) -> bool:
        return bool(self._tests.ring.in_flight)

    def visible(self, frustum: Frustum) -> Slots:
        nodes = self._front.nodes()
        return objects_in_frustum(self._bvh, nodes[~self._front.is_hidden(nodes)], frustum).nodes

    def states(self, frustum: Frustum) -> NodesByState:
        front = self._front
        nodes = front.nodes()
        probed = np.concatenate([NOTHING, *(batch.question.probes for batch in self._tests.ring.in_flight)])
        tests: dict[NodeState, Mask] = {
            "outside the frustum": ~frustum.overlaps(self._bvh.boxes[nodes]),
            "occluded": front.is_hidden(nodes),
            "predicated": ~front.is_open[nodes],
            "in flight": np.isin(nodes, probed),
            "visible": np.ones(len(nodes), bool),
        }
        first_that_holds = np.argmax(list(tests.values()), axis=0)
        return {state: nodes[first_that_holds == index] for index, state in enumerate(tests)}

    def release(self) -> None:
        self._tests.release()
        for draws in (self._visible_draws, *self._wave_draws):
            draws.release()

    def _harvest(self) -> None:
        self._front.begin_frame()
        self._apply(self._tests.ring.begin_frame())

    def _follow_camera(self, frame: Frame) -> Frame:
        """After a cut, what was learnt would only mislead. Under lagged gating, the frame's boxes grow."""
        depth = self._planner.typical_depth
        if frame.motion.is_cut(depth * (tuning.LAGGED_CUT_PARALLAX if self._lag else tuning.CUT_PARALLAX)):
            self._front.forget()
            self._plan = None
        elif self._lag and (latency := self._tests.ring.latency):
            return frame._replace(frustum=with_grown_boxes(frame.frustum, frame.motion, latency, depth))
        return frame

    def _keep_or_replace_plan(self, frame: Frame) -> tuple[Plan, Mask | None]:
        """Returns the plan for this frame, and what `Plan.tested_in_frustum` says of it."""
        plan = None if self._planner.wants_new_plan(frame.watchlist) else self._plan
        in_frustum = plan.tested_in_frustum(frame.frustum) if plan else None
        if plan is None or in_frustum is None:
            self._plan = plan = self._planner.plan(frame.frustum, frame.motion, self.prices, self._calls_per_group)
            in_frustum = plan.tested_in_frustum(frame.frustum)
            self._wave_draws += [self._new_recording() for _ in plan.waves[len(self._wave_draws) :]]
            self._visible_draws.assign(self._bvh, plan.visible, np.zeros(len(plan.visible), np.intp))
            for wave, draws in zip(plan.waves, self._wave_draws, strict=False):
                draws.assign(self._bvh, wave.nodes, wave.group)
        return plan, in_frustum

    def _draw_visible(self, frame: Frame) -> HostCalls:
        others = frame.queue.replay(self._visible_draws)
        calls = HostCalls(frame.queue, self.poll)
        if len(others.slots):
            calls.draw_visible(frame.frustum.hits(others.slots, self._bvh.boxes), self._bvh, self.prices)
        return calls

    def _test_and_draw_waves(self, frame: Frame, plan: Plan, in_frustum: Mask, calls: HostCalls) -> None:
        may_learn = self._tests.ring.keeps_this_frame
        probes = self._planner.probes.take(frame.frustum, frame.watchlist) if may_learn else NO_PROBES
        draw_calls, queries = frame.stats.draw_calls, frame.stats.queries
        first = 0
        for wave, draws in zip(plan.waves, self._wave_draws, strict=False):
            own = slice(first, first + len(wave.nodes))
            first = own.stop
            # Probes go with the last wave, when there is most to hide behind.
            is_last = wave is plan.waves[-1]
            self._test_and_draw(
                frame, wave, draws, plan.boxes[own], in_frustum[own], probes if is_last else NO_PROBES, calls
            )
        if not plan.waves:
            self._issue(frame, NOTHING, plan.boxes[:0], NOTHING, probes)
        if frame.stats.queries > queries:
            self._calls_per_group = (frame.stats.draw_calls - draw_calls) / (frame.stats.queries - queries)

    def _test_and_draw(
        self,
        frame: Frame,
        wave: Wave,
        draws: Recording,
        world_boxes: Boxes,
        in_frustum: Mask,
        probes: ProbeBoxes,
        calls: HostCalls,
    ) -> None:
        """One wave: a query for each group with a node in the frustum, and then its draws under that query."""
        counts = np.add.reduceat(in_frustum, wave.starts, dtype=np.intp)
        groups = counts.nonzero()[0]
        if len(groups) > self._tests.ring.spare:  # the GPU has stopped answering
            self._front.drop_verdicts()
            frame.queue.draw(objects_in_frustum(self._bvh, wave.nodes, frame.frustum).nodes)
            return
        batch = self._issue(
            frame, wave.nodes[in_frustum], world_boxes.compress(in_frustum, axis=0), counts[groups], probes
        )
        if batch is None or not len(groups):
            return
        self._predicates[batch] = predicates = Predicates(batch, groups, len(counts), frame.stats)
        others = frame.queue.replay(draws, predicates)
        if not len(others.slots):
            return
        others = others.take(frame.frustum.overlaps(self._bvh.boxes[others.slots]) & (counts[others.groups] > 0))
        was_hidden = np.logical_and.reduceat(self._front.is_hidden(wave.nodes) | ~in_frustum, wave.starts)
        if self._lag and self._tests.ring.latency:
            others = others.take(~was_hidden[others.groups] | self._lag.is_newly_shown(others.slots, frame.frustum))
        others = frame.queue.hold_back_transparent(others, predicates)
        is_likely_hidden = was_hidden[others.groups]
        calls.postpone(others.take(is_likely_hidden), predicates)
        if not is_likely_hidden.all():  # these may hide what the next wave would let through
            self._tests.ring.send()
            calls.draw_undecided(others.take(~is_likely_hidden), predicates)

    def _issue(
        self, frame: Frame, nodes: NodeIds, world_boxes: Boxes, counts: Integers, probes: ProbeBoxes
    ) -> QuerySet[_Question] | None:
        if len(counts) + len(probes.nodes) > self._tests.ring.spare:
            probes = NO_PROBES
        question = _Question(nodes, counts, probes.nodes, frame.frustum, self._front.frame)
        if len(probes.nodes):
            world_boxes = np.concatenate([world_boxes, probes.boxes])
            counts = np.concatenate([counts, np.ones(len(probes.nodes), np.intp)])
        return frame.test(self._tests, world_boxes, counts, question) if len(counts) else None

    def _apply(self, answered: list[QuerySet[_Question]]) -> None:
        """The one place where answers take effect."""
        for batch in answered:
            if predicates := self._predicates.pop(batch, None):
                predicates.settle()
            if not batch.kept:
                continue
            nodes, counts, probes, frustum, frame = batch.question
            passed = batch.results[: len(counts)].repeat(counts)
            self._planner.learn(nodes, passed, (counts == 1).repeat(counts), frame)
            if len(failed := probes[~batch.results[len(counts) :]]):
                self._planner.learn_from_probes(failed, frame)
            if self._lag:
                self._lag.note_answer(frustum)
