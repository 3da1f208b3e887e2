"""Looks inside a renderer, for the viewer and the profiler. Unlike the renderer, it may wait for the GPU."""

from typing import Self

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from . import tuning
from .culling.box_tests import BoxTests
from .culling.engine import NodesByState
from .drawing.callables import Callables
from .drawing.frame_context import Look, Spent
from .drawing.glsl import Shading
from .frame import FramePipeline, FrameRequest
from .gl.blocking_reads import query_passed
from .options import Options
from .renderer import Renderer
from .scene.clusters import Cluster
from .scene.content import ALL_LAYERS
from .scene.mesh import Mesh
from .scene.nodes import Node
from .scene.style import Kind
from .spatial.arrays import NOTHING, distinct
from .spatial.bvh import TRIANGLES
from .spatial.types import Boxes, Bytes, Floats, Integers, Mask, NodeIds, Slots, Vector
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

    def drawn(self) -> Slots:
        """Like `kept`, but by the last frame's own answers. The GPU must have finished that frame.

        An object that the frame drew and then found hidden is left out.
        """
        pipeline = self._renderer.pipeline
        assert pipeline.frustum is not None
        with pipeline.context.borrowed():
            pipeline.engine.poll()
            chosen_by_gpu = pipeline.engine.drawn_by_gpu()
        kept = np.concatenate([pipeline.engine.visible(pipeline.frustum), self._bvh.never_culled])
        if len(chosen_by_gpu):  # what the CPU knows of opaque meshes is a frame older
            kept = np.concatenate([kept[self._objects.kinds_of(kept) != Kind.MESH], self._bvh.never_culled])
        slots = distinct(np.concatenate([kept, chosen_by_gpu]))
        return slots[self._objects.in_range(slots, pipeline.frustum.view.lod_origin)]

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

    def rows(self, slots: Slots) -> Integers:
        """A number for each object, which those of one node share."""
        return self._objects.owner[slots]

    def mesh(self, slot: int) -> Mesh:
        return self._objects.mesh_of(slot)

    def are_clusters(self, slots: Slots) -> Mask:
        _, first, mesh_of_slot = np.unique(self._objects.mesh[slots], return_index=True, return_inverse=True)
        return np.array([isinstance(self.mesh(slot), Cluster) for slot in slots[first]], bool)[mesh_of_slot]

    def share_facing_away(self, slot: int, eye: Vector) -> float:
        """Of an object's triangles, those that GL drops as back faces."""
        mesh = self.mesh(slot)
        if mesh.mode != "triangles" or self.node(slot).material.double_sided:
            return 0.0
        # In the mesh's own space, a mirroring transform needs no care.
        columns = self._objects.records[slot, :3].astype(float)
        local_eye = np.linalg.pinv(columns[:, :3]) @ (eye - columns[:, 3])
        a, b, c = mesh.positions[mesh.indices].transpose(1, 0, 2)
        return float(((np.cross(b - a, c - a) * (local_eye - a)).sum(axis=1) <= 0).mean())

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

    def needed(self, slots: Slots, view: ArrayLike, projection: ArrayLike, size: tuple[int, int]) -> Slots:
        """Of `slots`, the opaque objects that own a pixel, and the blended ones."""
        opaque, blended = self.by_opacity(slots)
        owners = distinct(self.owners(opaque, view, projection, size).ravel()).astype(np.intp)
        return np.concatenate([NOTHING, owners[owners > 0], blended])

    def boxes_show(self, slots: Slots) -> Mask:
        """Whose boxes a test would keep, in the renderer's latest view and against the depth that `needed` left."""
        context = self._pipeline.context
        frustum = self._renderer.pipeline.frustum
        assert frustum is not None
        inside, shows = frustum.classify(self.boxes(slots))  # a box that the near plane may cut is always kept
        testable = np.flatnonzero(inside & ~shows)
        for first in range(0, len(testable), tuning.MOST_QUERIES_PER_FRAME):
            these = testable[first : first + tuning.MOST_QUERIES_PER_FRAME]
            with context.borrowed():
                tests: BoxTests[None] = BoxTests(context, ring_size=1)
                queries = tests.issue(frustum, self.boxes(slots[these]), None, None, Spent())
                shows[these] = [query_passed(context, name) for name in queries.names]
                tests.release()
        return shows

    def picture(
        self,
        slots: Slots,
        view: ArrayLike,
        projection: ArrayLike,
        size: tuple[int, int],
        background: tuple[int, int, int],
    ) -> Bytes:
        """Of just these objects, on those bytes of colour: (height, width, 3), top row first."""
        target = self.bind_scratch(size)
        red, green, blue = np.divide(background, 255)
        target.clear(red, green, blue)
        self.draw(slots, view, projection)
        self._ctx.finish()
        return np.frombuffer(target.read(), np.uint8).reshape(size[1], size[0], 3)[::-1]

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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _drop_scratch(self) -> None:
        if self._scratch:
            if self._ctx.screen:  # or moderngl would later rebind the deleted one
                self._ctx.screen.use()
            for part in (self._scratch, *self._scratch.color_attachments, self._scratch.depth_attachment):
                part.release()
            self._scratch = None
