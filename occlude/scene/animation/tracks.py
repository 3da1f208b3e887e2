"""A clip's poses, worked out once for all the copies that play it.

The GPU blends the two samples around a copy's time. So a copy costs the CPU no more than finding that
pair, and is in the right pose whenever the GPU decides to draw it.
"""

from weakref import WeakKeyDictionary

import numpy as np

from ... import tuning
from ...spatial.arrays import ranges
from ...spatial.types import Box, Boxes, Floats, Integers
from .clips import Clip
from .deformed import DeformedMesh, weight_texels
from .rig import Deformer, Rig

_tracks: WeakKeyDictionary[Deformer, dict[Clip | None, "Track | None"]] = WeakKeyDictionary()


class Track:
    """Samples of one deformer's texels. The last is repeated a second later, so that every time has a pair."""

    def __init__(self, times: Floats, texels: Floats) -> None:
        self.times = np.append(times, times[-1] + 1)
        self.texels = np.concatenate([texels, texels[-1:]])
        self._spans: dict[DeformedMesh, tuple[Integers, Boxes]] = {}

    def span(self, mesh: DeformedMesh, sample: int) -> tuple[int, int, Box]:
        """The first and last sample of a span of time around this one, and a box that holds the mesh throughout."""
        if mesh not in self._spans:
            self._spans[mesh] = _joined(self._boxes_between_samples(mesh))
        edges, span_boxes = self._spans[mesh]
        index = int(edges.searchsorted(sample, "right")) - 1
        return int(edges[index]), int(edges[index + 1]), span_boxes[index]

    def rounding(self, mesh: DeformedMesh) -> float:
        return float(mesh.rounding(self.texels).max())

    def _boxes_between_samples(self, mesh: DeformedMesh) -> Boxes:
        """A blended vertex lies on the line between its two places, so a box around both holds it."""
        at_samples = mesh.boxes(self.texels)
        found = [at_samples[:-1], at_samples[1:]]
        if mesh.set_count and mesh.target_count:  # the two blends are multiplied, which makes four places
            earlier, later = self.texels[:-1], self.texels[1:]
            found += [mesh.boxes(earlier, morphs_from=later), mesh.boxes(later, morphs_from=earlier)]
        return np.max(found, axis=0)


def track_of(rig: Rig, deformer: Deformer, clip: Clip | None) -> Track | None:
    """Without a clip, it is the pose at rest. None if it would be too large. It is made once, and needs no lock."""
    made = _tracks.setdefault(deformer, {})
    if clip not in made:
        if track := _sample(rig, deformer, clip):
            for mesh in deformer.meshes:
                track.span(mesh, 0)
        made[clip] = track
    return made[clip]


def _sample(rig: Rig, deformer: Deformer, clip: Clip | None) -> Track | None:
    """Starts with the keys, and adds samples between them until blending two is as good as the clip."""

    def texels_at(times: Floats) -> Floats:
        return deformer.texels(*rig.poses(clip, times))

    at_rest = deformer.texels(*rig.poses(None, np.zeros(1)))
    if clip is None:
        return Track(np.zeros(1), at_rest)
    most_samples = tuning.LARGEST_TRACK // max(at_rest.nbytes, rig.rest_locals.nbytes // 4)
    times = clip.key_times
    if len(times) > most_samples or clip.duration > tuning.LONGEST_TRACK:
        return None
    low_and_high = np.max([mesh.boxes(at_rest)[0] for mesh in deformer.meshes], axis=0)
    size = max((low_and_high[:3] + low_and_high[3:]).max(), 1e-30)
    texels = texels_at(times)
    doubtful = (np.diff(times) > tuning.SHORTEST_SAMPLE_GAP).nonzero()[0]
    while len(doubtful):
        starts, gaps = times[doubtful], np.diff(times)[doubtful]
        errors = np.zeros(len(doubtful))
        for share in (1 / 3, 2 / 3):  # a spline may cross the straight line in the middle
            blended = texels[doubtful] * (1 - share) + texels[doubtful + 1] * share
            errors = np.maximum(errors, _error(deformer, texels_at(starts + share * gaps) - blended, size))

        # The error of a blend falls with the square of the gap. At the middle it is 9/8 of that at a third.
        for_accuracy = np.sqrt(errors * 9 / 8)
        travel = _moves(deformer, texels[doubtful + 1] - texels[doubtful])
        for_tight_boxes = travel / (tuning.FARTHEST_SAMPLE_MOVE * size)
        wanted = np.minimum(np.maximum(for_accuracy, for_tight_boxes), gaps / tuning.SHORTEST_SAMPLE_GAP)
        pieces = np.ceil(wanted).astype(np.intp)
        added = np.maximum(pieces - 1, 0)
        if len(times) + added.sum() > most_samples:
            return None
        if not added.any():
            break
        owner = np.arange(len(doubtful)).repeat(added)
        new_times = starts[owner] + gaps[owner] * ranges(np.ones_like(added), added) / pieces[owner]
        before = doubtful[owner] + 1
        is_new = np.insert(np.zeros(len(times), bool), before, True)
        times = np.insert(times, before, new_times)
        texels = np.insert(texels, before, texels_at(new_times), axis=0)
        doubtful = (is_new[:-1] | is_new[1:]).nonzero()[0]
    return Track(times, texels)


def _error(deformer: Deformer, differences: Floats, size: float) -> Floats:
    """For each pose, as a multiple of what is allowed."""
    weights = differences[:, : weight_texels(deformer.meshes[0].target_count)]
    of_weights = np.abs(weights).max(axis=(1, 2), initial=0)
    return np.maximum(_moves(deformer, differences) / size, of_weights) / tuning.POSE_TOLERANCE


def _moves(deformer: Deformer, differences: Floats) -> Floats:
    return np.max([mesh.farthest_move(differences) for mesh in deformer.meshes], axis=0)


def _joined(boxes: Boxes) -> tuple[Integers, Boxes]:
    """Joins neighbours while that leaves them fairly tight, since each change of a box costs a refit of the BVH."""
    girths = boxes.sum(axis=1)
    girths = np.maximum(girths, np.median(girths))  # a mesh that shrinks to nothing needs no ever smaller boxes
    edges = [0]
    joined = []
    while (start := edges[-1]) < len(boxes):
        unions = np.maximum.accumulate(boxes[start:])
        is_tight = unions.sum(axis=1) <= tuning.LOOSEST_POSE_BOX * np.minimum.accumulate(girths[start:])
        count = max(int(is_tight.sum()), 1)
        joined.append(unions[count - 1])
        edges.append(start + count)
    return np.array(edges), np.array(joined)
