"""Measures a few frames: how long they take, how much of the view is hidden, and what drawing costs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

import numpy as np

from ... import tuning
from ...gl.context import Context
from ...gl.ring import QuerySet
from ...gl.stopwatch import Span, Stopwatch
from ...spatial.bvh import COST, OBJECTS, Bvh
from ...spatial.types import Floats, Slots
from ..box_tests import BoxTests
from ..engine import Frame
from ..frustum import FrustumHits
from ..prices import Prices, assumed_prices

_GOLDEN_RATIO = 0.618034  # steps of this size cover the unit interval evenly


class Findings(NamedTuple):
    """What a survey found out. Times are in seconds."""

    frame_time: float  # the greater of the CPU's and the GPU's, in the quickest frame; 0 if none was timed
    objects_in_view: float
    time_in_view: float  # to draw all that is in the frustum, by the prices
    hidden_share: float  # of that time

    @property
    def hidden_time(self) -> float:
        return self.time_in_view * self.hidden_share


@dataclass
class _Survey:
    """A survey's measurements, as they come in."""

    frames_to_time: int
    frames: list[tuple[float, Span]] = field(default_factory=list)  # each one's time on the CPU and on the GPU
    call_prices: list[float] = field(default_factory=list)
    query_prices: list[float] = field(default_factory=list)
    load_in_view: Floats | None = None  # None until the sample has been taken
    sample: QuerySet[Floats] | None = None  # its question is the share of the view that each query stands for
    redrawn_cost: float = 0.0
    redraw: Span | None = None


