"""Each bound in padding.py, against the error that it stands for. No GL here."""

import numpy as np
import pytest

from harness.stage import look, orthographic, perspective
from occlude.culling import padding
from occlude.culling.frustum import Frustum
from occlude.spatial import boxes
from occlude.spatial.lens import Target
from occlude.spatial.view import View

TARGET = Target(160, 120)
UNIT = np.indices((2, 2, 2)).reshape(3, -1).T


def random_case(seed, projection, **options):
    """A frustum, and the (n, 8, 3) corners of some boxes in it, before and after padding, around the camera."""
    rng = np.random.default_rng(seed)
    eye = rng.uniform(-1000, 1000, 3)
    frustum = Frustum(View(look(eye, eye + rng.normal(size=3)), projection, TARGET), **options)
    lows = eye + frustum.view.forward * rng.uniform(5, 90, (50, 1)) + rng.uniform(-2, 2, (50, 3))
    sizes = rng.uniform(0, 2, (50, 3)) * rng.integers(0, 2, (50, 3))
    padded = frustum.corners(boxes.from_corners(lows, lows + sizes)).reshape(-1, 8, 3)
    return frustum, lows[:, None] + sizes[:, None] * UNIT - eye, padded


def holds(padded, points):
    return ((padded[:, :1] <= points) & (points <= padded[:, -1:])).all()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("reach", [0, 8])
@pytest.mark.parametrize("projection", [perspective(), orthographic()], ids=["perspective", "orthographic"])
def test_a_vertex_moved_on_screen_stays_in_the_padded_box(seed, reach, projection):
    frustum, corners, padded = random_case(seed, projection, reach=reach)
    clip = np.concatenate([corners, np.ones((50, 8, 1))], axis=2) @ frustum.view.to_clip
    for x, y in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        shift = np.array([x / 80, y / 60, 0, 0]) * (reach + padding.SNAP_PIXELS)
        moved = (clip + shift * clip[..., 3:]) @ np.linalg.inv(frustum.view.to_clip)
        assert holds(padded, moved[..., :3] / moved[..., 3:])


@pytest.mark.parametrize("seed", range(5))
def test_a_vertex_rounded_in_world_space_stays_in_the_padded_box(seed):
    frustum, corners, padded = random_case(seed, orthographic(half=1e-3), in_world_space=True)
    origin = frustum.view.origin
    assert holds(padded, (corners + origin).astype(np.float32) - origin.astype(np.float32))


def test_padding_is_a_small_part_of_a_pixel():
    frustum, corners, padded = random_case(0, perspective())
    pixel = 2 * np.tan(np.radians(30)) / 120 * (corners @ frustum.view.forward).max(axis=1)
    assert (np.abs(padded - corners).max(axis=(1, 2)) < pixel / 5).all()


def test_rounding_grows_with_girth_and_depth():
    depth = np.array([0, 0, 1.0, 0, 0, 0, 0])  # looking along -z
    box = np.append(boxes.from_corners(np.array([0, 0, -100.0]), np.array([1, 2, -97.0])), 1)
    assert padding.for_rounding(depth, 0.5) @ box == (100 + 6) * boxes.ROUNDING + 0.5


@pytest.mark.parametrize("direction", [1, -1], ids=["usual", "reversed"])
def test_boxes_are_drawn_nearer_than_their_objects(direction):
    frustum = Frustum(View(np.eye(4), perspective() * [1, 1, direction, 1], TARGET))
    point = np.array([0, 0, -900, 1])
    assert direction * (point @ frustum.box_matrix)[2] < direction * (point @ frustum.view.to_clip)[2]
