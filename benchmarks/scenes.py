"""Times occlude beside frustum culling, OpenSceneGraph and the ideal, and checks its frames.

"plain" is an instanced renderer that culls by the frustum. "ideal" is the same one, told for free
which objects own a pixel. Times are mean milliseconds per frame after a warm-up.
"""

from typing import NamedTuple

import numpy as np
import osg
from bench import ENGINES, LATE, Bench, chosen_workloads, parser_for, print_header, print_row
from cameras import FRAMES, WARM_UP, perspective
from reference import Reference
from workloads import WORKLOADS, Workload, build_scene

import occlude

SAMPLED = range(WARM_UP + 4, FRAMES, 9)  # unculled frames are slow, so only these are drawn
PASSES = 3  # over the path, as many as the peer has settings; the fastest counts for both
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
    passes = np.array(
        [[one_pass(bench, work, scene, engine, base.depths) for bench, engine in rivals] for _ in range(PASSES)]
    )
    for bench, renderers in keepers.items():
        with bench:
            for keeper in renderers:
                keeper.release()
    means = passes[:, :, WARM_UP:, 0].mean(axis=2).min(axis=0).tolist()
    peer_ms = float(osg.best(work).mean()) if peer and len(work.mesh_ids) < MOST_FOR_PEER else None
    ratios = [f"{peer_ms / mean:.1f}" if peer_ms else "" for mean in means[:2]] + [f"{means[0] / base.ideal:.1f}"]
    single = [f"{each[0]:.0f} / {each[WARM_UP:].max():.0f} / {spike(each):.1f}" for each in passes[..., 0].min(axis=0)]
    return (
        [f"{len(work.mesh_ids):,}", base.plain, base.frustum, peer_ms or "", base.ideal, *means, *ratios],
        [*single, int(passes[..., 1].sum()), late.driver.faults.total()],
    )


def main() -> None:
    options = parser_for(__doc__, ["rooms", *(name for name in WORKLOADS if name != "city-1m")]).parse_args()
    prompt, late = Bench(), Bench(LATE)
    print(late.ctx.info["GL_RENDERER"], late.ctx.info["GL_VERSION"])
    rivals, single_frames = [title for engine in ENGINES for title in (engine, f"{engine}, late")], []
    ratios = "OSG over queries", "OSG over late", "queries over ideal"
    print_header("workload", "objects", "plain", "frustum", "OSG", "ideal", *rivals, *ratios)
    for name, work in chosen_workloads(options):
        means, single = measure(prompt, late, work, not options.no_peer)
        print_row(name, *means)
        single_frames.append([name, *single])
    print_header("first / worst / spike", *rivals, "wrong pixels", "stalls")
    for row in single_frames:
        print_row(*row)


if __name__ == "__main__":
    main()
