"""One run of a game: every draw of its batches and renderers comes through here."""

import sys
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from ..gl.blocking_reads import finish
from ..options import OCCLUSION_ENGINES
from ..renderer import Renderer
from ..stats import FrameStats
from .pictures import PictureCheck
from .sources import BatchSource, Findings, RendererSource, Source
from .turns import Turns

CHECKED_EVERY = 4  # culled frames
LOOKS_AT = (0, 15)  # the frames of a culled stretch in which a batch that has had nothing to cull is tried again


class Trial:
    """With `check`, it compares pictures. It ends the game after `frames` frames, if they are given."""

    def __init__(self, check: bool, frames: int | None) -> None:
        self.turns = Turns()
        self.check = PictureCheck() if check else None
        self.findings: list[Findings] = []
        self.baselines: set[str] = set()
        self.driver = ""
        self._frames_left = frames
        self._sources: WeakKeyDictionary[Any, Source] = WeakKeyDictionary()
        self._made_at: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
        self._drawn: list[tuple[Any, FrameStats]] = []  # in this frame
        self._windows: WeakSet[Any] = WeakSet()
        self._panels: list[Any] = []
        self._is_drawing = False

    def note_replaced(self, batch: Any, place: str) -> None:
        self._made_at[batch] = place

    def draw_batch(self, batch: Any, draw: Callable[..., None], *matrices: Any, **options: Any) -> None:
        def culled() -> FrameStats:
            draw(batch, *matrices, **options)
            return batch.stats

        if batch not in self._sources:
            place = self._made_at.get(batch, "")
            batch.warns = False  # the report says it
            self._add(batch, BatchSource(Findings(f"the Batch of {place}" if place else "a CulledBatch", place)))
        self._draw(batch, culled, partial(self._sources[batch].unculled, batch, draw))

    def draw_renderer(self, renderer: Renderer, draw: Callable[..., FrameStats], *matrices: Any) -> FrameStats:
        if renderer.engine not in OCCLUSION_ENGINES:
            return draw(renderer, *matrices)
        if renderer not in self._sources:
            self._add(renderer, RendererSource(Findings("a Renderer")))
        unculled = partial(self._sources[renderer].unculled, renderer, draw, *matrices)
        return self._draw(renderer, partial(draw, renderer, *matrices), unculled)

    def _add(self, owner: Any, source: Source) -> None:
        self._sources[owner] = source
        self.findings.append(source.findings)

    def _draw(self, owner: Any, culled: Callable[[], FrameStats], unculled: Callable[[], FrameStats]) -> FrameStats:
        if self._is_drawing:  # from inside a callable, whose time it is part of
            return culled()
        if not self._follow_window() and any(drawn is owner for drawn, _ in self._drawn):
            self._end_frame()
        self._is_drawing = True
        try:
            stats = self._draw_in_turn(owner, culled, unculled)
        finally:
            self._is_drawing = False
        self._drawn.append((owner, stats))
        return stats

    def _draw_in_turn(
        self, owner: Any, culled: Callable[[], FrameStats], unculled: Callable[[], FrameStats]
    ) -> FrameStats:
        source = self._sources[owner]
        turns = self.turns
        context = source.context
        is_look = turns.is_culled and turns.frame_in_stretch in LOOKS_AT
        if context is None:  # such as a batch of sprites, which is left as it is
            if not is_look and source.baseline == "none" and owner.stats.frame:
                return unculled()
            stats = culled()
            source.note_culled_draw(owner, explains=True)
            return stats
        if self.check and turns.is_culled and not turns.frame_in_stretch % CHECKED_EVERY:
            self.check.compare(context, source.findings.name, culled, unculled)
        finish(context)
        started = perf_counter()
        stats = culled() if turns.is_culled else unculled()
        finish(context)
        turns.add_draw(stats, (perf_counter() - started) * 1e3)
        self.baselines.add(source.baseline)
        self.driver = context.can.driver
        if turns.is_culled:
            source.note_culled_draw(owner, explains=is_look)
        return stats

    def _follow_window(self) -> bool:
        """Returns whether a pyglet window is current. Its `flip` then ends a frame, and F3 shows the panel in it."""
        if "pyglet.window" not in sys.modules:
            return False
        import pyglet

        window = next((each for each in pyglet.app.windows if each.context is pyglet.gl.current_context), None)
        if window is not None and window not in self._windows:
            self._windows.add(window)
            self._attach_to(window)
        return window is not None

    def _attach_to(self, window: Any) -> None:
        from ..pyglet import SceneWindow
        from ..pyglet.debug.panel import DebugPanel
        from ..pyglet.window import DEBUG_KEY

        has_own_panel = isinstance(window, SceneWindow)
        panel = window.debug_panel if has_own_panel else DebugPanel(window)
        self._panels.append(panel)
        flip = window.flip
        dispatch = window.dispatch_event

        def end_frame_and_flip() -> None:
            if self._drawn and panel.mode and not has_own_panel:
                owner, stats = max(self._drawn, key=lambda drawn: (drawn[1].engine != "none", drawn[1].triangles))
                panel.draw(stats, self._sources[owner].pipelines(owner), owner.options.ring_size)
            flip()
            self._end_frame()

        def watch_for_key(event: str, *arguments: Any) -> Any:
            """A handler on the window's stack could be replaced or popped by the game."""
            is_queued = window._enable_event_queue and not window._allow_dispatch_event  # it comes by again
            if event == "on_key_press" and arguments[0] == DEBUG_KEY and not is_queued:
                panel.next_mode()
            return dispatch(event, *arguments)

        window.flip = end_frame_and_flip
        if not has_own_panel:
            window.dispatch_event = watch_for_key

    def _end_frame(self) -> None:
        self._drawn = []
        if any(panel.mode for panel in self._panels):
            self.turns.pause()
        else:
            self.turns.end_frame()
        if self._frames_left is not None:
            self._frames_left -= 1
            if self._frames_left <= 0:
                raise SystemExit
