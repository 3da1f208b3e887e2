"""The ring of bounding-box queries by itself, for people with a scene graph of their own."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from .drawing.boxes import BoxDrawer
from .errors import ContextError
from .gl import enums as GL
from .gl.context import Context
from .gl.ring import Batch, Ring, checked_size
from .scene import boxes
from .scene.arrays import NOTHING, Array, numbers
from .scene.view import View


class BoxQueries:
    """The boxes of one call of `QueryRing.query`."""

    def __init__(self, owner: "QueryRing", in_frustum: Array, tag: Any) -> None:
        self.tag = tag
        self.frame = owner.frame
        self.visible: Array = in_frustum
        """One bool per box. Until `answered`, every box in the frustum counts as visible."""
        self.answered = False
        self._owner = owner
        self._names: Array = np.zeros(len(in_frustum), np.uint32)  # 0 for a box without a query

    @contextmanager
    def predicate(self, index: int) -> Iterator[None]:
        """The GPU drops the draws inside if this box is occluded. The CPU does not wait for it."""
        owner = self._owner
        owner._require_usable()
        if self.frame != owner.frame:
            raise ValueError("these queries belong to an earlier frame; only this frame's can predicate")
        name = int(self._names[index])
        if name:
            owner._context.api.BeginConditionalRender(name, GL.QUERY_WAIT)
        owner._predicating = True
        try:
            yield
        finally:
            owner._predicating = False
            if name:
                owner._context.api.EndConditionalRender()


class QueryRing:
    """Up to `size` frames of occlusion queries in flight. No method waits for the GPU."""

    def __init__(self, ctx: moderngl.Context | None = None, size: int = 3) -> None:
        self.size = checked_size(size, "size")
        self._context = context = Context.attach(ctx)
        with context.borrowed():
            self._boxes = context.share(BoxDrawer, lambda: BoxDrawer(context))
        self._ring = Ring(context, self.size)
        self._without_queries: list[BoxQueries] = []
        self._released = self._predicating = False

    @property
    def frame(self) -> int:
        """How often `begin_frame` has been called."""
        return self._ring.frame

    @property
    def frames_in_flight(self) -> int:
        return self._ring.frames_in_flight

    def begin_frame(self) -> list[BoxQueries]:
        """Call once per frame, before its queries. Returns what `poll` would."""
        with self._borrowed():
            return self._deliver(self._ring.begin_frame())

    def poll(self) -> list[BoxQueries]:
        """The queries whose answers have arrived since the last look, oldest first."""
        with self._borrowed():
            return self._deliver(self._ring.poll())

    def query(
        self, lows: ArrayLike, highs: ArrayLike, view: ArrayLike, projection: ArrayLike, tag: Any = None
    ) -> BoxQueries:
        """Tests world-space boxes, given by (n, 3) corners, against the bound depth buffer."""
        world = _checked_boxes(lows, highs)
        context = self._context
        with self._borrowed():
            target = context.target()
            queries = BoxQueries(self, np.full(len(world), target is not None), tag)
            tested = NOTHING
            if target:
                sight = View(view, projection, target, absolute=True)
                seen = sight.sight(np.arange(len(world)), world)
                queries.visible[:] = False
                queries.visible[seen.nodes] = True
                tested = seen.nodes[~seen.touching][: 0 if context.host_is_querying() else self._ring.spare]
            if len(tested):
                with self._ring.issuing(len(tested)) as batch:
                    batch.tag, queries._names[tested] = queries, batch.names
                    self._boxes.query(sight, world[tested], np.ones(len(tested), int), batch.names)
            else:
                self._without_queries.append(queries)
        return queries

    def release(self) -> None:
        """Frees the GL objects."""
        if not self._released:
            self._require_usable()
            self._released = True
            self._context.detach(self._free)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _free(self) -> None:
        self._ring.release()
        self._context.unshare(BoxDrawer)

    def _require_usable(self) -> None:
        if self._released:
            raise ContextError("this query ring has been released")
        if self._predicating:
            raise ContextError("the ring cannot be used inside a predicate: GL's predicates do not nest")

    def _borrowed(self) -> AbstractContextManager[None]:
        self._require_usable()
        return self._context.borrowed()

    def _deliver(self, batches: list[Batch]) -> list[BoxQueries]:
        batches = [batch for batch in batches if batch.kept]
        answered = [batch.tag for batch in batches]
        for batch in batches:
            batch.tag.visible[batch.tag._names > 0] = batch.passed
        # Those that needed no query keep their place in the order of frames.
        oldest = self._ring.oldest_frame
        answered += [queries for queries in self._without_queries if queries.frame <= oldest]
        self._without_queries = [queries for queries in self._without_queries if queries.frame > oldest]
        for queries in answered:
            queries.answered = True
        return sorted(answered, key=lambda queries: queries.frame)


def _checked_boxes(lows: ArrayLike, highs: ArrayLike) -> Array:
    low, high = numbers(lows, "lows"), numbers(highs, "highs")
    if low.shape != high.shape or (low.size and (low.ndim not in (1, 2) or low.shape[-1] != 3)):
        raise ValueError(f"lows and highs must both have the shape (n, 3), not {low.shape} and {high.shape}")
    low, high = low.reshape(-1, 3), high.reshape(-1, 3)
    if (inverted := (low > high).any(axis=1)).any():
        raise ValueError(f"box {inverted.argmax()} has its low corner above its high corner")
    return boxes.from_corners(low, high)
