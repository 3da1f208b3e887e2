"""Looks inside a renderer, for the viewer and the profiler. Unlike the renderer, it may wait for the GPU."""

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from .culler import Culler, Options
from .culling.engine import States
from .drawing.game import Callables
from .drawing.painter import Painter
from .renderer import Renderer
from .scene.arrays import NOTHING, Array, distinct
from .scene.bvh import TRIANGLES
from .scene.content import ALL_LAYERS
from .scene.nodes import Node
from .scene.style import BLENDED_MESH
from .stats import FrameStats


class Inspector:
    """Objects are given by their slots."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._table = renderer, renderer.scene._table
        self._items, self._bvh = self._table.items, self._table.items.bvh
        self._ctx = renderer._culler.context.ctx
        self._culler = Culler(self._items, self._ctx, Options("none"))
        self._scratch: moderngl.Framebuffer | None = None

    def kept(self) -> Array:
        """The objects that the last frame did not cull."""
        return self._renderer._visibility.slots()

    def states(self) -> States:
        """The nodes of the hierarchy by what the last frame did with them."""
        view = self._renderer._visibility.view
        return self._renderer._culler.engine.states(view) if view else {}

    def state_of(self, slot: int) -> str:
        ancestors = [slot]
        while parent := self._bvh.parent[ancestors[-1]]:
            ancestors.append(parent)
        return next((state for state, nodes in self.states().items() if np.isin(ancestors, nodes).any()), "visible")

    def boxes(self, nodes: Array) -> Array:
        return self._bvh.boxes[nodes]

    def node(self, slot: int) -> Node:
        return self._table.nodes[self._items.owner[slot]]

    def instance(self, slot: int) -> int:
        return self._table.copy_of(self._items.owner[slot], slot)

    def triangles(self, slots: Array) -> Array:
        return self._bvh.load[slots, TRIANGLES]

    def draw(self, slots: Array, view: ArrayLike, projection: ArrayLike, shading: str = "lit") -> None:
        """Draws just these objects. See `MeshPrograms.for_style` for the shadings."""
        culler, stats = self._culler, FrameStats("none", 0)
        with culler.frame(stats):
            if sight := culler.view(view, projection):
                game = Callables(culler.context, self._table, sight)
                painter = Painter(culler.canvas(sight, game, self._renderer.scene.light, ALL_LAYERS, shading), stats)
                painter.draw(sight.sight(slots, self._bvh.boxes))
                painter.finish()

    def owners(
        self, slots: Array, view: ArrayLike, projection: ArrayLike, size: tuple[int, int], last: bool = False
    ) -> Array:
        """Which of `slots` is nearest at each pixel, bottom row first: the first of any that tie, or the `last`."""
        target = self.bind_scratch(size)
        self.draw(slots, view, projection, "last slot" if last else "slot")
        return np.frombuffer(target.read(components=4), "<u4").reshape(size[::-1])

    def needed(self, view: ArrayLike, projection: ArrayLike, size: tuple[int, int]) -> Array:
        """Of those kept, the opaque objects that own a pixel, and the blended ones."""
        opaque, blended = self.by_opacity(self.kept())
        owners = distinct(self.owners(opaque, view, projection, size).ravel()).astype(np.intp)
        return np.concatenate([NOTHING, owners[owners > 0], blended])

    def by_opacity(self, slots: Array) -> tuple[Array, Array]:
        blended = self._items.kinds[self._items.state[slots]] == BLENDED_MESH
        return slots[~blended], slots[blended]

    def bind_scratch(self, size: tuple[int, int]) -> moderngl.Framebuffer:
        """Binds and clears a framebuffer that is not shown."""
        if self._scratch is None or self._scratch.size != size:
            self._drop_scratch()
            self._scratch = self._ctx.simple_framebuffer(size)
        self._scratch.use()
        self._scratch.clear()
        return self._scratch

    def release(self) -> None:
        self._drop_scratch()
        self._culler.release()

    def _drop_scratch(self) -> None:
        if self._scratch:
            if self._ctx.screen:  # or moderngl would later rebind the deleted one
                self._ctx.screen.use()
            for part in (self._scratch, *self._scratch.color_attachments, self._scratch.depth_attachment):
                part.release()
            self._scratch = None
