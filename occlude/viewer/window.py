"""A window to fly through a level, with the frame's counts on screen."""

from time import perf_counter
from typing import Any

import pyglet

from ..levels import Level
from ..pyglet import SceneWindow

REFRESH = 0.25  # seconds between changes of the text, whose layout is slow
KEYS = "W A S D, Q E: move    drag: look    wheel: speed    Esc: quit"


class Viewer(SceneWindow):
    def __init__(self, level: Level, **options: Any) -> None:
        super().__init__(level.scene, level.path.camera(), caption=f"occlude: {level.name}", **options)
        self._overlay = pyglet.graphics.Batch()
        back, front = pyglet.graphics.Group(0), pyglet.graphics.Group(1)
        self._panel = pyglet.shapes.Rectangle(0, 0, 520, 112, (0, 0, 0, 160), batch=self._overlay, group=back)
        self._text = pyglet.text.Label(
            "", 12, 104, width=500, anchor_y="top", multiline=True, font_size=11, batch=self._overlay, group=front
        )
        self._frames, self._since = 0, perf_counter()

    def on_overlay(self) -> None:
        self._frames += 1
        elapsed = perf_counter() - self._since
        if self.stats and (elapsed >= REFRESH or not self._text.text):
            stats = self.stats
            self._text.text = (
                f"{stats.engine}: {elapsed / self._frames * 1e3:.1f} ms a frame\n"
                f"objects: {stats.objects_drawn:,} drawn of {stats.objects:,}\n"
                f"triangles: {stats.triangles_drawn:,} drawn of {stats.triangles:,}\n"
                f"{stats.draw_calls} draw calls, {stats.queries} queries, answered {stats.latency} frames late\n{KEYS}"
            )
            self._frames, self._since = 0, perf_counter()
        self._overlay.draw()
