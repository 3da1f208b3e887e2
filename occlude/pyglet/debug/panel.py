"""The viewer's counts, boxes and freeze inside a game, all on one key."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import cached_property
from time import perf_counter
from typing import Any

from pyglet import gl
from pyglet.math import Mat4

from ...frame import FramePipeline
from ...gl.context import Context
from ...spatial.bvh import TRIANGLES
from ...stats import FrameStats
from ..host import Host
from .gizmos import Gizmos
from .overlay import Card, Overlay


class Mode(IntEnum):
    """Each shows what the one before does, and more."""

    OFF = 0
    COUNTS = 1
    BOXES = 2
    FROZEN = 3


_HINTS = {
    Mode.COUNTS: "F3: boxes",
    Mode.BOXES: "F3: freeze culling",
    Mode.FROZEN: "Culling is frozen: move to see what was left out. F3: off",
}
_DISTURBING = (gl.GL_DEPTH_TEST, gl.GL_CULL_FACE, gl.GL_SCISSOR_TEST, gl.GL_STENCIL_TEST)


class DebugPanel:
    """It makes no GL object until it is first shown."""

    def __init__(self, window: Any) -> None:
        self.mode = Mode.OFF
        self._window = window
        self._frozen: set[FramePipeline] = set()
        self._gizmos: Gizmos | None = None
        self._drawn_at = 0.0

    def next_mode(self) -> None:
        self.mode = Mode((self.mode + 1) % len(Mode))
        self._drawn_at = perf_counter()
        while self._frozen:
            self._frozen.pop().thaw()

    def draw(self, stats: FrameStats, all_pipelines: Sequence[FramePipeline], ring_size: int) -> None:
        """Call it when the frame is complete. It clears the depth buffer, and leaves the state as it was."""
        if self.mode == Mode.OFF:
            return
        frame_ms = (perf_counter() - self._drawn_at) * 1e3
        self._drawn_at = perf_counter()
        pipelines = _of_main_view(all_pipelines)
        if self.mode == Mode.FROZEN and not self._frozen:
            self._frozen.update(pipelines)
            for pipeline in pipelines:
                pipeline.freeze()
        with self._whole_window():
            if self.mode >= Mode.BOXES and pipelines:
                self._draw_boxes(pipelines)
            self._overlay.draw(stats, frame_ms, ring_size, legend=self.mode >= Mode.BOXES)
            self._hint.draw(_HINTS[self.mode], self._window.width, self._window.height, (1, 1))

    def release(self) -> None:
        if self._gizmos:
            self._gizmos.release()
            self._gizmos = None

    @cached_property
    def _overlay(self) -> Overlay:
        return Overlay(self._window.scale)

    @cached_property
    def _hint(self) -> Card:
        return Card(self._window.scale)

    def _draw_boxes(self, pipelines: list[FramePipeline]) -> None:
        view = pipelines[0].view
        assert view is not None
        self._gizmos = self._gizmos or Gizmos()
        self._gizmos.show_states(pipelines)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)  # what is occluded has to show through
        self._gizmos.draw(view.matrix, view.lens.projection, states=True, frustum=False)

    @contextmanager
    def _whole_window(self) -> Iterator[None]:
        window = self._window
        context = Context.attach(None)
        host = Host(context, window)
        before = host.read()
        try:
            with context.borrowed():
                context.lend()
                gl.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, 0)
                gl.glViewport(0, 0, *window.get_framebuffer_size())
                gl.glDepthMask(True)
                for switch in _DISTURBING:
                    gl.glDisable(switch)
                window.view = Mat4()
                window.projection = Mat4.orthogonal_projection(0, window.width, 0, window.height, -255, 255)
                yield
        finally:
            host.change(host.read(), before)
            context.detach(lambda: None)


def _of_main_view(pipelines: Sequence[FramePipeline]) -> list[FramePipeline]:
    """Those that drew through the camera with the most triangles. One with a perspective goes before a shadow map's."""
    views = {pipeline: pipeline.view for pipeline in pipelines if pipeline.view}
    largest = max(
        views, key=lambda each: (views[each].lens.perspective, each.objects.bvh.total(TRIANGLES)), default=None
    )
    main = largest and views[largest]
    return [pipeline for pipeline, view in views.items() if main and (view.matrix == main.matrix).all()]
