"""A pyglet Batch that tells a `BatchDrawer` of its edits, and is drawn by it."""

from typing import Any

import moderngl
from pyglet.graphics import Batch, Group

from ...options import Options
from .drawer import BatchDrawer
from .internals import require


class ReportingBatch(Batch):  # type: ignore[misc]
    """It adds only the name `occlude_drawer`, so that it can be slipped under a game's own class of batches."""

    def __init__(self, ctx: moderngl.Context | None = None, options: Options | None = None) -> None:
        super().__init__()
        require(self, "group_map", "group_children", "top_groups", "_draw_list_dirty")
        require(Group(), "_order", "_visible", "_assigned_batches")
        self.occlude_drawer = BatchDrawer(self, ctx, options or Options("queries"))

    def draw(self) -> None:
        self.occlude_drawer.draw(None, None, None)

    def invalidate(self) -> None:
        super().invalidate()
        self.occlude_drawer.contents.tree.invalidate()

    def get_domain(self, indexed: bool, instanced: bool, mode: int, group: Any, attributes: dict[str, Any]) -> Any:
        domain = super().get_domain(indexed, instanced, mode, group, attributes)
        self.occlude_drawer.contents.note_domain(group, domain, mode, instanced)
        return domain

    def _update_draw_list(self) -> None:
        """Only `Batch.draw` calls this. It must find nothing left to drop that the tree does not know of."""
        self.occlude_drawer.contents.prune()
        self.occlude_drawer.obstacles = None
        super()._update_draw_list()
