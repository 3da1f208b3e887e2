"""Times scenes that change, and the building of a large one. Frame times include the edits."""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import occlude

from .bench import ENGINES, Bench, print_header, print_row
from .cameras import WARM_UP, perspective
from .workloads import WORKLOADS, Workload, build_scene, city

PASSES = 3
Edit = Callable[[int], object]


def crowd(scene: occlude.Scene, work: Workload, moving: bool) -> Edit:
    """10,000 objects all over the city, each walking its own way at up to 3 m/s."""
    rng = np.random.default_rng(0)
    chosen = rng.choice((work.mesh_ids > 0).nonzero()[0], 10_000, replace=False)
    transforms, steps = work.transforms[chosen], rng.uniform(-0.035, 0.035, (len(chosen), 3)) * (1, 0, 1)
    positions, normals, indices = work.meshes[1]
    node = scene.add_many(occlude.Mesh(positions, indices, normals), transforms)

    def walk(_: int) -> None:
        transforms[:, 3, :3] += steps
        node.transforms = transforms

    return walk if moving else lambda _: None


def streaming(scene: occlude.Scene, work: Workload, period: int) -> Edit:
    """Adds a chunk of 1,000 neighbours, and removes the oldest once there are eight."""
    positions, normals, indices = work.meshes[1]
    mesh, props, live = occlude.Mesh(positions, indices, normals), work.transforms[work.mesh_ids > 0], []

    def stream(frame: int) -> None:
        if frame % period == 0:
            live.append(scene.add_many(mesh, props[frame * 1000 :][:1000]))
        if frame % period == period // 2 and len(live) > 8:
            live.pop(0).remove()

    return stream


def frame_times(bench: Bench, work: Workload, engine: str, make_edit: Callable, argument: object) -> np.ndarray:
    """For each frame, its least time in several passes."""
    passes, projection = [], perspective()
    for _ in range(PASSES):
        scene = build_scene(work)
        edit = make_edit(scene, work, argument)
        with occlude.Renderer(scene, bench.ctx, engine) as renderer:

            def frame(number: int, edit: Edit = edit, renderer: occlude.Renderer = renderer) -> None:
                edit(number)
                renderer.draw(work.views[number], projection)

            passes.append([bench.frame(frame, number) for number in range(len(work.views))])
    return np.min(passes, axis=0)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


def first_frame(engine: str) -> None:
    bench, work = Bench(), WORKLOADS["city-1m"]()
    before, start = resident_bytes(), time.perf_counter()
    renderer = occlude.Renderer(build_scene(work), bench.ctx, engine)
    bench.frame(renderer.draw, work.views[0], perspective())
    print_row(engine, time.perf_counter() - start, (resident_bytes() - before) / len(work.mesh_ids))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print_header("city-1m", "seconds to the first frame", "bytes an object")
    for engine in ENGINES:
        process = multiprocessing.get_context("spawn").Process(target=first_frame, args=(engine,))
        process.start()
        process.join()
    bench, work = Bench(), city(60)
    print_header("engine", "still", "10,000 moving", "ratio", "adding 1,000", "removing 1,000", "worst extra")
    for engine in ENGINES:
        still, moving = (frame_times(bench, work, engine, crowd, each)[WARM_UP:].mean() for each in (False, True))
        extra = frame_times(bench, work, engine, streaming, 4) - frame_times(bench, work, engine, streaming, 1000)
        added, removed = extra[12::4].mean(), extra[34::4].mean()
        print_row(engine, still, moving, f"{moving / still:.2f}x", added, removed, extra[WARM_UP:].max())


if __name__ == "__main__":
    main()
