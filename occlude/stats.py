"""What a frame did."""

from collections import deque
from dataclasses import dataclass
from typing import Literal

from . import tuning

PhaseName = Literal["update", "unculled", "harvest", "draw", "test", "transparent"]


@dataclass(slots=True)
class Phase:
    """One step of a frame, as a recorder times it."""

    name: PhaseName
    start: float  # by time.perf_counter
    cpu_ms: float = 0.0
    gpu_ms: float | None = None  # filled in by a later frame, where the driver's timers can be trusted


@dataclass(slots=True)
class FrameStats:
    """The counts and times of one frame.

    An object is a mesh node, one instance, a cluster of either, or a node with bounds.

    What the GPU decides under a predicate is not known when `draw` returns. It is counted as
    undecided, and this same object is updated when the answer arrives.
    """

    engine: str
    frame: int
    objects: int = 0
    triangles: int = 0
    objects_drawn: int = 0
    triangles_drawn: int = 0
    objects_undecided: int = 0
    triangles_undecided: int = 0
    draw_calls: int = 0
    calls: int = 0
    queries: int = 0
    boxes: int = 0
    frames_in_flight: int = 0
    latency: int = 0
    cpu_ms: float = 0.0
    predicate_ms: float = 0.0
    phases: tuple[Phase, ...] = ()  # while a recorder is on
    is_tested: bool = False  # whether occlusion tests decided what was drawn

    def add_drawn(self, objects: float, triangles: float) -> None:
        self.objects_drawn += int(objects)
        self.triangles_drawn += int(triangles)

    def add_undecided(self, objects: float, triangles: float) -> None:
        self.objects_undecided += int(objects)
        self.triangles_undecided += int(triangles)

    @property
    def objects_culled(self) -> int:
        return self.objects - self.objects_drawn - self.objects_undecided

    @property
    def triangles_culled(self) -> int:
        return self.triangles - self.triangles_drawn - self.triangles_undecided


class RecentStats:
    """The statistics of the latest frames."""

    def __init__(self) -> None:
        self._frames: deque[FrameStats] = deque(maxlen=tuning.MOST_READBACKS_IN_FLIGHT)

    def add(self, stats: FrameStats) -> None:
        self._frames.append(stats)

    @property
    def settled(self) -> FrameStats | None:
        """The latest in which nothing is undecided."""
        return next((stats for stats in reversed(self._frames) if not stats.objects_undecided), None)
