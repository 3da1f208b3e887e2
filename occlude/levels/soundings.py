"""The floor and the ceiling in front of points on a scene's walls."""

from typing import NamedTuple

import numpy as np

from ..scene.graph import Scene
from ..spatial.types import Floats, Mask, Points, Vector

FLAT = 0.7  # the least that a floor's normal points up
STAND_OFF = 0.2  # of the height: how far from the walls the spots are, so as to be clear of eaves and ledges
LEAST_ROOM = 0.08  # of the height, in front of a wall. Less is a crack, and no place to stand.
THIN_WALLS = 0.2  # of the height. What is thicker is a whole building.
LEAST_ROOFED = 0.4  # of the spots with a floor. The outer faces of an indoor level's walls are in the open.
FEW = 0.1  # of the spots
LOW, HIGH = 0.3, 0.85  # Quantiles. Low ceilings count, as halls can be any height, and high walls, as props are low.


class _Met(NamedTuple):
    """What rays meet first."""

    distance: Floats
    front: Mask
    back: Mask


class Soundings:
    """`normals` are level, and what lies above `top` is sky. Each mask has an entry for each point.

    With `is_inside_out`, every face is taken to be wound the wrong way.
    """

    def __init__(
        self, scene: Scene, points: Points, normals: Points, upwards: Vector, top: float, is_inside_out: bool = False
    ) -> None:
        self._scene = scene
        self._upwards = upwards
        self._is_inside_out = is_inside_out
        skin = 1e-3 * float(np.ptp(points @ upwards))
        self._top = top + skin
        normals = -normals if is_inside_out else normals
        self._ahead = self._cast(points + normals * skin, normals)
        self._behind = self._cast(points - normals * skin, -normals)

        self._sound(points + normals * skin, least_room=0)
        if self._wall_height:
            stand_off = np.minimum(self._ahead.distance / 2, STAND_OFF * self._wall_height)
            self._sound(points + normals * stand_off[:, None], LEAST_ROOM * self._wall_height)

    @property
    def has_thin_walls(self) -> bool:
        return bool(np.median(self._behind.distance[self.floored]) < THIN_WALLS * self.height)

    def _sound(self, spots: Points, least_room: float) -> None:
        below = self._scene.raycast_many(spots, -self._upwards)
        above = self._cast(spots, self._upwards)
        heights = spots @ self._upwards
        is_covered = heights + above.distance <= self._top
        has_floor = (below.normal @ self._upwards > FLAT) & (self._ahead.distance > least_room)
        # Where solids overlap, some walls face the inside of another one, or lie under the ground. One back face is
        # no proof of that, since a wall or a ceiling may be a single sheet.
        in_the_open = (heights - below.distance)[has_floor & ~is_covered]
        ground = np.quantile(in_the_open, HIGH) if len(in_the_open) > FEW * len(spots) else -np.inf
        is_underground = above.back & (heights + above.distance <= ground)
        stands_on_a_back = below.hit & (below.front == self._is_inside_out)
        is_in_a_solid = (self._ahead.back & self._behind.back) | (above.back & stands_on_a_back)

        self.feet = below.point
        self.floored: Mask = has_floor & ~(is_covered & (is_in_a_solid | is_underground))
        self.roofed: Mask = self.floored & is_covered
        self.indoors = bool(self.roofed.sum() > LEAST_ROOFED * self.floored.sum())
        # Spots lie evenly up the walls.
        self._wall_height = float(np.quantile(below.distance[self.floored], HIGH) / HIGH) if self.floored.any() else 0.0
        ceilings = (below.distance + above.distance)[self.roofed]
        self.height = float(np.quantile(ceilings, LOW)) if self.indoors else self._wall_height

    def _cast(self, origins: Points, directions: Points) -> _Met:
        hits = self._scene.raycast_many(origins, directions)
        is_front = hits.hit & (hits.front != self._is_inside_out)
        return _Met(hits.distance, is_front, hits.hit & ~is_front)
