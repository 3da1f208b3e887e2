"""Times engines along one camera path, and finds what the best culler could do on it."""

import base64
import io
from collections import Counter
from collections.abc import Callable, Sequence
from time import perf_counter

import numpy as np
from PIL import Image

from ..culler import Options
from ..inspector import Inspector
from ..levels import Level
from ..renderer import Renderer
from ..scene.arrays import Array
from ..scene.nodes import Node
from .offscreen import Offscreen
from .profile import Cost, Frame, Profile, Run
from .recorder import Recorder

FRAME_RATE = 60
SAMPLES, PICTURES, COSTLIEST = 10, 3, 12


def variants(engines: Sequence[str], ring_sizes: Sequence[int]) -> list[Options]:
    """Only the query engine has a ring to sweep."""
    swept = (Options(engine, size) for engine in engines for size in ring_sizes)
    return list(dict.fromkeys(each if each.engine == "queries" else Options(each.engine) for each in swept))


class Comparison:
    """`tick` is called for each frame drawn: `frames` for each variant, and as many again."""

    def __init__(
        self, screen: Offscreen, level: Level, frames: int, in_flight: int, tick: Callable[[], object]
    ) -> None:
        self._screen, self._level, self._in_flight, self._tick = screen, level, in_flight, tick
        times = np.arange(frames) / FRAME_RATE % (level.path.duration + 1e-6)
        cameras = (level.path.camera(time, screen.aspect) for time in times)
        self._matrices = [(camera.view, camera.projection) for camera in cameras]

    def profile(self, chosen: Sequence[Options]) -> Profile:
        screen, scene = self._screen, self._level.scene
        with Renderer(scene, screen.ctx) as renderer:  # it keeps the scene on the GPU throughout
            ideal, costliest = self._survey(renderer)
            runs = [self._run(options) for options in chosen]
            worst = np.argsort(runs[0].times)[::-1][:PICTURES].tolist()
            pictures = [[number, self._picture(renderer, number)] for number in worst]
        totals = self._level.name, scene.object_count, scene.triangle_count
        return Profile(*totals, screen.driver, screen.timer_doubt, runs, list(screen.size), ideal, costliest, pictures)

    def _run(self, options: Options) -> Run:
        screen, spans = self._screen, []
        with Renderer(self._level.scene, screen.ctx, options.engine, options.ring_size) as renderer:
            self._time(renderer.draw, *self._matrices[0])
            recorder = Recorder(renderer, len(self._matrices) + 1)
            for matrices in self._matrices:
                start = perf_counter()
                screen.clear()
                renderer.draw(*matrices)
                screen.wait(self._in_flight)
                spans.append((start, perf_counter()))
                self._tick()
            screen.wait()
            renderer.draw(*self._matrices[-1])  # brings in the last frames' answers and times
            recorder.stop()
        frames = [Frame.of(stats, spans[0][0], *span) for stats, span in zip(recorder.frames, spans, strict=False)]
        return Run(options.engine, options.ring_size if options.engine == "queries" else None, frames)

    def _survey(self, renderer: Renderer) -> tuple[list[list[float]], list[Cost]]:
        """The ideal's time on some of the frames, and the triangles that each node draws in them."""
        inspector, ideal = Inspector(renderer), []
        drawn, wasted = Counter[Node](), Counter[Node]()
        sampled = set(np.linspace(0, len(self._matrices) - 1, SAMPLES).round().tolist())
        for number, matrices in enumerate(self._matrices):
            self._time(renderer.draw, *matrices)
            if number in sampled:
                kept, needed = inspector.kept(), inspector.needed(*matrices, self._screen.size)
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
