"""Turns what nodes are to draw into objects."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from ..spatial import trs
from ..spatial.types import Floats, Integers, Matrices, Matrix, Vector
from .animation.animator import Animator
from .churn import Churn
from .clusters import parts_of, would_split
from .content import NO_CONTENT, Content, Drawable
from .mesh import Mesh
from .style import Style
from .transforms import TransformTree

if TYPE_CHECKING:
    from .nodes import Node

_LEFT_WHOLE = (
    "a large mesh is culled as a whole, because its shader may move vertices: "
    "say how far with Shader(..., displacement=...), and it is culled in parts"
)


class NodeTable(TransformTree):
    """A transform tree that knows each row's handle and content. Hold `lock` to use it."""

    def __init__(self) -> None:
        super().__init__()
        self.nodes: dict[int, Node] = {}
        self.contents: dict[int, Content] = {}
        self.data: dict[int, Floats] = {}  # of the rows that have some, and no crowd
        self.passes: dict[int, Node] = {}  # the callables that are never culled, oldest first
        self._as_drawn: dict[int, tuple[Node, Drawable | None]] = {}  # rows that were edited during a frame
        self._churn = Churn()
        self.animator = Animator(self)
        # Transforms as they were assigned. A matrix forgets its rotation at scale 0, and which axis is mirrored.
        self.trs: dict[int, Floats] = {}

    def as_drawn(self, row: int) -> tuple[Node, Drawable | None]:
        """The row's node and what it draws, as they were when the frame began."""
        return self._as_drawn.get(row) or (self.nodes[row], self.contents[row].drawable)

    def attach(self, row: int, node: Node) -> None:
        self.nodes[row] = node
        self.contents[row] = NO_CONTENT

    def remove_nodes(self, top: int) -> list[Node]:
        """Removes the row and all below it."""
        nodes = []
        for row in self.remove(top):
            self._drop_content(row, keeps_mesh=False)
            self.passes.pop(row, None)
            self.data.pop(row, None)
            self.trs.pop(row, None)
            if row in self.animator.members:
                self.animator.remove_row(row)
            del self.contents[row]
            nodes.append(self.nodes.pop(row))
        return nodes

    def local_of(self, row: int) -> Matrix:
        """Unlike `local`, it is up to date for an animated node. It is a view."""
        if row in self.animator.members:
            self.animator.posed(row)
        return self.local[row]

    def known_trs(self, row: int) -> Floats | None:
        """The ten numbers of its transform, unless only its matrix is known. It may be a view."""
        if row not in self.animator.members:
            return self.trs.get(row)
        model, node = self.animator.posed(row)
        return model.values[node * trs.SIZE : (node + 1) * trs.SIZE]

    def set_local(self, row: int, local: Matrix, values: Floats | None = None) -> None:
        """`values` are the same transform as ten numbers."""
        if row in self.animator.members:
            self.animator.set_node(row, local, values)
        elif values is not None:
            self.trs[row] = values
        else:
            self.trs.pop(row, None)
        super().set_local(row, local)

    def set_position(self, row: int, position: Vector) -> None:
        local = self.local_of(row).copy()
        local[3, :3] = position
        if (values := self.known_trs(row)) is not None:
            values = values.copy()
            values[trs.TRANSLATION] = position
        self.set_local(row, local, values)

    def world_of(self, row: int) -> Matrix:
        if members := self.animator.members:
            above = row
            models = set()
            while above:
                if above in members:
                    models.add(members[above].model)
                above = self.parent.item(above)
            self.animator.pose(models)
        return super().world_of(row)

    def nodes_below(self, row: int) -> list[Node]:
        return [self.nodes[child] for child in self.children.get(row, ())]

    def prepare(self, content: Content, worlds: Matrices, replacing: int = 0) -> None:
        """Splits its meshes, which are then remembered. It needs no lock, so a worker holds up no frame with it."""
        if content.is_splittable and not self._leaves_whole(content, replacing):
            self._parts(content, worlds)
        elif content.has_unbounded_shader and isinstance(mesh := content.drawable, Mesh):
            shader = content.material.shader
            if shader and not shader.needs_whole_mesh and would_split(mesh, worlds, self.objects.count):
                warnings.warn(_LEFT_WHOLE, stacklevel=1)  # from one line, so that Python shows it once

    def worlds_of(self, row: int) -> Matrices:
        """Those of its objects, without their translations."""
        turn = self.world_of(row)[:3, :3]
        crowd = self.crowds.get(row)
        return crowd.transforms.take(crowd.places, axis=0)[:, :3] @ turn if crowd else turn[None]

    def set_content(self, row: int, content: Content, resized: bool = False) -> None:
        old = self.contents[row]
        levels = content.levels
        is_splittable = content.is_splittable
        is_remade = resized or levels != old.levels or is_splittable != old.is_splittable
        leaves_whole = is_remade and is_splittable and self._leaves_whole(content, row)
        self._drop_content(row, keeps_mesh=not is_remade)
        self.contents[row] = content
        self.set_has_content(row, content.drawable is not None or content.box is not None)
        if is_remade:
            self.animator.set_deformed(row, content.rest_box)
            splits = is_splittable and not leaves_whole
            self.set_parts(row, self._parts(content, self.worlds_of(row)) if splits else levels)
            if is_splittable:
                self._churn.note_added(row, leaves_whole)
        self.paint(row)
        if is_remade or content.box is not old.box or content.padding != old.padding:
            self.set_box(row, content.box, content.padding)
        else:  # only colours or data have changed, which nothing below depends on
            self.objects.bvh.touch(self.slots_of(row))
        if content.is_pass:
            self.passes[row] = self.nodes[row]
        else:
            self.passes.pop(row, None)

    def paint(self, row: int, places: Integers | None = None) -> None:
        """Gives its objects their colours and data: for a crowd, those at `places`, or all."""
        rgba = self.contents[row].material.rgba
        crowd = self.crowds.get(row)
        if crowd is None:
            self.objects.paint(self.slots_of(row), rgba, self.data.get(row))
            return
        places = crowd.places if places is None else places
        if crowd.tints is not None:
            rgba = np.rint(crowd.tints[places] * (rgba / 255))
        self.objects.paint(crowd.slots_at(places), rgba, None if crowd.data is None else crowd.data[places])

    @contextmanager
    def edits_paused(self) -> Iterator[None]:
        with self.lock:
            if not self._frames_in_progress:
                self._as_drawn.clear()
                self._begin_frame()
            with super().edits_paused():
                yield

    def _idleness_changed(self, row: int) -> None:
        if row in self.animator.members:
            self.animator.note_idleness_changed(row)

    def _before_placing(self) -> None:
        self.animator.update()

    def _begin_frame(self) -> None:
        """At most one mesh is split in a frame."""
        self._churn.frame += 1
        if row := self._churn.take_survivor():
            self.set_parts(row, self._parts(self.contents[row], self.worlds_of(row)))
            self.paint(row)

    def _leaves_whole(self, content: Content, row: int) -> bool:
        """Only a new mesh can be short-lived: a new material keeps the clusters."""
        is_new = content.drawable is not self.contents.get(row, NO_CONTENT).drawable or self._churn.is_unsplit(row)
        return is_new and isinstance(content.drawable, Mesh) and self._churn.is_short_lived(content.drawable, row)

    def _drop_content(self, row: int, keeps_mesh: bool) -> None:
        if self._frames_in_progress:
            self._as_drawn[row] = self.as_drawn(row)
        old = self.contents[row]
        if not keeps_mesh and old.is_splittable and isinstance(old.drawable, Mesh):
            self._churn.note_dropped(row, old.drawable)

    def _parts(self, content: Content, worlds: Matrices) -> list[tuple[Mesh, Style]]:
        return [(part, style) for mesh, style in content.levels for part in parts_of(mesh, worlds, self.objects.count)]
