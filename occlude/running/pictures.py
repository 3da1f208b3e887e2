"""Compares a culled draw's picture with the unculled one's. It waits for the GPU."""

from collections.abc import Callable

import numpy as np

from ..gl.context import Context
from ..gl.offscreen import drawn_apart

MOST_TIED_SHARE = 0.002  # of the pixels. Where surfaces meet, a few tie in depth, and may take either's colour


class PictureCheck:
    """Keeps count of the draws that it has compared."""

    def __init__(self) -> None:
        self.compared = 0
        self.wrong = 0
        self._worst = (0, "")  # pixels, and whose they were

    def compare(
        self, context: Context, name: str, culled: Callable[[], object], unculled: Callable[[], object]
    ) -> None:
        expected, actual = (
            [np.frombuffer(plane, np.uint32) for plane in drawn_apart(context, draw)] for draw in (unculled, culled)
        )
        other_depth = expected[0] != actual[0]
        unlike = int(np.count_nonzero(other_depth | (expected[1] != actual[1])))
        self.compared += 1
        if other_depth.any() or unlike > MOST_TIED_SHARE * len(other_depth):
            self.wrong += 1
            self._worst = max(self._worst, (unlike, name))

    def __str__(self) -> str:
        if not self.wrong:
            return f"Pictures: all {self.compared:,} culled draws that were compared equal the unculled ones."
        pixels, name = self._worst
        return (
            f"Pictures: {self.wrong:,} of {self.compared:,} culled draws DIFFER, by up to {pixels:,} pixels in {name}. "
            "A promise given to trust, or a callable's bounds, may be wrong: check=True names the culprit."
        )
