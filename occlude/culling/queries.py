"""The query engine: hardware occlusion queries over the hierarchy, polled or else predicated."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import NamedTuple, Protocol

import numpy as np

from ..drawing.boxes import BoxDrawer
from ..drawing.gates import Gates
from ..gl.context import Context
from ..gl.ring import Batch, Ring
from ..scene.arrays import NOTHING, Array
from ..scene.bvh import Bvh
from ..scene.view import NONE_SEEN, Sighting, View
from ..stats import FrameStats
from .backoff import MUCH, SAMPLES, Backoff
from .baselines import FrustumEngine, in_frustum
from .engine import States
from .lag import Lag
from .planner import FIRST_WAVE, Planner, Tests

MOST_QUERIES_PER_FRAME = 8192
MOST_ROUNDS = 32
RETRY_PERIOD = 16  # frames between looks at whether answers have become prompt again
REVIEW_PERIOD = 4  # and at whether testing still pays


class Brush(Protocol):
    """The part of a painter that this engine uses."""

    def draw(self, seen: Sighting) -> None: ...

    def draw_gated(self, nodes: Array, queries: Array, gates: Gates) -> None: ...


class _Question(NamedTuple):
    nodes: Array
    gates: Gates
    learn: Callable[[Array], None]  # is given whether each query passed


class QueryEngine(FrustumEngine):
    def __init__(self, context: Context, bvh: Bvh, ring_size: int, lagged: bool) -> None:
        super().__init__(bvh)
        self._context = context
        self._boxes = context.share(BoxDrawer, lambda: BoxDrawer(context))
        self._ring = Ring(context, ring_size)
        self._planner = Planner(bvh)
        self._lag = Lag(self._planner.cut) if lagged else None
        self._backoff: Backoff | None = None
        self._predicated = [NOTHING]  # in the latest frame

    def draw(self, view: View, painter: Brush, stats: FrameStats) -> None:
        cut, ring = self._planner.cut, self._ring
        self._context.mark("harvest")
        cut.follow_hierarchy()
        self._learn(ring.begin_frame())
        has_jumped = self._planner.has_jumped(view)
        if has_jumped or cut.is_watched or not self._draw_untested(view, painter, stats):
            cut.begin_frame(after_pause=bool(self._backoff))
            if has_jumped or (self._backoff and self._backoff.hidden_share > MUCH):
                cut.forget()
            self._backoff = None
            self._draw_tested(view, painter, stats)
        stats.frames_in_flight, stats.latency = ring.frames_in_flight, ring.latency

    def _draw_untested(self, view: View, painter: Brush, stats: FrameStats) -> bool:
        """Returns False, with nothing drawn, unless testing has backed off and is to stay so."""
        if (backoff := self._backoff) is None or self._planner.is_finding_hidden:
            return False
        seen = in_frustum(self._bvh, self._bvh.roots, view)
        if not backoff.holds_for(seen):
            return False
        self._context.mark("draw")
        painter.draw(seen)
        sample, costs = backoff.sample(seen, view, lambda: self._queries_allowed() >= SAMPLES)
        if len(sample):
            self._context.mark("test")
            self._query(sample, np.ones(len(sample), int), partial(backoff.learn, costs), view, stats)
        return True

    def _draw_tested(self, view: View, painter: Brush, stats: FrameStats) -> None:
        planner, allowed = self._planner, self._queries_allowed()
        self._predicated, last_query = [NOTHING], stats.queries + allowed
        if self._lag and planner.late:
            self._lag.begin_frame(view, self._ring.latency, planner.typical_depth)
        predicted, waiting = planner.survey(view)
        if planner.cut.frame % REVIEW_PERIOD == 0 and not planner.cut.is_watched:
            cost = planner.cost_if_nothing_hidden(predicted, waiting)
            self._backoff = Backoff(self._bvh, cost) if cost else None  # from the next frame on
        probes = planner.probes()[: allowed // 2]
        self._context.mark("draw")
        painter.draw(predicted)
        self._context.api.Flush()  # the GPU can start on the occluders while the tests are planned
        self._context.mark("test")
        wave_size = FIRST_WAVE
        for _ in range(MOST_ROUNDS):
            room = last_query - stats.queries - len(probes)
            if not len(waiting.nodes) or room < 1:
                break
            wave, waiting = planner.next_wave(waiting, wave_size, room)
            # Probes go with the last wave, when there is most to hide behind.
            now, probes = (NOTHING, probes) if len(waiting.nodes) else (probes, NOTHING)
            tests = planner.tests(wave.nodes, now)
            passed, again = self._poll_or_predicate(tests, self._issue(tests, view, stats), painter, view, stats)
            found = view.sight(self._bvh.leaves(passed), self._bvh.boxes) if len(passed) else NONE_SEEN
            if len(again):
                waiting = waiting.plus(planner.sight(again, view))
            opened, waiting = planner.refine(waiting, view)
            painter.draw(found.plus(opened))
            wave_size = wave_size * 2 if planner.late else wave_size * 5 // 4
        if len(waiting.nodes):  # out of queries or of rounds
            planner.cut.hidden_since[waiting.nodes] = 0
            painter.draw(in_frustum(self._bvh, waiting.nodes, view))
        if len(probes):
            self._issue(planner.tests(NOTHING, probes), view, stats)

    @property
    def is_waiting(self) -> bool:
        return bool(self._ring.in_flight)

    def not_occluded(self) -> Array:
        return super().not_occluded() if self._backoff else self._planner.cut.not_occluded()

    def states(self, view: View) -> States:
        if self._backoff:
            return super().states(view)
        cut, nodes = self._planner.cut, self._planner.cut.frontier()
        in_flight = np.concatenate([NOTHING, *(batch.tag.nodes for batch in self._ring.in_flight)])
        tests = {
            "outside the frustum": ~view.in_frustum(self._bvh.boxes[nodes]),
            "predicated": np.isin(nodes, np.concatenate(self._predicated)),
            "occluded": cut.hidden_since[nodes] > 0,
            "in flight": np.isin(nodes, in_flight),
            "visible": np.ones(len(nodes), bool),
        }
        first_that_holds = np.argmax(list(tests.values()), axis=0)
        return {state: nodes[first_that_holds == index] for index, state in enumerate(tests)}

    def watch(self, slots: Array | int, in_bulk: bool = False) -> None:
        self._planner.cut.watch(slots, in_bulk)

    def release(self) -> None:
        self._ring.release()
        self._context.unshare(BoxDrawer)

    def _queries_allowed(self) -> int:
        return 0 if self._context.host_is_querying() else min(self._ring.spare, MOST_QUERIES_PER_FRAME)

    def _query(
        self, nodes: Array, counts: Array, learn: Callable[[Array], None], view: View, stats: FrameStats
    ) -> Gates:
        with self._ring.issuing(len(counts)) as batch:
            gates = Gates(batch, stats, lambda: self._learn(self._ring.poll()))
            batch.tag = _Question(nodes, gates, learn)
            self._boxes.query(view, self._bvh.boxes.take(nodes, axis=0), counts, batch.names)
        stats.queries += len(counts)
        stats.boxes += len(nodes)
        return gates

    def _issue(self, tests: Tests, view: View, stats: FrameStats) -> Gates:
        def learn(passed: Array) -> None:
            self._planner.learn(tests, passed)
            if self._lag:
                self._lag.note_answer(view)

        return self._query(tests.nodes, tests.counts, learn, view, stats)

    def _poll_or_predicate(
        self, tests: Tests, gates: Gates, painter: Brush, view: View, stats: FrameStats
    ) -> tuple[Array, Array]:
        """Returns the tested nodes that are to be drawn, and those that need another test. Without
        an answer, it leaves them to the GPU."""
        planner = self._planner
        nodes, queries = tests.nodes[tests.probes :], tests.query[tests.probes :]
        if not planner.late or self._ring.frame % RETRY_PERIOD == 0:
            started = perf_counter()
            self._boxes.predicate_nothing(gates.batch.names[-1])
            stats.predicate_ms += (perf_counter() - started) * 1e3
            was_late, planner.late = planner.late, not gates.answered()
            if not planner.late:
                return planner.follow_up(nodes[gates.batch.passed[queries]])
            if not was_late:
                return NOTHING, nodes  # they were grouped too boldly to be predicated
        if self._lag:
            doubtful = ~self._lag.trusted(nodes, view)
            nodes, queries = nodes[doubtful], queries[doubtful]
        if len(nodes):
            painter.draw_gated(nodes, queries, gates)
            self._predicated.append(nodes)
        return NOTHING, NOTHING

    def _learn(self, answered: list[Batch]) -> None:
        for batch in answered:
            _, gates, learn = batch.tag
            batch.tag = None
            gates.settle()
            if batch.kept:
                learn(batch.passed)
