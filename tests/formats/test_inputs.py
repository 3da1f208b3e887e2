"""Small files, each of a kind that people really have."""

from pathlib import Path

import numpy as np
import pytest

import occlude
from harness.stage import look

INPUTS = Path(__file__).parent / "inputs"
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("name", ["zero-d.obj", "renamed.obj", "solid-blend.gltf"])
def test_a_red_wall_hides_what_is_behind_it(make_stage, name):
    stage = make_stage(scene=occlude.load(INPUTS / name))
    stage.frame(look())
    red, green, blue, _ = stage.color[60, 80].tolist()
    assert red > 150 and max(green, blue) < red / 2
    assert stage.depth[60, 80] < 1


@pytest.mark.parametrize(
    ("name", "triangles"), [("decimal-index.gltf", 1), ("mixed-faces.ply", 3), ("windows-nan.stl", 1)]
)
def test_opens_quietly(capfd, caplog, name, triangles):
    assert occlude.load(INPUTS / name).triangle_count == triangles
    assert (capfd.readouterr().err, caplog.text) == ("", "")


@pytest.mark.parametrize(
    ("name", "triangles", "message"),
    [("loose-edge.obj", 2, "line 9"), ("nan-uv.gltf", 2, r"meshes\[1\]"), ("ktx2.gltf", 1, "absent.ktx2")],
)
def test_opens_with_one_warning(name, triangles, message):
    with pytest.warns(UserWarning, match=message) as warned:
        scene = occlude.load(INPUTS / name)
    assert (scene.triangle_count, len(warned), warned[0].filename) == (triangles, 1, __file__)
    assert not any(node.material.texture for node in scene)


def test_a_name_in_windows_1252():
    assert [node.name for node in occlude.load(INPUTS / "windows-1252.obj")] == ["Küche"]


def test_normals_that_disagree_with_the_winding_are_kept():
    (floor,) = occlude.load(INPUTS / "clockwise-floor.obj")
    assert np.array_equal(floor.mesh.normals, [(0, 1, 0)] * 4)
