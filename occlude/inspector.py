"""Looks inside a renderer, for the viewer and the profiler. Unlike the renderer, it may wait for the GPU."""

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from .culling.engine import NodesByState
from .drawing.callables import Callables
from .drawing.frame_context import Look
from .drawing.glsl import Shading
from .frame import FramePipeline, FrameRequest
from .options import Options
from .renderer import Renderer
from .scene.content import ALL_LAYERS
from .scene.nodes import Node
from .scene.style import Kind
from .spatial.arrays import NOTHING, distinct
from .spatial.bvh import TRIANGLES
from .spatial.types import Boxes, Floats, NodeIds, Slots
from .stats import FrameStats


class Inspector:
    """A view of one renderer, in which objects are given by their slots."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._table = renderer.scene.table
        self._objects = self._table.objects
        self._bvh = self._objects.bvh
        self._ctx = renderer.pipeline.context.ctx
        self._pipeline = FramePipeline(self._objects, self._ctx, Options("none"))
        self._scratch: moderngl.Framebuffer | None = None

    def kept(self) -> Slots:
        """The objects that the last frame did not cull."""
        return self._renderer.visibility.slots()

    def all_objects(self) -> Slots:
        """Those that are shown and may be culled."""
        return self._bvh.leaves(self._bvh.roots)

    def states(self) -> NodesByState:
        """The nodes of the BVH by what the last frame did with them."""
        pipeline = self._renderer.pipeline
        return pipeline.engine.states(pipeline.frustum) if pipeline.frustum else {}

    def state_of(self, slot: int) -> str:
        ancestors = [slot]
        while parent := self._bvh.parent[ancestors[-1]]:
            ancestors.append(parent)
        return next((state for state, nodes in self.states().items() if np.isin(ancestors, nodes).any()), "visible")

    def boxes(self, nodes: NodeIds) -> Boxes:
        return self._bvh.boxes[nodes]

    def node(self, slot: int) -> Node:
        return self._table.nodes[self._objects.owner[slot]]

    def instance(self, slot: int) -> int:
        return self._table.copy_of(self._objects.owner[slot], slot)

    def triangles(self, slots: Slots) -> Floats:
        return self._bvh.load[slots, TRIANGLES]

    def draw(self, slots: Slots, view: ArrayLike, projection: ArrayLike, shading: Shading = "lit") -> None:
        """Draws just these objects."""
        host = Callables(self._table, ALL_LAYERS)
        look = Look(self._renderer.scene.light, ALL_LAYERS, shading, self._renderer.scene.fog)
        self._pipeline.draw(FrameRequest(view, projection, host, look, FrameStats("none", 0), only=slots))

    def owners(
        self, slots: Slots, view: ArrayLike, projection: ArrayLike, size: tuple[int, int], last: bool = False
    ) -> Slots:
        """Which of `slots` is nearest at each pixel, bottom row first: the first of any that tie, or the `last`."""
        target = self.bind_scratch(size)
        self.draw(slots, view, projection, "last slot" if last else "slot")
        self._ctx.finish()
        return np.frombuffer(target.read(components=4), "<u4").reshape(size[::-1])

    def needed(self, view: ArrayLike, projection: ArrayLike, size: tuple[int, int]) -> Slots:
        """Of those kept, the opaque objects that own a pixel, and the blended ones."""
        opaque, blended = self.by_opacity(self.kept())
        owners = distinct(self.owners(opaque, view, projection, size).ravel()).astype(np.intp)
        return np.concatenate([NOTHING, owners[owners > 0], blended])

    def by_opacity(self, slots: Slots) -> tuple[Slots, Slots]:
        blended = self._objects.kinds_of(slots) == Kind.BLENDED_MESH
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
        self._pipeline.release()

    def _drop_scratch(self) -> None:
        if self._scratch:
            if self._ctx.screen:  # or moderngl would later rebind the deleted one
                self._ctx.screen.use()
            for part in (self._scratch, *self._scratch.color_attachments, self._scratch.depth_attachment):
                part.release()
            self._scratch = None
