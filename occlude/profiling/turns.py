"""Times one engine's turn, with frames left in flight as in a game, and none spilling into the next turn."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Generic, NamedTuple, Protocol, TypeVar

View = TypeVar("View")
Drawn = TypeVar("Drawn")


class Screen(Protocol):
    """An `Offscreen`."""

    def clear(self) -> None: ...

    def wait(self, frames_in_flight: int = 0) -> None: ...


class TimedFrame(NamedTuple, Generic[Drawn]):
    """It lasts for its own calls and for the wait until the GPU has finished it. Times are in seconds."""

    drawn: Drawn  # what `draw` returned
    start: float
    calls: float
    wait: float

    @property
    def length(self) -> float:
        return self.calls + self.wait


def time_turn(
    screen: Screen,
    draw: Callable[[View], Drawn],
    before: Sequence[View],
    views: Sequence[View],
    after: Sequence[View],
    clock: Callable[[], float] = perf_counter,
) -> list[TimedFrame[Drawn]]:
    """Draws all the views, and times `views`. As many frames are left in flight as there are `after`.

    At least as many must come `before`. They fill the GPU's queue, and those after keep it full until the last
    timed frame is done. So the frames' lengths add up to what they would take in the middle of a game. Only a GPU
    that is barely slower than the CPU fills its queue too late, and seems up to a frame quicker over the turn.
    """
    in_flight = len(after)
    frames = []
    waits = []
    for view in (*before, *views, *after):
        start = clock()
        screen.clear()
        drawn = draw(view)
        submitted = clock()
        screen.wait(in_flight)
        waits.append(clock() - submitted)
        frames.append((drawn, start, submitted - start))
    screen.wait()
    # The wait that follows a frame's calls is for the frame `in_flight` before it.
    timed = range(len(before), len(before) + len(views))
    return [TimedFrame(*frames[number], waits[number + in_flight]) for number in timed]
