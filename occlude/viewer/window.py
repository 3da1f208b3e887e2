"""The viewer's window: its keys, and the order of a frame."""

import sys
from collections.abc import Callable
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

import pyglet
from PIL import Image
from pyglet import gl
from pyglet.window import key

from ..errors import ContextError
from ..formats.paths import save_path
from ..levels import Level
from ..options import EngineName
from ..pyglet import SceneWindow
from ..pyglet.debug.overlay import Card, Overlay
from ..scene.graph import Scene
from .loading import Loading, Opener
from .pilot import Pilot
from .stage import Stage

HELP = """W A S D, Q E\tmove (Shift: faster)
drag, arrows\tlook around, or orbit
wheel\tspeed, or zoom
click\tan object's name, triangles and state
Tab\tfly or orbit
C, Home\tthe file's cameras, back to the start
1, 2, 3, 4\tengine: queries, frustum, none, indirect
[ ]  or  - +\tring size
F\tfreeze the culling camera
B, O, M\tboxes by state, overdraw, overhead map
P, R\tplay the scene's path, record one
N\tthe file's next clip
F12\tscreenshot
drop a file\topen it
H, Esc\tthis help, quit"""
CLICK_SLOP = 4  # pixels that the mouse may move within a click


class Viewer(SceneWindow):
    """It loads `source` while it runs. If that fails, `run` raises the error.

    `opener` loads it in a way of its own, and `start` is a pose to begin at. Neither applies to dropped files.
    """

    def __init__(
        self,
        source: str,
        engine: EngineName = "auto",
        ring_size: int = 3,
        *,
        opener: Opener | None = None,
        start: tuple[float, ...] | None = None,
        **options: Any,
    ) -> None:
        self.stage: Stage | None = None
        self.pilot: Pilot | None = None
        super().__init__(Scene(), fly=False, file_drops=True, engine=engine, ring_size=ring_size, **options)
        self._loading: Loading | None = Loading(source, opener)
        self._start = start
        self._queued: str | None = None
        self._overlay = Overlay(self.scale)
        self._help_shown = False
        self._help = Card(self.scale, 460)
        self._status = Card(self.scale, 700)
        self._selection = Card(self.scale)
        self._help.label.set_style("tab_stops", [int(120 * self.scale)])
        self._bar = pyglet.shapes.Rectangle(0, 0, 0, 6 * self.scale, (115, 215, 255))
        self._last_frame = perf_counter()
        self._dragged = 0
        self._selection_text = ""
        self._wants_screenshot = False

    def on_file_drop(self, x: int, y: int, paths: list[str]) -> None:
        self._queued = paths[0] if paths else None

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        super().on_key_press(symbol, modifiers)
        if self.stage and self.pilot:
            self.pilot.fly.on_key_press(symbol, modifiers)
            try:
                self._actions(self.stage, self.pilot).get(symbol, lambda: None)()
            except (OSError, ValueError, ContextError) as error:
                self._overlay.tell(str(error))

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        if self.pilot:
            self.pilot.fly.on_key_release(symbol, modifiers)

    def on_deactivate(self) -> None:
        if self.pilot:
            self.pilot.fly.on_deactivate()

    def on_mouse_press(self, *_: int) -> None:
        self._dragged = 0

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        self._dragged += abs(dx) + abs(dy)
        if self.pilot:
            self.pilot.dragged.on_mouse_drag(x, y, dx, dy, buttons, modifiers)

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        if self.pilot:
            self.pilot.dragged.on_mouse_scroll(x, y, scroll_x, scroll_y)

    def on_mouse_release(self, x: int, y: int, *_: int) -> None:
        if self.stage and self.pilot and self._dragged <= CLICK_SLOP:
            size = self.get_framebuffer_size()
            ratio = size[0] / self.width
            self.stage.select_at(int(x * ratio), int(y * ratio), self.pilot.matrices(size[0] / size[1]), size)
            self._selection_text = self.stage.describe_selection()

    def on_draw(self) -> None:
        now = perf_counter()
        dt = now - self._last_frame
        self._last_frame = now
        size = self.get_framebuffer_size()
        self._follow_loading()
        if not all(size):
            return
        if self.stage and self.pilot:
            self.pilot.advance(min(dt, 0.25))
            self.stage.renderer.scene.advance(min(dt, 0.25))
            self.stats = self.stage.draw(self.pilot.matrices(size[0] / size[1]), size)
            if self._wants_screenshot:
                self._save_screenshot(size)
            if self.stats.frame % 10 == 0:
                self._selection_text = self.stage.describe_selection()
            self._overlay.draw(
                self.stats, dt * 1e3, self.stage.renderer.ring_size, self.stage.boxes or self.stage.inset
            )
        else:
            gl.glClearColor(0.08, 0.09, 0.12, 1)
            self.clear()
        self._draw_cards()

    def release(self) -> None:
        if saved := self._save_recording():
            print(saved)
        if self.stage:
            self.stage.release()
        super().release()

    def _draw_cards(self) -> None:
        self._status.draw(self._status_text(), 0, self.height, (0, 1))
        self._selection.draw(self._selection_text[:120], self.width, 0, (1, 0))
        self._help.draw(HELP * self._help_shown, self.width / 2, self.height / 2, (0.5, 0.5))
        if self._loading:
            self._bar.width = self.width * max(self._loading.progress, 0.02)
            self._bar.draw()

    def _status_text(self) -> str:
        if self._loading:
            return f"Opening {Path(self._loading.source).name}: {self._loading.progress:.0%}"
        modes = {
            "Culling is frozen: fly out to see what was left out": self.stage and self.stage.frozen,
            "Overdraw: red is a few layers, yellow 12, white 40": self.stage and self.stage.overdraw,
            "Recording: R saves the path": self.pilot and self.pilot.recording,
        }
        return "\n".join(filter(None, [*(text for text, on in modes.items() if on), self._overlay.notice]))

    def _follow_loading(self) -> None:
        if self._loading and self._loading.result:
            loading = self._loading
            self._loading = None
            try:
                if not isinstance(loading.result, Level):
                    raise loading.result or ValueError
                self._show(loading.result, loading.warnings)
            except (ValueError, OSError, ContextError) as error:
                if self.stage is None:
                    raise
                self._overlay.tell(str(error))
        if self._queued and not self._loading:
            self._loading = Loading(self._queued)
            self._queued = None

    def _show(self, level: Level, warnings: list[str]) -> None:
        saved = self._save_recording()
        settings = (self.stage.renderer if self.stage else self.renderer).options
        stage = Stage(level.scene, settings.engine, settings.ring_size)
        pilot = Pilot(level, self._start)
        self._start = None
        stage.draw(pilot.matrices(1), self.get_framebuffer_size())  # a scene too large for the driver fails here
        if self.stage:
            self.stage.release()
        self.stage = stage
        self.pilot = pilot
        self.camera = pilot.camera
        self._selection_text = ""
        self.set_caption(f"occlude: {level.name}")
        clip = stage.next_clip() if level.scene.clips else ""
        self._overlay.tell("\n".join([*filter(None, [saved, clip]), *level.notes, *warnings[:5], "H: help"]))
        for warning in warnings:
            print(f"occlude: warning: {warning}", file=sys.stderr)
        self._last_frame = perf_counter()

    def _actions(self, stage: Stage, pilot: Pilot) -> dict[int, Callable[[], object]]:
        engine = stage.renderer.options.engine
        ring = stage.renderer.ring_size

        def toggle(owner: object, name: str) -> Callable[[], None]:
            return lambda: setattr(owner, name, not getattr(owner, name))

        def freeze() -> None:
            stage.frozen = None if stage.frozen else pilot.matrices(pilot.camera.aspect)

        def switch_controls() -> None:
            pilot.orbiting = not pilot.orbiting
            self._overlay.tell("Orbiting" if pilot.orbiting else "Flying")

        def next_camera() -> None:
            viewpoint = pilot.next_viewpoint()
            self._overlay.tell(f"Camera: {viewpoint.node.label}" if viewpoint else "This scene has no cameras")

        def record() -> None:
            if pilot.recording:
                self._overlay.tell(self._save_recording())
            else:
                pilot.toggle_recording()

        return {
            **dict.fromkeys((key.H, key.F1), toggle(self, "_help_shown")),
            **dict.fromkeys((key.BRACKETLEFT, key.MINUS), lambda: stage.switch(engine, max(ring - 1, 1))),
            **dict.fromkeys((key.BRACKETRIGHT, key.PLUS, key.EQUAL), lambda: stage.switch(engine, ring + 1)),
            key._1: lambda: stage.switch("queries", ring),
            key._2: lambda: stage.switch("frustum", ring),
            key._3: lambda: stage.switch("none", ring),
            key._4: lambda: stage.switch("indirect", ring),
            key.B: toggle(stage, "boxes"),
            key.O: toggle(stage, "overdraw"),
            key.M: toggle(stage, "inset"),
            key.F12: toggle(self, "_wants_screenshot"),
            key.F: freeze,
            key.TAB: switch_controls,
            key.C: next_camera,
            key.N: lambda: self._overlay.tell(stage.next_clip()),
            key.HOME: pilot.go_home,
            key.P: pilot.toggle_playing,
            key.R: record,
        }

    def _save_recording(self) -> str:
        """Ends the recording, if there is one, and says where it went."""
        if not (self.pilot and self.pilot.recording and (path := self.pilot.toggle_recording())):
            return ""
        save_path(path, file := _unused_name("path", ".json"))
        return f"Saved {file}: pass it to occlude profile --path"

    def _save_screenshot(self, size: tuple[int, int]) -> None:
        self._wants_screenshot = False
        gl.glReadPixels(
            0, 0, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels := (gl.GLubyte * (size[0] * size[1] * 4))()
        )
        try:
            Image.frombytes("RGB", size, bytes(pixels), "raw", "RGBX", 0, -1).save(
                file := _unused_name("screenshot", ".png")
            )
            self._overlay.tell(f"Saved {file}")
        except OSError as error:
            self._overlay.tell(str(error))


def _unused_name(stem: str, suffix: str) -> Path:
    return next(path for number in count(1) if not (path := Path(f"{stem}-{number}{suffix}")).exists())
