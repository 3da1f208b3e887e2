"""Times occlude beside frustum culling, OpenSceneGraph (OSG) and the ideal, and checks its frames.

Times are milliseconds a frame: the mean of a path after a warm-up, in the best of three passes.
plain   an instanced renderer that culls by the frustum
ideal   the same one, told for free which objects own a pixel
late    with every answer held back two frames, as a busy GPU does
worst   the slowest frame after the warm-up
spike   the most times that a frame takes the median of the ten around it
stalls  calls that would have waited for a busy GPU
"""

from typing import NamedTuple

import numpy as np

import occlude

from . import osg
from .bench import ENGINES, LATE, Bench, chosen_workloads, parser_for, print_header, print_row
from .cameras import FRAMES, WARM_UP, perspective
from .reference import Reference
from .workloads import WORKLOADS, Workload, build_scene

SAMPLED = range(WARM_UP + 4, FRAMES, 9)  # unculled frames are slow, so only these are drawn
MOST_FOR_PEER = 500_000  # objects; with a million it had not finished after ten minutes


class Baselines(NamedTuple):
    plain: float
    frustum: float
    ideal: float
    depths: dict[int, np.ndarray]


def baselines(bench: Bench, work: Workload, frustum: occlude.Renderer) -> Baselines:
    reference, projection, times, depths = Reference(bench.ctx, work), perspective(), [], {}
    bench.frame(frustum.draw, work.views[0], projection)  # these upload the scene and compile the shaders
    bench.frame(reference.draw_in_frustum, work.views[0] @ projection)
    for frame in SAMPLED:
        matrix = work.views[frame] @ projection
        plain = bench.frame(reference.draw_in_frustum, matrix)
        seen = reference.objects_in(bench.target)
        ideal = np.median([bench.frame(reference.draw, seen, matrix) for _ in range(5)])
        times.append([plain, bench.frame(frustum.draw, work.views[frame], projection), ideal])
        depths[frame] = bench.depth()
    reference.release()
    return Baselines(*np.mean(times, axis=0).tolist(), depths)


def one_pass(bench: Bench, work: Workload, scene: occlude.Scene, engine: str, depths: dict) -> np.ndarray:
    """(frames, 2): milliseconds and wrong pixels."""
    frames, projection = np.zeros((FRAMES, 2)), perspective()
    with bench, occlude.Renderer(scene, bench.ctx, engine) as renderer:
        for frame, view in enumerate(work.views):
            frames[frame, 0] = bench.frame(renderer.draw, view, projection)
            if frame in depths:
                frames[frame, 1] = np.count_nonzero(bench.depth() != depths[frame])
    return frames


def spike(times: np.ndarray) -> float:
    """The most that a frame takes over the median of the ten around it."""
    around = ([*times[frame - 5 : frame], *times[frame + 1 : frame + 6]] for frame in range(WARM_UP, FRAMES))
    return float((times[WARM_UP:] / list(map(np.median, around))).max())


def measure(prompt: Bench, late: Bench, work: Workload, peer: bool) -> tuple[list[object], list[object]]:
    """A row of means, and one of single frames."""
    scene, keepers = build_scene(work), {}
    for bench in (prompt, late):  # while a renderer lives, the scene stays uploaded and the shaders compiled
        with bench:
            keepers[bench] = [occlude.Renderer(scene, bench.ctx, engine) for engine in ("frustum", *ENGINES)]
            for keeper in keepers[bench][1:]:
                bench.frame(keeper.draw, work.views[0], perspective())
    with prompt:
        base = baselines(prompt, work, keepers[prompt][0])
    rivals = [(bench, engine) for engine in ENGINES for bench in (prompt, late)]
    passes, peer_means = [], []
    for setting in osg.SETTINGS:  # in turns, since a machine's speed drifts
        passes.append([one_pass(bench, work, scene, engine, base.depths) for bench, engine in rivals])
        if peer and len(work.mesh_ids) < MOST_FOR_PEER:
            peer_means.append(float(osg.run(work, *setting).mean()))
    passes, peer_ms = np.array(passes), min(peer_means, default=None)
    for bench, renderers in keepers.items():
        with bench:
            for keeper in renderers:
                keeper.release()
    means = passes[:, :, WARM_UP:, 0].mean(axis=2).min(axis=0).tolist()
    ratios = [f"{peer_ms / mean:.1f}" if peer_ms else "-" for mean in means[:2]] + [f"{means[0] / base.ideal:.1f}"]
    single = [f"{each[0]:.0f} / {each[WARM_UP:].max():.0f} / {spike(each):.1f}x" for each in passes[..., 0].min(axis=0)]
    return (
        [f"{len(work.mesh_ids):,}", base.plain, base.frustum, peer_ms or "-", base.ideal, *means, *ratios],
        [*single, int(passes[..., 1].sum()), late.driver.faults.total()],
    )


def main() -> None:
    options = parser_for(__doc__, ["rooms", *WORKLOADS]).parse_args()
    prompt, late = Bench(), Bench(LATE)
    print(late.ctx.info["GL_RENDERER"], late.ctx.info["GL_VERSION"])
    rivals, single_frames = [title for engine in ENGINES for title in (engine, f"{engine}, late")], []
    ratios = "OSG over queries", "OSG over late", "queries over ideal"
    print_header("ms a frame", "objects", "plain", "frustum", "OSG", "ideal", *rivals, *ratios)
    for name, work in chosen_workloads(options):
        means, single = measure(prompt, late, work, not options.no_peer)
        print_row(name, *means)
        single_frames.append([name, *single])
    print_header("first ms / worst ms / spike", *rivals, "wrong pixels", "stalls")
    for row in single_frames:
        print_row(*row)


if __name__ == "__main__":
    main()
