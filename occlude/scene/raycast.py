"""Casts rays at a scene's triangles."""

from numpy.typing import ArrayLike

from .hits import Hit, Hits
from .node_table import NodeTable


def raycast(table: NodeTable, origin: ArrayLike, direction: ArrayLike, max_distance: float, layers: int) -> Hit | None:
    raise NotImplementedError


def raycast_many(
    table: NodeTable, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike, layers: int
) -> Hits:
    raise NotImplementedError
