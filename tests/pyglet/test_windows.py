"""The render loop and embedding, in real pyglet windows."""

import shutil
import sys

import pytest

from support import programs


def in_window(code):
    setup = """
        import numpy as np, pyglet, pytest, occlude
        from pyglet import gl
        from support.programs import CANNOT_RUN
        from occlude.shapes import box, place
        scene = occlude.Scene()
        cube = scene.add(box(2), material=occlude.Material((1, 0, 0), unlit=True))
        camera = occlude.Camera((0, 0, 10))

        def screen():
            image = pyglet.image.get_buffer_manager().get_color_buffer().get_image_data()
            return np.frombuffer(image.get_data("RGBA"), np.uint8).reshape(image.height, image.width, 4)

        def skip_unless(condition, reason):
            if not condition:
                print(reason)
                raise SystemExit(CANNOT_RUN)

        def red(pixels):
            return (pixels[..., :3] == (255, 0, 0)).all(axis=2)
    """
    programs.run_code(setup + code, window=True)


def test_run_updates_at_a_fixed_step():
    in_window("""
        steps = []
        def update(dt):
            steps.append(dt)
            if len(steps) == 5:
                pyglet.app.exit()
        occlude.pyglet.run(scene, update=update, step=0.01, size=(64, 48))
        assert set(steps) == {0.01} and not pyglet.app.windows
    """)


def test_catching_up_is_bounded_and_an_update_may_close_the_window():
    in_window("""
        window, steps = occlude.pyglet.SceneWindow(scene, step=1 / 16, size=(64, 48)), []
        window.push_handlers(on_update=steps.append)
        window._enable_event_queue = False  # as in the event loop
        for dt, total in ((0.04, 0), (0.04, 1), (60, 5)):
            window.draw(dt)
            assert len(steps) == total
        window.push_handlers(on_update=lambda dt: window.close())
        window.run()
    """)


def test_a_resize_keeps_squares_square():
    in_window("""
        window, shapes = occlude.pyglet.SceneWindow(scene, camera, size=(200, 200)), []
        @window.event
        def on_overlay():
            mask = red(screen())
            shapes.append((mask.shape, mask.any(axis=0).sum(), mask.any(axis=1).sum()))
            if len(shapes) == 2:
                window.set_size(600, 400)
        window.run(frames=30)
        assert (shapes[0][0], shapes[-1][0]) == ((200, 200), (400, 600)), shapes
        assert abs(shapes[-1][1] - shapes[-1][2]) <= 1 and abs(shapes[-1][2] - 2 * shapes[0][2]) <= 2, shapes
    """)


def test_keys_and_mouse_fly_the_camera():
    in_window("""
        window = occlude.pyglet.SceneWindow(scene, camera, size=(64, 48))
        window.set_handler("on_key_press", lambda *_: None)  # a game's own must not displace them
        window.dispatch_event("on_mouse_drag", 0, 0, 450, 0, 1, 0)
        window.dispatch_event("on_key_press", pyglet.window.key.W, 0)
        window.run(frames=10)
        assert camera.yaw == -90 and camera.position[0] > 0 and np.allclose(camera.position[1:], (0, 10))
    """)


def test_a_pyglet_game_keeps_its_state_and_its_labels():
    in_window("""
        window = pyglet.window.Window(200, 200)
        gl.glBlendFunc(gl.GL_ONE, gl.GL_ZERO)
        renderer = occlude.Renderer(scene)
        gl.glGetIntegerv(gl.GL_BLEND_SRC_RGB, factor := gl.GLint())
        assert factor.value == gl.GL_ONE and not gl.glIsEnabled(gl.GL_PRIMITIVE_RESTART)
        hud = pyglet.shapes.Rectangle(0, 0, 20, 20, (0, 255, 0))
        for _ in range(3):
            window.clear()
            renderer.draw(camera.view, pyglet.math.Mat4.perspective_projection(1, 0.1, 100))
            hud.draw()
            pixels = screen()
            assert red(pixels)[100, 100] and tuple(pixels[5, 5]) == (0, 255, 0, 255)
            window.flip()
    """)


def test_the_indirect_engine_in_a_multisampled_window():
    in_window("""
        window = pyglet.window.Window(160, 120, config=gl.Config(depth_size=24, sample_buffers=1, samples=4))
        skip_unless(gl.gl_info.have_version(4, 3), "this driver has no OpenGL 4.3")
        scene.add_many(box(0.3), place(np.random.default_rng(0).uniform(-6, -1, (3000, 3)) * (0.4, 0.4, 9)))
        culled, unculled = occlude.Renderer(scene, engine="indirect"), occlude.Renderer(scene, engine="none")
        frames = []
        for step in range(12):
            camera.position, pictures = (step / 9, 0, 4), []
            for renderer in (unculled, culled):
                window.clear()
                stats = renderer.draw(camera.view, camera.projection)
                pictures.append(screen().copy())
            frames.append(stats)
            assert (pictures[0] == pictures[1]).all() and red(pictures[1]).any()
        assert 0 < frames[3].objects_drawn < 2000
    """)


