"""One copy of a rig in a scene, and the pose that it is in."""

import copy
import math
from collections.abc import Sequence

import numpy as np

from ...spatial import trs
from ...spatial.types import Floats, Integers, Mask, Matrix
from .clips import Clip
from .rig import Rig


class Model:
    """Its pose is worked out only when something needs it: see `pose_together`.

    What is set by hand lasts, except where the clip sets it: there it holds until the clip's time changes.
    """

    def __init__(self, rig: Rig, rows: Integers) -> None:
        self.rig = rig
        self.rows = rows  # in the scene, of each of the rig's nodes; 0 for one that is not there
        self.number = -1  # among the scene's clocks
        self.clip: Clip | None = None
        self.values = rig.rest_values.copy()
        self.locals = rig.rest_locals.copy()
        self.posed_at = 0.0  # the time in the clip that those two are right for
        self.version = 0  # rises when they change
        self._base = rig.rest_values.copy()  # the values where no clip sets them
        self._has_lasting_edits = False
        self.has_passing_edits = False

    @property
    def has_own_pose(self) -> bool:
        """Whether its meshes are shaped otherwise than by its clip alone."""
        return self._has_lasting_edits or self.has_passing_edits

    def copy(self) -> "Model":
        other = copy.copy(self)
        other.rows = self.rows.copy()
        other.values, other.locals, other._base = self.values.copy(), self.locals.copy(), self._base.copy()
        return other

    def set_clip(self, clip: Clip | None) -> None:
        """What the last clip moved goes back to where it was before."""
        if self.clip:
            self.values = self._base.copy()
            self.locals[self.clip.nodes] = self.rig.transforms(self.values[None], self.clip.nodes)[0]
        self.clip = clip
        self.posed_at = math.nan if clip else 0.0
        self.has_passing_edits = False
        self._review_edits()

    def set_node(self, node: int, local: Matrix, values: Floats) -> None:
        """The model must be posed."""
        self.locals[node] = local
        self.set_values(slice(node * trs.SIZE, (node + 1) * trs.SIZE), values)

    def set_values(self, columns: slice, values: Floats) -> None:
        """The model must be posed."""
        self.values[columns] = values
        is_set_by_clip = self._set_by_clip()[columns]
        self._base[columns] = np.where(is_set_by_clip, self._base[columns], values)
        if is_set_by_clip.any() and self.rig.shapes_meshes[columns].any():
            self.has_passing_edits = True
        self._review_edits()

    def _set_by_clip(self) -> Mask:
        is_set = np.zeros(len(self.values), bool)
        if self.clip:
            is_set[self.clip.columns] = True
        return is_set

    def _review_edits(self) -> None:
        rig = self.rig
        is_moved = rig.in_skeleton & _differs(self.locals, rig.rest_locals).any(axis=(1, 2))
        is_changed = rig.shapes_meshes & ~self._set_by_clip() & _differs(self._base, rig.rest_values)
        if self.clip:
            is_moved[self.clip.nodes] = False
        self._has_lasting_edits = bool(is_moved.any() or is_changed.any())
        self.version += 1


def pose_together(models: Sequence[Model], clip: Clip, times: Floats) -> Floats:
    """Poses models that play the same clip. Returns the transforms of its nodes, (models, nodes, 4, 4)."""
    values = np.array([model._base for model in models])
    values[:, clip.columns] = clip.sample(times)
    locals_ = models[0].rig.transforms(values, clip.nodes)
    for model, own_values, own_locals, time in zip(models, values, locals_, times.tolist(), strict=True):
        model.values[:] = own_values
        model.locals[clip.nodes] = own_locals
        model.posed_at = time
        model.version += 1
        model.has_passing_edits = False
    return locals_


def _differs(values: Floats, others: Floats) -> Mask:
    """By more than taking a matrix apart and putting it together again would explain."""
    return np.abs(values - others) > 1e-9 * (1 + np.abs(others))
