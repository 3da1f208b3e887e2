"""`occlude run` on games in real windows. Only what does not depend on this machine's speed is asserted."""

import re
import textwrap

import pytest

from occlude.profiling import Profile
from support import programs

STREET = """
    import sys
    import pyglet
    pyglet.options.debug_gl = False
    from pyglet import gl
    from pyglet.graphics import Batch
    from pyglet.math import Mat4, Vec3

    assert gl.glClear.errcheck is None, "pyglet was imported before the game had set its options"
    window = pyglet.window.Window(160, 120)
    batch = Batch()
    assert isinstance(batch, Batch)
    gl.glEnable(gl.GL_DEPTH_TEST)
    models = [pyglet.model.Cube(9, 9, 1, batch=batch), *(pyglet.model.Cube(batch=batch) for _ in range(40))]
    for z, model in enumerate(models):
        model.matrix = Mat4.from_translation(Vec3(0, 0, -5 - 2 * z))

    @window.event
    def on_draw():
        window.projection = Mat4.perspective_projection(4 / 3, 0.1, 200)
        window.clear()
        batch.draw()
"""
PLAY = "\n    pyglet.app.run(0)\n"


def run(tmp_path, game, *options, arguments=(), **more):
    if not game.endswith(".py"):
        (tmp_path / "game.py").write_text(textwrap.dedent(game), "utf-8")
        game = "game.py"
    return programs.run("-m", "occlude", "run", *options, game, *arguments, window=True, cwd=tmp_path, **more)


def demo_as_it_was(name):
    source = (programs.ROOT / "demos" / name).read_text("utf-8")
    source = re.sub(r"batch\.trust.*", "", source.replace("occlude.pyglet.CulledBatch()", "pyglet.graphics.Batch()"))
    return source.replace("1280, 720", "160, 90")


def test_a_plain_batch_is_culled_by_turns_and_profiled(tmp_path):
    output = run(tmp_path, STREET + PLAY, "--frames", 120, "--check", "--json", "a.json", "--html", "a.html").stdout
    assert re.search(r"Pictures: all \d+ culled draws", output)
    profile = Profile.load(tmp_path / "a.json")
    assert [each.engine for each in profile.runs] == ["queries", "none"]
    assert profile.runs[0].mean("objects_drawn") <= 41 == profile.runs[1].mean("objects_drawn")
    assert profile.runs[0].mean("cpu_ms") > 0
    assert profile.verdict in output
    assert profile.verdict in (tmp_path / "a.html").read_text("utf-8")


def test_the_game_gets_its_arguments_modules_and_exit_status(tmp_path):
    (tmp_path / "helper.py").write_text("STATUS = 3", "utf-8")
    game = "import sys, helper; print(__name__, sys.argv); sys.exit(helper.STATUS)"
    result = run(tmp_path, game, arguments=["--check", "x y"], check=False)
    assert result.returncode == 3
    assert "__main__ ['game.py', '--check', 'x y']" in result.stdout


def test_the_game_finds_its_folder_and_can_pickle_at_exit(tmp_path):
    game = """
        import atexit, os, pickle
        os.chdir(os.path.dirname(__file__))
        class Save: ...
        atexit.register(lambda: print("saved", bool(pickle.dumps(Save()))))
    """
    output = run(tmp_path, game).stdout
    assert "drew no pyglet Batch" in output
    assert "saved True" in output


def test_check_puts_back_a_camera_that_a_group_has_changed(tmp_path):
    hud = """
    class Hud(pyglet.graphics.Group):
        def set_state(self):
            window.projection = Mat4.orthogonal_projection(0, 160, 0, 120, -255, 255)
    bar = pyglet.shapes.Rectangle(0, 0, 50, 9, batch=batch, group=Hud(1))
    """
    assert "Pictures: all" in run(tmp_path, STREET + hud + PLAY, "--frames", 30, "--check").stdout


def test_a_batch_that_is_drawn_twice_is_told_of_keys(tmp_path):
    assert "key=" in run(tmp_path, STREET + "        batch.draw()\n" + PLAY, "--frames", 9).stdout


def test_an_error_in_the_game_is_shown_as_its_own(tmp_path):
    result = run(tmp_path, "raise ValueError('of the game')", check=False)
    assert result.returncode == 1
    assert 'game.py", line 1' in result.stderr


def test_a_missing_game(tmp_path):
    assert "nowhere.py: there is no such file" in run(tmp_path, "nowhere.py", check=False).stderr


def test_a_game_that_ends_at_once_gets_no_verdict(tmp_path):
    output = run(tmp_path, STREET + PLAY, "--frames", 5, "--json", "a.json").stdout
    assert "Play for a few seconds" in output
    assert not (tmp_path / "a.json").exists()


def test_a_class_of_batches_is_culled_too(tmp_path):
    own = """class World(Batch):
        def __init__(self, name):
            Batch.__init__(self)
            self.stats = self.options = self.obstacles = {}
    batch = World("a")"""
    assert "unculled ones, on" in run(tmp_path, STREET.replace("batch = Batch()", own) + PLAY, "--frames", 90).stdout


