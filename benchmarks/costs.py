"""Times the engines where culling cannot pay, as times `frustum`: in all / on the calling thread.

The renderers take turns frame by frame, so that a drift in the machine's speed hits all alike.
"""

from dataclasses import replace

import numpy as np

import occlude

from .bench import Bench, both, parser_for, print_header, print_row
from .cameras import WARM_UP, perspective
from .workloads import Workload, build_scene, city, field, tiny

ENGINES = ("frustum", "auto", "queries")


def cubes(blocks: int) -> Workload:
    work = city(blocks)
    return replace(work, mesh_ids=np.zeros_like(work.mesh_ids))


def mean_times(bench: Bench, work: Workload, rounds: int) -> np.ndarray:
    scene, projection, times = build_scene(work), perspective(), []
    renderers = [occlude.Renderer(scene, bench.ctx, engine) for engine in ENGINES]
    for number, view in enumerate((work.views + work.views[::-1]) * rounds):
        times.append(np.zeros((len(ENGINES), 2)))
        for index in np.roll(np.arange(len(ENGINES)), number):
            times[-1][index] = bench.frame(renderers[index].draw, view, projection), bench.cpu_ms
    for renderer in renderers:
        renderer.release()
    return np.mean(times[WARM_UP:], axis=0)


def main() -> None:
    bench = Bench(parser_for(__doc__).parse_args().late)
    print_header("workload", "frustum, ms", *ENGINES[1:])
    for name, work, rounds in (
        ("49 objects, nothing hidden", field(7), 8),
        ("400 objects, nothing hidden", field(20), 2),
        ("2,500 objects, nothing hidden", field(50), 1),
        ("50 objects in a street", tiny(), 8),
        ("900 cubes in a city", cubes(6), 6),
        ("10,000 cubes in a city", cubes(20), 3),
    ):
        frustum, *others = mean_times(bench, work, rounds)
        print_row(name, both(frustum), *("{:.2f}x / {:.2f}x".format(*times / frustum) for times in others))


if __name__ == "__main__":
    main()
