"""Copies the nodes of one scene into another. Meshes and materials are shared."""

from dataclasses import replace
from typing import NamedTuple

from ..spatial.types import Floats, Matrices, Matrix
from .content import Content
from .crowd import Crowd
from .instances import Instances
from .node_table import NodeTable
from .nodes import Node


class Blueprint(NamedTuple):
    """One node, apart from any scene."""

    row: int
    parent: int
    name: str | None
    local: Matrix
    visible: bool
    content: Content
    data: Floats | None
    crowd: Crowd | None
    worlds: Matrices  # of its objects, without their translations


def blueprints_of(table: NodeTable) -> list[Blueprint]:
    """Parents come before their children."""
    with table.lock:
        return [
            Blueprint(
                row,
                int(table.parent[row]),
                table.nodes[row].name,
                table.local[row].copy(),
                bool(table.visible[row]),
                table.contents[row],
                table.data.get(row),
                table.crowds[row].copy() if row in table.crowds else None,
                table.worlds_of(row),
            )
            for row in table.subtree([0])
            if row
        ]


def build(blueprints: list[Blueprint], table: NodeTable, top: int, layers: int | None) -> None:
    """Makes them below the row `top`, on these layers or else on their own. Hold the table's lock."""
    rows = {0: top}
    for each in blueprints:
        rows[each.row] = row = table.add(rows[each.parent], each.local, each.visible)
        (Instances if each.crowd else Node)(table, row, each.name)
        if each.crowd:
            table.set_crowd(row, each.crowd)
        if each.data is not None:
            table.data[row] = each.data
        table.set_content(row, each.content if layers is None else replace(each.content, layers=layers))
