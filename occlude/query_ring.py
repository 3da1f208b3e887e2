"""The ring of bounding-box queries by itself, for people with a scene graph of their own."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Self

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from .culling.box_tests import BoxTests
from .culling.frustum import Frustum
from .drawing.frame_context import Spent
from .errors import ContextError
from .gl.context import Context
from .gl.ring import QuerySet
from .gl.target import host_is_querying, read_target
from .options import checked_size
from .spatial import boxes
from .spatial.arrays import numbers
from .spatial.types import Boxes, Mask, QueryNames
from .spatial.view import View


class BoxQueries:
    """The boxes of one call of `QueryRing.query`."""

    def __init__(self, owner: "QueryRing", in_frustum: Mask, tag: Any) -> None:
        self.tag = tag
        self.frame = owner.frame
        self.visible = in_frustum
        """One bool per box. Until `answered`, every box in the frustum counts as visible."""
        self.answered = False
        self._owner = owner
        self._names: QueryNames = np.zeros(len(in_frustum), np.uint32)

    def predicate(self, index: int) -> AbstractContextManager[None]:
        """The GPU drops the draws inside if this box is occluded. The CPU does not wait for it."""
        return self._owner._predicate(self, index)


class QueryRing:
    """Up to `size` frames of occlusion queries in flight. No method waits for the GPU."""

    def __init__(self, ctx: moderngl.Context | None = None, size: int = 3) -> None:
        self.size = checked_size(size, "size")
        self._context = context = Context.attach(ctx)
        with context.borrowed():
            self._tests: BoxTests[BoxQueries] = BoxTests(context, self.size)
        self._ring = self._tests.ring
        self._without_queries: list[BoxQueries] = []
        self._released = False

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
        with self._borrowed():
            queries = BoxQueries(self, np.zeros(len(world), bool), tag)
            if target := read_target(self._context):
                self._issue(queries, world, Frustum(View(view, projection, target), in_world_space=True))
            if not queries._names.any():
                self._without_queries.append(queries)
        return queries

    def release(self) -> None:
        """Frees the GL objects."""
        if not self._released:
            self._require_usable()
            self._released = True
            self._context.detach(self._tests.release)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _require_usable(self) -> None:
        if self._released:
            raise ContextError("this query ring has been released")
        if self._context.conditional.in_host_draw:
            raise ContextError("the ring cannot be used inside a predicate: GL's predicates do not nest")

    def _borrowed(self) -> AbstractContextManager[None]:
        self._require_usable()
        return self._context.borrowed()

    def _issue(self, queries: BoxQueries, world: Boxes, frustum: Frustum) -> None:
        hits = frustum.hits(np.arange(len(world)), world)
        queries.visible[hits.nodes] = True
        allowed = 0 if host_is_querying(self._context) else self._ring.spare
        if len(tested := hits.nodes[~hits.touching][:allowed]):
            queries._names[tested] = self._tests.issue(frustum, world[tested], None, queries, Spent()).names
            self._ring.send()

    @contextmanager
    def _predicate(self, queries: BoxQueries, index: int) -> Iterator[None]:
        self._require_usable()
        if queries.frame != self.frame:
            raise ValueError("these queries belong to an earlier frame; only this frame's can predicate")
        with self._context.conditional.around_host_draws():
            self._context.conditional.use(int(queries._names[index]))
            yield

    def _deliver(self, batches: list[QuerySet[BoxQueries]]) -> list[BoxQueries]:
        answered = []
        for batch in batches:
            if batch.kept:
                answered.append(queries := batch.question)
                queries.visible[queries._names > 0] = batch.results
        # Those that needed no query keep their place in the order of frames.
        oldest = self._ring.oldest_frame
        answered += [queries for queries in self._without_queries if queries.frame <= oldest]
        self._without_queries = [queries for queries in self._without_queries if queries.frame > oldest]
        for queries in answered:
            queries.answered = True
        return sorted(answered, key=lambda queries: queries.frame)


def _checked_boxes(lows: ArrayLike, highs: ArrayLike) -> Boxes:
    low = numbers(lows, "lows")
    high = numbers(highs, "highs")
    if low.shape != high.shape or (low.size and (low.ndim not in (1, 2) or low.shape[-1] != 3)):
        raise ValueError(f"lows and highs must both have the shape (n, 3), not {low.shape} and {high.shape}")
    low = low.reshape(-1, 3)
    high = high.reshape(-1, 3)
    if (inverted := (low > high).any(axis=1)).any():
        raise ValueError(f"box {inverted.argmax()} has its low corner above its high corner")
    return boxes.from_corners(low, high)
