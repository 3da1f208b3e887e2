"""For `gating="lagged"`: which older answers are good enough to skip a draw. No GL here."""

import numpy as np

from ..scene.arrays import Array
from ..scene.view import View
from .cut import Cut

SPEED_MEMORY = 0.8  # how much of the camera's speed is remembered from one frame to the next
PARALLAX = 2.0
JUMP, JUMP_PARALLAX = 4.0, 0.02  # a step this many times the speed, and this share of the depth, is a cut


class Lag:
    def __init__(self, cut: Cut) -> None:
        self._cut = cut
        self._last: View | None = None
        self._speed = 0.0
        self._answered: View | None = None

    def begin_frame(self, view: View, latency: int, typical_depth: float) -> None:
        """Grows the boxes by where the camera may be when their answers arrive."""
        last, self._last = self._last, view
        if last is None:
            return
        step = float(np.linalg.norm(view.origin - last.origin))
        if step > JUMP * self._speed and step > JUMP_PARALLAX * typical_depth:
            self._cut.forget()
            step = 0.0
        self._speed = max(step, self._speed * SPEED_MEMORY)
        if travel := self._speed * (latency + 1):
            # What lies far behind an edge comes out faster than the camera moves.
            view.grow_boxes(travel, min(PARALLAX * travel / typical_depth, 0.1))

    def note_answer(self, view: View) -> None:
        self._answered = view

    def trusted(self, nodes: Array, view: View) -> Array:
        """A mask of the nodes that were found hidden, in all that is on screen of them."""
        hidden = self._cut.hidden_since[nodes] > 0
        return hidden & ~view.shows_more_of(self._cut.bvh.boxes[nodes], self._answered or view)
