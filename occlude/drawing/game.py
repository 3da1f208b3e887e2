"""How the painter has the game draw the items that are the game's own."""

from abc import ABC, abstractmethod

import numpy as np

from ..gl import enums as GL
from ..gl.context import Context
from ..scene.arrays import Array, frozen
from ..scene.nodes import Node, NodeTable
from ..scene.view import View


class Game(ABC):
    """Lives for one frame. It is called with the game's own GL state in place."""

    @abstractmethod
    def draw(self, slots: Array, queries: Array, in_order: bool) -> int:
        """Draws each item under its query, or outright where that is 0. Returns the draw calls made.

        The items come near to far, or `in_order`, which must then be kept.
        """

    @abstractmethod
    def owner_of(self, slot: int) -> object:
        """What the game knows this item as."""

    def describe(self, slot: int) -> str:
        return repr(self.owner_of(slot))

    def sequence(self, slots: Array) -> Array | None:
        """Numbers by which to order transparent items, if that is not far to near."""
        return None


class DrawCall:
    """What a node's callable is given. The matrices are read-only float32 (4, 4) arrays."""

    __slots__ = ("node", "projection", "view")

    def __init__(self, node: Node, view: Array, projection: Array) -> None:
        self.node, self.view, self.projection = node, view, projection

    @property
    def world(self) -> Array:
        return frozen(self.node._table.world[self.node._row].astype(np.float32))


class Callables(Game):
    """The nodes of a scene that draw themselves."""

    def __init__(self, context: Context, table: NodeTable, view: View) -> None:
        self._context, self._table = context, table
        self._matrices = [frozen(matrix.astype(np.float32)) for matrix in (view.view, view.projection)]

    def draw(self, slots: Array, queries: Array, in_order: bool) -> int:
        context, table, (view, projection) = self._context, self._table, self._matrices
        begin, end = context.api.BeginConditionalRender, context.api.EndConditionalRender
        current = 0
        context.in_culled_call = True
        try:
            for row, query in zip(table.items.owner[slots].tolist(), queries.tolist(), strict=True):
                if query != current:
                    if current:
                        end()
                    if current := query:
                        begin(query, GL.QUERY_WAIT)
                node = table.nodes.get(row)  # an earlier callable may have removed it
                if node and callable(function := node._content.drawable):
                    function(DrawCall(node, view, projection))
        finally:
            context.in_culled_call = False
            if current:
                end()
        return len(slots)

    def run(self, nodes: list[Node]) -> None:
        """Calls nodes that are never culled."""
        for node in nodes:
            if callable(function := node._content.drawable):
                function(DrawCall(node, *self._matrices))

    def owner_of(self, slot: int) -> object:
        return self._table.nodes.get(self._table.items.owner[slot])
