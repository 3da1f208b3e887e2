"""Times occlude beside frustum culling, OpenSceneGraph and the ideal, and checks its frames.

"ideal" draws only the objects that own a pixel, and knows them for free. Times are mean
milliseconds per frame after a warm-up.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import osg
from bench import Bench, print_row
from reference import Reference
from workloads import FRAMES, WARM_UP, WORKLOADS, Workload, build_scene, godot_rooms, perspective

import occlude

SAMPLED = range(WARM_UP + 4, FRAMES, 9)  # unculled frames are slow, so only these are drawn
PASSES = 3  # over the path, as many as the peer has settings; the fastest counts for both


def ideal_ms(bench: Bench, work: Workload) -> float:
    reference, times = Reference(bench.ctx, work), []
    for frame in SAMPLED:
        matrix = work.views[frame] @ perspective()
        bench.frame(reference.draw, reference.in_frustum(matrix), matrix)
        seen = reference.objects_in(bench.target)
        times.append(np.median([bench.frame(reference.draw, seen, matrix) for _ in range(5)]))
    return float(np.mean(times))


def measure(bench: Bench, work: Workload, engine: str, peer: bool) -> list[object]:
    scene, projection = build_scene(work), perspective()
    with occlude.Renderer(scene, bench.ctx, "frustum") as unculled:
        bench.frame(unculled.draw, work.views[0], projection)  # uploads the scene and compiles the shaders
        frustum, expected = [], {}
        for frame in SAMPLED:
            frustum.append(bench.frame(unculled.draw, work.views[frame], projection))
            expected[frame] = bench.depth()
        passes, wrong = [], 0
        for _ in range(PASSES):
            passes.append([])
            with occlude.Renderer(scene, bench.ctx, engine) as culled:
                for frame, view in enumerate(work.views):
                    passes[-1].append(bench.frame(culled.draw, view, projection))
                    wrong += int((bench.depth() != expected[frame]).sum()) if frame in SAMPLED else 0
    times = min(passes, key=lambda each: np.mean(each[WARM_UP:]))
    mean = float(np.mean(times[WARM_UP:]))
    peer_ms = float(osg.best(work).mean()) if peer and len(work.mesh_ids) < 500_000 else None
    return [
        f"{len(work.mesh_ids):,}",
        float(np.mean(frustum)),
        peer_ms or "-",
        ideal_ms(bench, work),
        mean,
        max(times[WARM_UP:]),
        min(each[0] for each in passes),
        f"{peer_ms / mean:.1f}x" if peer_ms else "-",
        wrong,
        bench.driver.faults.total() if bench.driver else "-",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=", ".join(WORKLOADS))
    parser.add_argument("--godot-rooms", type=Path, metavar="GLB", help="adds the level of Godot's occlusion demo")
    parser.add_argument("--engine", default="auto")
    parser.add_argument("--late", type=int, default=0, metavar="FRAMES", help="holds query results back")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    chosen = {
        name: WORKLOADS[name] for name in options.workloads or WORKLOADS if options.workloads or name != "city-1m"
    }
    if options.godot_rooms:
        chosen["Godot's rooms"] = partial(godot_rooms, options.godot_rooms)
    bench = Bench(options.late)
    print(bench.ctx.info["GL_RENDERER"], bench.ctx.info["GL_VERSION"])
    header = "workload,objects,frustum,OSG,ideal,occlude,worst,first,vs OSG,wrong pixels,stalls"
    print_row(*header.split(","))
    for name, make in chosen.items():
        print_row(name, *measure(bench, make(), options.engine, not options.no_peer))


if __name__ == "__main__":
    main()
