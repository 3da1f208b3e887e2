"""Times frames that are left in flight, as a game's are: offscreen, and in a window if there is a display.

Cells are milliseconds a frame / of them inside `draw` / the age of the latest answer in frames.
"""

import os
import sys
import time
from collections.abc import Callable

import numpy as np

import occlude

from .bench import ENGINES, Bench, chosen_workloads, parser_for, print_header, print_row
from .cameras import SIZE, WARM_UP, perspective
from .workloads import Workload, build_scene

SLOW_PASS = 2.0  # seconds, after which a pass is cut short


def paced(work: Workload, renderer: occlude.Renderer, clear: Callable, present: Callable, finish: Callable) -> str:
    projection, frames = perspective(), []
    for view in work.views[: WARM_UP if renderer.engine in ENGINES else 1]:
        clear()
        renderer.draw(view, projection)
        present()
    finish()
    start = time.perf_counter()
    for view in work.views[WARM_UP:]:
        clear()
        stats = renderer.draw(view, projection)
        present()
        frames.append((stats.cpu_ms, stats.latency))
        if time.perf_counter() - start > SLOW_PASS:
            break
    finish()
    inside, age = np.mean(frames, axis=0)
    return f"{(time.perf_counter() - start) * 1e3 / len(frames):.1f} / {inside:.1f} / {age:.1f}"


def row(work: Workload, ctx: object, *steps: Callable) -> list[str]:
    scene, cells = build_scene(work), []
    for engine in ("frustum", *ENGINES):
        with occlude.Renderer(scene, ctx, engine) as renderer:
            cells.append(paced(work, renderer, *steps))
    return cells


def offscreen(workloads: dict[str, Workload]) -> None:
    bench = Bench()
    bench.target.use()
    flush = occlude.gl.api.Api(bench.ctx.mglo._context.load_opengl_function).Flush
    for name, work in workloads.items():
        print_row(f"{name}, offscreen", *row(work, bench.ctx, bench.target.clear, flush, bench.ctx.finish))
    bench.ctx.release()


def windowed(workloads: dict[str, Workload]) -> None:
    import moderngl
    import pyglet

    window = pyglet.window.Window(*SIZE, config=pyglet.gl.Config(depth_size=24, double_buffer=True))
    ctx = moderngl.create_context()
    for name, work in workloads.items():
        for vsync in (False, True):
            window.set_vsync(vsync)
            window.dispatch_events()
            print_row(
                f"{name}, vsync {'on' if vsync else 'off'}", *row(work, ctx, window.clear, window.flip, ctx.finish)
            )


def main() -> None:
    workloads = dict(chosen_workloads(parser_for(__doc__, ["city-100k"]).parse_args()))
    print_header("frame / draw / age", "frustum", *ENGINES)
    offscreen(workloads)
    if os.environ.get("DISPLAY"):
        windowed(workloads)
    else:
        print("the window is left out: there is no display", file=sys.stderr)


if __name__ == "__main__":
    main()
