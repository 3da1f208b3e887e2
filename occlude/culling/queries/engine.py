"""The query engine: hardware occlusion queries over the hierarchy, polled or else predicated."""

from collections import deque
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ... import tuning
from ...drawing.boxes import BoxDrawer
from ...drawing.predicates import Predicates, Undecided
from ...gl.context import Context
from ...gl.ring import QueryBatch, Ring
from ...gl.target import host_is_querying
from ...options import Options
from ...spatial.arrays import NOTHING
from ...spatial.bvh import Bvh
from ...spatial.types import Floats, Integers, Mask, NodeIds, Slots
from ...stats import FrameStats
from ..engine import Engine, Frame, NodesByState, NodeState
from ..frustum import NO_HITS, Frustum
from ..walk import objects_in_frustum
from .backoff import MUCH, SAMPLES, Backoff
from .lag import Lag
from .planner import FIRST_WAVE, Planner, Tests

MOST_ROUNDS = 32
RETRY_PERIOD = 16  # frames between looks at whether answers have become prompt again
REVIEW_PERIOD = 4  # and at whether testing still pays


class _Question(NamedTuple):
    """What a batch of queries asked. Without `tests` it is a sample, taken while testing had backed off."""

    nodes: NodeIds
    frustum: Frustum
    tests: Tests | None
    sample_costs: Floats | None = None


