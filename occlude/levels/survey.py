"""What kind of place a scene is, by what stands in front of its walls. Only proportions count, so units do not."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..scene.graph import Scene
from ..spatial.types import Floats, Mask, Points
from .soundings import Soundings
from .triangles import Faces, picked_by_weight

Y, Z = 1, 2
SPOTS = 800
TALL = 0.9  # the quantile of the faces' heights from which more height counts for nothing
STEEP, PLUMB = 0.5, 0.03  # the most that a wall's normal, and an exactly upright wall's, points up or down
FEWEST_FEET = 30  # Spots with a floor. A creature has next to none beside its flanks.
MANY_FEET = 150  # With fewer, the scene may be wound the wrong way.
LEAST_WIDTH = 1.2  # in heights. Outdoors, what is narrower is a crate or a single tower.
NARROWEST_ROOM = 0.4  # in heights, as a corridor or a nave may be
BACKDROP = 5  # A sky box or dome is this many times as high as the level in it.
LEAST_UNDER_SKY = 0.05  # of the faces. Fewer are odd slivers in a building, and no level.
Z_UP_EVIDENCE = 1.7  # How many times better Z must fit than Y.

# What tells a level from a model.
LEAST_PLUMB = 0.35  # of the walls. Creatures, plants and machines have less.
WIDE = 5  # in heights
FEWEST_WALLS, INNER_WALLS = 0.7, 2  # times those of a wall round the outline


@dataclass(frozen=True)
class Survey:
    """A scene that may be a level. Lengths are in its own units."""

    feet: Points  # places on its floors, beside walls, and under a ceiling if it is indoors
    indoors: bool
    height: float  # of its lower ceilings if it is indoors, or else of its walls
    width: float
    top: float  # what lies above is sky
    walls_per_outline: float  # 1 for a single room
    has_thin_walls: bool
    is_plumb: bool
    is_inside_out: bool  # its rooms are behind its faces

    @property
    def is_wide(self) -> bool:
        return self.width >= WIDE * self.height

    @property
    def has_inner_walls(self) -> bool:
        return self.walls_per_outline >= INNER_WALLS

    @property
    def is_roomy(self) -> bool:
        """A model of a single, solid building is not."""
        return self.indoors or self.is_wide or self.has_inner_walls or self.has_thin_walls

    @property
    def is_plainly_a_level(self) -> bool:
        """At some scale, or on its side, almost anything could be walked in. This holds without a size to go by."""
        return self.is_plumb and self.is_roomy and (self.indoors or self.walls_per_outline >= FEWEST_WALLS)


class _Spots(NamedTuple):
    """Random places on a scene's walls."""

    points: Points
    normals: Points  # made level
    is_plumb: Mask
    areas: Floats  # how much wall each stands for


def survey(scene: Scene, faces: Faces) -> Survey | None:
    """None for what has no floors among walls."""
    return next(filter(None, (_survey(scene, part, Y) for part in _readings(faces, Y))), None)


def looks_z_up(scene: Scene, faces: Faces) -> bool:
    """Levels are wider than they are high, and more of their surface faces up and down than any other way."""
    for part in _readings(faces, Z):
        spread = _spread(_points_on(part.corners[picked_by_weight(part.areas, SPOTS)]))
        facing = part.areas @ part.normals**2
        if spread[Y] * facing[Z] > Z_UP_EVIDENCE * spread[Z] * facing[Y] and (found := _survey(scene, part, Z)):
            return found.is_plainly_a_level
    return False


def _survey(scene: Scene, faces: Faces, up: int) -> Survey | None:
    walls = faces.where(np.abs(faces.normals[:, up]) < STEEP)
    if not len(walls.areas):
        return None
    spots = _spots_on(walls, up)
    top = float(faces.corners[..., up].max())
    found = _survey_from(scene, spots, up, top, is_inside_out=False)
    if found and len(found.feet) >= MANY_FEET:
        return found
    behind = _survey_from(scene, spots, up, top, is_inside_out=True)
    is_hollow = behind and behind.indoors and behind.is_wide and behind.has_inner_walls  # and no mere solid
    return behind if behind and is_hollow and len(behind.feet) > SPOTS / 2 else found


def _survey_from(scene: Scene, spots: _Spots, up: int, top: float, is_inside_out: bool) -> Survey | None:
    soundings = Soundings(scene, spots.points, spots.normals, np.eye(3)[up], top, is_inside_out)
    in_level = soundings.roofed if soundings.indoors else soundings.floored
    if in_level.sum() < FEWEST_FEET:
        return None
    height = soundings.height
    sides = np.delete(_spread(spots.points[in_level]), up)
    if sides.min() <= (NARROWEST_ROOM if soundings.indoors else LEAST_WIDTH) * height:
        return None
    return Survey(
        feet=soundings.feet[in_level],
        indoors=soundings.indoors,
        height=height,
        width=float(sides.min()),
        top=top,
        walls_per_outline=float(spots.areas[in_level].sum() / (2 * sides.sum() * height)),
        has_thin_walls=soundings.has_thin_walls,
        is_plumb=bool(spots.is_plumb[in_level].mean() >= LEAST_PLUMB),
        is_inside_out=is_inside_out,
    )


def _spots_on(walls: Faces, up: int) -> _Spots:
    """Tall faces get more for their area, or a level that is full of props would be measured by those."""
    rises = np.ptp(walls.corners[..., up], axis=1)
    rises = np.minimum(rises, np.quantile(rises[picked_by_weight(walls.areas, SPOTS)], TALL))
    picks = picked_by_weight(walls.areas * rises, SPOTS)
    normals = walls.normals[picks]
    is_plumb = np.abs(normals[:, up]) < PLUMB
    normals[:, up] = 0
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return _Spots(_points_on(walls.corners[picks]), normals, is_plumb, walls.areas @ rises / (SPOTS * rises[picks]))


def _points_on(corners: Points) -> Points:
    """One anywhere on each triangle."""
    weights = np.random.default_rng(0).dirichlet(np.ones(3), len(corners))
    return np.asarray(np.einsum("nc,ncx->nx", weights, corners))


def _spread(points: Points) -> Floats:
    """Their extent along each axis, without strays."""
    low, high = np.quantile(points, [0.02, 0.98], axis=0)
    return np.asarray(high - low)


def _readings(faces: Faces, up: int) -> Iterator[Faces]:
    """First the smaller faces alone, if the larger ones tower over them all as a sky does. Then all of them."""
    if not len(faces.areas):
        return
    sizes = np.ptp(faces.corners, axis=1).max(axis=1)
    heights = faces.corners[..., up]
    highest = np.ptp(heights) / BACKDROP
    for largest in (highest, highest / BACKDROP, highest / BACKDROP**2):  # the finer a dome, the smaller its faces
        is_small = sizes < largest
        if is_small.mean() >= LEAST_UNDER_SKY and np.ptp(heights[is_small]) < highest:
            width = np.ptp(faces.corners[is_small], axis=(0, 1)).max()
            if np.ptp(heights) > width / 2:  # or else they are buildings among props
                yield faces.where(is_small)
            break
    yield faces
