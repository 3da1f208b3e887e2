"""Occlusion queries on boxes."""

from time import perf_counter
from typing import Generic, TypeVar

import numpy as np

from ..drawing.boxes import BoxDrawer
from ..drawing.frame_context import Spent
from ..gl.context import Context
from ..gl.ring import QuerySet, Ring
from ..spatial.types import Boxes, Integers
from .frustum import Frustum

Question = TypeVar("Question")


class BoxTests(Generic[Question]):
    """A ring of queries, and the means to draw boxes in them."""

    def __init__(self, context: Context, ring_size: int) -> None:
        self._context = context
        self._drawer = context.shared.acquire(BoxDrawer, lambda: BoxDrawer(context))
        self.ring: Ring[Question] = Ring(context, ring_size)

    def issue(
        self, frustum: Frustum, world_boxes: Boxes, counts: Integers | None, question: Question, spent: Spent
    ) -> QuerySet[Question]:
        """Each query covers the next of `counts` boxes, or one. No box may touch the near plane.

        Call `ring.send` after the last of them that is needed soon.
        """
        counts = np.ones(len(world_boxes), int) if counts is None else counts
        with self.ring.issuing(len(counts), question) as batch:
            self._drawer.prepare(frustum.view, frustum.box_matrix, frustum.corners(world_boxes))
            started = perf_counter()
            self._drawer.query(counts, batch.names)
            spent.query_seconds += perf_counter() - started
            spent.queries += len(counts)
        return batch

    def release(self) -> None:
        self.ring.release()
        self._context.shared.release(BoxDrawer)
