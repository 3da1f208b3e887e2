"""The figures, the frame-time graph and the notices on screen.

Laying out text is pyglet's slowest step, so a frame rewrites only one short line.
"""

from time import perf_counter

import numpy as np
import pyglet
from pyglet import gl
from pyglet.graphics import Batch, Group, ShaderGroup

from ...options import OCCLUSION_ENGINES
from ...stats import FrameStats, RecentStats
from .gizmos import STATE_COLORS

BARS, ROW, PAD, WIDTH, VALUE_X, GRAPH = 140, 19, 10, 300, 96, 44
SLOW_FRAME_MS = 200  # one line a frame would then leave the figures seconds old
REFRESH, NOTICE_SECONDS = 0.25, 6.0
CAPTIONS = ("frame", "engine", "objects", "triangles", "calls", "ring")
_VERTEX = """#version 330 core
uniform WindowBlock { mat4 projection; mat4 view; } window;
in vec2 point;
void main() { gl_Position = window.projection * window.view * vec4(point, 0, 1); }"""
_FRAGMENT = "#version 330 core\nout vec4 color; void main() { color = vec4(0.45, 0.85, 1, 1); }"
_SHADE = (0, 0, 0, 175)


class Card:
    """Text on a dark panel, which changes rarely."""

    def __init__(self, scale: float, width: int | None = None) -> None:
        self._batch = Batch()
        self._pad = PAD * scale
        self._panel = pyglet.shapes.Rectangle(0, 0, 0, 0, _SHADE, batch=self._batch, group=Group(0))
        options = {"multiline": True, "width": int(width * scale)} if width else {}
        self.label = pyglet.text.Label(
            "", font_size=10.5 * scale, anchor_y="bottom", batch=self._batch, group=Group(1), **options
        )

    def draw(self, text: str, x: float, y: float, anchor: tuple[float, float] = (0, 0)) -> None:
        if not text:
            return
        if text != self.label.text:
            self.label.text = text
        width = self.label.content_width + 2 * self._pad
        height = self.label.content_height + 2 * self._pad
        x = int(x - anchor[0] * width)
        y = int(y - anchor[1] * height)
        if (*self._panel.position, self._panel.width, self._panel.height) != (x, y, width, height):
            self._panel.position = (x, y)
            self._panel.width = width
            self._panel.height = height
            self.label.position = int(x + self._pad), int(y + self._pad), 0
        self._batch.draw()


class Overlay:
    """It stands in the bottom left corner."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._batch = Batch()
        self._legend = Batch()
        back = Group(0)
        front = Group(1)
        self.height = (len(CAPTIONS) * ROW + GRAPH + 3 * PAD) * scale

        def label(text: str, x: float, y: float, batch: Batch, color: tuple[int, ...]) -> pyglet.text.Label:
            return pyglet.text.Label(
                text, int(x * scale), int(y * scale), font_size=10 * scale, color=color, batch=batch, group=front
            )

        rows = [2 * PAD + GRAPH + ROW * index + 4 for index in reversed(range(len(CAPTIONS)))]
        self._values = [label("", VALUE_X, y, self._batch, (255, 255, 255)) for y in rows]
        self._fixed = [
            label(text, PAD, y, self._batch, (185, 195, 210)) for text, y in zip(CAPTIONS, rows, strict=True)
        ]
        self._fixed.append(
            pyglet.shapes.Rectangle(0, 0, (WIDTH + 90) * scale, self.height, _SHADE, batch=self._batch, group=back)
        )
        for index, (state, color) in enumerate(reversed(STATE_COLORS.items())):
            y = self.height / scale + PAD + ROW * index
            self._fixed.append(label(state, PAD, y, self._legend, tuple(int(255 * part) for part in color)))
        legend_size = 160 * scale, (len(STATE_COLORS) * ROW + PAD) * scale
        self._fixed.append(
            pyglet.shapes.Rectangle(0, self.height, *legend_size, _SHADE, batch=self._legend, group=back)
        )

        program = gl.current_context.create_program((_VERTEX, "vertex"), (_FRAGMENT, "fragment"))
        xs = np.linspace(PAD, WIDTH + 90 - PAD, BARS) * scale
        points = np.c_[xs, np.zeros(BARS), xs, np.zeros(BARS)].ravel().tolist()
        self._bars = program.vertex_list(
            2 * BARS, gl.GL_LINES, self._batch, ShaderGroup(program, 2), point=("f", points)
        )
        self._times = np.zeros(BARS)
        self._recent = RecentStats()
        self._pending: list[tuple[pyglet.text.Label, str]] = []
        self._refreshed = -np.inf
        self._notice = ""
        self._notice_until = 0.0

    @property
    def notice(self) -> str:
        return self._notice if perf_counter() < self._notice_until else ""

    def tell(self, text: str) -> None:
        self._notice = text
        self._notice_until = perf_counter() + NOTICE_SECONDS

    def draw(self, stats: FrameStats, frame_ms: float, ring_size: int, legend: bool) -> None:
        self._times[:-1] = self._times[1:]
        self._times[-1] = frame_ms
        self._recent.add(stats)
        if not self._pending and perf_counter() > self._refreshed + REFRESH:
            if self._recent.settled:  # until then the counts are partial, and should not stay up
                self._refreshed = perf_counter()
            lines = zip(self._values, self._lines(stats, ring_size), strict=True)
            self._pending = [(label, text) for label, text in lines if label.text != text]
        for _ in self._pending[: len(CAPTIONS) if frame_ms > SLOW_FRAME_MS else 1]:
            label, text = self._pending.pop(0)
            label.text = text
        heights = np.frombuffer(self._bars.point, np.float32).reshape(BARS, 4)
        heights[:, 1] = PAD * self._scale
        heights[:, 3] = (PAD + self._times * (GRAPH / max(self._times.max(), 20))) * self._scale
        self._batch.draw()
        if legend:
            self._legend.draw()

    def _lines(self, now: FrameStats, ring_size: int) -> list[str]:
        known = self._recent.settled or now
        times = self._times[self._times > 0][-15:]
        ring = f"{now.frames_in_flight} of {ring_size} in flight, {now.latency} frames late"
        return [
            f"{times.mean():.1f} ms, worst {self._times.max():.1f}" if len(times) else "",
            now.engine,
            f"{known.objects_drawn:,} drawn, {known.objects_culled:,} culled",
            f"{known.triangles_drawn:,} drawn, {known.triangles_culled:,} culled",
            f"{now.draw_calls + now.calls:,} draws, {now.queries:,} queries",
            ring if now.engine in OCCLUSION_ENGINES else "none",
        ]
