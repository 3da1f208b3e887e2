"""A camera path for a scene that comes without one. Units are taken as metres, as in glTF."""

import heapq

import numpy as np

from ..camera import CameraPath
from ..scene.graph import Scene
from ..scene.objects import ObjectTable
from ..spatial.bvh import TRIANGLES
from ..spatial.types import Mask, Points, Vector
from .voxels import solid_cells, world_triangles

CELL, SEARCHED = 0.5, 64.0  # the grid in which a walk is sought
HEADROOM, EYE_HEIGHT, SPEED = 4, 1.7, 3.0
SMALLEST_LEVEL, SHORTEST_WALK = 15.0, 10.0

Cell = tuple[int, ...]


def tour(scene: Scene) -> CameraPath:
    """Walks through a level, between its walls and over its floors. Circles anything else."""
    low, high = scene.bounds
    radius = float(np.linalg.norm(high - low)) / 2 or 1.0
    objects = scene.updated_objects()
    if min((high - low)[::2]) >= SMALLEST_LEVEL and len(detail := _detail(objects)) and _has_floors(detail):
        centre = np.median(detail[:, 0], axis=0)
        corner = np.maximum(centre - SEARCHED / 2, low - CELL * 0.9)
        size = np.minimum(high + np.array([CELL, (HEADROOM + 1) * CELL, CELL]) - corner, SEARCHED)
        walk = _walk(solid_cells(objects, corner, tuple(int(side / CELL) for side in size), CELL))
        if len(walk) * CELL >= SHORTEST_WALK:
            points = corner + (_smoothed(walk) + np.array([0.5, 0.9, 0.5])) * CELL + [0, EYE_HEIGHT, 0]
            return CameraPath.through(points, SPEED, sway=20, far=max(4 * radius, 100.0))
    return _orbit((low + high) / 2, radius)


def _detail(objects: ObjectTable) -> Points:
    """A sample of the triangles. They are dense where the level is, however far its ground reaches."""
    slots = np.sort(objects.bvh.leaves(objects.bvh.roots))  # the walk must not depend on the hierarchy
    running = objects.bvh.load[slots, TRIANGLES].cumsum()
    chosen = slots[running.searchsorted(np.linspace(0, running[-1], 500))]
    each = 6000 // len(chosen := chosen[:: 1 if len(slots) > 50 else 10])
    return np.concatenate([np.zeros((0, 3, 3)), *world_triangles(objects, chosen, each)])


def _has_floors(triangles: Points) -> bool:
    """A creature modelled in centimetres is as large as a level, but has next to nothing level."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    return bool(areas[np.abs(normals[:, 1]) > 0.995 * areas].sum() > 0.08 * areas.sum())


def _walk(solid: Mask) -> Points:
    """The floor cells along a long route through the largest region that lies among walls."""
    above = np.zeros_like(solid)
    at_eye_level = np.zeros_like(solid)
    for height in range(1, HEADROOM + 1):
        above[:, :-height] |= solid[:, height:]
        if height > 1:
            at_eye_level[:, :-height] |= solid[:, height:]
    floor = solid & ~above
    beside_wall = _spread(at_eye_level | ~_spread(floor, (1,)), (0, 2))
    among_walls = at_eye_level
    for _ in range(8):
        among_walls = _spread(among_walls, (0, 2))
    effort: dict[Cell, int] = dict(
        zip(map(tuple, np.argwhere(floor).tolist()), 1 + 4 * beside_wall[floor], strict=True)
    )
    of_interest = set(map(tuple, np.argwhere(floor & among_walls & ~beside_wall).tolist()))

    best: list[Cell] = []
    unexplored = set(of_interest)
    while len(unexplored) > len(best):
        region = [cell for cell in _routes(effort, min(unexplored)) if cell in unexplored]
        unexplored.difference_update(region)
        best = max(best, region, key=len)
    if not best:
        return np.zeros((0, 3))
    came_from = _routes(effort, best[-1])
    route = [next(cell for cell in reversed(came_from) if cell in of_interest)]
    while route[-1] != best[-1]:
        route.append(came_from[route[-1]])
    return np.array(route, float)


def _spread(mask: Mask, axes: tuple[int, ...]) -> Mask:
    """Grows the mask by one cell along each of the axes."""
    for axis in axes:
        source = mask.swapaxes(0, axis)
        mask = mask.copy()
        mask.swapaxes(0, axis)[1:] |= source[:-1]
        mask.swapaxes(0, axis)[:-1] |= source[1:]
    return mask


def _routes(effort: dict[Cell, int], start: Cell) -> dict[Cell, Cell]:
    """The step before each reachable cell on its easiest route, in order of rising effort."""
    came_from: dict[Cell, Cell] = {}
    queue = [(0, start, start)]
    queued = {start}
    while queue:
        spent, cell, before = heapq.heappop(queue)
        came_from[cell] = before
        x, y, z = cell
        for next_x, next_z in ((x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1)):
            for step in ((next_x, y, next_z), (next_x, y + 1, next_z), (next_x, y - 1, next_z)):
                if step in effort and step not in queued:
                    queued.add(step)
                    heapq.heappush(queue, (spent + effort[step], step, cell))
    return came_from


def _smoothed(route: Points) -> Points:
    padded = np.pad(route, ((1, 1), (0, 0)), mode="edge")
    return (padded[:-2] + route + padded[2:]) / 3


def _orbit(centre: Vector, radius: float) -> CameraPath:
    yaw = np.radians(np.linspace(20, 380, 181))
    pitch = np.full(181, np.radians(-20))
    back = np.c_[np.sin(yaw) * np.cos(pitch), -np.sin(pitch), np.cos(yaw) * np.cos(pitch)]
    poses = np.c_[centre + back * radius * 2.1, np.degrees(yaw), np.degrees(pitch)]
    return CameraPath(np.linspace(0, 12, len(poses)), poses, near=radius / 200, far=radius * 50)
