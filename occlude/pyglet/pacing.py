"""Holds a render loop to the display's rate where swapping buffers does not."""

from time import perf_counter, sleep
from typing import Any

USUAL_RATE = 60
HEADROOM = 1.03  # over the stated rate, which is rounded: where vsync works, it alone must set the pace


def refresh_rate(display: Any) -> float:
    """That of the fastest screen, since a window may be moved. Windows gives 0 or 1 for a rate it does not know."""
    rate = max(screen.get_mode().rate for screen in display.get_screens())
    return float(rate if rate > 1 else USUAL_RATE)


class Pacer:
    """Sleeps only when frames come faster than `rate` a second."""

    def __init__(self, rate: float) -> None:
        self._period = 1 / (rate * HEADROOM)
        self._due = 0.0

    def wait(self) -> None:
        now = perf_counter()
        if now < self._due:
            sleep(self._due - now)
        # One frame may make up for a late one.
        self._due = max(self._due + self._period, now)
