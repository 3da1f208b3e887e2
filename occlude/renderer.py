"""Draws a scene from one view."""

from typing import Self

import moderngl
from numpy.typing import ArrayLike

from .drawing.callables import Callables
from .drawing.frame_context import Look
from .frame import FramePipeline, FrameRequest
from .gl.timeline import Timeline
from .known_scene import prove_engine
from .options import EngineName, Gating, Options
from .scene.content import ALL_LAYERS, checked_layers
from .scene.graph import Scene
from .scene.instances import Instances
from .scene.locking import locked
from .scene.nodes import Node, row_of
from .spatial.types import Mask
from .stats import FrameStats, RecentStats
from .visibility import Visibility


class Renderer:
    """Make one for each view: it remembers what that view saw. Call `release` when done."""

    def __init__(
        self,
        scene: Scene,
        ctx: moderngl.Context | None = None,
        engine: EngineName = "auto",
        ring_size: int = 3,
        gating: Gating = "exact",
        *,
        layers: int = ALL_LAYERS,
        check: bool = False,
    ) -> None:
        if not isinstance(scene, Scene):
            raise TypeError(f"scene must be an occlude.Scene, not {type(scene).__name__}")
        self._scene = scene
        self._table = scene.table
        self._lock = scene.lock
        self._frame = 0
        self._recent = RecentStats()
        self.layers = layers
        # These four are for the library's own tools: the viewer, the profiler and the recorder.
        self.options = Options(engine, ring_size, gating, check)
        self.pipeline = FramePipeline(scene.updated_objects(), ctx, self.options)  # the BVH is built now, not in play
        prove_engine(self.pipeline, self.options)
        self.visibility = Visibility(self._table, self.pipeline)
        self.timeline: Timeline | None = None

    @property
    def scene(self) -> Scene:
        return self._scene

    @property
    def engine(self) -> EngineName:
        """The engine in use, also when `auto` was asked for."""
        return self.pipeline.engine.name

    @property
    def ring_size(self) -> int:
        return self.options.ring_size

    @property
    def layers(self) -> int:
        """A mask: only nodes that share a bit with it are drawn."""
        return self._layers

    @layers.setter
    def layers(self, layers: int) -> None:
        self._layers = checked_layers(layers)

    @property
    def settled_stats(self) -> FrameStats | None:
        """The statistics of the latest frame that the GPU has answered, so that nothing in them is undecided."""
        return self._recent.settled

    @locked
    def draw(self, view: ArrayLike, projection: ArrayLike, *, lod_origin: ArrayLike | None = None) -> FrameStats:
        """Draws into the bound framebuffer and viewport, against the depth that is already there.

        Levels of detail and draw distances are measured from `lod_origin`, or else from the view's camera.
        """
        self._frame += 1
        stats = FrameStats(self.engine, self._frame)
        host = Callables(self._table, self._layers)
        look = Look(self._scene.light, self._layers, fog=self._scene.fog)
        self.pipeline.draw(FrameRequest(view, projection, host, look, stats, self.timeline, lod_origin=lod_origin))
        self._recent.add(stats)
        return stats

    @locked
    def is_visible(self, node: Node) -> bool:
        """The latest known answer; for a group or instances, whether any part is visible."""
        return self.visibility.of_subtree(row_of(node, self._table, "node"))

    @locked
    def visible_instances(self, node: Instances) -> Mask:
        """One bool for each instance, with the meaning of `is_visible`."""
        return self.visibility.of_instances(row_of(node, self._table, "node"))

    @locked
    def visible_nodes(self) -> set[Node]:
        """The meshes, callables and volumes that were visible in the last frame."""
        return set(self.visibility.nodes())

    @locked
    def visibility_changes(self) -> tuple[set[Node], set[Node]]:
        """The nodes that have entered and left view since the last frame in which this was called."""
        return self.visibility.changes()

    def release(self) -> None:
        """Frees the GL objects: at once if the renderer's context is current, or else when it is next used."""
        self.pipeline.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
