"""Times the building of a scene of a million objects, and measures its memory."""

import argparse
import multiprocessing
import time
from pathlib import Path

import occlude

from .bench import ENGINES, Bench, print_header, print_row
from .cameras import perspective
from .workloads import WORKLOADS, build_scene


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


if __name__ == "__main__":
    main()
