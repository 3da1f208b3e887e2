"""What was measured, and the figures that follow from it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ..formats.flaws import cause_of
from ..formats.versioned import read_versioned, write_versioned
from ..spatial.types import Floats
from ..stats import FrameStats
from .interval import Interval, speed_up
from .verdict import NOTHING_TO_COMPARE, Outcome, Verdict, judge

VERSION = 2  # it added fields, whose defaults are right for version 1
BASELINES = {"frustum": "frustum culling alone", "none": "no culling"}
STAND_IN_TURN = 20  # frames that count as a turn, where the engines took none
COUNTERS = (
    "objects_drawn", "objects_undecided", "triangles_drawn", "triangles_undecided", "draw_calls", "calls",
    "queries", "boxes", "frames_in_flight", "latency", "cpu_ms", "predicate_ms",
)  # fmt: skip


@dataclass
class Frame:
    """The times and counts of one frame, as they are stored."""

    start_ms: float
    frame_ms: float
    counters: dict[str, float]
    phases: list[list[Any]]  # name, start_ms, cpu_ms, gpu_ms or None
    wait_ms: float | None = None  # the part of `frame_ms` spent waiting for the GPU to finish it, if that is known

    @classmethod
    def of(cls, stats: FrameStats, epoch: float, start: float, end: float, wait_ms: float | None = None) -> "Frame":
        """`epoch`, `start` and `end` are from `perf_counter`."""
        phases = [[each.name, (each.start - epoch) * 1e3, each.cpu_ms, each.gpu_ms] for each in stats.phases]
        counters = {name: getattr(stats, name) for name in COUNTERS}
        return cls((start - epoch) * 1e3, (end - start) * 1e3, counters, phases, wait_ms)

    @property
    def other_ms(self) -> float:
        """What neither the phases nor the wait account for."""
        return self.frame_ms - sum(self.by_phase(gpu=False).values()) - (self.wait_ms or 0)

    def by_phase(self, gpu: bool) -> dict[str, float]:
        """Milliseconds; for the GPU, empty unless all are known."""
        totals: defaultdict[str, float] = defaultdict(float)
        for name, _, cpu_ms, gpu_ms in self.phases:
            if gpu and gpu_ms is None:
                return {}
            totals[name] += gpu_ms if gpu else cpu_ms
        return totals

    def cpu_parts(self) -> dict[str, float]:
        """Milliseconds that add up to `frame_ms`."""
        wait = {} if self.wait_ms is None else {"wait": self.wait_ms}
        return self.by_phase(gpu=False) | wait | {"other": self.other_ms}


@dataclass
class Run:
    """The frames of one engine and ring size."""

    engine: str
    ring_size: int | None  # None for an engine without a ring
    frames: list[Frame]
    turns: list[int] = field(default_factory=list)  # its frames in each round; empty if the runs took no turns

    @property
    def label(self) -> str:
        return self.engine if self.ring_size is None else f"{self.engine}, ring {self.ring_size}"

    @property
    def times(self) -> list[float]:
        return [frame.frame_ms for frame in self.frames]

    @property
    def mean_ms(self) -> float:
        return _mean(self.times)

    def times_by_turn(self) -> list[Floats]:
        if self.turns:
            return np.split(np.array(self.times), np.cumsum(self.turns)[:-1])
        return np.array_split(np.array(self.times), max(len(self.frames) // STAND_IN_TURN, 1))

    def mean(self, counter: str) -> float:
        """Counts of what was drawn are taken from the frames in which they are known."""
        known = [
            each for each in self.frames if not (counter.endswith("_drawn") and each.counters["objects_undecided"])
        ]
        return _mean(frame.counters[counter] for frame in known)

    def phase_means(self, gpu: bool) -> dict[str, float]:
        """For the CPU, they add up to the mean frame."""
        parts = (frame.by_phase(gpu) if gpu else frame.cpu_parts() for frame in self.frames)
        frames = [totals for totals in parts if totals]
        names = dict.fromkeys(name for totals in frames for name in totals)
        return {name: _mean(totals.get(name, 0) for totals in frames) for name in names}


@dataclass
class Cost:
    """The triangles per frame of a node or a cluster: those drawn, and those of them that owned no pixel."""

    name: str
    drawn: float
    wasted: float
    cause: str | None = None  # the likeliest reason for the waste: a key of `advice.CAUSES`
    place: list[float] | None = None  # the centre of its most wasteful object


@dataclass
class FloorPlan:
    """A level from above, and the camera's way through it. Places are shares of the picture's width and height."""

    picture: str  # base64 JPEG
    size: list[int]
    width: float  # in world units
    route: list[list[float]]  # seconds along the path, and the place


@dataclass
class Profile:
    """All that was measured on one scene and driver."""

    scene: str
    objects: int
    triangles: int
    driver: str
    timer_doubt: str | None  # why there are no GPU times
    runs: list[Run]
    size: list[int] = field(default_factory=list)
    ideal: list[list[float]] = field(default_factory=list)  # sampled frames: number and milliseconds
    costliest: list[Cost] = field(default_factory=list)  # nodes
    pictures: list[list[Any]] = field(default_factory=list)  # the first run's worst frames: number and base64 JPEG
    in_flight: int = 0  # how many frames the GPU was allowed to fall behind
    timed: str = "frames"  # or "draws", where the rest of a game's frame is left out
    notes: list[str] = field(default_factory=list)
    passes: int = 1  # how many times over each run holds the same frames
    clusters: list[Cost] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)  # the words after `occlude view` that open the level
    cameras: list[list[float]] = field(default_factory=list)  # for each frame of a pass: seconds, x, y, z, yaw, pitch
    floor_plan: FloorPlan | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Profile":
        content = read_versioned(path, "profile", VERSION)
        try:
            runs = [Run(**run | {"frames": [Frame(**frame) for frame in run["frames"]]}) for run in content["runs"]]
            for key in ("costliest", "clusters"):
                content[key] = [Cost(**cost) for cost in content.get(key, [])]
            plan = content.get("floor_plan")
            content.update(runs=runs, floor_plan=plan and FloorPlan(**plan))
            profile = cls(**content)
            profile._check()
        except (TypeError, ValueError, LookupError, ArithmeticError) as error:
            raise ValueError(f"{path}: the profile is damaged: {cause_of(error)}") from None
        return profile

    def save_json(self, path: str | os.PathLike[str]) -> None:
        write_versioned(path, "profile", VERSION, asdict(self))

    @property
    def frames_in_a_pass(self) -> int:
        return len(self.runs[0].frames) // self.passes

    @property
    def baseline(self) -> Run | None:
        """The run with frustum culling alone, or else the one with no culling."""
        return next((run for engine in BASELINES for run in self.runs if run.engine == engine), None)

    @property
    def baseline_name(self) -> str:
        return BASELINES[self.baseline.engine if self.baseline else "frustum"]

    @property
    def best_culled(self) -> Run | None:
        culled = [run for run in self.runs if run.engine not in BASELINES]
        return min(culled, key=lambda run: run.mean_ms, default=None)

    def typical_times(self, run: Run) -> Floats:
        """For each frame of a pass, its median over the passes, so that one disturbed pass does not show."""
        return np.quantile(np.reshape(run.times, (self.passes, -1)), 0.5, axis=0, method="lower")

    def speed_up(self, run: Run) -> Interval | None:
        if self.baseline is None:
            return None
        turns = run.times_by_turn()
        baseline_turns = self.baseline.times_by_turn()
        if len(turns) != len(baseline_turns):  # nothing says which frames belong together
            turns = [np.array(run.times)]
            baseline_turns = [np.array(self.baseline.times)]
        # A game's turns differ in length, so the baseline's is stretched to as many frames.
        baseline_ms = [other.mean() * len(turn) for other, turn in zip(baseline_turns, turns, strict=True)]
        return speed_up(np.array(baseline_ms), np.array([turn.sum() for turn in turns]), self.passes)

    def over_ideal(self, run: Run) -> float | None:
        if not self.ideal:
            return None
        return sum(run.times[int(number)] for number, _ in self.ideal) / sum(time for _, time in self.ideal)

    @property
    def outcome(self) -> Outcome:
        return self._judge().outcome

    @property
    def verdict(self) -> str:
        return self._judge().text

    @property
    def pays(self) -> bool:
        return self.outcome is Outcome.PAYS

    def _judge(self) -> Verdict:
        best = self.best_culled
        gain = self.speed_up(best) if best else None
        if best is None or gain is None:
            return NOTHING_TO_COMPARE
        return judge(
            gain,
            len(best.frames),
            best.mean_ms,
            self.timed,
            self.baseline_name,
            self.passes if self.arguments else None,
        )

    def _check(self) -> None:
        """Raises now what a report would stumble over later."""
        frames = self.frames_in_a_pass
        for run in self.runs:
            if min(run.times) <= 0 or (run.turns and (min(run.turns) < 1 or sum(run.turns) != len(run.frames))):
                raise ValueError("a run's times or turns are impossible")
            self.typical_times(run), self.speed_up(run), self.over_ideal(run)
            run.phase_means(gpu=False), run.phase_means(gpu=True), [run.mean(name) for name in COUNTERS]
        if any(number not in range(frames) for number, _ in self.pictures):
            raise ValueError("a picture belongs to no frame")
        costs = self.costliest + self.clusters
        "".join([self.scene, *self.notes, *self.arguments, *(cost.name + (cost.cause or "") for cost in costs)])
        sum(cost.wasted / cost.drawn + sum(cost.place or ()) for cost in costs)
        if self.size:
            np.array(self.size, int).reshape(2)
        if self.cameras or self.floor_plan:
            np.array(self.cameras, float).reshape(frames, 6)
        if plan := self.floor_plan:
            np.array([*plan.size, plan.width], float).reshape(3)
            np.array(plan.route, float).reshape(len(plan.route), 3).min()


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else float("nan")