def test_the_demo_of_chunks_is_told_the_lines_to_add(tmp_path):
    output = run(tmp_path, demo_as_it_was("batch_chunks.py"), "--frames", 5).stdout
    assert "1,024 lists" in output
    assert "batch.trust(program)" in output
    assert re.search(r"CulledBatch\(\) in game.py, line \d+", output)


def test_it_attaches_to_a_renderer_whose_scene_a_worker_edits(tmp_path):
    game = """
        import itertools, threading, time
        import occlude
        from occlude.shapes import box, place
        scene = occlude.Scene()
        boxes = scene.add_many(box(), place([(0, 0, -z) for z in range(50)]))

        def jiggle():
            for step in itertools.count():
                boxes.transform = place((step % 9 / 9, 0, 0))
                time.sleep(0.001)

        threading.Thread(target=jiggle, daemon=True).start()
        occlude.pyglet.run(scene, camera=occlude.Camera((0, 0, 1)), size=(160, 120))
    """
    run(tmp_path, game, "--frames", 120, "--check", "--json", "a.json")
    assert Profile.load(tmp_path / "a.json").baseline.engine == "frustum"


def test_unculled_draws_keep_the_origin_of_levels_of_detail(tmp_path):
    game = """
        import occlude
        from occlude.profiling.offscreen import Offscreen
        scene = occlude.Scene()
        scene.add(occlude.shapes.box(), draw_distance=50)
        camera = occlude.Camera((0, 0, 3))
        with Offscreen((64, 48)) as screen, occlude.Renderer(scene, screen.ctx) as renderer:
            for _ in range(9):
                screen.clear()
                renderer.draw(camera.view, camera.projection, lod_origin=(0, 0, 99))
    """
    assert "Pictures: all" in run(tmp_path, game, "--check").stdout


def test_check_finds_a_broken_promise(tmp_path):
    lie = "\n    batch.draw = lambda draw=batch.draw: draw(Mat4.from_translation(Vec3(99, 0, 0)), window.projection)\n"
    result = run(tmp_path, STREET + lie + PLAY, "--frames", 30, "--check", check=False)
    assert (result.returncode, "DIFFER" in result.stdout) == (1, True)


def test_a_flat_game_is_left_unharmed(tmp_path):
    game = """
        import hashlib, pyglet
        window = pyglet.window.Window(160, 120)
        batch = pyglet.graphics.Batch()
        things = [pyglet.shapes.Circle(9 * n, 7 * n, 12, color=(255, 9 * n, 0, 128), batch=batch) for n in range(20)]
        label, seen = pyglet.text.Label("", 5, 5, batch=batch), hashlib.md5()
        for frame in range(70):
            window.clear()
            label.text = str(frame)
            batch.draw()
            pyglet.gl.glFinish()
            seen.update(bytes(pyglet.image.get_buffer_manager().get_color_buffer().get_image_data().get_data()))
            window.flip()
        print(seen.hexdigest())
    """
    result = run(tmp_path, game)
    assert programs.run("game.py", window=True, cwd=tmp_path).stdout in result.stdout
    assert "nothing 3D to cull" in result.stdout
    assert not result.stderr


PRESSES = """
    import numpy as np

    def picture():
        gl.glFinish()
        data = pyglet.image.get_buffer_manager().get_color_buffer().get_image_data().get_data("RGBA")
        return np.frombuffer(data, np.uint8).reshape(-1, 4).copy()

    window._enable_event_queue = False  # as in the event loop
    pictures = []
    pyglet.window.Window.flip = lambda _: pictures.append(picture())

    def after_pressing(times):
        for _ in range(times):
            window.dispatch_event("on_key_press", pyglet.window.key.F3, 0)
        for _ in range(15):
            window.draw(0.01)
        return pictures[-1]

    plain, counts, boxes = after_pressing(0), after_pressing(1), after_pressing(1)
    assert (plain != counts).any() and (counts != boxes).any()
    after_pressing(1)
    hide_wall()
    frozen, thawed = after_pressing(0), after_pressing(1)
    sky = plain[-1]

    def sky_in_centre(picture):
        return (picture.reshape(600, 1000, 4)[270:330, 470:530] == sky).all(axis=2).mean()

    assert sky_in_centre(frozen) > 0.3 and sky_in_centre(thawed) == 0
    assert gl.glGetError() == 0
"""


@pytest.mark.parametrize("game", ["batch", "scene"])
def test_one_key_shows_counts_boxes_and_freeze(tmp_path, game):
    batch = STREET.replace("160, 120", "1000, 600").replace("Cube(9, 9,", "Cube(3, 3,")
    batch += "\n    def hide_wall(): models[0].groups[0].visible = False\n"
    scene = """
    import occlude, pyglet
    from pyglet import gl
    from occlude.shapes import box, place
    scene = occlude.Scene()
    wall = scene.add(box((3, 3, 1)), transform=place((0, 0, -5)))
    scene.add_many(box(), place([(0, 0, -7 - 2 * z) for z in range(40)]))
    window = occlude.pyglet.SceneWindow(scene, occlude.Camera((0, 0, 0)), size=(1000, 600), engine="queries")
    def hide_wall(): wall.visible = False
    """
    never_back_off = "\n    import occlude.tuning; occlude.tuning.FIRST_SURVEY_FRAME = 10**9"
    run(tmp_path, never_back_off + {"batch": batch, "scene": scene}[game] + PRESSES)
