"""Times engines along one camera path, and finds what the best culler could do on it."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Sequence
from time import perf_counter

import numpy as np
from PIL import Image

from ..camera import FRAME_RATE
from ..inspector import Inspector
from ..levels import Level
from ..options import OCCLUSION_ENGINES, EngineName, Options
from ..renderer import Renderer
from ..scene.nodes import Node
from ..spatial.types import Array, Floats, Matrix
from ..stats import FrameStats
from .offscreen import Offscreen
from .profile import Cost, Frame, Profile, Run
from .recorder import Recorder

BURST, LEAD_IN = 20, 10
SAMPLES, PICTURES, COSTLIEST = 10, 3, 12


def variants(engines: Sequence[EngineName], ring_sizes: Sequence[int], automatic: EngineName) -> list[Options]:
    """Only the query engine has a ring to sweep, so a sweep of `auto` takes that one."""
    automatic = "queries" if len(ring_sizes) > 1 else automatic
    swept = (Options(automatic if engine == "auto" else engine, size) for engine in engines for size in ring_sizes)
    return list(dict.fromkeys(each if each.engine == "queries" else Options(each.engine) for each in swept))


class Comparison:
    """`tick` is called for each frame drawn: `frames` for each variant, and as many again."""

    def __init__(
        self, screen: Offscreen, level: Level, frames: int, in_flight: int, tick: Callable[[], object]
    ) -> None:
        self._screen = screen
        self._level = level
        self._in_flight = in_flight
        self._tick = tick
        self._bursts = level.path.bursts(frames, BURST)
        self._matrices = [self._at(time) for burst in self._bursts for time in burst]

    def profile(self, chosen: Sequence[Options]) -> Profile:
        screen = self._screen
        scene = self._level.scene
        with Renderer(scene, screen.ctx) as renderer:  # it keeps the scene on the GPU throughout
            ideal, costliest = self._survey(renderer)
            runs = [self._run(options) for options in chosen]
            worst = np.argsort(runs[0].times)[::-1][:PICTURES].tolist()
            pictures = [[number, self._picture(renderer, number)] for number in worst]
        totals = self._level.name, scene.object_count, scene.triangle_count
        return Profile(
            *totals,
            screen.driver,
            screen.timer_doubt,
            runs,
            list(screen.size),
            [] if self._in_flight else ideal,
            costliest,
            pictures,
            self._in_flight,
        )

    def _run(self, options: Options) -> Run:
        with Renderer(self._level.scene, self._screen.ctx, options.engine, options.ring_size) as renderer:
            recorder = Recorder(renderer, 2)
            epoch = perf_counter()
            spans = [span for burst in self._bursts for span in self._time_burst(renderer, burst)]
            self._screen.wait()
            if options.engine in OCCLUSION_ENGINES or not recorder.timer_doubt:
                renderer.draw(*self._matrices[-1])  # brings in the last frames' answers and times
            recorder.stop()
        frames = [Frame.of(stats, epoch, start, end) for stats, start, end in spans]
        return Run(options.engine, options.ring_size if options.engine == "queries" else None, frames)

    def _time_burst(self, renderer: Renderer, times: Floats) -> list[tuple[FrameStats, float, float]]:
        """Each frame's statistics, start and end. Untimed frames before them absorb the jump to here."""
        behind = self._in_flight
        lead = behind + (
            LEAD_IN if renderer.engine in OCCLUSION_ENGINES else int(times is self._bursts[0] or behind > 0)
        )
        padded = np.concatenate([times[0] - np.arange(lead, 0, -1) / FRAME_RATE, times, [times[-1]] * behind])
        results = []
        starts = []
        ends = []
        for number, matrices in enumerate([self._at(time) for time in padded]):
            starts.append(perf_counter())
            self._screen.clear()
            results.append(renderer.draw(*matrices))
            self._screen.wait(behind)
            ends.append(perf_counter())
            if lead <= number < lead + len(times):
                self._tick()
        # A frame's GPU work is waited for `behind` frames later, so that frame's length is its own.
        return [
            (results[n], starts[n], starts[n] + ends[n + behind] - starts[n + behind])
            for n in range(lead, lead + len(times))
        ]

    def _at(self, time: float) -> tuple[Matrix, Matrix]:
        camera = self._level.path.camera(time, self._screen.aspect)
        return camera.view, camera.projection

    def _survey(self, renderer: Renderer) -> tuple[list[list[float]], list[Cost]]:
        """The ideal's time on some of the frames, and the triangles that each node draws in them."""
        inspector = Inspector(renderer)
        ideal = []
        drawn = Counter[Node]()
        wasted = Counter[Node]()
        sampled = set(np.linspace(0, len(self._matrices) - 1, SAMPLES).round().tolist())
        for number, matrices in enumerate(self._matrices):
            self._time(renderer.draw, *matrices)
            if number in sampled:
                kept = inspector.kept()
                needed = inspector.needed(*matrices, self._screen.size)
                ideal.append(
                    [number, float(np.median([self._time(inspector.draw, needed, *matrices) for _ in range(3)]))]
                )
                for totals, slots in ((drawn, kept), (wasted, np.setdiff1d(kept, needed))):
                    for slot, triangles in zip(slots, inspector.triangles(slots), strict=True):
                        totals[inspector.node(slot)] += int(triangles)
            self._tick()
        self._screen.clear()
        inspector.release()
        costs = [(node, total) for node, total in drawn.most_common(COSTLIEST) if total]
        return ideal, [Cost(node.label, total / len(ideal), wasted[node] / len(ideal)) for node, total in costs]

    def _time(self, draw: Callable[..., object], *arguments: Array) -> float:
        start = perf_counter()
        self._screen.clear()
        draw(*arguments)
        self._screen.wait()
        return (perf_counter() - start) * 1e3

    def _picture(self, renderer: Renderer, number: int) -> str:
        self._time(renderer.draw, *self._matrices[number])
        image = Image.fromarray(self._screen.pixels())
        image.thumbnail((640, 640))
        image.save(jpeg := io.BytesIO(), "JPEG", quality=80)
        return base64.b64encode(jpeg.getvalue()).decode()
