"""Records a running game's frames."""

import os
from pathlib import Path
from typing import Protocol

from ..gl.timeline import Timeline
from ..options import Options, checked_size
from ..stats import FrameStats
from .profile import Frame, Profile, Run


class Recordable(Protocol):
    """A `Renderer` or a `CulledBatch`."""

    options: Options
    timeline: Timeline | None


class Recorder:
    """Starts at once, on a `Renderer` or a `CulledBatch`, and keeps the latest `frames` frames."""

    def __init__(self, source: Recordable, frames: int = 3600) -> None:
        if not hasattr(source, "timeline"):
            raise TypeError(f"a recorder takes a Renderer or a CulledBatch, not {type(source).__name__}")
        if source.timeline:
            raise ValueError("another recorder is on: stop it first")
        self._source = source
        self._timeline = Timeline(max(checked_size(frames, "frames"), 2))
        source.timeline = self._timeline

    @property
    def frames(self) -> list[FrameStats]:
        return list(self._timeline.frames)

    @property
    def timer_doubt(self) -> str | None:
        """Why no GPU times are recorded; None if they are."""
        return self._timeline.timer_doubt

    def stop(self) -> None:
        if self._source.timeline is self._timeline:
            self._source.timeline = None
        self._timeline.release()

    def profile(self, name: str = "game") -> Profile:
        """A frame lasts from one draw to the next, so the latest is left out."""
        frames = self.frames
        if len(frames) < 2:
            raise ValueError("fewer than two frames have been recorded; a batch with nothing to cull records none")
        starts = [stats.phases[0].start for stats in frames]
        timed = [Frame.of(*each) for each in zip(frames, [starts[0]] * len(frames), starts, starts[1:], strict=False)]
        last = frames[-1]
        options = self._source.options
        run = Run(last.engine, options.ring_size if last.engine == "queries" else None, timed)
        return Profile(name, last.objects, last.triangles, self._timeline.driver, self.timer_doubt, [run])

    def save(self, path: str | os.PathLike[str]) -> None:
        """The name's ending chooses the format: .json, .csv, .html or .trace.json."""
        from .exports import WRITERS

        name = Path(path).name.lower()
        kind = "trace" if name.endswith(".trace.json") else name.rpartition(".")[2]
        if kind not in WRITERS:
            raise ValueError(f"{path}: the name must end in .json, .csv, .html or .trace.json")
        WRITERS[kind](self.profile(), path)
