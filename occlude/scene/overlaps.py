"""Finds the nodes that reach into a box."""

from numpy.typing import ArrayLike

from .node_table import NodeTable
from .nodes import Node


def overlapping(table: NodeTable, low: ArrayLike, high: ArrayLike, layers: int) -> list[Node]:
    raise NotImplementedError
