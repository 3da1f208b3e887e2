"""The level from above, and the path on it."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

import occlude
from occlude.camera import CameraPath
from occlude.inspector import Inspector
from occlude.levels import Level
from occlude.profiling.floor_plan import floor_plan
from occlude.profiling.path_map import RAMP, path_map
from occlude.profiling.profile import FloorPlan
from occlude.shapes import box, place


def plan_of(driver, scene, start, end):
    path = CameraPath(np.array([0.0, 1.0]), np.array([[*start, 0, 0], [*end, 0, 0]], float))
    with occlude.Renderer(scene, driver.ctx, "none") as renderer, Inspector(renderer) as inspector:
        plan = floor_plan(Level("", scene, path), inspector)
    return plan, np.array(Image.open(io.BytesIO(base64.b64decode(plan.picture))), int)


def test_a_room_shows_its_floor_and_walls_through_its_ceiling(driver):
    scene = occlude.Scene()
    scene.add(box((20, 1, 20)), transform=place((0, -0.5, 0)), material=occlude.Material(color=(0, 1, 0)))
    scene.add(box((20, 1, 20)), transform=place((0, 3.5, 0)), material=occlude.Material(color=(1, 0, 0)))
    scene.add(box((0.02, 3, 4)), transform=place((4, 1.5, -4)))
    plan, pixels = plan_of(driver, scene, (-8, 1.7, 8), (4, 1.7, -4))
    start, end = ((round(down * plan.size[1]), round(across * plan.size[0])) for _, across, down in plan.route[::399])
    assert (end[0] < start[0], end[1] > start[1]) == (True, True)
    assert (end[1] - start[1]) / plan.size[0] * plan.width == pytest.approx(12, abs=0.1)
    assert pixels[start][1] > pixels[start][0] + 50
    assert pixels[end[0], end[1] - 1 : end[1] + 2].max(axis=1).min() < 150


def test_an_upper_floor_shows_where_nothing_is_under_it(driver):
    scene = occlude.Scene()
    scene.add(box((10, 1, 10)), transform=place((-5, -0.5, 0)))
    scene.add(box((10, 1, 10)), transform=place((5, 9, 0)), material=occlude.Material(color=(1, 0, 0)))
    plan, pixels = plan_of(driver, scene, (-5, 1.7, 0), (5, 1.7, 0))
    _, across, down = plan.route[-1]
    red, green, _ = pixels[round(down * plan.size[1]), round(across * plan.size[0])]
    assert red > green + 50


@pytest.mark.parametrize("eye", [(0, 0, 0), (0, 0, 30), (0, -30, 0)])
@pytest.mark.parametrize("boxes", [0, 1])
def test_a_camera_that_stands_still_is_on_the_map(driver, eye, boxes):
    scene = occlude.Scene()
    for _ in range(boxes):
        scene.add(box(2), material=occlude.Material(color=(1, 0, 0), double_sided=True))
    plan, pixels = plan_of(driver, scene, eye, eye)
    assert all(0 < share < 1 for share in plan.route[0][1:])
    assert (pixels[..., 0] > pixels[..., 1] + 30).any() == bool(boxes)


def test_the_path_is_coloured_by_cost():
    plan = FloorPlan("", [100, 100], 10, [[second, second / 10, 0.5] for second in range(11)])
    seconds = np.linspace(0, 10, 41)
    svg = path_map(plan, seconds, np.where(seconds < 5, 2.0, 8.0), worst=[32])
    colors = [list(bytes.fromhex(color)) for color in re.findall(r'stroke="#(\w+)"', svg)]
    assert colors == [RAMP[0].tolist()] * 5 + [RAMP[-1].tolist()] * 5
    assert "translate(80.0 50.0)" in svg