class QueryEngine(Engine):
    """Its steps are those of docs/design.md, in order."""

    def __init__(self, context: Context, bvh: Bvh, options: Options) -> None:
        super().__init__(bvh)
        self._context = context
        self._boxes = context.shared.acquire(BoxDrawer, lambda: BoxDrawer(context))
        self._ring: Ring[_Question] = Ring(context, options.ring_size)
        self._unsettled: deque[Predicates] = deque()  # one for each batch in flight
        self._planner = Planner(bvh)
        self._lag = Lag(self._planner.front) if options.lagged else None
        self._backoff: Backoff | None = None
        self._predicated = [NOTHING]  # in the latest frame

    def draw(self, frame: Frame) -> None:
        front = self._planner.front
        ring = self._ring
        frame.begin_phase("harvest")
        front.follow_hierarchy()
        self._apply(ring.begin_frame())
        is_cut = frame.motion.is_cut(tuning.CUT_PARALLAX * self._planner.typical_depth)
        if is_cut or front.is_watched or not self._draw_untested(frame):
            front.begin_frame(after_pause=bool(self._backoff))
            if is_cut or (self._backoff and self._backoff.hidden_share > MUCH):
                front.forget()
            self._backoff = None
            self._draw_tested(frame)
        frame.stats.frames_in_flight = ring.frames_in_flight
        frame.stats.latency = ring.latency

    def poll(self) -> None:
        self._apply(self._ring.poll())

    def _draw_untested(self, frame: Frame) -> bool:
        """Returns False, with nothing drawn, unless testing has backed off and is to stay so."""
        if (backoff := self._backoff) is None or self._planner.is_finding_hidden:
            return False
        seen = objects_in_frustum(self._bvh, self._bvh.roots, frame.frustum)
        if not backoff.holds_for(seen):
            return False
        frame.begin_phase("draw")
        frame.queue.draw(seen.nodes, seen.depth)
        sample, costs = backoff.sample(seen, frame.frustum, lambda: self._queries_allowed() >= SAMPLES)
        if len(sample):
            frame.begin_phase("test")
            self._query(_Question(sample, frame.frustum, None, costs), np.ones(len(sample), int), frame.stats)
        return True

    def _draw_tested(self, frame: Frame) -> None:
        frustum, _, queue, stats, begin_phase = frame
        planner = self._planner
        allowed = self._queries_allowed()
        self._predicated = [NOTHING]
        last_query = stats.queries + allowed
        if self._lag and planner.late:
            self._lag.grow_boxes(frame, self._ring.latency, planner.typical_depth)
        predicted, waiting = planner.survey(frustum)
        if planner.front.frame % REVIEW_PERIOD == 0 and not planner.front.is_watched:
            cost = planner.cost_if_nothing_hidden(predicted, waiting)
            self._backoff = Backoff(self._bvh, cost) if cost else None  # from the next frame on
        probes = planner.probes()[: allowed // 2]
        begin_phase("draw")
        queue.draw(predicted.nodes, predicted.depth)
        self._context.flush()  # the GPU can start on the occluders while the tests are planned
        begin_phase("test")
        wave_size = FIRST_WAVE
        for _ in range(MOST_ROUNDS):
            room = last_query - stats.queries - len(probes)
            if not len(waiting.nodes) or room < 1:
                break
            wave, waiting = planner.next_wave(waiting, wave_size, room)
            # Probes go with the last wave, when there is most to hide behind.
            now, probes = (NOTHING, probes) if len(waiting.nodes) else (probes, NOTHING)
            tests = planner.tests(wave.nodes, now)
            passed, again = self._poll_or_predicate(tests, self._issue(tests, frame), frame)
            found = frustum.hits(self._bvh.leaves(passed), self._bvh.boxes) if len(passed) else NO_HITS
            if len(again):
                waiting = waiting.plus(planner.sight(again, frustum))
            opened, waiting = planner.refine(waiting, frustum)
            queue.draw(*found.plus(opened)[:2])
            wave_size = wave_size * 2 if planner.late else wave_size * 5 // 4
        if len(waiting.nodes):  # out of queries or of rounds
            planner.front.hidden_since[waiting.nodes] = 0
            queue.draw(*objects_in_frustum(self._bvh, waiting.nodes, frustum)[:2])
        if len(probes):
            self._issue(planner.tests(NOTHING, probes), frame)

    @property
    def is_waiting(self) -> bool:
        return bool(self._ring.in_flight)

    def not_occluded(self) -> NodeIds:
        return super().not_occluded() if self._backoff else self._planner.front.not_occluded()

    def states(self, frustum: Frustum) -> NodesByState:
        if self._backoff:
            return super().states(frustum)
        front = self._planner.front
        nodes = front.frontier()
        in_flight = np.concatenate([NOTHING, *(batch.question.nodes for batch in self._ring.in_flight)])
        tests: dict[NodeState, Mask] = {
            "outside the frustum": ~frustum.overlaps(self._bvh.boxes[nodes]),
            "predicated": np.isin(nodes, np.concatenate(self._predicated)),
            "occluded": front.hidden_since[nodes] > 0,
            "in flight": np.isin(nodes, in_flight),
            "visible": np.ones(len(nodes), bool),
        }
        first_that_holds = np.argmax(list(tests.values()), axis=0)
        return {state: nodes[first_that_holds == index] for index, state in enumerate(tests)}

    def watch(self, slots: Slots | int, in_bulk: bool = False) -> None:
        self._planner.front.watch(slots, in_bulk)

    def release(self) -> None:
        self._ring.release()
        self._context.shared.release(BoxDrawer)

    def _queries_allowed(self) -> int:
        return 0 if host_is_querying(self._context) else min(self._ring.spare, tuning.MOST_QUERIES_PER_FRAME)

    def _query(self, question: _Question, counts: Integers, stats: FrameStats) -> Predicates:
        frustum = question.frustum
        corners = frustum.corners(self._bvh.boxes.take(question.nodes, axis=0))
        with self._ring.issuing(len(counts), question) as batch:
            self._boxes.query(frustum.view, frustum.box_matrix, corners, counts, batch.names)
        self._unsettled.append(Predicates(batch, stats))
        stats.queries += len(counts)
        stats.boxes += len(corners)
        return self._unsettled[-1]

    def _issue(self, tests: Tests, frame: Frame) -> Predicates:
        return self._query(_Question(tests.nodes, frame.frustum, tests), tests.counts, frame.stats)

    def _poll_or_predicate(self, tests: Tests, predicates: Predicates, frame: Frame) -> tuple[NodeIds, NodeIds]:
        """Returns the tested nodes that are to be drawn, and those that need another test. Without
        an answer, it leaves them to the GPU."""
        planner = self._planner
        batch = predicates.batch
        nodes = tests.nodes[tests.probes :]
        queries = tests.query[tests.probes :]
        if not planner.late or self._ring.frame % RETRY_PERIOD == 0:
            started = perf_counter()
            self._boxes.predicate_nothing(batch.names[-1])
            frame.stats.predicate_ms += (perf_counter() - started) * 1e3
            self.poll()
            was_late = planner.late
            planner.late = not batch.answered
            if not planner.late:
                return planner.follow_up(nodes[batch.results[queries]])
            if not was_late:
                return NOTHING, nodes  # they were grouped too boldly to be predicated
        if self._lag:
            doubtful = ~self._lag.trusted(nodes, frame.frustum)
            nodes = nodes[doubtful]
            queries = queries[doubtful]
        if len(nodes):
            self._predicated.append(nodes)
            self._make_calls(frame.queue.draw_predicated(self._bvh, nodes, queries, predicates), predicates, frame)
        return NOTHING, NOTHING

    def _make_calls(self, calls: Undecided, predicates: Predicates, frame: Frame) -> None:
        """A call costs Python whatever the GPU decides, so it keeps looking for the answers."""
        if not len(calls.slots):
            return
        calls = calls.take(frame.frustum.overlaps(self._bvh.boxes[calls.slots]))
        size = 16
        while len(calls.slots):
            self.poll()
            if predicates.batch.answered:
                frame.queue.call(calls.slots[predicates.batch.results[calls.queries]])
                return
            frame.queue.call_predicated(calls.take(slice(size)), predicates)
            calls = calls.take(slice(size, None))
            size *= 2

    def _apply(self, answered: list[QueryBatch[_Question]]) -> None:
        """The one place where answers take effect."""
        for batch in answered:
            self._unsettled.popleft().settle()
            question = batch.question
            if batch.kept and question.tests:
                self._planner.learn(question.tests, batch.results)
                if self._lag:
                    self._lag.note_answer(question.frustum)
            elif batch.kept and self._backoff and question.sample_costs is not None:
                self._backoff.learn(question.sample_costs, batch.results)
