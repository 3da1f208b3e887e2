import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.gltf import Gltf
from support import programs


def occlude(*arguments, **options):
    return programs.run("-m", "occlude", *arguments, **options)


@pytest.mark.parametrize("scene", [[], ["rooms"], ["assets/village.glb"]])
def test_render(tmp_path, scene):
    occlude("render", *scene, "--size", "320x200", "-o", tmp_path / "frame.png", DISPLAY="")
    picture = np.asarray(Image.open(tmp_path / "frame.png"))
    assert picture.shape == (200, 320, 3)
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 50


def test_info():
    found = dict(re.findall(r"(.*?): +(.*)", occlude("info", DISPLAY="").stdout))
    assert "OpenGL" in found["driver"]
    assert found["answers"].startswith("after ")
    assert found["predicates"].startswith("work, ")
    assert found["queries engine"].startswith("draws the known scene")
    has_compute = found["compute shaders"] == "yes"
    assert found["indirect engine"].startswith("draws the known scene" if has_compute else "cannot run")
    assert found["auto picks"] == ("indirect" if has_compute else "queries")


def test_verify_passes_a_scene_with_ties(tmp_path):
    file = Gltf()
    for index in range(80):
        color = file.add("materials", pbrMetallicRoughness={"baseColorFactor": [index / 80, 0.5, 0, 1]})
        file.add("nodes", mesh=file.mesh(material=color), translation=[index * 7 % 80 / 20, 0, 0])
    result = occlude("verify", file.save(tmp_path / "ties.glb"), "--size", "160x90", cwd=tmp_path)
    assert "equal the unculled ones" in result.stdout
    assert not (tmp_path / "difference.png").exists()


@pytest.mark.parametrize("lost", ["meshes.MeshDrawer.draw", "queue.DrawQueue.draw_transparent"])
def test_verify_fails_a_culler_that_loses_something(tmp_path, lost):
    """`draw_transparent` draws the glass, whose loss the depth buffer does not show."""
    code = f"""
        import sys, occlude.cli
        from occlude.drawing import meshes, queue
        real = {lost}
        is_spared = lambda self: self._stats.engine == "none"
        {lost} = lambda self, *rest: is_spared(self) and real(self, *rest)
        sys.exit(occlude.cli.main(["verify", "rooms", "--size", "80x45", "--frames", "1", "--engine", "queries"]))
    """
    result = programs.run_code(code, check=False, cwd=tmp_path)
    assert (result.returncode, "wrong pixels" in result.stdout) == (1, True)
    picture = np.asarray(Image.open(tmp_path / "difference.png"))
    assert picture.shape == (45, 240, 3)
    assert (picture[:, 160:] == (255, 0, 255)).all(axis=2).any()


@pytest.mark.parametrize(
    "arguments",
    [
        ["verify", "村.glb", "--size=32x18", "--frames=1"],
        ["render", "村.glb", "--size=32x18", "-o", "村.png"],
        ["profile", "村.glb", "--size=32x18", "--frames=2", "--json=j", "--csv=c", "--html=h", "--trace=t"],
        ["info", "村.glb"],
        ["run", "--json=村.json", "村.py"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_any_name_can_be_piped_and_no_file_takes_the_code_page(tmp_path, arguments):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(), name="村")
    file.save(tmp_path / "村.glb")
    (tmp_path / "村.py").write_text("import sys; print(sys.stdout.encoding)", "utf-8")
    strict = "-X", "warn_default_encoding", "-W", "always::EncodingWarning"
    result = programs.run(*strict, "-m", "occlude", *arguments, cwd=tmp_path, PYTHONIOENCODING="cp1252")
    assert "村" in result.stdout
    assert "'encoding' argument" not in result.stderr
    assert result.stdout.startswith("cp1252") == (arguments[0] == "run")  # a game's stream is left as it is


def test_view_opens_a_window():
    assert not occlude("view", "rooms", "--frames", "3", window=True).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["render", "absent.glb"], "absent.glb"),
        (["view", "absent.glb"], "absent.glb"),
        (["profile", "--html", "absent/report.html"], str(Path("absent/report.html"))),
        (["profile", "--json", "a.json", "--trace", "a.json"], "named twice"),
        (["profile", "--path", "README.md"], "not valid JSON"),
        (["profile", "town"], "built-in scene (city, rooms)"),
        (["render", "rooms", "--size", "8x8", "-o", "absent/frame.png"], str(Path("absent/frame.png"))),
    ],
)
def test_errors_take_one_line(arguments, message):
    result = occlude(*arguments, check=False, window="view" in arguments)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
