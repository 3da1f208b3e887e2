"""For `gating="lagged"`: which older answers are good enough to skip the host's draws. No GL here."""

import numpy as np

from ... import tuning
from ...drawing.predicates import Undecided
from ...spatial.bvh import Bvh
from ...spatial.types import Mask
from ..frustum import Frustum
from ..motion import CameraMotion
from .front import Front
from .grouping import Wave


class Lag:
    """Follows the answers of one view."""

    def __init__(self, bvh: Bvh, front: Front) -> None:
        self._bvh = bvh
        self._front = front
        self._answered: Frustum | None = None

    def note_answer(self, frustum: Frustum) -> None:
        self._answered = frustum

    def may_show(self, objects: Undecided, wave: Wave, tested: Mask, frustum: Frustum) -> Mask:
        """Which of a wave's objects were not found hidden, in all that is on screen of them."""
        group_is_hidden = np.logical_and.reduceat(self._front.is_hidden(wave.nodes) | ~tested, wave.starts)
        is_newly_shown = frustum.shows_more_of(self._bvh.boxes[objects.slots], self._answered or frustum)
        return ~group_is_hidden[objects.groups] | is_newly_shown


def with_grown_boxes(frustum: Frustum, motion: CameraMotion, latency: int, typical_depth: float) -> Frustum:
    """Grows the boxes by where the camera may be when their answers arrive."""
    travel = max(motion.step, motion.speed) * (latency + 1)
    # What lies far behind an edge comes out faster than the camera moves.
    per_depth = min(tuning.LAGGED_PARALLAX * travel / typical_depth, tuning.MOST_GROWTH_PER_DEPTH)
    return frustum.with_larger_boxes(travel, per_depth)
