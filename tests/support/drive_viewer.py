"""Uses everything in the viewer through the X server. It writes into the current folder."""

from pathlib import Path

import numpy as np
import pyglet
from PIL import Image

from harness.gltf import Gltf
from occlude.formats.paths import load_path
from occlude.viewer import Viewer

from .programs import ROOT
from .puppet import snap, steered, xdotool


def has(picture, color):
    return (np.abs(picture.astype(int) - color).max(axis=2) < 3).sum() > 20


def drive(viewer):
    def press(key, condition):
        xdotool("key", key)
        return condition

    yield lambda: viewer.stats and viewer.stats.frame > 12
    stage, pilot = viewer.stage, viewer.pilot
    xdotool("windowfocus", viewer._window, "mousemove", "--window", viewer._window, 400, 420, "click", 1)
    yield lambda: stage.selected
    assert viewer._selection_text.startswith("floors [")
    assert "12 triangles" in viewer._selection_text
    assert "culled" in viewer._overlay._values[2].text
    plain, culled = snap("plain"), stage.renderer.settled_stats.objects_drawn

    yield press("2", lambda: viewer.stats.engine == "frustum")
    assert viewer.stats.objects_drawn > 5 * culled
    if pyglet.gl.gl_info.have_version(4, 3):
        yield press("4", lambda: viewer.stats.engine == "indirect")
    yield press("1", lambda: viewer.stats.engine == "queries")
    yield press("bracketright", lambda: stage.renderer.ring_size == 4)
    yield press("o", lambda: stage.overdraw)
    assert snap("overdraw")[100:300, :, 2].mean() < 60
    yield press("o", lambda: not stage.overdraw)
    xdotool("key", "m")
    shown_at = viewer.stats.frame + 12  # the new renderer has its answers by then
    yield lambda: stage.inset and viewer.stats.frame > shown_at
    assert has(snap("inset")[:200, 600:], (255, 64, 64))
    yield press("b", lambda: stage.boxes)
    assert has(snap("boxes")[:250, :500], (64, 242, 89))
    yield press("h", lambda: viewer._help_shown)
    snap("help")
    xdotool("key", "h", "b", "m")

    yield press("f", lambda: stage.frozen)
    xdotool("keydown", "e", "keydown", "s")
    yield lambda: pilot.camera.position[1] > 12
    xdotool(
        "keyup",
        "e",
        "keyup",
        "s",
        "mousemove",
        "--window",
        viewer._window,
        400,
        100,
        "mousedown",
        1,
        "mousemove_relative",
        0,
        150,
        "mouseup",
        1,
    )
    yield lambda: pilot.camera.pitch < -25
    assert stage.renderer.settled_stats.objects_drawn < 2 * culled
    assert has(snap("frozen")[300:], (158, 194, 235))  # sky, where the floors were left out
    xdotool("key", "f")
    yield press("Home", lambda: pilot.camera.pitch == 0)
    assert (snap("home")[100:300] == plain[100:300]).mean() > 0.99

    yield press("r", lambda: pilot.recording)
    start = pilot.camera.position
    yield press("p", lambda: np.linalg.norm(pilot.camera.position - start) > 1)
    yield press("r", Path("path-1.json").exists)
    assert np.allclose(load_path("path-1.json").camera().position, start)
    yield press("F12", Path("screenshot-1.png").exists)
    assert Image.open("screenshot-1.png").size == (800, 500)

    viewer.dispatch_event("on_file_drop", 0, 0, ["absent.glb"])
    yield lambda: "absent.glb" in viewer._overlay.notice
    assert viewer.stage is stage
    file = Gltf()
    file.add("nodes", mesh=file.mesh(), name="<b>Ünï ❤")
    file.add("cameras", type="orthographic", orthographic={"xmag": 1, "ymag": 2, "znear": 0, "zfar": 9})
    file.add("nodes", camera=0, translation=[0, 0, 3], name="front")
    viewer.dispatch_event("on_file_drop", 0, 0, [str(file.save(Path("square.glb")))])
    yield lambda: viewer.stage is not stage
    pilot, distance = viewer.pilot, np.linalg.norm(viewer.pilot.camera.position)
    assert pilot.orbiting
    xdotool(
        "mousemove", "--window", viewer._window, 400, 250, "mousedown", 1, "mousemove_relative", 100, 0, "mouseup", 1
    )
    yield lambda: abs(pilot.camera.yaw) < 5
    assert np.isclose(np.linalg.norm(pilot.camera.position), distance)
    xdotool("click", 4)
    yield lambda: np.linalg.norm(pilot.camera.position) < 0.9 * distance
    yield press("c", lambda: pilot.viewpoint)
    xdotool("mousemove", "--window", viewer._window, 400, 250, "click", 1)
    yield lambda: viewer._selection_text.startswith("<b>Ünï ❤: 2 triangles")
    snap("camera")
    yield press("Tab", lambda: not pilot.orbiting)
    stage = viewer.stage
    viewer.dispatch_event("on_file_drop", 0, 0, [str(ROOT / "assets" / "robot.glb")])
    yield lambda: viewer.stage is not stage
    robot = viewer.stage.renderer.scene
    yield lambda: robot.playback.name == "Sleep" and robot.playback.time > 0
    yield press("n", lambda: robot.playback.name == "Walk" and robot.playback.time > 0.2)
    xdotool("click", 1)
    yield lambda: viewer._selection_text.startswith("body")
    snap("clip")
    xdotool("windowsize", viewer._window, 500, 300)
    yield lambda: viewer.width == 500
    xdotool("key", "Escape")


if __name__ == "__main__":
    window = Viewer("rooms", size=(800, 500))
    with steered(drive(window)):
        window.run()
