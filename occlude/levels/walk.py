"""A long route through a level at eye height, which keeps clear of its walls."""

import heapq

import numpy as np

from ..scene.graph import Scene
from ..spatial.types import Mask, Points
from .floors import EYE_HEIGHT, UP, Floors
from .survey import Survey

MOST_STARTS = 12
GROUND = 0.3  # the quantile of the floors' heights at which to start: the higher ones may be roofs
EDGE_EFFORTS = (12, 4, 2)  # of a stride at an edge of the floor, and one and two strides from it; elsewhere 1
CLIMB_EFFORT = 30  # for each metre, so that it goes round furniture and not over it
CLEARANCE = 0.6  # metres that the camera would like between itself and a wall
PUSH = 0.1  # of what each ray round the camera lacks of that, in one pass
SMOOTHING_PASSES = 6
_AROUND = np.array([(np.cos(angle), 0, np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 16, endpoint=False)])


def walk(scene: Scene, survey: Survey, metre: float) -> Points:
    """The eye's positions. `metre` is in the scene's units."""
    floors = _main_floors(scene, survey, metre)
    eyes = _smoothed(scene, floors.points[_route(floors, survey.indoors, metre)] + UP * EYE_HEIGHT * metre, metre)
    halfway = (eyes[:-1] + eyes[1:]) / 2  # a door frame can lie between two points
    return _smoothed(scene, np.insert(eyes, np.arange(1, len(eyes)), halfway, axis=0), metre)


def _main_floors(scene: Scene, survey: Survey, metre: float) -> Floors:
    """A start may lie on a shelf or a roof, or in a closed room, so several are tried, from the middle outwards."""
    feet = survey.feet
    middle = np.median(feet, axis=0)
    middle[1] = np.quantile(feet[:, 1], GROUND)
    rises = np.abs(feet[:, 1] - middle[1]) / survey.height
    feet = feet[np.argsort(np.linalg.norm(feet - middle, axis=1) / survey.width + rises)]
    found: list[Floors] = []
    while len(feet) and len(found) < MOST_STARTS:
        floors = Floors(scene, feet[0], metre, survey.top, survey.indoors)
        if not floors.is_whole:
            return floors
        found.append(floors)
        is_reached = floors.holds(feet)
        if is_reached.sum() > len(feet) / 3:
            break
        feet = feet[~is_reached][1:]
    return max(found, key=lambda floors: sum(floors.roofed) if survey.indoors else len(floors.roofed))


def _route(floors: Floors, indoors: bool, metre: float) -> list[int]:
    """The easiest way between two footholds that are far apart: under a roof if it is indoors, or else near walls."""
    everywhere = range(len(floors.points))
    efforts = dict.fromkeys(everywhere, 1)
    band = {each for each in everywhere if len(set(floors.neighbours[each])) < 4}
    at_edge = band
    for effort in EDGE_EFFORTS:
        efforts.update(dict.fromkeys(band, effort))
        band = {near for each in band for near in floors.neighbours[each] if efforts[near] == 1}

    if indoors:
        ends = {each for each in everywhere if floors.roofed[each]}
        efforts.update({each: efforts[each] + EDGE_EFFORTS[0] for each in everywhere if each not in ends})
    else:
        ends = floors.beside_wall
        for _ in EDGE_EFFORTS:
            ends = ends | {near for each in ends for near in floors.neighbours[each]}
    ends = ends - at_edge or ends or {0}

    def farthest(came_from: dict[int, int]) -> int:
        strides: dict[int, int] = {}
        for each, before in came_from.items():
            strides[each] = strides.get(before, 0) + 1
        return max(ends, key=strides.__getitem__)

    heights = (floors.points[:, 1] / metre).tolist()
    last = farthest(_easiest_ways(floors.neighbours, efforts, heights, 0))
    came_from = _easiest_ways(floors.neighbours, efforts, heights, last)
    route = [farthest(came_from)]
    while route[-1] != last:
        route.append(came_from[route[-1]])
    return route


def _easiest_ways(
    neighbours: dict[int, list[int]], efforts: dict[int, int], heights: list[float], start: int
) -> dict[int, int]:
    """The foothold before each on its easiest way from `start`, in order of rising effort."""
    came_from: dict[int, int] = {}
    queue = [(0.0, start, start)]
    while queue:
        spent, foothold, before = heapq.heappop(queue)
        if foothold not in came_from:
            came_from[foothold] = before
            for near in neighbours[foothold]:
                if near not in came_from:
                    climb = abs(heights[near] - heights[foothold])
                    heapq.heappush(queue, (spent + efforts[near] + CLIMB_EFFORT * climb, near, foothold))
    return came_from


def _smoothed(scene: Scene, eyes: Points, metre: float) -> Points:
    """Rounds corners and moves away from walls. Every other point moves at a time, if it still sees its neighbours."""
    eyes = eyes.copy()
    reach = CLEARANCE * metre
    for turn in range(2 * SMOOTHING_PASSES):
        moving = np.arange(1 + turn % 2, len(eyes) - 1, 2)
        before, here, after = eyes[moving - 1], eyes[moving], eyes[moving + 1]
        room = scene.raycast_many(here.repeat(len(_AROUND), axis=0), np.tile(_AROUND, (len(here), 1)), reach).distance
        away = (np.minimum(room, reach) - reach).reshape(-1, len(_AROUND)) @ _AROUND
        moved = (before + 2 * here + after) / 4 + away * PUSH
        is_clear = _sees(scene, np.r_[before, here, after], np.r_[moved, moved, moved]).reshape(3, -1).all(axis=0)
        eyes[moving[is_clear]] = moved[is_clear]
    return eyes


def _sees(scene: Scene, eyes: Points, targets: Points) -> Mask:
    lengths = np.linalg.norm(targets - eyes, axis=1)
    directions = np.where(lengths[:, None] > 0, targets - eyes, UP)
    return ~scene.raycast_many(eyes, directions, lengths).hit
