"""A scene's animated models: what each plays, and when its pose is worked out on the CPU.

That is in every frame only for a model that is posed by hand, or whose clip moves nodes that carry
something. For the others it is when the game asks where a joint is.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...spatial import trs
from ...spatial.types import Box, Floats, Matrices, Matrix
from ..transforms import TransformTree
from .clips import Clip
from .clocks import Clocks
from .deformations import Deformations
from .deformed import DeformedMesh
from .model import Model, pose_together
from .tracks import track_of


class Member(NamedTuple):
    """A node of a model, with its number in the rig."""

    model: Model
    node: int


class Animator:
    """Hold the scene's lock to use it."""

    def __init__(self, tree: TransformTree) -> None:
        self._tree = tree
        self.clocks = Clocks()
        self.models: dict[Model, None] = {}
        self.members: dict[int, Member] = {}  # by row
        self._rest_boxes: dict[int, Box] = {}  # by the rows that draw a deformed mesh
        self._deformations = Deformations(tree)
        self._on_cpu: set[Model] = set()  # those that are posed whenever time advances

        # What has happened since the last `update`, which acts on all of it:
        self._has_advanced = False
        self._changed: set[Model] = set()  # whether these are on the CPU, and which tracks they use, is in doubt
        self._rebound: set[int] = set()  # rows whose deformed mesh has come, gone or got a new slot
        self._nodes_are_moved = True  # whether `move_nodes`, its first step, has been taken since the latest of those

    def add(self, model: Model) -> None:
        model.number = self.clocks.take()
        self.models[model] = None
        self.members |= {row: Member(model, node) for node, row in enumerate(model.rows.tolist()) if row}
        self._note_change(model)

    def remove_row(self, row: int) -> None:
        """A skin goes on using a joint that has been removed."""
        model, node = self.members.pop(row)
        model.rows[node] = 0
        self.set_deformed(row, None)
        self._note_change(model)
        if not model.rows.any():
            del self.models[model]
            self._on_cpu.discard(model)
            self._changed.discard(model)
            self.clocks.give_back(model.number)

    def set_deformed(self, row: int, rest_box: Box | None) -> None:
        """The row has new slots: for a deformed mesh, which has that box at rest, or else for none."""
        if self._rest_boxes.pop(row, None) is not None or rest_box is not None:
            self._rebound.add(row)
        if rest_box is not None:
            self._rest_boxes[row] = rest_box

    def note_idleness_changed(self, row: int) -> None:
        """The row has begun or ceased to carry anything."""
        self._note_change(self.members[row].model)

    def play(self, model: Model, clip: Clip | None, time: float, speed: float, loops: bool) -> None:
        if clip is not model.clip or time != self.clocks.time.item(model.number):  # a game may ask in every frame
            self._note_change(model)
        if clip is not model.clip:
            stopped = model.clip
            model.set_clip(clip)
            if stopped:
                self._move_nodes([model], stopped, model.locals[None, stopped.nodes])
        self.clocks.set(model.number, time, speed, clip.duration if clip else 0.0, loops)

    def advance(self, seconds: float) -> None:
        if self.models and self.clocks.advance(seconds):
            self._has_advanced = True
            self._nodes_are_moved = False

    def pose(self, models: Iterable[Model]) -> None:
        """Brings their poses, and their nodes' transforms, up to their clocks."""
        by_clip = defaultdict(list)
        for model in models:
            if model.clip and self._is_stale(model):
                by_clip[model.clip].append(model)
                if model.has_passing_edits:  # which end now
                    self._changed.add(model)
        for clip, alike in by_clip.items():
            times = self.clocks.time[[model.number for model in alike]]
            self._move_nodes(alike, clip, pose_together(alike, clip, times))

    def posed(self, row: int) -> Member:
        member = self.members[row]
        if self._is_stale(member.model):
            # A game that poses some models by hand is about to touch the others, and together they cost far less.
            self.pose(self._on_cpu if member.model in self._on_cpu else [member.model])
        return member

    def set_node(self, row: int, local: Matrix, values: Floats | None) -> None:
        """The game has moved a member by hand."""
        model, node = self.posed(row)
        model.set_node(node, local, trs.decompose(local) if values is None else values)
        self._note_change(model)

    def set_weights(self, row: int, weights: Floats) -> None:
        model, node = self.posed(row)
        model.set_values(model.rig.deformers[node].weights, weights)
        self._note_change(model)

    def posed_box(self, row: int, mesh: DeformedMesh) -> Box:
        """The tight one, of the vertices."""
        model, node = self.posed(row)
        positions, _ = mesh.posed(model.rig.deformers[node].texels(model.values[None], model.locals[None])[0])
        return np.concatenate([-positions.min(axis=0), positions.max(axis=0)])

    def move_nodes(self) -> None:
        """Brings the transforms of all nodes that carry something up to date."""
        if not self._nodes_are_moved:
            self._nodes_are_moved = True
            for model in self._changed:
                (self._on_cpu.add if self._needs_cpu(model) else self._on_cpu.discard)(model)
            self.pose(self._on_cpu)

    def update(self) -> None:
        """Call it before the tree passes its changes down to the objects."""
        if not (self._has_advanced or self._changed or self._rebound):
            return
        self.move_nodes()
        for row in self._rebound:
            if row in self._rest_boxes:
                model, node = self.members[row]
                self._deformations.bind(row, model, model.rig.deformers[node], self._rest_boxes[row])
                self._changed.add(model)
            else:
                self._deformations.unbind(row)
        for model in self._changed:
            if not self._needs_cpu(model):
                self._on_cpu.discard(model)
            for node in model.rig.deformers:
                self._deformations.choose_source(int(model.rows[node]))
        self._deformations.follow(self.clocks.time)
        self._rebound.clear()
        self._changed.clear()
        self._has_advanced = False

    def _note_change(self, model: Model) -> None:
        self._changed.add(model)
        self._nodes_are_moved = False

    def _is_stale(self, model: Model) -> bool:
        return model.posed_at != self.clocks.time.item(model.number)

    def _needs_cpu(self, model: Model) -> bool:
        if not (clip := model.clip):
            return False
        if model.has_own_pose or not all(track_of(model.rig, each, clip) for each in model.rig.deformers.values()):
            return True
        return any(row and row not in self._tree.idle for row in model.rows[clip.nodes].tolist())

    def _move_nodes(self, models: list[Model], clip: Clip, locals_: Matrices) -> None:
        rows = np.array([model.rows for model in models])[:, clip.nodes]
        is_there = rows != 0
        self._tree.set_locals(rows[is_there], locals_[is_there])
