"""For `gating="lagged"`: which older answers are good enough to skip the host's draws. No GL here."""

from ... import tuning
from ...spatial.bvh import Bvh
from ...spatial.types import Mask, Slots
from ..frustum import Frustum
from ..motion import CameraMotion


class Lag:
    """Follows the answers of one view."""

    def __init__(self, bvh: Bvh) -> None:
        self._bvh = bvh
        self._answered: Frustum | None = None

    def note_answer(self, frustum: Frustum) -> None:
        self._answered = frustum

    def is_newly_shown(self, slots: Slots, frustum: Frustum) -> Mask:
        """Which objects have a part on screen that the latest answer says nothing about."""
        return frustum.shows_more_of(self._bvh.boxes[slots], self._answered or frustum)


def with_grown_boxes(frustum: Frustum, motion: CameraMotion, latency: int, typical_depth: float) -> Frustum:
    """Grows the boxes by where the camera may be when their answers arrive."""
    travel = max(motion.step, motion.speed) * (latency + 1)
    # What lies far behind an edge comes out faster than the camera moves.
    per_depth = min(tuning.LAGGED_PARALLAX * travel / typical_depth, tuning.MOST_GROWTH_PER_DEPTH)
    return frustum.with_larger_boxes(travel, per_depth)
