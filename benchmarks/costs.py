"""Counts GL calls and times Python's own share of a frame, and what culling costs where nothing is hidden."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from timeit import timeit
from unittest.mock import patch

import moderngl
import numpy as np

import occlude

from .bench import ENGINES, LATE, Bench, chosen_workloads, parser_for, print_header, print_row
from .cameras import WARM_UP, perspective
from .workloads import Workload, build_scene, field

PASSES = 3
MODERNGL_CALLS = ((moderngl.Buffer, "orphan"), (moderngl.Buffer, "write"), (moderngl.Uniform, "write"))


class Meter:
    """Adds up the calls that go to the driver, and the time inside them."""

    def __init__(self) -> None:
        self.calls, self.seconds = 0, 0.0
        count, timed = 100_000, self.wrapped(max)
        outside = timeit(lambda: timed(0, 0), number=count) - timeit(lambda: 0, number=count) - self.seconds
        self.overhead = outside / count  # what metering a call adds to the time outside it

    def wrapped(self, function: Callable) -> Callable:
        clock = time.perf_counter

        def timed(*arguments: object) -> object:
            start = clock()
            result = function(*arguments)
            self.calls += 1
            self.seconds += clock() - start
            return result

        return timed

    def attached(self) -> ExitStack:
        """Meters the contexts that the library first meets inside the `with`."""
        stack, prototype = ExitStack(), occlude.gl.api._FUNCTION
        for owner, name in MODERNGL_CALLS:
            stack.enter_context(patch.object(owner, name, self.wrapped(getattr(owner, name))))
        stack.enter_context(
            patch("occlude.gl.api._FUNCTION", lambda *types: lambda address: self.wrapped(prototype(*types)(address)))
        )
        return stack


def own_share(bench: Bench, work: Workload, scene: occlude.Scene, engine: str) -> str:
    meter, projection, passes = Meter(), perspective(), []
    with bench, meter.attached():
        for _ in range(PASSES):
            passes.append([])
            with occlude.Renderer(scene, bench.ctx, engine) as renderer:
                for view in work.views:
                    meter.calls, meter.seconds = 0, 0.0
                    bench.frame(renderer.draw, view, projection)
                    passes[-1].append(
                        (bench.result.cpu_ms - (meter.seconds + meter.calls * meter.overhead) * 1e3, meter.calls)
                    )
    milliseconds, calls = np.min(passes, axis=0)[WARM_UP:].mean(axis=0)
    return f"{milliseconds:.2f} ({calls:,.0f})"


def over_frustum(bench: Bench, work: Workload, engine: str, rounds: int) -> str:
    """The two take turns at going first, frame by frame."""
    scene, projection, times = build_scene(work), perspective(), []
    first = bench.driver.frame if bench.driver else 0
    with (
        bench,
        occlude.Renderer(scene, bench.ctx, "frustum") as plain,
        occlude.Renderer(scene, bench.ctx, engine) as culled,
    ):
        for number, view in enumerate((work.views + work.views[::-1]) * rounds):
            turn = 1 if number % 2 else -1
            if bench.driver:
                bench.driver.frame = first + number - (turn == 1)  # as it would be for the culled one alone
            times.append([bench.frame(each.draw, view, projection) for each in (plain, culled)[::turn]][::turn])
    frustum, culling = np.mean(times[WARM_UP:], axis=0)
    return f"{culling / frustum:.3f}"


def main() -> None:
    options = parser_for(__doc__, ["city-10k", "city-100k", "city-1m", "rooms", "town", "tiny"]).parse_args()
    benches = Bench(), Bench(LATE)
    rivals = [(bench, engine) for engine in ENGINES for bench in benches]
    titles = [f"{engine}, late" if bench.driver else engine for bench, engine in rivals]
    print_header("Python's ms (GL calls)", *titles)
    for name, work in chosen_workloads(options):
        scene = build_scene(work)
        print_row(name, *(own_share(bench, work, scene, engine) for bench, engine in rivals))
    print_header("nothing hidden, over frustum", *titles)
    for side, rounds in ((7, 8), (20, 3), (50, 1)):
        print_row(
            f"{side * side:,} objects", *(over_frustum(bench, field(side), engine, rounds) for bench, engine in rivals)
        )


if __name__ == "__main__":
    main()
