"""What a frame asks of an engine. A new engine follows the steps in docs/design.md."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from ..drawing.queue import DrawQueue
from ..gl.ring import QuerySet
from ..options import EngineName
from ..spatial.arrays import NOTHING
from ..spatial.bvh import Bvh
from ..spatial.types import Boxes, Integers, NodeIds, Slots
from ..stats import FrameStats, PhaseName
from .box_tests import BoxTests
from .frustum import Frustum
from .motion import CameraMotion
from .prices import Prices, assumed_prices
from .walk import descend, objects_in_frustum
from .watchlist import Watchlist

Question = TypeVar("Question")
NodeState = Literal["visible", "occluded", "outside the frustum", "in flight", "predicated"]
NodesByState = dict[NodeState, NodeIds]


class Frame(NamedTuple):
    """What an engine is given to draw one frame."""

    frustum: Frustum
    motion: CameraMotion
    watchlist: Watchlist
    queue: DrawQueue
    stats: FrameStats
    begin_phase: Callable[[PhaseName], None]  # for the recorder

    def test(
        self, tests: BoxTests[Question], world_boxes: Boxes, counts: Integers | None, question: Question
    ) -> QuerySet[Question]:
        """Issues queries as `BoxTests.issue` does, and counts them."""
        batch = tests.issue(self.frustum, world_boxes, counts, question, self.queue.spent)
        self.stats.queries += len(batch.names)
        self.stats.boxes += len(world_boxes)
        return batch


class Engine(ABC):
    """Chooses what to draw, for one view of one BVH."""

    name: EngineName

    def __init__(self, bvh: Bvh) -> None:
        self._bvh = bvh

    @abstractmethod
    def draw(self, frame: Frame) -> None:
        """Draws every object that may own a pixel, once, through `frame.queue`."""

    def poll(self) -> None:
        """Picks up the answers that have arrived. It never waits."""

    def visible(self, frustum: Frustum) -> Slots:
        """The objects in the latest frame's frustum, but for those found occluded."""
        return objects_in_frustum(self._bvh, self._bvh.roots, frustum).nodes

    def states(self, frustum: Frustum) -> NodesByState:
        """What the latest frame did with each part of the BVH, for showing to people."""
        bvh = self._bvh
        reached = descend(bvh, bvh.roots, lambda nodes: frustum.overlaps(bvh.boxes[nodes]))
        inside = frustum.overlaps(bvh.boxes[reached])
        kept = np.isin(reached, self.visible(frustum))
        return {
            "visible": reached[inside & kept],
            "occluded": reached[inside & ~kept],
            "outside the frustum": reached[~inside],
        }

    def drawn_by_gpu(self) -> Slots:
        """For the debug check: the objects that were drawn without the queue's knowledge. It may wait."""
        return NOTHING

    def release(self) -> None:
        """Frees the engine's GL objects."""


class OcclusionEngine(Engine):
    """An engine that tests boxes. `Backoff` runs it in those frames in which testing pays."""

    prices: Prices  # the latest, set by `Backoff`

    def __init__(self, bvh: Bvh) -> None:
        super().__init__(bvh)
        self.prices = assumed_prices()

    @abstractmethod
    def skip_frame(self) -> None:
        """A frame is drawn without it, so what it has found out no longer holds."""
