"""The nodes of a scene that draw themselves."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial

import numpy as np

from ..gl.context import Context
from ..scene.node_table import NodeTable
from ..scene.nodes import Node
from ..spatial.arrays import frozen
from ..spatial.types import Matrix, QueryNames, Slots
from ..spatial.view import View
from .host_draws import HostDraws


class DrawCall:
    """What a node's callable is given. The matrices are read-only float32 (4, 4) arrays."""

    __slots__ = ("_row", "_table", "node", "projection", "view")

    def __init__(self, node: Node, view: Matrix, projection: Matrix, table: NodeTable, row: int) -> None:
        self.node = node
        self.view = view
        self.projection = projection
        self._table = table
        self._row = row

    @property
    def world(self) -> Matrix:
        return frozen(self._table.world[self._row].astype(np.float32))


class Callables(HostDraws):
    """A scene's side of one frame, for a renderer with these layers."""

    def __init__(self, table: NodeTable, layers: int) -> None:
        self._table = table
        self._layers = layers
        self._passes: list[tuple[int, int]] = []  # order and row, as they were when the frame began

    @property
    def draws_in_frame_state(self) -> bool:
        return True

    def edits_paused(self) -> AbstractContextManager[None]:
        return self._table.edits_paused()

    def accept(self, view: View) -> bool:
        table = self._table
        self._view = view
        shown = (row for row, node in table.passes.items() if table.shown[row] and node.layers & self._layers)
        self._passes = sorted(((table.nodes[row].order, row) for row in shown), key=lambda entry: entry[0])
        return True

    def passes_before(self) -> Sequence[Callable[[], object]]:
        return [partial(self._call, row) for order, row in self._passes if order < 0]

    def passes_after(self) -> Sequence[Callable[[], object]]:
        return [partial(self._call, row) for order, row in self._passes if order >= 0]

    def draw(self, context: Context, slots: Slots, queries: QueryNames, in_order: bool) -> int:
        table = self._table
        use_predicate = context.conditional.use
        for row, query in zip(table.objects.owner[slots].tolist(), queries.tolist(), strict=True):
            use_predicate(query)
            self._call(row)
        return len(slots)

    def owner_of(self, slot: int) -> object:
        return self._table.as_drawn(int(self._table.objects.owner[slot]))[0]

    @cached_property
    def _matrices(self) -> tuple[Matrix, Matrix]:
        return frozen(self._view.matrix.astype(np.float32)), frozen(self._view.lens.projection.astype(np.float32))

    def _call(self, row: int) -> None:
        node, function = self._table.as_drawn(row)
        if callable(function):
            function(DrawCall(node, *self._matrices, self._table, row))
