"""Copies the nodes of one scene into another. Meshes and materials are shared."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..spatial.matrices import IDENTITY
from ..spatial.types import Floats, Matrices, Matrix
from .content import NO_CONTENT, Content
from .crowd import Crowd
from .instances import Instances
from .node_table import NodeTable
from .nodes import Node


class Blueprint(NamedTuple):
    """One node, apart from any scene."""

    row: int
    parent: int
    name: str | None
    user: object
    local: Matrix
    trs: Floats | None
    visible: bool
    content: Content
    data: Floats | None
    crowd: Crowd | None
    worlds: Matrices  # of its objects, without their translations, if its mesh may be split


class Blueprints:
    """All of a scene as it is now."""

    def __init__(self, table: NodeTable) -> None:
        with table.lock:
            animator = table.animator
            animator.pose(animator.models)
            self.nodes = [_blueprint(table, row) for row in table.subtree([0]) if row]  # parents come first
            self._models = [(model.copy(), animator.clocks.read(model.number)) for model in animator.models]

    def build(self, table: NodeTable, top: int, layers: int | None) -> None:
        """Makes them once, below the row `top`, on these layers. Hold the table's lock.

        Without `layers`, those on the default layer take those of `top`, and the others keep their own.
        """
        of_top = table.contents[top].layers
        rows = {0: top}
        for each in self.nodes:
            rows[each.row] = row = table.add(rows[each.parent], each.local, each.visible)
            (Instances if each.crowd else Node)(table, row, each.name).user = each.user
            if each.crowd:
                table.set_crowd(row, each.crowd)
            if each.data is not None:
                table.data[row] = each.data
            if each.trs is not None:
                table.trs[row] = each.trs
            is_kept = of_top == each.content.layers or (layers is None and each.content.layers != NO_CONTENT.layers)
            table.set_content(row, each.content if is_kept else replace(each.content, layers=of_top))
        for model, (time, speed, loops) in self._models:
            model.rows = np.array([rows[row] if row else 0 for row in model.rows.tolist()])
            table.animator.add(model)
            table.animator.play(model, model.clip, time, speed, loops)


def _blueprint(table: NodeTable, row: int) -> Blueprint:
    content = table.contents[row]
    return Blueprint(
        row,
        int(table.parent[row]),
        table.nodes[row].name,
        table.nodes[row]._user,
        table.local[row].copy(),
        table.trs.get(row),
        bool(table.visible[row]),
        content,
        table.data.get(row),
        table.crowds[row].copy() if row in table.crowds else None,
        table.worlds_of(row) if content.is_splittable_but_for_shader else IDENTITY[None, :3, :3],
    )