def test_frames_are_exact_in_a_scene_window_with_samples():
    in_window("""
        window = occlude.pyglet.SceneWindow(scene, camera, size=(160, 120), samples=4, engine="none")
        skip_unless(window.config.samples, "this driver has no multisampled window")
        # Slats leave gaps thinner than a pixel, through which only some samples see the green boxes.
        cube.remove()
        slats = place([(x, 0, 0) for x in np.arange(-4, 4.1, 0.5)])
        scene.add_many(box((0.49, 9, 0.001)), slats, material=occlude.Material((1, 0, 0), unlit=True))
        behind = place(np.random.default_rng(0).uniform((-2, -2, -9), (2, 2, -1), (3000, 3)))
        scene.add_many(box(0.1), behind, material=occlude.Material((0, 1, 0), unlit=True))
        unculled, resolved = window.renderer, pyglet.image.Framebuffer()
        resolved.attach_texture(texture := pyglet.image.Texture.create(160, 120))

        def all_samples():  # reading the window gives one sample of each pixel on llvmpipe
            gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, resolved.id)
            gl.glBlitFramebuffer(0, 0, 160, 120, 0, 0, 160, 120, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
            gl.glFinish()
            return np.frombuffer(texture.get_image_data().get_data("RGBA"), np.uint8).reshape(120, 160, 4)

        for engine in ["queries", "indirect"][: 1 + gl.gl_info.have_version(4, 3)]:
            culled, drawn, partly_green = occlude.Renderer(scene, engine=engine), [], 0
            for step in range(8):
                camera.position, pictures = (step / 23, 0, 4), []
                for window.renderer in (unculled, culled):
                    window.on_draw()
                    pictures.append(all_samples())
                assert (pictures[0] == pictures[1]).all(), (engine, step)
                partly_green += (pictures[1][..., :2].all(axis=2) & (pictures[1][..., 2] == 0)).sum()
                drawn.append(window.stats)
            assert partly_green and 0 < drawn[3].objects_drawn < 2900, (engine, partly_green, drawn[3])
    """)


def test_a_scene_window_gets_a_depth_buffer_or_says_why_not():
    in_window("""
        from occlude.pyglet import SceneWindow
        for options in ({"config": gl.Config(stencil_size=8, depth_size=0)}, {"samples": 1000}):
            window = SceneWindow(scene, camera, size=(64, 48), **options)
            window.on_draw()
            assert window.config.depth_size >= 24 and window.config.double_buffer and red(screen()).any()
            assert window.config.stencil_size >= 8 if "config" in options else window.config.samples > 1
            window.close()
        for config in (gl.Config(depth_size=200), gl.Config(major_version=9, minor_version=0)):
            with pytest.raises(occlude.ContextError, match=r"no window with OpenGL (9.0|3.3 .*depth_size=200)"):
                SceneWindow(scene, config=config)
        for options in ({"samples": -1}, {"samples": 2.5}, {"samples": True}, {"config": {"samples": 4}}):
            with pytest.raises((TypeError, ValueError), match=f"{next(iter(options))} must be"):
                SceneWindow(scene, **options)
        assert not pyglet.app.windows
    """)


def test_fullscreen_takes_the_screen_as_it_is():
    in_window("""
        desktop, shapes = pyglet.display.get_display().get_default_screen(), []
        def update(dt):
            window, = pyglet.app.windows
            if window.stats:
                shapes.append(window.get_size())
                window.set_fullscreen(False)
            if len(shapes) == 3:
                window.close()
        occlude.pyglet.run(scene, update, camera, size=(200, 100), fullscreen=True)
        assert (shapes[0], shapes[-1]) == ((desktop.width, desktop.height), (200, 100)), shapes
    """)


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere pyglet sets the swap interval itself")
def test_vsync_reaches_the_driver_on_windows():
    in_window("""
        from occlude.viewer import Viewer
        for window in (occlude.pyglet.SceneWindow(scene, size=(64, 48)), Viewer("absent", size=(64, 48))):
            for vsync in (True, False):
                for fullscreen in (False, True, False):
                    window.switch_to()
                    window.set_fullscreen(fullscreen)
                    assert window.vsync == window.context.get_vsync() == bool(window._pacer) == vsync
                window.set_vsync(False)
    """)


def test_two_windows_need_a_renderer_each():
    in_window("""
        windows, renderers = [], []
        for _ in range(2):
            windows.append(pyglet.window.Window(100, 100))
            renderers.append(occlude.Renderer(scene))
        for window, own, other in zip(windows, renderers, renderers[::-1]):
            window.switch_to()
            window.clear()
            with pytest.raises(occlude.ContextError, match="another OpenGL context"):
                other.draw(camera.view, camera.projection)
            own.draw(camera.view, camera.projection)
            assert red(screen()).any()
        windows[1].close()
        renderers[1].release()
    """)


def test_a_window_without_depth_bits():
    in_window("""
        window = pyglet.window.Window(64, 48, config=gl.Config(double_buffer=True, depth_size=0))
        skip_unless(not window.config.depth_size, "this driver gives every window a depth buffer")
        with pytest.raises(occlude.ContextError, match="depth_size=24"):
            occlude.Renderer(scene).draw(camera.view, camera.projection)
    """)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("xdotool"), reason="needs xdotool for real input")
def test_the_viewer_is_driven_with_real_keys_and_mouse(tmp_path):
    programs.run("-m", "support.drive_viewer", window=True, cwd=tmp_path)


def test_callables_are_drawn_with_the_depth_test_and_overlays_without():
    in_window("""
        tested = {}
        scene.add(lambda _: tested.update(call=gl.glIsEnabled(gl.GL_DEPTH_TEST)), bounds=[(2, 2, 2), (3, 3, 3)])
        window = occlude.pyglet.SceneWindow(scene, camera, size=(64, 48))
        window.push_handlers(on_overlay=lambda: tested.update(overlay=gl.glIsEnabled(gl.GL_DEPTH_TEST)))
        window.run(2)
        assert tested == {"call": True, "overlay": False}
    """)
