"""Counts the triangles that a Hi-Z test would keep, beside those that the indirect engine's rasterised boxes keep.

Hi-Z is given its best case: the frame's own finished depth, and a pyramid that costs nothing.
"""

import argparse
from itertools import product

import numpy as np

import occlude

from .bench import Bench, print_header, print_row
from .cameras import SIZE, perspective
from .workloads import WORKLOADS, Workload, build_scene


def pyramid(depth: np.ndarray) -> list[np.ndarray]:
    levels = [depth]
    while levels[-1].size > 1:
        even = np.pad(levels[-1], [(0, side % 2) for side in levels[-1].shape], "edge")
        levels.append(even.reshape(len(even) // 2, 2, -1, 2).max(axis=(1, 3)))
    return levels


def kept_by_hi_z(work: Workload, matrix: np.ndarray, depth: np.ndarray) -> int:
    """Tests each object's rectangle against the 2x2 texels of the first level that covers it so."""
    corners = np.array([list(product(*zip(p.min(axis=0), p.max(axis=0), strict=True), [1])) for p, _, _ in work.meshes])
    clip = corners[work.mesh_ids] @ work.transforms @ matrix
    xyz, w = clip[..., :3], clip[..., 3:]
    inside = ~((xyz > w).all(axis=1) | (xyz < -w).all(axis=1)).any(axis=1)
    kept = inside & (xyz[..., 2:] < -w).any(axis=(1, 2))  # those that cross the near plane
    tested = (inside & ~kept).nonzero()[0]
    screen = xyz[tested] / w[tested] / 2 + 0.5
    low, high = (
        (end[:, :2] * SIZE).clip(0, np.subtract(SIZE, 1)).astype(int) for end in (screen.min(1), screen.max(1))
    )
    for number, level in reversed(list(enumerate(pyramid(depth.reshape(SIZE[::-1]))))):
        fits = ((high >> number) - (low >> number) <= 1).all(axis=1)
        ends = low[fits] >> number, high[fits] >> number
        farthest = np.max([level[y[:, 1], x[:, 0]] for x, y in product(ends, ends)], axis=0)
        kept[tested[fits]] = screen[fits, :, 2].min(axis=1) <= farthest
    return int(np.array([np.size(indices) // 3 for _, _, indices in work.meshes])[work.mesh_ids[kept]].sum())


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    bench = Bench()
    print_header("workload", "boxes", "Hi-Z")
    for name in ("city-10k", "city-100k"):
        work, frames, hi_z = WORKLOADS[name](), [], []
        with occlude.Renderer(build_scene(work), bench.ctx, "indirect") as renderer:
            for number, view in enumerate(work.views):
                bench.frame(renderer.draw, view, perspective())
                if number % 10 == 5:
                    frames.append(bench.result)
                    hi_z.append(kept_by_hi_z(work, view @ perspective(), bench.depth()))
        print_row(name, round(np.mean([stats.triangles_drawn for stats in frames])), round(np.mean(hi_z)))


if __name__ == "__main__":
    main()
