"""Times engines along one camera path."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from ..levels import Level
from ..renderer import Renderer
from ..stats import FrameStats
from .offscreen import Offscreen

FRAME_RATE = 60


@dataclass(frozen=True)
class Run:
    engine: str
    times: list[float]  # milliseconds, up to the end of the GPU's work
    frames: list[FrameStats]

    def mean(self, counter: str) -> float:
        return float(np.mean([getattr(stats, counter) for stats in self.frames]))


def time_engine(screen: Offscreen, level: Level, engine: str, frames: int, ring_size: int) -> Run:
    times, results = [], []
    with Renderer(level.scene, screen.ctx, engine, ring_size) as renderer:
        for frame in range(-1, frames):  # the extra frame uploads the scene and compiles the shaders
            camera = level.path.camera(max(frame, 0) / FRAME_RATE % level.path.duration, screen.aspect)
            view, projection = camera.view, camera.projection
            started = perf_counter()
            screen.clear()
            results.append(renderer.draw(view, projection))
            screen.ctx.finish()
            times.append((perf_counter() - started) * 1e3)
    return Run(renderer.engine, times[1:], results[1:])


def table(runs: list[Run]) -> str:
    """The speed-ups are over the last run."""
    rows = [["engine", "mean ms", "median ms", "worst ms", "objects", "triangles", "draw calls", "queries", "speed-up"]]
    for run in runs:
        times = [f"{summary(run.times):.2f}" for summary in (np.mean, np.median, np.max)]
        counts = [f"{run.mean(name):,.0f}" for name in ("objects_drawn", "triangles_drawn", "draw_calls", "queries")]
        rows.append([run.engine, *times, *counts, f"{np.mean(runs[-1].times) / np.mean(run.times):.1f}x"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
