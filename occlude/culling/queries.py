"""The query engine: hardware occlusion queries over the hierarchy, polled or else predicated."""

from time import perf_counter
from typing import Protocol

import numpy as np

from ..drawing.boxes import BoxDrawer
from ..drawing.gates import Gates
from ..gl.context import Context
from ..gl.ring import Batch, Ring
from ..scene.arrays import NOTHING, Array
from ..scene.bvh import COST, Bvh
from ..scene.view import Sighting, View
from ..stats import FrameStats
from .baselines import in_frustum
from .engine import Engine, States
from .lag import Lag
from .planner import FIRST_WAVE, QUERY_COST, ROUND_COST, Planner, Tests

MOST_QUERIES_PER_FRAME = 8192
MOST_ROUNDS = 32
RETRY_PERIOD = 16  # frames between looks at whether answers have become prompt again


class Brush(Protocol):
    """The part of a painter that this engine uses."""

    def draw(self, seen: Sighting) -> None: ...

    def draw_gated(self, nodes: Array, queries: Array, gates: Gates) -> None: ...


class QueryEngine(Engine):
    def __init__(self, context: Context, bvh: Bvh, ring_size: int, lagged: bool) -> None:
        super().__init__(bvh)
        self._context = context
        self._boxes = context.share(BoxDrawer, lambda: BoxDrawer(context))
        self._ring = Ring(context, ring_size)
        self._planner = Planner(bvh)
        self._lag = Lag(self._planner.cut) if lagged else None
        self._predicated = [NOTHING]  # in the latest frame

    def draw(self, view: View, painter: Brush, stats: FrameStats) -> None:
        planner, ring = self._planner, self._ring
        self._context.mark("harvest")
        self._predicated = [NOTHING]
        planner.begin_frame()
        self._learn(ring.begin_frame())
        allowed = 0 if self._context.host_is_querying() else min(ring.spare, MOST_QUERIES_PER_FRAME)
        last_query = stats.queries + allowed

        if self._lag and planner.late:
            self._lag.begin_frame(view, ring.latency, planner.typical_depth)
        predicted, waiting = planner.survey(view)
        self._context.mark("draw")
        painter.draw(predicted)
        self._context.api.Flush()  # the GPU can start on the occluders while the tests are planned
        self._context.mark("test")
        probes = planner.probes()[: allowed // 2]
        wave_size = FIRST_WAVE
        for _ in range(MOST_ROUNDS):
            room = last_query - stats.queries - len(probes)
            if not len(waiting.nodes) or room < 1:
                break
            wave, waiting = planner.next_wave(waiting, wave_size, room)
            # Probes go with the last wave, when there is most to hide behind.
            now, probes = (NOTHING, probes) if len(waiting.nodes) else (probes, NOTHING)
            tests = planner.tests(wave.nodes, now)
            again = self._poll_or_predicate(tests, self._issue(tests, view, stats), painter, view, stats)
            if len(again):
                waiting = waiting.plus(planner.sight(again, view))
            if len(waiting.nodes):
                opened, waiting = planner.refine(waiting, view)
                painter.draw(opened)
            wave_size = wave_size * 2 if planner.late else wave_size * 5 // 4
        if len(waiting.nodes):  # out of queries or of rounds
            planner.cut.hidden_since[waiting.nodes] = 0
            painter.draw(in_frustum(self._bvh, waiting.nodes, view))
        if len(probes):
            self._issue(planner.tests(NOTHING, probes), view, stats)
        stats.frames_in_flight, stats.latency = ring.frames_in_flight, ring.latency

    @property
    def is_waiting(self) -> bool:
        return bool(self._ring.in_flight)

    def not_occluded(self) -> Array:
        return self._planner.cut.not_occluded()

    def states(self, view: View) -> States:
        cut, nodes = self._planner.cut, self._planner.cut.frontier()
        in_flight = np.concatenate([NOTHING, *(batch.tag[0].nodes for batch in self._ring.in_flight)])
        tests = {
            "outside the frustum": ~view.in_frustum(self._bvh.boxes[nodes]),
            "predicated": np.isin(nodes, np.concatenate(self._predicated)),
            "occluded": cut.hidden_since[nodes] > 0,
            "in flight": np.isin(nodes, in_flight),
            "visible": np.ones(len(nodes), bool),
        }
        first_that_holds = np.argmax(list(tests.values()), axis=0)
        return {state: nodes[first_that_holds == index] for index, state in enumerate(tests)}

    def watch(self, slots: Array | int) -> None:
        self._planner.cut.watched_at[slots] = self._planner.cut.frame

    def release(self) -> None:
        self._ring.release()
        self._context.unshare(BoxDrawer)

    def _issue(self, tests: Tests, view: View, stats: FrameStats) -> Gates:
        with self._ring.issuing(len(tests.counts)) as batch:
            gates = Gates(batch, stats, lambda: self._learn(self._ring.poll()))
            batch.tag = tests, gates, view
            self._boxes.query(view, self._bvh.boxes.take(tests.nodes, axis=0), tests.counts.tolist(), batch.names)
        stats.queries += len(batch.names)
        stats.boxes += len(tests.nodes)
        return gates

    def _poll_or_predicate(self, tests: Tests, gates: Gates, painter: Brush, view: View, stats: FrameStats) -> Array:
        """Draws the tested nodes, or leaves them to the GPU. Returns those that need another test."""
        planner = self._planner
        nodes, queries = tests.nodes[tests.probes :], tests.query[tests.probes :]
        if not planner.late or self._ring.frame % RETRY_PERIOD == 0:
            started = perf_counter()
            self._boxes.predicate_nothing(gates.batch.names[-1])
            stats.predicate_ms += (perf_counter() - started) * 1e3
            was_late, planner.late = planner.late, not gates.answered()
            if not planner.late:
                return self._follow_up(nodes[gates.batch.passed[queries]], painter, view)
            if not was_late:
                return nodes  # they were grouped too boldly to be predicated
        if self._lag:
            doubtful = ~self._lag.trusted(nodes, view)
            nodes, queries = nodes[doubtful], queries[doubtful]
        if len(nodes):
            painter.draw_gated(nodes, queries, gates)
            self._predicated.append(nodes)
        return NOTHING

    def _follow_up(self, passed: Array, painter: Brush, view: View) -> Array:
        """Draws what is not worth a closer test, and returns the nodes that are."""
        if not len(passed):
            return NOTHING
        bvh = self._bvh
        cost, is_open = bvh.load[passed, COST], self._planner.cut.is_open[passed]
        closer = (cost > QUERY_COST) & ~(is_open & (passed > 0))
        if cost[closer].sum() <= ROUND_COST:
            closer[:] = False
        painter.draw(view.sight(bvh.leaves(passed[~closer]), bvh.boxes))
        return np.concatenate([passed[closer & ~is_open], bvh.below(passed[closer & is_open])])

    def _learn(self, answered: list[Batch]) -> None:
        for batch in answered:
            tests, gates, view = batch.tag
            batch.tag = None
            gates.settle()
            if batch.kept:
                self._planner.learn(tests, batch.passed)
                if self._lag:
                    self._lag.note_answer(view)
