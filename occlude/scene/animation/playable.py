"""The methods with which a game plays clips, on a node or on a whole scene."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from ..node_table import NodeTable
from .model import Model
from .tracks import track_of


class Playback(NamedTuple):
    """Where a clip has got to. One that does not loop has `ended` at its last pose, which it holds."""

    name: str
    time: float
    duration: float
    speed: float
    loop: bool
    ended: bool


class Playable:
    """Its methods concern all animated models at and below a node."""

    __slots__ = ()

    @property
    def clips(self) -> dict[str, float]:
        """Each clip's name and length in seconds, in the order of its file."""
        clips = {clip for model in self._models() for clip in model.rig.clips.values()}
        return {clip.name: clip.duration for clip in sorted(clips, key=lambda clip: (clip.number, clip.name))}

    @property
    def playback(self) -> Playback | None:
        """Of the first model that plays a clip; None if none does."""
        table, _ = self._top()
        with table.lock:
            clocks = table.animator.clocks
            for model in self._models():
                if clip := model.clip:
                    time, speed, loop = clocks.read(model.number)
                    return Playback(clip.name, time, clip.duration, speed, loop, clocks.has_ended(model.number))
        return None

    def play(self, name: str | int = 0, loop: bool = True, speed: float = 1.0, *, start: float | None = None) -> None:
        """Plays a clip, given by its name or its place in `clips`, from `start` seconds or from its beginning.

        A model that is playing that clip already goes on from where it is, unless `start` is given.
        """
        require_finite(speed, "speed")
        require_finite(0 if start is None else start, "start")
        table, _ = self._top()
        models = self._models()
        if not any(name in model.rig.clips for model in models):
            name = self._clip_at(name)
        playing = [(model, clip) for model in models if (clip := model.rig.clips.get(str(name)))]
        for model, clip in playing:  # the first time, this is slow, so the lock is not held
            for deformer in model.rig.deformers.values():
                track_of(model.rig, deformer, clip)
        with table.lock:
            animator = table.animator
            for model, clip in playing:
                if model not in animator.models:  # another thread has removed it
                    continue
                time = clip.duration if speed < 0 else 0.0
                if model.clip is clip and not animator.clocks.has_ended(model.number):
                    time = animator.clocks.time.item(model.number)
                animator.play(model, clip, time if start is None else start, speed, bool(loop))

    def stop(self) -> None:
        """What the clips moved goes back to where it was before."""
        table, _ = self._top()
        with table.lock:
            for model in self._models():
                table.animator.play(model, None, 0.0, 0.0, False)

    def _top(self) -> tuple[NodeTable, int]:
        raise NotImplementedError

    def _models(self) -> list[Model]:
        table, _ = self._top()
        with table.lock:
            _, top = self._top()  # another thread may have removed the node meanwhile
            animator = table.animator
            if not top:
                return list(animator.models)
            members = (animator.members.get(row) for row in table.subtree([top]))
            return list(dict.fromkeys(member.model for member in members if member))

    def _clip_at(self, number: object) -> str:
        names = list(self.clips)
        if isinstance(number, int | np.integer) and 0 <= number < len(names):
            return names[number]
        raise ValueError(f"there is no clip {number!r}: " + (f"the clips are {names}" if names else "there are none"))


def require_finite(value: float, what: str) -> None:
    if not (isinstance(value, Real) and math.isfinite(value) and abs(value) < 1e18):
        raise ValueError(f"{what} must be a finite number, not {value!r}")
