"""Times what the recorder and the viewer's overlay add to a frame. Needs no display."""

import time

import numpy as np
import pyglet

pyglet.options.headless = True

from pyglet import gl  # noqa: E402

import occlude  # noqa: E402
from occlude.pyglet.debug.overlay import Overlay  # noqa: E402

from .bench import print_header, print_row  # noqa: E402
from .cameras import SIZE, perspective  # noqa: E402
from .workloads import build_scene, city  # noqa: E402

PASSES = 8


def main() -> None:
    window = pyglet.window.Window(*SIZE)
    work, projection, overlay = city(20), perspective(), Overlay(1)
    scene = build_scene(work)
    renderers = [occlude.Renderer(scene) for _ in range(2)]
    occlude.Recorder(renderers[1])
    frames, overlays = [], []
    for number, view in enumerate((work.views + work.views[::-1]) * PASSES):
        times = [0.0, 0.0]
        for index in (number % 2, 1 - number % 2):  # they take turns at going first
            start = time.perf_counter()
            window.clear()
            stats = renderers[index].draw(view, projection)
            gl.glFinish()
            times[index] = (time.perf_counter() - start) * 1e3
        start = time.perf_counter()
        overlay.draw(stats, times[0], 3, legend=False)
        overlays.append((time.perf_counter() - start) * 1e3)
        gl.glFinish()
        frames.append(times)
    off, on = np.mean(frames[20:], axis=0)
    print_header("recorder off", "recorder on", "added", "overlay mean", "overlay p99")
    print_row(
        *(f"{each:.2f}" for each in (off, on)),
        f"{on / off - 1:.1%}",
        f"{np.mean(overlays[20:]):.2f}",
        f"{np.percentile(overlays[20:], 99):.2f}",
    )


if __name__ == "__main__":
    main()
