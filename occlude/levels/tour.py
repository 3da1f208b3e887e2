"""A camera path for a scene that comes without one: a walk through a level, or an orbit round anything else."""

from dataclasses import dataclass, replace

import numpy as np

from ..camera import Camera, CameraPath
from ..scene.graph import Scene
from ..spatial.types import Vector
from .floors import HEAD_HEIGHT
from .survey import Survey, looks_z_up, survey
from .triangles import sampled_faces
from .units import METRES, Units, likely_units
from .walk import walk

# In metres and seconds.
SPEED, NEAR, LEAST_FAR = 3.0, 0.1, 100.0
SHORTEST_INDOORS, SHORTEST_OUTDOORS = 1.0, 10.0  # walks
SMALLEST_OUTDOORS = 15.0
OPEN_VIEW = 5.0  # how far the camera should see as it starts

SHORTEST_INSIDE_OUT = 5  # in ceiling heights. A shorter walk behind the faces is one inside a solid.
FIRST_VIEW, LAST_VIEW = 0.8, 0.4  # of the best view in their half of the walk
SWAY = 20  # degrees to each side
GLANCES = (-15, 0, 15)  # degrees from straight ahead, in which the first view must be open


@dataclass(frozen=True)
class Tour:
    """A camera path, and what was assumed in making it."""

    path: CameraPath
    survey: Survey | None = None  # None for an orbit
    units: Units | None = None  # likewise
    given_units: bool = False  # or else they were worked out
    looks_z_up: bool = False

    @property
    def note(self) -> str:
        """What was assumed, to follow the level's name. It is empty if nothing was."""
        if self.looks_z_up:
            return "looks Z-up, so the camera circles it: --up z stands it upright, and --up y walks it as it is"
        if not (self.survey and self.units):
            return "has no floors among walls to walk on, so the camera circles it; --path takes a path of your own"
        if self.given_units:
            return ""
        height = np.format_float_positional(self.survey.height, 3, fractional=False, trim="-")
        measured = f"its {'ceilings' if self.survey.indoors else 'walls'} are {height} units high"
        option = "--scale sets other units" if self.units == METRES else f"--scale {self.units.metres:g} converts it"
        return f"is taken to be in {self.units.name}, since {measured}; {option}"


def tour(scene: Scene) -> CameraPath:
    """Walks through a level, between its walls and over its floors. Circles anything else."""
    return plan_tour(scene).path


def plan_tour(scene: Scene, units: Units | None = None, is_upright: bool = False) -> Tour:
    """Without `units`, it works them out. Unless it `is_upright`, a level that seems to lie on its side is circled."""
    low, high = scene.bounds
    radius = float(np.linalg.norm(high - low)) / 2 or 1.0
    faces = sampled_faces(scene.updated_objects())
    is_on_its_side = not is_upright and looks_z_up(scene, faces)
    if not is_on_its_side and (found := survey(scene, faces)):
        for each in [units] if units else _guesses(found):
            # What is too low to stand under is the underside of a prop, and no ceiling.
            place = replace(found, indoors=found.indoors and found.height * each.metres >= HEAD_HEIGHT)
            if path := _walk_through(scene, place, 1 / each.metres, radius):
                return Tour(path, place, each, given_units=bool(units))
    return Tour(_orbit((low + high) / 2, radius), given_units=bool(units), looks_z_up=is_on_its_side)


def _guesses(found: Survey) -> list[Units]:
    return [units for units in likely_units(found) if found.is_plainly_a_level or units == METRES]


def _walk_through(scene: Scene, found: Survey, metre: float, radius: float) -> CameraPath | None:
    if not found.is_roomy or not (found.indoors or found.width >= SMALLEST_OUTDOORS * metre):
        return None
    eyes = walk(scene, found, metre)
    shortest = (SHORTEST_INDOORS if found.indoors else SHORTEST_OUTDOORS) * metre
    if found.is_inside_out:
        shortest = SHORTEST_INSIDE_OUT * found.height
    if np.linalg.norm(np.diff(eyes, axis=0), axis=1).sum() < shortest:
        return None
    lens = {"near": NEAR * metre, "far": max(4 * radius, LEAST_FAR * metre)}
    paths = (CameraPath.through(way, SPEED * metre, sway=SWAY, **lens) for way in (eyes, eyes[::-1]))
    return max((_between_open_views(scene, path, OPEN_VIEW * metre) for path in paths), key=lambda path: path.duration)


def _between_open_views(scene: Scene, path: CameraPath, enough: float) -> CameraPath:
    """Drops the first and last poses while they face a wall. In a cramped level, less than `enough` has to do."""
    directions = [Camera(yaw=yaw + glance).forward for yaw in path.poses[:, 3] for glance in GLANCES]
    distances = scene.raycast_many(path.poses[:, :3].repeat(len(GLANCES), axis=0), directions, enough).distance
    views = np.minimum(distances, enough).reshape(-1, len(GLANCES)).min(axis=1)
    early, late = np.array_split(views, 2)
    first = (early >= FIRST_VIEW * early.max()).argmax()
    kept = slice(first, len(views) - (late[::-1] >= LAST_VIEW * late.max()).argmax())
    return replace(path, times=path.times[kept] - path.times[first], poses=path.poses[kept])


def _orbit(centre: Vector, radius: float) -> CameraPath:
    """It stays outside the sphere round the scene's bounds."""
    yaw = np.radians(np.linspace(20, 380, 181))
    pitch = np.full(181, np.radians(-20))
    back = np.c_[np.sin(yaw) * np.cos(pitch), -np.sin(pitch), np.cos(yaw) * np.cos(pitch)]
    poses = np.c_[centre + back * radius * 2.1, np.degrees(yaw), np.degrees(pitch)]
    return CameraPath(np.linspace(0, 12, len(poses)), poses, near=radius / 200, far=radius * 50)
