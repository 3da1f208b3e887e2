"""Times occlude beside frustum culling, OpenSceneGraph (OSG) and the ideal, and checks its frames.

Cells are milliseconds a frame / of CPU time on the calling thread: the mean of a path after a warm-up,
in the best of three passes.
ideal   a plain instanced renderer, told for free which objects own a pixel
worst   the slowest frame after the warm-up
spike   the most times that a frame takes the median of the ten around it
"""

from typing import NamedTuple

import numpy as np

import occlude

from . import osg
from .bench import Bench, both, chosen_workloads, parser_for, print_header, print_row
from .cameras import FRAMES, WARM_UP, perspective
from .reference import Reference
from .workloads import WORKLOADS, Workload, build_scene

SAMPLED = range(WARM_UP + 4, FRAMES, 9)  # unculled frames are slow, so only these are drawn
MOST_FOR_PEER = 500_000  # objects; with a million it had not finished after ten minutes


RIVALS = ("auto", "queries")


class Baselines(NamedTuple):
    frustum: np.ndarray
    ideal: float
    depths: dict[int, np.ndarray]


def baselines(bench: Bench, work: Workload, frustum: occlude.Renderer) -> Baselines:
    reference, projection, times, depths = Reference(bench.ctx, work), perspective(), [], {}
    bench.frame(frustum.draw, work.views[0], projection)  # this uploads the scene and compiles the shaders
    for frame in SAMPLED:
        matrix = work.views[frame] @ projection
        bench.frame(reference.draw_in_frustum, matrix)
        seen = reference.objects_in(bench.target)
        ideal = np.median([bench.frame(reference.draw, seen, matrix) for _ in range(5)])
        times.append([bench.frame(frustum.draw, work.views[frame], projection), bench.cpu_ms, ideal])
        depths[frame] = bench.depth()
    reference.release()
    means = np.mean(times, axis=0)
    return Baselines(means[:2], float(means[2]), depths)


def one_pass(bench: Bench, work: Workload, scene: occlude.Scene, engine: str, depths: dict) -> np.ndarray:
    """(frames, 3): milliseconds in all and on this thread, and wrong pixels."""
    frames, projection = np.zeros((FRAMES, 3)), perspective()
    with occlude.Renderer(scene, bench.ctx, engine) as renderer:
        for frame, view in enumerate(work.views):
            frames[frame, :2] = bench.frame(renderer.draw, view, projection), bench.cpu_ms
            if frame in depths:
                frames[frame, 2] = np.count_nonzero(bench.depth() != depths[frame])
    return frames


def spike(times: np.ndarray) -> float:
    """The most that a frame takes over the median of the ten around it."""
    around = ([*times[frame - 5 : frame], *times[frame + 1 : frame + 6]] for frame in range(WARM_UP, len(times)))
    return float((times[WARM_UP:] / list(map(np.median, around))).max())


def measure(bench: Bench, work: Workload, peer: bool) -> tuple[list[object], list[object]]:
    """A row of means, and one of single frames."""
    scene, passes, peer_means = build_scene(work), [], []
    # While these live, the scene stays uploaded and the shaders compiled.
    with occlude.Renderer(scene, bench.ctx, "frustum") as frustum, occlude.Renderer(scene, bench.ctx):
        base = baselines(bench, work, frustum)
        for setting in osg.SETTINGS:  # in turns, since a machine's speed drifts
            passes.append([one_pass(bench, work, scene, engine, base.depths) for engine in RIVALS])
            if peer and len(work.mesh_ids) < MOST_FOR_PEER:
                peer_means.append(osg.run(work, *setting).mean(axis=0))
    passes = np.array(passes)
    means = passes[:, :, WARM_UP:, :2].mean(axis=2).min(axis=0)
    against_peer = ["-"] * (1 + len(RIVALS))
    if peer_means:
        best = np.min(peer_means, axis=0)
        against_peer = [both(best), *("{:.1f}x / {:.1f}x".format(*best / mean) for mean in means)]
    single = [f"{each[0]:.0f} / {each[WARM_UP:].max():.0f} / {spike(each):.1f}x" for each in passes[..., 0].min(axis=0)]
    stalls = bench.driver.faults.total() if bench.driver else "-"
    return (
        [
            f"{len(work.mesh_ids):,}",
            both(base.frustum),
            base.ideal if bench.ctx.version_code >= 430 else "-",
            *map(both, means),
            *against_peer,
        ],
        [*single, int(passes[..., 2].sum()), stalls],
    )


def main() -> None:
    options = parser_for(__doc__, ["rooms", *WORKLOADS]).parse_args()
    bench, single_frames = Bench(options.late), []
    print(bench.ctx.info["GL_RENDERER"], bench.ctx.info["GL_VERSION"])
    ratios = (f"OSG over {engine}" for engine in RIVALS)
    print_header("workload", "objects", "frustum", "ideal", *RIVALS, "OSG", *ratios)
    for name, work in chosen_workloads(options):
        means, single = measure(bench, work, not options.no_peer)
        print_row(name, *means)
        single_frames.append([name, *single])
    print_header("first ms / worst ms / spike", *RIVALS, "wrong pixels", "stalls")
    for row in single_frames:
        print_row(*row)


if __name__ == "__main__":
    main()
