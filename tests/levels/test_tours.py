"""Camera paths for levels of known proportions, in many units."""

import numpy as np
import pytest

import occlude
from occlude.levels import city, open_level
from occlude.levels.tour import plan_tour
from occlude.levels.units import METRES
from occlude.shapes import box, cylinder, place, sphere
from occlude.viewer.pilot import Pilot
from support.buildings import (
    TO_Z_UP,
    house,
    scene_of,
    sheets,
    slab,
    tower,
    town,
    triangles_of,
    tunnels,
    turned,
    under_sky,
)
from support.programs import ROOT, SHARED_DATA

INDOORS = {
    "house": house(3),
    "one room": house(1),
    "askew": turned(house(2), 33),
    "on a lawn under a sky box": under_sky(house(3, ground=50), is_round=False),
    "inner faces only": tunnels(9),
    "wound clockwise": tunnels(9)[:, ::-1],
    "single sheets": sheets(3),
    "storeys": tower(3),
}
OUTDOORS = {"roofless": house(4, roof=False), "town under a dome": under_sky(town(4), is_round=True)}
needs_shared = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="the public scenes are not here")


def check_walk(scene, path, metre, shortest):
    """Returns the share of it that is under a roof."""
    eyes = path.poses[:, :3]
    steps = np.diff(eyes, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    assert lengths.sum() > shortest * metre
    assert not scene.raycast_many(eyes[:-1][lengths > 0], steps[lengths > 0], lengths[lengths > 0]).hit.any()
    assert np.median(scene.raycast_many(eyes, (0, -1, 0)).distance) == pytest.approx(1.7 * metre, rel=0.02)
    assert not scene.raycast(eyes[0], path.camera().forward, 3 * metre)
    assert (path.speed, path.near) == pytest.approx((3 * metre, 0.1 * metre), rel=0.02)
    return scene.raycast_many(eyes, (0, 1, 0), 10 * metre).hit.mean()


@pytest.mark.parametrize("name", INDOORS)
def test_an_indoor_level_is_walked_inside(name):
    scene = scene_of(INDOORS[name] * 100)
    assert check_walk(scene, plan_tour(scene).path, 100, shortest=2 if name == "one room" else 8) == 1


@pytest.mark.parametrize("name", OUTDOORS)
def test_an_outdoor_level_is_walked_on_its_ground(name):
    scene = scene_of(OUTDOORS[name] * 100)
    path = plan_tour(scene).path
    assert check_walk(scene, path, 100, shortest=15) < 0.2
    assert np.median(path.poses[:, 1]) == pytest.approx(170)


@pytest.mark.parametrize(
    ("metre", "name"),
    [(1, "metres"), (1000, "millimetres"), (1 / 0.0254, "inches"), (32, "Quake units"), (1e-4, "units of 10000 m")],
)
def test_units_are_worked_out_and_said(metre, name):
    scene = scene_of(house(2, ceiling=3) * metre)
    tour = plan_tour(scene)
    check_walk(scene, tour.path, metre, shortest=8)
    assert f"in {name}, since its ceilings are" in tour.note


def test_a_corridor_is_walked_and_low_fences_are_in_metres():
    corridor = scene_of(slab((0, 0, 0), (40, 3, 2.4))[:, ::-1] * 100)
    assert check_walk(corridor, plan_tour(corridor).path, 100, shortest=30) == 1
    assert plan_tour(scene_of(house(4, roof=False) * (1, 0.5, 1))).units == METRES


def test_buildings_among_low_props_are_no_sky_box():
    assert plan_tour(city(3).scene).survey.height > 10


def test_given_units_are_believed():
    tour = plan_tour(scene_of(house(2) * 12), METRES)
    assert (np.median(tour.path.poses[:, 1]), tour.note) == (pytest.approx(1.7), "")


def test_mirrored_instances_far_from_the_origin():
    scene = occlude.Scene()
    mesh = occlude.Mesh(tunnels(5).reshape(-1, 3))
    scene.add_many(mesh, place([(1e5, 50, 0), (1e5, 50, 30)], scale=(-1, 1, 1)))
    assert check_walk(scene, plan_tour(scene).path, 1, shortest=8) == 1


@pytest.mark.parametrize("name", [*INDOORS, *OUTDOORS])
def test_a_level_on_its_side_looks_z_up(name):
    assert "--up z" in plan_tour(scene_of((INDOORS | OUTDOORS)[name] @ TO_Z_UP)).note


@pytest.mark.parametrize("size", [1e-3, 1, 30, 2000])
@pytest.mark.parametrize(
    "triangles",
    [*map(triangles_of, (sphere(), box(), box((1, 0.1, 1)), cylinder())), town(1)[12:]],
    ids=["ball", "cube", "plate", "drum", "building"],
)
def test_a_model_is_circled_from_outside(triangles, size):
    scene = scene_of(triangles * size)
    tour = plan_tour(scene)
    low, high = scene.bounds
    eyes = tour.path.poses[:, :3]
    assert (np.maximum(low - eyes, eyes - high).max(axis=1) > tour.path.near).all()
    assert "circles it" in tour.note
    assert not tour.looks_z_up


def test_scenes_without_triangles_are_circled():
    scene = occlude.Scene()
    assert not plan_tour(scene).survey
    scene.add(occlude.Mesh(np.eye(3), mode="points"))
    scene.add(occlude.Mesh(np.zeros((3, 3))))
    assert not plan_tour(scene).survey


def test_the_viewer_flies_at_the_levels_scale(tmp_path):
    corners = house(2).reshape(-1, 3) * 1000
    faces = [f"f {first} {first + 1} {first + 2}" for first in range(1, len(corners), 3)]
    (tmp_path / "house.obj").write_text("\n".join([*(f"v {x} {y} {z}" for x, y, z in corners), *faces]), "utf-8")
    pilot = Pilot(open_level(str(tmp_path / "house.obj")))
    assert not pilot.orbiting
    assert (pilot.fly.speed, pilot.camera.near) == pytest.approx((4500, 100), rel=0.02)


def test_the_village_is_walked():
    level = open_level(str(ROOT / "assets/village.glb"))
    assert check_walk(level.scene, level.path, 1, shortest=40) < 0.3


@needs_shared
def test_quake_units():
    level = open_level(str(SHARED_DATA.parent / "inputs/quake-units.obj"))
    assert check_walk(level.scene, level.path, 32, shortest=30) == 1


@needs_shared
@pytest.mark.parametrize(("file", "indoors"), [("zdm2/zdm2.glb", True), ("truck-town/town_model.gltf", False)])
def test_public_levels_in_centimetres_and_on_their_side(file, indoors):
    scene = occlude.load(SHARED_DATA / "scenes" / file, scale=100)
    assert (check_walk(scene, plan_tour(scene).path, 100, shortest=40) > 0.5) == indoors
    assert plan_tour(occlude.load(SHARED_DATA / "scenes" / file, up="-z")).looks_z_up


def closed_room(width, height, depth):
    lows = [(0, -0.2, 0), (0, height, 0), (-0.2, 0, 0), (width, 0, 0), (0, 0, -0.2), (0, 0, depth)]
    sizes = [(width, 0.2, depth)] * 2 + [(0.2, height, depth)] * 2 + [(width, height, 0.2)] * 2
    return np.concatenate([slab(low, np.add(low, size)) for low, size in zip(lows, sizes, strict=True)])


@pytest.mark.parametrize("size", [(3, 2.6, 4), (14, 15, 40), (80, 30, 120)], ids=["bedroom", "nave", "hangar"])
def test_one_closed_room_is_walked_inside(size):
    eyes = plan_tour(scene_of(closed_room(*size))).path.poses[:, :3]
    assert (eyes > 0).all() and (eyes < size).all() and np.allclose(eyes[:, 1], 1.7)


def test_the_inside_of_a_slab_between_storeys_is_no_room():
    """Its edges are covered by other solids, so that only its top and bottom tell."""
    storeys = [closed_room(8, 2.5, 6) + np.array([0, 2.9 * number, 0]) for number in range(2)]
    steps = [slab((3 + 0.2 * step, 0.18 * step, 5), (8, 0.18 * step + 0.18, 6)) for step in range(13)]
    tour = plan_tour(scene_of(np.concatenate(storeys + steps)))
    assert tour.survey.height == pytest.approx(2.5)


def test_a_house_is_no_sky_box_round_its_smallest_faces():
    ledges = [slab((x, 1, z), (x + 0.4, 1.2, z + 0.4)) for x, z in ((1, 1), (6, 4))]
    storeys = [closed_room(8, 2.5, 6) + np.array([0, 2.9 * number, 0]) for number in range(8)]
    assert plan_tour(scene_of(np.concatenate(storeys + ledges))).survey.height == pytest.approx(2.5)
