import numpy as np
import pytest

import occlude
from harness.gltf import Gltf
from occlude.formats.units import UP_AXES


@pytest.mark.parametrize("up", [*UP_AXES, "Z", "+z"])
def test_the_up_axis_turns_to_y_without_mirroring(tmp_path, up):
    tip = np.eye(3)["xyz".index(up[-1].lower())] * (-300 if up[0] == "-" else 300)
    (tmp_path / "a.obj").write_text("v {} {} {}".format(*tip))
    scene = occlude.load(tmp_path / "a.obj", scale=0.01, up=up)
    assert np.allclose(scene.bounds, [(0, 3, 0)] * 2)
    assert np.linalg.det(scene.children[0].transform) > 0


def test_north_in_a_z_up_file_is_ahead(tmp_path):
    (tmp_path / "a.obj").write_text("o a\ng b\nv 1 2 3")
    assert np.allclose(occlude.load(tmp_path / "a.obj", scale=np.float32(2), up="z").bounds[0], (2, 6, -4))


@pytest.mark.parametrize(
    "camera",
    [
        {"type": "perspective", "perspective": {"yfov": 1, "znear": 4, "zfar": 9}},
        {"type": "orthographic", "orthographic": {"xmag": 3, "ymag": 2, "znear": 4, "zfar": 9}},
    ],
)
def test_a_camera_sees_the_same_picture(tmp_path, camera):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(), name="square", children=[1], translation=[1, 2, 3])
    file.add("nodes", camera=file.add("cameras", **camera), translation=[0, 0, 5])
    path = file.save(tmp_path / "a.glb")
    corners = []
    for scene in (occlude.load(path), occlude.load(path, scale=0.01, up="z")):
        (viewpoint,) = scene.cameras
        clip = [1, 1, 0, 1] @ scene.find("square").world_transform @ viewpoint.view @ viewpoint.projection(1)
        corners.append(clip / clip[3])
    assert np.allclose(*corners)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"scale": 0}, ValueError, "scale must be above 0"),
        ({"scale": float("nan")}, ValueError, "scale must be above 0"),
        ({"scale": "cm"}, TypeError, "scale must be a number"),
        ({"up": "north"}, ValueError, "up must be one of x, y, z"),
    ],
)
def test_wrong_options_are_refused_before_the_file_is_read(options, error, message):
    with pytest.raises(error, match=message):
        occlude.load("absent.obj", **options)
