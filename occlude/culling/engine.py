"""What a frame asks of an engine. A new engine subclasses `Engine`, and is named in `options` and in `engines`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ..drawing.queue import DrawQueue
from ..spatial.arrays import NOTHING
from ..spatial.bvh import Bvh
from ..spatial.types import NodeIds, Slots
from ..stats import FrameStats, PhaseName
from .frustum import Frustum
from .motion import CameraMotion
from .walk import descend

NodeState = Literal["visible", "occluded", "outside the frustum", "in flight", "predicated"]
NodesByState = dict[NodeState, NodeIds]


class Frame(NamedTuple):
    """What an engine is given to draw one frame."""

    frustum: Frustum
    motion: CameraMotion
    queue: DrawQueue
    stats: FrameStats
    begin_phase: Callable[[PhaseName], None]  # for the recorder


class Engine(ABC):
    """Chooses what to draw, for one view of one BVH."""

    def __init__(self, bvh: Bvh) -> None:
        self._bvh = bvh

    @abstractmethod
    def draw(self, frame: Frame) -> None:
        """Hands every object that may own a pixel to `frame.queue`, once."""

    def poll(self) -> None:
        """Picks up the answers that have arrived. It never waits."""

    def not_occluded(self) -> NodeIds:
        """Nodes that cover all objects but those found occluded."""
        return self._bvh.roots

    def states(self, frustum: Frustum) -> NodesByState:
        """What the latest frame did with each part of the BVH, for showing to people."""
        bvh = self._bvh
        reached = descend(bvh, bvh.roots, lambda nodes: frustum.overlaps(bvh.boxes[nodes]))
        inside = frustum.overlaps(bvh.boxes[reached])
        kept = np.isin(reached, bvh.leaves(self.not_occluded()))
        return {
            "visible": reached[inside & kept],
            "occluded": reached[inside & ~kept],
            "outside the frustum": reached[~inside],
        }

    def drawn_by_gpu(self) -> Slots:
        """For the debug check: the objects that were drawn without the queue's knowledge. It may wait."""
        return NOTHING

    def watch(self, slots: Slots | int, in_bulk: bool = False) -> None:
        """The game has asked whether these objects are visible, or `in_bulk` about all, of which these matter most."""

    def release(self) -> None:
        """Frees the engine's GL objects."""
