import re

import numpy as np
import pytest
import trimesh
from PIL import Image

import occlude
from occlude import cli
from occlude.levels import Level, open_level, tour
from occlude.levels.description import describe
from occlude.shapes import box, place, sphere
from occlude.viewer.pilot import Pilot
from support import programs
from support.buildings import TO_Z_UP, house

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


def described(capsys, *arguments):
    assert cli.main(["info", *map(str, arguments)]) == 0
    printed = capsys.readouterr()
    return dict(re.findall(r"(.*?): +(.*)", printed.out)), printed.err


def test_commands_say_what_they_assume(tmp_path, capsys):
    file = tmp_path / "house.stl"
    trimesh.Trimesh(**trimesh.triangles.to_kwargs(house(2) @ TO_Z_UP * 100)).export(file)
    lines, notes = described(capsys, file)
    assert notes.startswith("occlude: note: house.stl looks Z-up")
    assert lines["camera path"].startswith("an orbit")
    lines, notes = described(capsys, file, "--up", "z")
    assert "centimetres, since its ceilings are 260 units high; --scale 0.01 converts it" in notes
    assert lines["units"] == "centimetres (assumed)"
    lines, notes = described(capsys, file, "--up", "z", "--scale", "0.01")
    assert (notes, lines["units"]) == ("", "metres")
    assert lines["size"].startswith("10.16 x 3 x 10.16,")
    assert lines["camera path"].startswith("a walk indoors")


def test_a_description_counts_what_bears_on_culling():
    scene = occlude.Scene()
    ball = sphere(10, 64)
    scene.add(ball, name="dome")
    scene.add(box((100, 1, 1)), name="beam")
    scene.add_many(box(), place(np.eye(3)), material=occlude.Material((1, 1, 1, 0.5)), name="glass")
    scene.add(box(), name="unseen", visible=False)
    lines = describe(Level("test", scene, tour(scene)))
    assert lines["triangles"] == f"{ball.triangle_count + 48:,} as placed"
    assert (lines["nodes"], lines["instances"]) == ("4", "3")
    assert re.fullmatch(rf"{scene.object_count - 4}, with 9\d.\d% of the triangles, in .*dome.*", lines["clusters"])
    assert re.fullmatch(r"3 \(blended\), .* in .*glass.*", lines["cannot occlude"])
    assert re.fullmatch(r"1 \(.* in .*beam.*", lines["hard to cull"])
    assert lines["cut-outs"] == "none"
    assert describe(Level("empty", occlude.Scene(), tour(scene)))["heaviest object"] == "none"


def test_a_description_needs_no_gl():
    programs.run_code("""
        import sys, moderngl, occlude.cli
        moderngl.create_context = moderngl.get_context = None
        assert occlude.cli.main(["info", "rooms"]) == 0 and "pyglet.gl" not in sys.modules
    """)
