"""Which boxes count as cut by the near plane. No GL here."""

import numpy as np
import pytest

from harness.stage import look, orthographic, perspective
from occlude.culling.frustum import Frustum
from occlude.spatial import boxes
from occlude.spatial.lens import Target
from occlude.spatial.view import View


def touching(view, projection, lows, highs):
    world = boxes.from_corners(np.array(lows, float), np.array(highs, float))
    hits = Frustum(View(view, projection, Target(160, 120))).hits(np.arange(len(world)), world)
    return hits.nodes[hits.touching].tolist()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("projection", [perspective(near=0.5), orthographic()], ids=["perspective", "orthographic"])
def test_every_box_around_a_point_of_the_near_window_touches(seed, projection):
    rng = np.random.default_rng(seed)
    view = look(*rng.uniform(-50, 50, (2, 3)))
    on_screen = np.c_[rng.uniform(-1, 1, (200, 2)), -np.ones(200), np.ones(200)] @ np.linalg.inv(view @ projection)
    points = on_screen[:, :3] / on_screen[:, 3:]
    below, above = rng.uniform(0, 1, (2, 200, 3)) ** 8  # from huge to flat
    assert touching(view, projection, points - below, points + above) == list(range(200))


def test_a_box_just_behind_the_near_plane_does_not():
    assert touching(np.eye(4), perspective(near=0.5), [(-1, -1, -2)], [(1, 1, -0.51)]) == []


def test_a_wall_that_crosses_the_near_plane_off_screen_does_not():
    assert touching(np.eye(4), perspective(near=0.5), [(1, -5, -9), (0.3, -5, -9)], [(2, 5, 9)] * 2) == [1]


def test_under_an_endless_window_all_that_crosses_the_plane_touches():
    projection = perspective()
    projection[:, 2] = np.array([0, 1.0, -0.1, -1]) - projection[:, 3]
    assert touching(np.eye(4), projection, [(-1, -9, -51), (-1, 20, -51)], [(1, 9, -50), (1, 21, -50)]) == [0]
