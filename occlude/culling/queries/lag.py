"""For `gating="lagged"`: which older answers are good enough to skip a draw. No GL here."""

from ... import tuning
from ...spatial.types import Mask, NodeIds
from ..engine import Frame
from ..frustum import Frustum
from .front import Front


class Lag:
    """Follows the answers of one view."""

    def __init__(self, front: Front) -> None:
        self._front = front
        self._answered: Frustum | None = None

    def grow_boxes(self, frame: Frame, latency: int, typical_depth: float) -> None:
        """Grows the boxes by where the camera may be when their answers arrive."""
        motion = frame.motion
        if motion.is_cut(tuning.LAGGED_CUT_PARALLAX * typical_depth):
            self._front.forget()
        elif travel := max(motion.step, motion.speed) * (latency + 1):
            # What lies far behind an edge comes out faster than the camera moves.
            per_depth = min(tuning.LAGGED_PARALLAX * travel / typical_depth, tuning.MOST_GROWTH_PER_DEPTH)
            frame.frustum.grow_boxes(travel, per_depth)

    def note_answer(self, frustum: Frustum) -> None:
        self._answered = frustum

    def trusted(self, nodes: NodeIds, frustum: Frustum) -> Mask:
        """Which nodes were found hidden, in all that is on screen of them."""
        hidden = self._front.hidden_since[nodes] > 0
        return hidden & ~frustum.shows_more_of(self._front.bvh.boxes[nodes], self._answered or frustum)
