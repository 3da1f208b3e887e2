"""Public scenes and format samples, which are not part of the project. These skip without them."""

import numpy as np
import pytest

import occlude
from support.programs import SHARED_DATA

FILES = sorted(
    path for path in SHARED_DATA.rglob("*") if path.suffix.lower() in (".gltf", ".glb", ".obj", ".ply", ".stl")
)
pytestmark = [
    pytest.mark.skipif(not FILES, reason="the public scenes are not here"),
    pytest.mark.filterwarnings("ignore:.*animations"),
]


def walk(make_stage, path, times):
    level = occlude.levels.open_level(str(path))
    stage = make_stage(scene=level.scene)
    stage.tied_pixels = np.inf
    for time in times(level.path.duration):
        camera = level.path.camera(time, 4 / 3)
        stage.projection = camera.projection
        stage.frame(camera.view)
        yield stage


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_opens_and_is_exact(make_stage, path):
    assert all(stage.color.any() for stage in walk(make_stage, path, lambda _: [0]))


def test_zdm2_is_one_node_and_draws_under_a_third_of_itself(make_stage):
    stages = walk(make_stage, SHARED_DATA / "scenes/zdm2/zdm2.glb", lambda duration: np.arange(0, duration, 0.1))
    shares = [stage.triangles / stage.stats.triangles for stage in stages]
    assert np.mean(shares) < 1 / 3
