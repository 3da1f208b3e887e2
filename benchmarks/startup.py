"""Times a fresh process from its imports to its first finished frame. Mesa keeps compiled shaders on disk."""

import json
import subprocess
import sys
import time

PASSES = 3
WORKLOADS_TIMED = ("tiny", "town", "voxels", "city-100k")


def steps(name: str) -> list[float]:
    import moderngl  # noqa: F401  # a game has these two anyway
    import numpy  # noqa: F401

    start = time.perf_counter()
    import occlude

    imported = time.perf_counter() - start
    from .bench import Bench
    from .cameras import perspective
    from .workloads import WORKLOADS, build_scene

    bench, work = Bench(), WORKLOADS[name]()
    marks = [time.perf_counter()]
    scene = build_scene(work)
    marks.append(time.perf_counter())
    _ = scene.bounds
    marks.append(time.perf_counter())
    bench.frame(occlude.Renderer(scene, bench.ctx).draw, work.views[0], perspective())
    marks.append(time.perf_counter())
    return [imported * 1e3, *((marks[step + 1] - marks[step]) * 1e3 for step in range(3))]


def main() -> None:
    from .bench import print_header, print_row

    print_header("start-up, ms", "import occlude", "meshes and nodes", "hierarchy", "upload, compile, first frame")
    for name in WORKLOADS_TIMED:
        command = [sys.executable, "-m", "benchmarks.startup", "--child", name]
        passes = [json.loads(subprocess.check_output(command)) for _ in range(PASSES)]
        print_row(name, *map(min, zip(*passes, strict=True)))


if __name__ == "__main__":
    print(steps(sys.argv[2])) if sys.argv[1:2] == ["--child"] else main()
