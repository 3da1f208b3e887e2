"""Keeps the pose and the box of each deformed object up to date."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from ...spatial.arrays import grown
from ...spatial.types import Box, Floats, Integers, Mask
from ..transforms import TransformTree
from .deformed import DeformedMesh
from .model import Model
from .rig import Deformer
from .sample_index import Placed, SampleIndex
from .tracks import Track, track_of


@dataclass(eq=False)
class _Object:
    """A deformed object. It follows a track, or else has texels of its own, which the CPU writes."""

    row: int
    entry: int
    model: Model
    deformer: Deformer
    mesh: DeformedMesh
    rest_box: Box  # of the vertices in the file's own pose
    track: Track | None = None
    tracks: dict[Track, Placed] = field(default_factory=dict)  # all that it has used, so that a change uploads nothing
    own_texels: int | None = None
    written: int = -1  # the version of the model's pose that those hold


class Deformations:
    """Its methods write to the object table, so they are for the update of a scene."""

    def __init__(self, tree: TransformTree) -> None:
        self._tree = tree
        self._poses = tree.objects.poses
        self._index = SampleIndex(self._poses)
        self._by_row: dict[int, _Object] = {}
        self._by_entry: dict[int, _Object] = {}
        self._without_track: set[_Object] = set()
        # For each entry:
        self._has_track: Mask = np.zeros(0, bool)
        self._model: Integers = np.zeros(0, np.intp)
        self._first_second: Floats = np.zeros(0)
        self._box_span: Integers = np.zeros((0, 2), np.intp)  # the starts of the samples between which its box holds

    def bind(self, row: int, model: Model, deformer: Deformer, rest_box: Box) -> None:
        """Call it whenever the row has new slots, and `choose_source` after it."""
        objects = self._tree.objects
        slot = int(self._tree.slots_of(row)[0])
        mesh = objects.deformed_mesh(slot)
        first_vertex = self._poses.acquire(mesh, mesh.vertex_texels)
        old = self._by_row.get(row)
        tracks = {track: self._index.acquire(track) for track in old.tracks} if old and old.model is model else {}
        self.unbind(row)
        entry = self._poses.take_entry()
        if entry >= len(self._model):
            for name in ("_has_track", "_model", "_first_second", "_box_span"):
                setattr(self, name, grown(getattr(self, name), len(self._poses.entries)))
        self._by_row[row] = self._by_entry[entry] = _Object(row, entry, model, deformer, mesh, rest_box, tracks=tracks)
        self._model[entry] = model.number
        objects.set_pose_header(slot, (entry, first_vertex, mesh.set_count, mesh.target_count))

    def unbind(self, row: int) -> None:
        if each := self._by_row.pop(row, None):
            del self._by_entry[each.entry]
            self._without_track.discard(each)
            self._has_track[each.entry] = False
            self._poses.free_entry(each.entry)
            self._poses.release(each.mesh)
            if each.own_texels is not None:
                self._poses.release(each)
            for track in each.tracks:
                self._index.release(track)

    def choose_source(self, row: int) -> None:
        """A track serves unless the model has been posed by hand."""
        if not (each := self._by_row.get(row)):
            return
        model = each.model
        each.track = track = None if model.has_own_pose else track_of(model.rig, each.deformer, model.clip)
        self._has_track[each.entry] = track is not None
        if track is None:
            self._without_track.add(each)
            each.written = -1
            return
        self._without_track.discard(each)
        if track not in each.tracks:
            each.tracks[track] = self._index.acquire(track)
        self._first_second[each.entry] = each.tracks[track].first_second
        self._box_span[each.entry] = 0

    def follow(self, times: Floats) -> None:
        """Takes each model's time. Models with objects that have no track must be posed."""
        if self._by_row:
            self._follow_tracks(times)
            self._write_own_texels()
            self._poses.commit()

    def _follow_tracks(self, times: Floats) -> None:
        entries = self._has_track.nonzero()[0]
        earlier, later, share = self._index.find(self._first_second[entries] + times[self._model[entries]])
        self._poses.set_entries(entries, earlier, later, share)
        first, last = self._box_span[entries].T
        has_left = (earlier < first) | (earlier >= last)
        for entry, start in zip(entries[has_left].tolist(), earlier[has_left].tolist(), strict=True):
            self._take_next_box(self._by_entry[entry], start)

    def _take_next_box(self, each: _Object, sample_start: int) -> None:
        track = each.track
        assert track
        first_texel, size = each.tracks[track].first_texel, track.texels.shape[1]
        first, last, box = track.span(each.mesh, (sample_start - first_texel) // size)
        self._box_span[each.entry] = first_texel + first * size, first_texel + last * size
        if each.model.clip is None:
            box = each.rest_box + track.rounding(each.mesh)
        self._set_box(each, box)

    def _write_own_texels(self) -> None:
        alike = defaultdict(list)
        for each in self._without_track:
            if each.written != each.model.version:
                each.written = each.model.version
                alike[each.deformer, each.mesh].append(each)
        for (deformer, mesh), objects in alike.items():
            models = [each.model for each in objects]
            texels = deformer.texels(np.array([m.values for m in models]), np.array([m.locals for m in models]))
            for each, box, own in zip(objects, mesh.boxes(texels), texels, strict=True):
                if each.own_texels is None:
                    each.own_texels = self._poses.acquire(each, own.copy)
                self._set_box(each, box)
            starts = np.array([each.own_texels for each in objects])
            self._poses.write(starts, texels)
            self._poses.set_entries(np.array([each.entry for each in objects]), starts, starts, np.zeros(len(objects)))

    def _set_box(self, each: _Object, box: Box) -> None:
        self._poses.boxes[each.entry] = box
        self._tree.dirty.add(each.row)
