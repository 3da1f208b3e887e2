import numpy as np
import pytest
from PIL import Image

from occlude import cli
from occlude.levels import open_level
from occlude.viewer.pilot import Pilot
from support import programs

VILLAGE = str(programs.ROOT / "assets/village.glb")
PATH = str(programs.ROOT / "tests/stored/path-v1.json")


def test_a_camera_gives_the_frame_of_the_path_at_that_pose(tmp_path):
    camera = open_level("rooms").path.camera(3)
    pose = ",".join(map(str, [*camera.position, camera.yaw, camera.pitch]))
    pictures = []
    for option in (f"--camera={pose}", "--time=3", "--time=0"):
        programs.run("-m", "occlude", "render", "rooms", "--size", "80x45", option, cwd=tmp_path)
        pictures.append(np.asarray(Image.open(tmp_path / "frame.png")))
    assert (pictures[0] == pictures[1]).all()
    assert (pictures[0] != pictures[2]).any()


def test_the_viewer_stays_at_its_start_and_goes_back_to_it():
    level = open_level("rooms")
    pilot = Pilot(level, (-1, 2, 3, 40, -5))
    for disturb in (lambda: None, lambda: (pilot.toggle_playing(), pilot.advance(1), pilot.go_home())):
        disturb()
        pilot.advance(1)
        camera = pilot.camera
        assert (*camera.position, camera.yaw, camera.pitch) == (-1, 2, 3, 40, -5)
        assert (camera.near, camera.far) == (level.path.near, level.path.far)


def test_a_level_knows_the_words_that_open_it_again():
    assert open_level("rooms").arguments == ("rooms",)
    level = open_level(VILLAGE, scale=0.5, up="z", path=PATH)
    assert level.arguments == (VILLAGE, "--scale=0.5", "--up=z", f"--path={PATH}")
    x, y, z = np.ptp(open_level(VILLAGE, path=PATH).scene.bounds, axis=0)
    assert np.ptp(level.scene.bounds, axis=0) == pytest.approx([x / 2, z / 2, y / 2], rel=1e-4)


@pytest.mark.parametrize("option", ["--scale=0", "--scale=nan", "--up=w", "--camera=1,2,3", "--camera=1,2,3,4,inf"])
def test_bad_options_are_refused(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["render", option])
    assert f"argument {option.split('=')[0]}" in capsys.readouterr().err
