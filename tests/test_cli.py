import re

import numpy as np
import pytest
from PIL import Image
from support import programs


def occlude(*arguments, **options):
    return programs.run("-m", "occlude", *arguments, **options)


@pytest.mark.parametrize("scene", [[], ["rooms"], ["assets/village.glb"]])
def test_render(tmp_path, scene):
    occlude("render", *scene, "--size", "320x200", "-o", tmp_path / "frame.png", DISPLAY="")
    picture = np.asarray(Image.open(tmp_path / "frame.png"))
    assert picture.shape == (200, 320, 3)
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 50


def test_profile_sets_culling_beside_frustum_culling():
    lines = occlude("profile", "rooms", "--frames", "3", "--size", "160x90", DISPLAY="").stdout.splitlines()
    header, culled, frustum = (re.split(r"\s{2,}", line) for line in lines[-3:])
    assert (culled[0], frustum[0]) == ("queries", "frustum")
    triangles = [int(row[header.index("triangles")].replace(",", "")) for row in (culled, frustum)]
    assert 0 < triangles[0] < triangles[1] / 5


def test_view_opens_a_window():
    assert not occlude("view", "rooms", "--frames", "3", window=True).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["render", "absent.glb"], "absent.glb"),
        (["profile", "town"], "built-in scene (city, rooms)"),
        (["render", "rooms", "--size", "8x8", "-o", "absent/frame.png"], "absent/frame.png"),
    ],
)
def test_errors_take_one_line(arguments, message):
    result = occlude(*arguments, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
