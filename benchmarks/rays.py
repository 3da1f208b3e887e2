"""Times rays and overlaps, and compares them with trimesh's.

Times are this process's CPU time. Rays start along a workload's camera path. They go through random pixels of
the camera there, except that "level" rays go horizontally in any direction. trimesh has no instances, so it gets
one merged mesh. Its own rays need rtree; with embreex it is timed on Embree too.
"""

import argparse
import time
from collections.abc import Callable
from importlib.util import find_spec
from itertools import cycle

import numpy as np
import trimesh

import occlude
from occlude.shapes import place

from .bench import print_header, print_row
from .cameras import perspective
from .workloads import WORKLOADS, Workload, build_scene, city, hills

MANY, SINGLES, MOVERS = 10_000, 300, 100
DEFAULTS = ["tiny", "city-10k", "city-100k", "town", "forest", "voxels", "warehouse", "terrain", "unsplit-terrain"]
Rays = tuple[np.ndarray, np.ndarray]


def seconds(work: Callable, *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def rays_along(views: list[np.ndarray], count: int, in_view: bool) -> Rays:
    rng = np.random.default_rng(0)
    to_world = np.linalg.inv(np.array(views, float))[rng.integers(len(views), size=count)]
    if not in_view:
        return to_world[:, 3, :3], rng.normal(size=(count, 3)) * (1, 0, 1)
    ways = np.c_[rng.uniform(-1, 1, (count, 2)) / np.diag(perspective())[:2], -np.ones(count)]
    return to_world[:, 3, :3], np.einsum("ni,nij->nj", ways, to_world[:, :3, :3])


def terrain(never_cull: bool, side: int = 708) -> tuple[occlude.Scene, list[np.ndarray]]:
    """One mesh of a million triangles, which is split into clusters unless it is never culled."""
    x, z = np.indices((side + 1, side + 1)).reshape(2, -1)
    corners = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    indices = corners + np.array([0, 1, side + 2, 0, side + 2, side + 1])
    scene = occlude.Scene()
    scene.add(occlude.Mesh(np.c_[x, hills(x, z), z], indices.ravel()), never_cull=never_cull)
    return scene, [occlude.Camera((350, hills(350, z) + 2, z), yaw=z).view for z in range(200, 500, 5)]


def scene_and_views(name: str) -> tuple[occlude.Scene, list[np.ndarray]]:
    if name.endswith("terrain"):
        return terrain(never_cull=name != "terrain")
    work = WORKLOADS[name]()
    return build_scene(work), work.views


def each_ray(cast: Callable, rays: Rays, count: int = SINGLES) -> np.ndarray:
    """Milliseconds."""
    return np.array([seconds(cast, *ray) for ray in zip(rays[0][:count], rays[1][:count], strict=True)]) * 1e3


def per_ray(cast: Callable, rays: Rays) -> float:
    """Microseconds, in the quickest of three calls."""
    return min(seconds(cast, *rays) for _ in range(3)) / len(rays[0]) * 1e6


def after_moves(scene: occlude.Scene, rays: Rays) -> float:
    """The median milliseconds of a ray that first has to apply the moves, as the next frame otherwise would."""
    spots = rays[0][:MOVERS] + np.random.default_rng(1).uniform(-30, 30, (MOVERS, 3)) * (1, 0, 1)
    movers = scene.add_many(occlude.shapes.sphere(0.5), place(spots))
    times = []
    for step, ray in zip(range(60), cycle(zip(*rays, strict=True))):
        movers.transforms = place(spots + step / 30)
        times.append(seconds(scene.raycast, *ray))
    movers.remove()
    return float(np.median(times)) * 1e3


def measure(name: str) -> None:
    scene, views = scene_and_views(name)
    objects = scene.object_count  # builds the scene's hierarchy, which a first frame needs too
    in_view, level = (rays_along(views, MANY, flag) for flag in (True, False))
    first = each_ray(scene.raycast, in_view, 1)[0]
    first_many = seconds(scene.raycast_many, *in_view) / MANY * 1e6
    singles = [each_ray(scene.raycast, rays).mean() for rays in (in_view, level)]
    hundred = per_ray(scene.raycast_many, (in_view[0][:100], in_view[1][:100]))
    many = [per_ray(scene.raycast_many, rays) for rays in (in_view, level)]
    overlaps = each_ray(scene.overlapping, (in_view[0] - 2, in_view[0] + 2), 50)
    print_row(
        name,
        f"{objects:,}",
        f"{first:.2f}",
        "{:.2f} / {:.2f}".format(*singles),
        f"{after_moves(scene, in_view):.2f}",
        hundred,
        first_many,
        "{:.1f} / {:.1f}".format(*many),
        f"{overlaps.mean():.2f}",
    )


def merged(work: Workload) -> trimesh.Trimesh:
    parts = [work.meshes[mesh_id] for mesh_id in work.mesh_ids]
    starts = np.cumsum([0, *(len(positions) for positions, _, _ in parts)])
    vertices = [part[0] @ matrix[:3, :3] + matrix[3, :3] for part, matrix in zip(parts, work.transforms, strict=True)]
    faces = [part[2].reshape(-1, 3) + start for part, start in zip(parts, starts, strict=False)]
    return trimesh.Trimesh(np.concatenate(vertices), np.concatenate(faces), process=False)


def compare(blocks: int) -> None:
    work = city(blocks)
    rays = rays_along(work.views, MANY, in_view=True)
    mesh, scene = merged(work), build_scene(work)
    title = f"{len(work.mesh_ids):,} objects, {len(mesh.faces):,} triangles"
    print_header(title, "first ray, ms", "one ray, ms", "many, µs each", "ray after a move, ms", "same distance")
    first = each_ray(scene.raycast, rays, 1)[0]
    ours = scene.raycast_many(*rays).distance
    one = each_ray(scene.raycast, rays).mean()
    print_row("occlude", first, f"{one:.2f}", per_ray(scene.raycast_many, rays), f"{after_moves(scene, rays):.2f}", "")
    for label, needs, module, count in (
        ("trimesh", "rtree", trimesh.ray.ray_triangle, 50),
        ("trimesh on Embree", "embreex", getattr(trimesh.ray, "ray_pyembree", None), MANY),
    ):
        if find_spec(needs):
            print_row(label, *time_peer(module.RayMeshIntersector, mesh.copy(), rays, ours[:count]))
        else:
            print_row(label, f"needs {needs}", *[""] * 4)


def time_peer(intersector: type, mesh: trimesh.Trimesh, rays: Rays, ours: np.ndarray) -> list[object]:
    peer = intersector(mesh)
    some = rays[0][: len(ours)], rays[1][: len(ours)]

    def cast(origins: np.ndarray, directions: np.ndarray) -> tuple:
        return peer.intersects_location(origins.reshape(-1, 3), directions.reshape(-1, 3), multiple_hits=False)

    first = each_ray(cast, some, 1)[0]
    one = each_ray(cast, some).mean()
    many = per_ray(cast, some)
    points, met, _ = cast(*some)
    theirs = np.full(len(ours), np.inf)
    theirs[met] = np.linalg.norm(points - some[0][met], axis=1)
    mesh.vertices[:8] += 0.01
    agreeing = np.isclose(ours, theirs, atol=1e-3).sum()
    return [first, f"{one:.2f}", many, each_ray(cast, some, 1)[0], f"{agreeing:,} of {len(ours):,}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    names = [*WORKLOADS, "terrain", "unsplit-terrain"]
    parser.add_argument("workloads", nargs="*", default=DEFAULTS, help=f"any of {', '.join(names)}")
    parser.add_argument("--peer-blocks", type=int, default=8, help="the side of the city that trimesh gets; 0 for none")
    options = parser.parse_args()
    if unknown := set(options.workloads) - set(names):
        parser.error(f"there is no workload named {', '.join(sorted(unknown))}")
    print_header(
        "workload",
        "objects",
        "first ray, ms",
        "one ray, ms: in view / level",
        f"ray after {MOVERS} moves, ms",
        "100 rays, µs each",
        f"first {MANY:,}, µs each",
        f"{MANY:,}, µs each: in view / level",
        "overlap, ms",
    )
    for name in options.workloads:
        measure(name)
    if options.peer_blocks:
        compare(options.peer_blocks)


if __name__ == "__main__":
    main()
