"""Compares a culled draw's picture with the unculled one's. It waits for the GPU."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..gl.context import Context
from ..gl.host_state import change_host_state, read_host_state
from ..gl.offscreen import drawn_apart
from ..spatial.types import Integers

MOST_TIED_SHARE = 0.002  # of the pixels. Where surfaces meet, a few tie in depth, and may take either's colour
_TIES = f", in depth, and in colour but for {MOST_TIED_SHARE:.1%} of the pixels at most"


class PictureCheck:
    """Keeps count of the draws that it has compared."""

    def __init__(self) -> None:
        self.compared = 0
        self.wrong = 0
        self._worst = (0, "")  # pixels, and whose they were

    def compare(
        self, context: Context, window: Any, name: str, culled: Callable[[], object], unculled: Callable[[], object]
    ) -> None:
        expected, actual = (_picture(context, window, draw) for draw in (unculled, culled))
        other_depth = expected[0] != actual[0]
        unlike = int(np.count_nonzero(other_depth | (expected[1] != actual[1])))
        self.compared += 1
        if other_depth.any() or unlike > MOST_TIED_SHARE * len(other_depth):
            self.wrong += 1
            self._worst = max(self._worst, (unlike, name))

    def __str__(self) -> str:
        if not self.wrong:
            return f"Pictures: all {self.compared:,} culled draws that were compared equal the unculled ones{_TIES}."
        pixels, name = self._worst
        return (
            f"Pictures: {self.wrong:,} of {self.compared:,} culled draws DIFFER, by up to {pixels:,} pixels in {name}. "
            "A promise given to trust, or a callable's bounds, may be wrong: check=True names the culprit."
        )


def _picture(context: Context, window: Any, draw: Callable[[], object]) -> list[Integers]:
    """Depth and colour. The state and the camera are put back, since a batch may leave others behind."""
    state = read_host_state(context)
    camera = window and (window.view, window.projection)
    planes = drawn_apart(context, draw)
    change_host_state(context, read_host_state(context), state)
    if window:
        window.view, window.projection = camera
    return [np.frombuffer(plane, np.uint32) for plane in planes]
