"""Keyframes, and their values at any time, as the glTF 2.0 specification defines them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...spatial import trs
from ...spatial.types import Floats, Integers

Interpolation = Literal["STEP", "LINEAR", "CUBICSPLINE"]


class Channel(NamedTuple):
    """The keys of one translation, rotation, scale or set of morph weights."""

    first_column: int  # of a pose's values: see `Rig`
    times: Floats  # (keys,), never falling
    values: Floats  # (keys, 1, width); for a spline (keys, 3, width), with a tangent on either side
    interpolation: Interpolation
    is_rotation: bool


class Clip:
    """What one of a file's animations does to one rig."""

    def __init__(self, name: str, number: int, channels: Sequence[Channel], node_count: int) -> None:
        self.name = name
        self.number = number  # its place in the file
        alike = defaultdict(list)
        for channel in channels:
            alike[channel.interpolation, channel.is_rotation, channel.values.shape[2]].append(channel)
        self._curves = [_Curves(each) for each in alike.values()]
        self.columns: Integers = np.concatenate([curves.columns for curves in self._curves])
        self.nodes: Integers = np.unique(self.columns[self.columns < node_count * trs.SIZE] // trs.SIZE)

        # Between two of these times, every channel is smooth.
        keys = [channel.times for channel in channels]
        just_before_steps = [np.nextafter(channel.times, 0) for channel in channels if _may_jump(channel)]
        self.key_times: Floats = np.unique(np.concatenate([[0.0], *keys, *just_before_steps]).clip(0))
        self.duration = float(self.key_times[-1])

    def sample(self, times: Floats) -> Floats:
        """A row for each time, with the values of `columns`."""
        return np.concatenate([curves.sample(times).reshape(len(times), -1) for curves in self._curves], axis=1)


class _Curves:
    """Channels of one kind. Their keys are laid end to end, so that a few array operations serve them all."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self._interpolation = channels[0].interpolation
        self._is_rotation = channels[0].is_rotation
        width = channels[0].values.shape[2]
        self.columns = (np.array([channel.first_column for channel in channels])[:, None] + np.arange(width)).ravel()
        self._times = np.concatenate([channel.times for channel in channels])
        self._values = np.concatenate([channel.values for channel in channels])
        counts = np.array([len(channel.times) for channel in channels])
        self._lasts = counts.cumsum() - 1
        self._firsts = self._lasts - counts + 1
        # Complex numbers sort by their real part first: here by channel, and then by time.
        self._channels = np.arange(len(channels))
        self._keys = self._channels.repeat(counts) + 1j * self._times

    def sample(self, times: Floats) -> Floats:
        """(times, channels, width)."""
        passed = self._keys.searchsorted(self._channels + 1j * times[:, None], "right")
        before = np.maximum(passed - 1, self._firsts)
        if self._interpolation == "STEP":
            return self._values[before, 0]
        after = np.minimum(passed, self._lasts)
        span = (self._times[after] - self._times[before])[..., None]
        elapsed = (times[:, None] - self._times[before])[..., None]
        share = np.divide(elapsed, span, out=np.zeros_like(span), where=span > 0)
        if self._interpolation == "CUBICSPLINE":
            return _hermite(self._values[before], self._values[after], span, share)
        start, end = self._values[before, 0], self._values[after, 0]
        return _slerp(start, end, share) if self._is_rotation else start + (end - start) * share


def _may_jump(channel: Channel) -> bool:
    return channel.interpolation == "STEP" or bool((np.diff(channel.times) == 0).any())


def _hermite(before: Floats, after: Floats, span: Floats, share: Floats) -> Floats:
    start, leaving = before[..., 1, :], before[..., 2, :]
    arriving, end = after[..., 0, :], after[..., 1, :]
    rest = 1 - share
    blend = share * share * (3 - 2 * share)
    return start + (end - start) * blend + span * share * rest * (leaving * rest - arriving * share)


def _slerp(start: Floats, end: Floats, share: Floats) -> Floats:
    """The short way round."""
    cosine = (start * end).sum(axis=-1, keepdims=True)
    angle = np.arccos(np.minimum(np.abs(cosine), 1)) + 1e-9  # never 0, so that its sine can divide
    return (start * np.sin((1 - share) * angle) + end * np.copysign(np.sin(share * angle), cosine)) / np.sin(angle)
