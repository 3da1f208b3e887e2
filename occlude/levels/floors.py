"""Where a person can go from a place on a floor: a grid of footholds, which rays find step by step."""

from collections import defaultdict

import numpy as np

from ..scene.graph import Scene
from ..spatial.types import Mask, Points, Vector

# In metres.
STRIDE = 0.59  # Narrower than a door, so that the grid leads through each, and odd, so that it lies along no wall.
REACH = STRIDE + 0.1  # how far the way must be clear
EYE_HEIGHT, HEAD_HEIGHT = 1.7, 1.85
HIGHEST_STEP = 0.65  # in one stride, as on steep stairs

MOST_FOOTHOLDS = 6000
FARTHEST_STRAY = 16  # strides from the last roof or wall. Ground may reach to the horizon.
LEAST_FLAT = 0.6  # the least that a floor's normal points up
UP = np.array([0.0, 1.0, 0.0])
_WAYS = ((1, 0), (-1, 0), (0, 1), (0, -1))

Key = tuple[int, int, int]  # strides from the start along X and Z, and steps above it


class Floors:
    """The footholds that can be reached from `start`. `metre` is in the scene's units, and above `top` is sky."""

    def __init__(self, scene: Scene, start: Vector, metre: float, top: float, indoors: bool) -> None:
        self._scene = scene
        self._start = start
        self._metre = metre
        self._top = top
        self._indoors = indoors
        self._numbers: dict[Key, int] = {(0, 0, 0): 0}
        self._columns = [(0, 0)]
        self._heights = [float(start[1])]
        self._strayed = [0]
        self.neighbours: dict[int, list[int]] = defaultdict(list)
        self.roofed = [indoors]
        self.beside_wall: set[int] = set()
        self._waiting = [0]
        while self._waiting and len(self._heights) < MOST_FOOTHOLDS:
            wave, self._waiting = self._waiting, []
            self._step_from(wave)
        self.is_whole = not self._waiting
        self.points = self._points(list(range(len(self._heights))))

    def holds(self, feet: Points) -> Mask:
        """Which of these places are on these floors."""
        columns = np.rint((feet - self._start)[:, ::2] / (STRIDE * self._metre)).astype(int).tolist()
        keys = [self._key(column, height) for column, height in zip(columns, feet[:, 1].tolist(), strict=True)]
        return np.array([key in self._numbers for key in keys], bool)

    def _step_from(self, wave: list[int]) -> None:
        untried = [(each, way) for each in wave for way in self._untried_ways(each)]
        if not untried:
            return
        metre = self._metre
        feet = self._points([each for each, _ in untried])
        ahead = np.array([(x, 0.0, z) for _, (x, z) in untried])
        eyes = feet + UP * EYE_HEIGHT * metre
        next_eyes = eyes + ahead * STRIDE * metre
        rays = (
            (feet + UP * HIGHEST_STEP * metre, ahead, REACH * metre),
            (eyes, ahead, REACH * metre),
            (next_eyes, -UP, (EYE_HEIGHT + HIGHEST_STEP) * metre),
            (next_eyes, UP, np.maximum(self._top + 0.01 * metre - next_eyes[:, 1], 0)),
        )
        hits = self._scene.raycast_many(
            np.concatenate([origins for origins, _, _ in rays]),
            np.concatenate([np.broadcast_to(direction, feet.shape) for _, direction, _ in rays]),
            np.concatenate([np.broadcast_to(reach, len(feet)) for _, _, reach in rays]),
        )
        at_knees, at_eyes, below, above = hits.distance.reshape(4, -1) / metre
        is_flat = hits.normal.reshape(4, -1, 3)[2, :, 1] > LEAST_FLAT
        is_walled = np.isfinite(at_knees) | np.isfinite(at_eyes)
        can_stand = is_flat & (np.abs(below - EYE_HEIGHT) <= HIGHEST_STEP) & (below + above >= HEAD_HEIGHT)
        heights = next_eyes[:, 1] - below * metre
        self.beside_wall.update(untried[index][0] for index in np.flatnonzero(is_walled))
        for index in np.flatnonzero(can_stand & ~is_walled).tolist():
            self._join(*untried[index], heights.item(index), bool(np.isfinite(above[index])))

    def _untried_ways(self, foothold: int) -> list[tuple[int, int]]:
        x, z = self._columns[foothold]
        joined = [self._columns[each] for each in self.neighbours[foothold]]
        return [(along_x, along_z) for along_x, along_z in _WAYS if (x + along_x, z + along_z) not in joined]

    def _join(self, source: int, way: tuple[int, int], height: float, is_roofed: bool) -> None:
        x, z = self._columns[source]
        column = x + way[0], z + way[1]
        reached = self._numbers.setdefault(self._key(column, height), len(self._heights))
        if reached == len(self._heights):
            self._columns.append(column)
            self._heights.append(height)
            self._strayed.append(FARTHEST_STRAY)
            self.roofed.append(is_roofed)
        is_in_level = is_roofed if self._indoors else source in self.beside_wall
        strayed = 0 if is_in_level else self._strayed[source] + 1
        if strayed < FARTHEST_STRAY <= self._strayed[reached]:
            self._waiting.append(reached)
        self._strayed[reached] = min(self._strayed[reached], strayed)
        self.neighbours[source].append(reached)
        self.neighbours[reached].append(source)

    def _key(self, column: tuple[int, int], height: float) -> Key:
        return column[0], column[1], round((height - self._start[1]) / (HIGHEST_STEP * self._metre))

    def _points(self, footholds: list[int]) -> Points:
        x, z = (np.array([self._columns[each] for each in footholds]) * STRIDE * self._metre + self._start[::2]).T
        return np.c_[x, [self._heights[each] for each in footholds], z]