class Surveyor:
    """Takes one survey at a time, and keeps the prices. Nothing here waits for the GPU or changes the picture."""

    def __init__(self, context: Context, bvh: Bvh) -> None:
        self._bvh = bvh
        self._can = context.can
        self._stopwatch = Stopwatch(context)
        self._tests: BoxTests[Floats] = BoxTests(context, ring_size=1)
        self._survey: _Survey | None = None
        self._samples_taken = 0
        self._redraw_cost = tuning.FIRST_REDRAW_COST
        self._surveys_until_redraw = 0
        self.prices = assumed_prices()

    @property
    def is_busy(self) -> bool:
        return self._survey is not None

    @property
    def is_measuring(self) -> bool:
        """Whether this frame belongs to a survey."""
        return self._survey is not None and self._survey.load_in_view is None

    @property
    def knows_triangle_price(self) -> bool:
        return self._surveys_until_redraw > 0

    def start(self, frames_to_time: int) -> None:
        self._survey = _Survey(frames_to_time)

    def cancel(self) -> None:
        self._survey = None

    def measure(self, frame: Frame, draw: Callable[[], None], in_view: FrustumHits | None) -> None:
        """Runs `draw`, which draws the frame. `in_view` are the objects in the frustum, if they are known."""
        survey = self._survey
        assert survey is not None
        if len(survey.frames) < survey.frames_to_time:
            self._time(survey, frame, draw)
        else:
            draw()
        if len(survey.frames) == survey.frames_to_time:
            self._sample(survey, frame, in_view)

    def poll(self) -> Findings | None:
        """The findings, once all of a survey's answers have arrived."""
        self._stopwatch.poll()
        if self._tests.ring.in_flight:
            self._tests.ring.begin_frame()
        survey = self._survey
        if survey is None or survey.load_in_view is None or (survey.sample and not survey.sample.answered):
            return None
        spans = [span for _, span in survey.frames] + ([survey.redraw] if survey.redraw else [])
        if any(span.seconds is None for span in spans):
            return None
        self._survey = None
        hidden_share = float(survey.sample.question @ ~survey.sample.results) if survey.sample else 0.0
        frame_time = min((max(cpu, span.seconds or 0) for cpu, span in survey.frames), default=0.0)
        self._update_prices(survey, survey.load_in_view[COST] * max(1 - hidden_share, 1 / tuning.SAMPLED_OBJECTS))
        time_in_view = float(self.prices.of(survey.load_in_view))
        return Findings(frame_time, survey.load_in_view[OBJECTS], time_in_view, hidden_share)

    def release(self) -> None:
        self._stopwatch.release()
        self._tests.release()

    def _time(self, survey: _Survey, frame: Frame, draw: Callable[[], None]) -> None:
        spent = frame.queue.spent
        with self._stopwatch.timing() as span:
            started = perf_counter()
            draw()
            # A driver that blocks in a draw call does so for the GPU's sake, and the span holds that time.
            survey.frames.append((perf_counter() - started - spent.mesh_seconds, span))
        if spent.calls:
            survey.call_prices.append(spent.call_seconds / spent.calls)
        if spent.queries >= tuning.FEWEST_TIMED_QUERIES:
            survey.query_prices.append(spent.query_seconds / spent.queries)

    def _sample(self, survey: _Survey, frame: Frame, hits: FrustumHits | None) -> None:
        """Tests a few objects against the finished depth buffer, each as likely as it is dear to draw."""
        bvh = self._bvh
        self._samples_taken += 1
        phase = self._samples_taken * _GOLDEN_RATIO % 1
        stride = 1
        if hits is None:  # an even part of the scene stands for all of it, since a walk would cost a frame's time
            stride = len(bvh.order) // tuning.SURVEYED_OBJECTS + 1
            hits = frame.frustum.hits(bvh.occupied(bvh.order[int(phase * stride) :: stride]), bvh.boxes)
        hits = hits.take(frame.queue.would_draw(hits.nodes))
        load = bvh.load.take(hits.nodes, axis=0)
        survey.load_in_view = load.sum(axis=0) * stride
        if not len(load):
            return
        running = self.prices.of(load).cumsum()
        picked = running.searchsorted(
            (np.arange(tuning.SAMPLED_OBJECTS) + phase) * (running[-1] / tuning.SAMPLED_OBJECTS)
        )
        picked, times_picked = np.unique(picked[~hits.touching[picked]], return_counts=True)
        if 0 < len(picked) <= self._tests.ring.spare:
            shares = times_picked / tuning.SAMPLED_OBJECTS
            survey.sample = frame.test(self._tests, bvh.boxes[hits.nodes[picked]], None, shares)
            self._tests.ring.send()
        if survey.frames_to_time:
            self._surveys_until_redraw -= 1
            if self._can.timestamps and not self.knows_triangle_price:
                self._redraw(survey, frame, hits.nodes)

    def _redraw(self, survey: _Survey, frame: Frame, slots: Slots) -> None:
        """Times some opaque meshes that are drawn once more.

        None of their fragments is nearer than the finished depth buffer, so they change nothing, and
        cost what hidden objects do.
        """
        meshes = slots[frame.queue.may_redraw(slots)]
        if not len(meshes):
            return
        cost = self._bvh.load[meshes, COST]
        stride = math.ceil(cost.sum() / self._redraw_cost)
        draw = frame.queue.prepare_redraw(meshes[::stride])
        with self._stopwatch.timing() as survey.redraw:
            draw()
        survey.redrawn_cost = float(cost[::stride].sum())

    def _update_prices(self, survey: _Survey, visible_cost: float) -> None:
        triangle = self.prices.triangle
        if not self._can.timestamps:
            triangle = tuning.UNTIMED_TRIANGLE_SECONDS
            self._surveys_until_redraw = tuning.SURVEYS_BETWEEN_REDRAWS
        elif survey.redraw and (seconds := survey.redraw.seconds):
            triangle = seconds / survey.redrawn_cost
            # A very short span is mostly the cost of timing it, so it is repeated with more.
            could_be_longer = survey.redrawn_cost > self._redraw_cost / 2
            if seconds < tuning.REDRAW_SECONDS and could_be_longer:
                self._redraw_cost *= tuning.REDRAW_GROWTH
            else:
                self._surveys_until_redraw = tuning.SURVEYS_BETWEEN_REDRAWS
        elif survey.frames and not self.knows_triangle_price:
            # Nothing could be redrawn. Visible objects also fill pixels, so this price errs towards testing.
            if visible_cost and (seconds := min(span.seconds or 0 for _, span in survey.frames)):
                triangle = seconds / visible_cost
            self._surveys_until_redraw = 1
        call = min(survey.call_prices, default=self.prices.call)
        self.prices = Prices(triangle, call, min(survey.query_prices, default=self.prices.query))
