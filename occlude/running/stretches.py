"""Alternates culled and unculled stretches of frames, so that both see the same play, and keeps their times."""

from collections import deque
from itertools import groupby
from time import perf_counter
from typing import NamedTuple

from ..profiling.profile import COUNTERS, Frame
from ..stats import FrameStats, Phase

KEPT_FRAMES = 20_000  # of each kind


class _Stretch(NamedTuple):
    """It ends after `most` frames, or once it has had both `fewest` frames and `seconds`."""

    warm_up: int  # frames that are not kept
    fewest: int
    most: int
    seconds: float


_CULLED = _Stretch(warm_up=10, fewest=20, most=40, seconds=0.6)  # an engine needs some frames to learn what is hidden
_UNCULLED = _Stretch(warm_up=1, fewest=3, most=12, seconds=0.25)  # these may be slow, and should not spoil the play


class Timed(NamedTuple):
    """One frame."""

    draws: list[FrameStats]  # which may still be waiting for answers
    start: float
    drawing_ms: float  # inside the draws, up to the end of the GPU's work
    wait_ms: float  # the part of that after the draws had returned
    whole_ms: float  # since the frame before
    round: int  # an unculled stretch and the culled one after it share a number

    def as_frame(self, epoch: float) -> Frame:
        total = FrameStats("", 0)
        for name in COUNTERS:
            setattr(total, name, sum(getattr(draw, name) for draw in self.draws))
        total.phases = (Phase("draw", self.start, total.cpu_ms),)
        return Frame.of(total, epoch, self.start, self.start + self.drawing_ms / 1e3, self.wait_ms)


class Stretches:
    """The first stretch is culled, and is not kept: shaders compile in it."""

    def __init__(self) -> None:
        self.is_culled = True
        self.frames: dict[bool, deque[Timed]] = {kind: deque(maxlen=KEPT_FRAMES) for kind in (True, False)}
        self.frame_in_stretch = 0
        self._is_first = True
        self._draws: list[FrameStats] = []
        self._drawing_ms = 0.0
        self._wait_ms = 0.0
        self._round = 0
        self._frame_began = self._stretch_began = perf_counter()

    @property
    def is_warm(self) -> bool:
        return self.frame_in_stretch >= self._stretch.warm_up

    def add_draw(self, stats: FrameStats, calls_ms: float, wait_ms: float) -> None:
        self._draws.append(stats)
        self._drawing_ms += calls_ms + wait_ms
        self._wait_ms += wait_ms

    def rounds(self) -> list[tuple[list[Timed], list[Timed]]]:
        """The culled and the unculled frames of each round that has both."""
        culled, unculled = (
            {number: list(frames) for number, frames in groupby(self.frames[kind], lambda timed: timed.round)}
            for kind in (True, False)
        )
        return [(frames, unculled[number]) for number, frames in culled.items() if number in unculled]

    def end_frame(self) -> None:
        now = perf_counter()
        if self._draws and self.is_warm and not self._is_first:
            whole_ms = (now - self._frame_began) * 1e3
            timed = Timed(self._draws, self._frame_began, self._drawing_ms, self._wait_ms, whole_ms, self._round)
            self.frames[self.is_culled].append(timed)
        self._begin_frame()
        self.frame_in_stretch += 1
        stretch = self._stretch
        is_over = now - self._stretch_began >= stretch.seconds and self.frame_in_stretch >= stretch.fewest
        if is_over or self.frame_in_stretch >= stretch.most:
            self._is_first = False
            self._begin_stretch(not self.is_culled)

    def pause(self) -> None:
        """In place of `end_frame`: drops this frame, and makes the next one culled."""
        self._begin_frame()
        self._round += 1  # the play moves on meanwhile, so what follows has no partner in what came before
        self._begin_stretch(is_culled=True)

    @property
    def _stretch(self) -> _Stretch:
        return _CULLED if self.is_culled else _UNCULLED

    def _begin_frame(self) -> None:
        self._draws = []
        self._drawing_ms = 0.0
        self._wait_ms = 0.0
        self._frame_began = perf_counter()

    def _begin_stretch(self, is_culled: bool) -> None:
        self.is_culled = is_culled
        if not is_culled:
            self._round += 1
        self.frame_in_stretch = 0
        self._stretch_began = perf_counter()
