"""What was measured, and the figures that follow from it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..formats.versioned import read_versioned, write_versioned
from ..stats import FrameStats

VERSION = 2  # it added `timed` and `notes`, whose defaults are right for version 1
FEWEST_FOR_A_VERDICT, NOTICEABLE_MS = 4, 0.5
BASELINES = {"frustum": "frustum culling alone", "none": "no culling"}
_PAYS = "Culling pays here"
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

    @classmethod
    def of(cls, stats: FrameStats, epoch: float, start: float, end: float) -> "Frame":
        """The times are from `perf_counter`."""
        phases = [[each.name, (each.start - epoch) * 1e3, each.cpu_ms, each.gpu_ms] for each in stats.phases]
        return cls(
            (start - epoch) * 1e3, (end - start) * 1e3, {name: getattr(stats, name) for name in COUNTERS}, phases
        )

    def by_phase(self, gpu: bool) -> dict[str, float]:
        """Milliseconds; for the GPU, empty unless all are known."""
        totals: defaultdict[str, float] = defaultdict(float)
        for name, _, cpu_ms, gpu_ms in self.phases:
            if gpu and gpu_ms is None:
                return {}
            totals[name] += gpu_ms if gpu else cpu_ms
        return totals


@dataclass
class Run:
    """The frames of one engine and ring size."""

    engine: str
    ring_size: int | None  # None for an engine without a ring
    frames: list[Frame]

    @property
    def label(self) -> str:
        return self.engine if self.ring_size is None else f"{self.engine}, ring {self.ring_size}"

    @property
    def times(self) -> list[float]:
        return [frame.frame_ms for frame in self.frames]

    def mean(self, counter: str) -> float:
        """Counts of what was drawn are taken from the frames in which they are known."""
        known = [
            each for each in self.frames if not (counter.endswith("_drawn") and each.counters["objects_undecided"])
        ]
        return _mean(frame.counters[counter] for frame in known)

    def phase_means(self, gpu: bool) -> dict[str, float]:
        frames = [totals for frame in self.frames if (totals := frame.by_phase(gpu))]
        names = dict.fromkeys(name for totals in frames for name in totals)
        return {name: _mean(totals.get(name, 0) for totals in frames) for name in names}


@dataclass
class Cost:
    """A node's triangles per frame: those drawn, and those of them that owned no pixel."""

    name: str
    drawn: float
    wasted: float


class Table(NamedTuple):
    """Rows of text, for any kind of report."""

    header: list[str]
    rows: list[list[str]]

    def without(self, column: str) -> "Table":
        index = self.header.index(column)
        header, *rows = (row[:index] + row[index + 1 :] for row in (self.header, *self.rows))
        return Table(header, rows)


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
    costliest: list[Cost] = field(default_factory=list)
    pictures: list[list[Any]] = field(default_factory=list)  # the first run's worst frames: number and base64 JPEG
    in_flight: int = 0  # how many frames the GPU was allowed to fall behind
    timed: str = "frames"  # or "draws", where the rest of a game's frame is left out
    notes: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Profile":
        content = read_versioned(path, "profile", VERSION)
        try:
            runs = [Run(**run | {"frames": [Frame(**frame) for frame in run["frames"]]}) for run in content["runs"]]
            content.update(runs=runs, costliest=[Cost(**cost) for cost in content["costliest"]])
            profile = cls(**content)
            profile.summary(), profile.phase_table(), "".join(profile.notes)
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise ValueError(f"{path}: the profile is damaged: {error!r}") from None
        return profile

    def save_json(self, path: str | os.PathLike[str]) -> None:
        write_versioned(path, "profile", VERSION, asdict(self))

    @property
    def baseline(self) -> Run | None:
        """The run with frustum culling alone, or else the one with no culling."""
        return next((run for engine in BASELINES for run in self.runs if run.engine == engine), None)

    @property
    def baseline_name(self) -> str:
        return BASELINES[self.baseline.engine if self.baseline else "frustum"]

    def speed_up(self, run: Run) -> float | None:
        return _mean(self.baseline.times) / _mean(run.times) if self.baseline else None

    def over_ideal(self, run: Run) -> float | None:
        if not self.ideal:
            return None
        return sum(run.times[int(number)] for number, _ in self.ideal) / sum(time for _, time in self.ideal)

    def summary(self) -> Table:
        rows = []
        for run in self.runs:
            times = (np.mean(run.times), np.median(run.times), np.percentile(run.times, 99), max(run.times))
            ratios = (_shown(ratio, "{:.1f}x") for ratio in (self.speed_up(run), self.over_ideal(run)))
            draws = run.mean("draw_calls") + run.mean("calls")
            means = (run.mean("objects_drawn"), run.mean("triangles_drawn"), draws, run.mean("queries"))
            counts = (_shown(mean, "{:,.0f}") for mean in means)
            rows.append([run.label, *(f"{time:.2f}" for time in times), *ratios, *counts])
        header = "engine,mean ms,median,p99,worst,speed-up,over ideal,objects,triangles,draw calls,queries"
        table = Table(header.split(","), rows)
        return table if self.timed == "frames" else table.without("over ideal")

    def phase_table(self) -> Table:
        """Mean milliseconds."""
        means = {
            f"{run.label}: {'GPU' if gpu else 'CPU'}": phases
            for run in self.runs
            for gpu in (False, True)
            if (phases := run.phase_means(gpu))
        }
        names = list(dict.fromkeys(name for phases in means.values() for name in phases))
        rows = [[label, *(_shown(phases.get(name), "{:.2f}") for name in names)] for label, phases in means.items()]
        return Table(["ms by phase", *names], rows)

    @property
    def verdict(self) -> str:
        culled = [run for run in self.runs if run.engine not in BASELINES]
        best = min(culled, key=lambda run: _mean(run.times), default=None)
        gain = best and self.speed_up(best)
        if not gain:
            return "No verdict: that takes a culled run and a frustum run on the same path."
        if best is None or min(len(run.frames) for run in self.runs) < FEWEST_FOR_A_VERDICT:
            return f"No verdict: that takes at least {FEWEST_FOR_A_VERDICT} frames."
        other = self.baseline_name
        saved_ms = _mean(best.times) * (gain - 1)
        if gain >= 1.2 and saved_ms > NOTICEABLE_MS:
            return f"{_PAYS}: {self.timed} are {gain:.1f} times as fast as with {other}."
        if gain >= 0.95 or saved_ms > -NOTICEABLE_MS:
            return f"Culling makes little difference here: {gain:.2f} times the speed of {other}."
        return f"Culling does not pay here: {self.timed} take {1 / gain:.2f} times as long as with {other}."

    @property
    def pays(self) -> bool:
        return self.verdict.startswith(_PAYS)


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return sum(listed) / len(listed) if listed else float("nan")


def _shown(value: float | None, pattern: str) -> str:
    return "-" if value is None or np.isnan(value) else pattern.format(value)
