"""A window that draws a scene, with a fixed-step update."""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyglet
from pyglet import gl
from pyglet.window import key

from ..camera import Camera
from ..renderer import Renderer
from ..scene.graph import Scene
from ..scene.material import SKY, color_bytes
from ..stats import FrameStats
from .context import window_context
from .controls import FlyControls
from .pacing import Pacer, refresh_rate

if TYPE_CHECKING:
    from .debug.panel import DebugPanel

DEBUG_KEY = key.F3
LONGEST_CATCH_UP = 0.25  # seconds; after a longer frame the game slows down rather than stalls


class SceneWindow(pyglet.window.Window):  # type: ignore[misc]
    """Advances the scene and dispatches `on_update(dt)` at a fixed step, and `on_overlay()` after the scene is drawn.

    Without a camera it makes one that shows the whole scene. Other keywords go to `Renderer`.
    """

    def __init__(
        self,
        scene: Scene,
        camera: Camera | None = None,
        *,
        size: tuple[int, int] = (1280, 720),
        caption: str = "occlude",
        vsync: bool = True,
        samples: int = 0,
        fullscreen: bool = False,
        config: "gl.Config | None" = None,
        step: float = 1 / 60,
        fly: bool = True,
        background: tuple[float, ...] | None = None,
        file_drops: bool = False,
        **options: Any,
    ) -> None:
        if not isinstance(scene, Scene) or not isinstance(camera, Camera | None):
            raise TypeError("scene must be an occlude.Scene, and camera an occlude.Camera or None")
        if np.shape(size) != (2,) or min(size) < 1:
            raise ValueError(f"size must be (width, height) in pixels, not {size!r}")
        if not step > 0:
            raise ValueError(f"step must be above 0 seconds, not {step}")
        if not isinstance(samples, int | np.integer) or isinstance(samples, bool) or samples < 0:
            raise ValueError(f"samples must be a whole number, such as 4, or 0 for no antialiasing, not {samples!r}")
        if not isinstance(config, gl.base.Config | None):
            raise TypeError(f"config must be a pyglet.gl.Config, not {type(config).__name__}")
        self.camera = camera or _overview(scene)
        self.step = step
        self.background = None if background is None else tuple(color_bytes(background, "background", 1)[0] / 255)
        self.stats: FrameStats | None = None
        self._unspent = 0.0
        self._in_frame = self._closing = self._closed = False
        self._pacer: Pacer | None = None
        context = window_context(config, samples)
        super().__init__(
            *((None, None) if fullscreen else size),  # given a size, pyglet would change the screen's mode
            fullscreen=fullscreen,
            caption=caption,
            resizable=True,
            vsync=vsync,
            config=context.config,
            context=context,
            file_drops=file_drops,
        )
        self._windowed_size = size  # for `set_fullscreen(False)`
        try:
            self.renderer = Renderer(scene, **options)
        except Exception:
            super().close()
            raise
        self.controls = FlyControls(self.camera, speed=self.camera.near * 40) if fly else None
        if self.controls:
            self.push_handlers(self.controls)
            self.push_handlers()  # or `@window.event` would replace the controls' handlers

    def run(self, frames: int | None = None) -> None:
        """Runs until the window is closed, or for that many frames, and then closes it."""
        remaining = np.inf if frames is None else frames

        def count_frame(_: float) -> None:
            nonlocal remaining
            remaining -= self.stats is not None
            if remaining <= 0:
                pyglet.app.exit()

        self.push_handlers(on_refresh=count_frame)
        pyglet.clock.schedule(self.draw)  # no timer: vsync, if it is on, sets the pace
        try:
            pyglet.app.run(None)
        finally:
            pyglet.clock.unschedule(self.draw)
            self.close()

    def draw(self, dt: float) -> None:
        self._in_frame = True
        try:
            self._advance(min(dt, max(LONGEST_CATCH_UP, self.step)))
            if not self._closing:
                super().draw(dt)
        finally:
            self._in_frame = False

    def set_vsync(self, vsync: bool) -> None:
        super().set_vsync(vsync)
        if sys.platform == "win32":
            # pyglet turns the swap interval off in a window and leaves the pace to the compositor, which never
            # waits. Drivers also ignore the interval in a minimised window and over a remote desktop.
            self._vsync = self.vsync  # pyglet goes back to this when it enters or leaves fullscreen
            self.switch_to()
            self.context.set_vsync(self.vsync)
            self._pacer = Pacer(refresh_rate(self.display)) if self.vsync else None

    def flip(self) -> None:
        super().flip()
        if self._pacer:
            self._pacer.wait()

    def on_draw(self) -> None:
        width, height = self.get_framebuffer_size()
        if width and height:
            self.camera.aspect = width / height
        gl.glViewport(0, 0, width, height)
        fog = self.renderer.scene.fog
        gl.glClearColor(*(self.background or ((*fog.color, 1) if fog else SKY)))
        self.clear()
        self._draw_scene()
        self.dispatch_event("on_overlay")
        if self.stats and "debug_panel" in vars(self):
            self.debug_panel.draw(self.stats, [self.renderer.pipeline], self.renderer.ring_size)

    def on_key_press(self, symbol: int, modifiers: int) -> Any:
        if symbol == DEBUG_KEY:
            self.debug_panel.next_mode()
        return super().on_key_press(symbol, modifiers)

    @cached_property
    def debug_panel(self) -> "DebugPanel":
        """For the library's own tools. A game that never shows it does not load it."""
        from .debug.panel import DebugPanel

        return DebugPanel(self)

    def close(self) -> None:
        self._closing = True
        if self._in_frame:  # pyglet is iterating over its windows
            pyglet.clock.schedule_once(lambda _: self.close(), 0)
        elif not self._closed:
            self._closed = True
            self.switch_to()
            self.release()
            super().close()

    def release(self) -> None:
        """Frees GL objects, just before the window closes."""
        self.renderer.release()
        if "debug_panel" in vars(self):
            self.debug_panel.release()

    def _draw_scene(self) -> None:
        """Callables need the depth test. Labels and sprites in `on_overlay` get it as the game had it."""
        was_on = gl.glIsEnabled(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_DEPTH_TEST)
        try:
            self.stats = self.renderer.draw(self.camera.view, self.camera.projection)
        finally:
            if not was_on:
                gl.glDisable(gl.GL_DEPTH_TEST)

    def _advance(self, dt: float) -> None:
        self._unspent += dt
        while self._unspent >= self.step and not self._closing:
            self._unspent -= self.step
            self.renderer.scene.advance(self.step)  # first, so that the game can adjust the new poses
            self.dispatch_event("on_update", self.step)
        if self.controls:
            self.controls.camera = self.camera
            self.controls.update(dt)


SceneWindow.register_event_type("on_update")
SceneWindow.register_event_type("on_overlay")


def run(
    scene: Scene,
    update: Callable[[float], object] | None = None,
    camera: Camera | None = None,
    *,
    frames: int | None = None,
    **options: Any,
) -> None:
    """Shows `scene` until the window is closed, calling `update(dt)` at a fixed step.

    Other keywords go to `SceneWindow`.
    """
    window = SceneWindow(scene, camera, **options)
    if update:
        window.push_handlers(on_update=update)
    window.run(frames)


def _overview(scene: Scene) -> Camera:
    low, high = scene.bounds
    centre = (low + high) / 2
    radius = float(np.linalg.norm(high - low)) / 2 or 1.0
    return Camera(centre + radius * np.array([0.7, 0.7, 1.9]), centre, near=radius / 200, far=radius * 50)
