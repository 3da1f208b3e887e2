"""One run of a game: every draw of its batches and renderers comes through here."""

import sys
import weakref
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from ..gl.blocking_reads import finish
from ..options import OCCLUSION_ENGINES
from ..renderer import Renderer
from ..stats import FrameStats
from .pictures import PictureCheck
from .sources import BatchSource, Findings, RendererSource, Source
from .stretches import Stretches

if TYPE_CHECKING:
    from .windows import Windows

CHECKED_EVERY = 4  # culled frames
EXPLAINED_IN = (0, 15)  # the frames of a culled stretch in which a batch is asked what stands in its way
Draw = Callable[[], FrameStats]


class _Drawn(NamedTuple):
    """A draw of the frame in progress."""

    owner: Any  # a renderer, or a batch's drawer
    key: Hashable
    stats: FrameStats


class Trial:
    """With `check`, it compares pictures. It ends the game after `frames` frames, if they are given."""

    def __init__(self, check: bool, frames: int | None) -> None:
        self.stretches = Stretches()
        self.check = PictureCheck() if check else None
        self.findings: dict[str, Findings] = {}  # by name
        self.baselines: set[str] = set()
        self.driver = ""
        self._frames_left = frames
        self._sources: weakref.WeakKeyDictionary[Any, Source] = weakref.WeakKeyDictionary()
        self._made: dict[int, Findings] = {}  # by the ids of the batches, which a game may have made unhashable
        self._drawn: list[_Drawn] = []
        self._windows: Windows | None = None
        self._is_drawing = False

    def note_batch(self, batch: Any, place: str, is_replaced: bool) -> None:
        self._made[id(batch)] = Findings(f"the batch of {place}", place if is_replaced else "")
        weakref.finalize(batch, self._made.pop, id(batch), None)

    def draw_batch(
        self, drawer: Any, draw: Callable[..., FrameStats], view: Any, projection: Any, key: Any
    ) -> FrameStats:
        if drawer not in self._sources:
            drawer.warns = False  # the report says it
            self._sources[drawer] = BatchSource(self._made.get(id(drawer.batch)) or Findings("a batch"))
        return self._draw(
            drawer, key, partial(draw, drawer, view, projection, key), partial(BatchSource.unculled, drawer)
        )

    def draw_renderer(
        self, renderer: Renderer, draw: Callable[..., FrameStats], *matrices: Any, **options: Any
    ) -> FrameStats:
        if renderer.engine not in OCCLUSION_ENGINES:
            return draw(renderer, *matrices, **options)
        source = self._sources.get(renderer)
        if not isinstance(source, RendererSource):
            source = self._sources[renderer] = RendererSource(Findings("a Renderer"))
        culled = partial(draw, renderer, *matrices, **options)
        return self._draw(renderer, None, culled, partial(source.unculled, renderer, *matrices, **options))

    def _draw(self, owner: Any, key: Hashable, culled: Draw, unculled: Draw) -> FrameStats:
        if self._is_drawing:  # from inside a callable, whose time it is part of
            return culled()
        source = self._sources[owner]
        source.findings = self.findings.setdefault(source.findings.name, source.findings)
        window = self._follow_window()
        if any(drawn.owner is owner and drawn.key == key for drawn in self._drawn):
            if window is None:
                self._end_frame()
            elif source.context:
                source.findings.is_drawn_twice = True
        self._is_drawing = True
        try:
            stats = (
                self._draw_timed(owner, window, culled, unculled)
                if source.context
                else self._try(owner, culled, unculled)
            )
        finally:
            self._is_drawing = False
        self._drawn.append(_Drawn(owner, key, stats))
        return stats

    @property
    def _is_explaining(self) -> bool:
        return self.stretches.is_culled and self.stretches.frame_in_stretch in EXPLAINED_IN

    def _try(self, owner: Any, culled: Draw, unculled: Draw) -> FrameStats:
        """For a source that has culled nothing yet. A batch of sprites stays so, and is left to pyglet."""
        source = self._sources[owner]
        if isinstance(source, BatchSource) and owner.stats.frame and not self._is_explaining:
            return unculled()
        stats = culled()
        source.note_culled_draw(owner, asks_for_obstacles=True)
        return stats

    def _draw_timed(self, owner: Any, window: Any, culled: Draw, unculled: Draw) -> FrameStats:
        source = self._sources[owner]
        stretches = self.stretches
        context = source.context
        assert context is not None
        if self.check and stretches.is_culled and not stretches.frame_in_stretch % CHECKED_EVERY:
            with (
                owner.scene.lock if isinstance(owner, Renderer) else nullcontext()
            ):  # a worker must not edit in between
                self.check.compare(context, window, source.findings.name, culled, unculled)
        finish(context)
        started = perf_counter()
        stats = culled() if stretches.is_culled else unculled()
        returned = perf_counter()
        finish(context)
        stretches.add_draw(stats, (returned - started) * 1e3, (perf_counter() - returned) * 1e3)
        self.baselines.add(source.baseline)
        self.driver = context.can.driver
        if stretches.is_culled:
            source.note_culled_draw(owner, asks_for_obstacles=self._is_explaining)
        return stats

    def _follow_window(self) -> Any:
        """The current pyglet window, or None. Without one, a frame ends when something is drawn again."""
        if self._windows is None and "pyglet.window" in sys.modules:
            from .windows import Windows

            self._windows = Windows(self._show_panel, self._end_frame)
        return self._windows and self._windows.follow_current()

    def _show_panel(self, panel: Any) -> None:
        if self._drawn:
            owner, _, stats = max(self._drawn, key=lambda drawn: (drawn.stats.engine != "none", drawn.stats.triangles))
            panel.draw(stats, self._sources[owner].pipelines(owner), owner.options.ring_size)

    def _end_frame(self) -> None:
        self._drawn = []
        if self._windows and self._windows.shows_a_panel:
            self.stretches.pause()
        else:
            self.stretches.end_frame()
        if self._frames_left is not None:
            self._frames_left -= 1
            if self._frames_left <= 0:
                raise SystemExit
