"""Draws a scene from one view."""

from typing import Self

import moderngl
from numpy.typing import ArrayLike

from .culler import Culler, Options
from .culling.visibility import Visibility
from .drawing.game import Callables
from .gl.timeline import Timeline
from .scene.arrays import Array
from .scene.content import ALL_LAYERS, checked_layers
from .scene.graph import Scene
from .scene.nodes import Instances, Node
from .scene.view import View
from .stats import FrameStats


class Renderer:
    """Make one for each view: it remembers what that view saw. Call `release` when done."""

    def __init__(
        self,
        scene: Scene,
        ctx: moderngl.Context | None = None,
        engine: str = "auto",
        ring_size: int = 3,
        gating: str = "exact",
        *,
        layers: int = ALL_LAYERS,
        check: bool = False,
    ) -> None:
        if not isinstance(scene, Scene):
            raise TypeError(f"scene must be an occlude.Scene, not {type(scene).__name__}")
        self._scene, self._table = scene, scene._table
        self._options = Options(engine, ring_size, gating, check)
        self.layers = layers
        self._table.update()  # builds the hierarchy now, while a game is loading, and not in its first frame
        self._culler = Culler(self._table.items, ctx, self._options)
        self._frame = 0
        self._timeline: Timeline | None = None
        self._visibility = Visibility(self._table, self._culler.engine)

    @property
    def scene(self) -> Scene:
        return self._scene

    @property
    def engine(self) -> str:
        """The engine in use, also when `auto` was asked for."""
        return self._options.engine

    @property
    def ring_size(self) -> int:
        return self._options.ring_size

    @property
    def layers(self) -> int:
        """A mask: only nodes that share a bit with it are drawn."""
        return self._layers

    @layers.setter
    def layers(self, layers: int) -> None:
        self._layers = checked_layers(layers)

    def draw(self, view: ArrayLike, projection: ArrayLike) -> FrameStats:
        """Draws into the bound framebuffer and viewport, against the depth that is already there."""
        self._frame += 1
        stats = FrameStats(self.engine, self._frame)
        with self._culler.frame(stats, self._timeline):
            self._table.update()
            self._table.readers += 1
            try:
                if sight := self._culler.view(view, projection):
                    self._draw(sight, stats)
            finally:
                self._table.readers -= 1
        return stats

    def is_visible(self, node: Node) -> bool:
        """The latest known answer; for a group or instances, whether any part is visible."""
        return self._visibility.any_below(self._table.row_of(node, "node"))

    def visible_instances(self, node: Instances) -> Array:
        """One bool for each instance, with the meaning of `is_visible`."""
        return self._visibility.of_row(self._table.row_of(node, "node"))

    def visible_nodes(self) -> set[Node]:
        """The meshes, callables and volumes that were visible in the last frame."""
        return set(self._visibility.nodes())

    def visibility_changes(self) -> tuple[set[Node], set[Node]]:
        """The nodes that have entered and left view since the last frame in which this was called."""
        return self._visibility.changes()

    def release(self) -> None:
        """Frees the GL objects: at once if the renderer's context is current, or else when it is next used."""
        self._culler.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _draw(self, view: View, stats: FrameStats) -> None:
        table = self._table
        callables = Callables(self._culler.context, table, view)
        passes = [node for row, node in table.passes.items() if table.shown[row] and node.layers & self._layers]
        passes.sort(key=lambda node: node.order)
        early = sum(node.order < 0 for node in passes)
        self._run(callables, passes[:early], stats)
        self._culler.paint(view, callables, self._scene.light, self._layers, stats)
        self._visibility.note_frame(view, self._layers)
        self._run(callables, passes[early:], stats)

    def _run(self, callables: Callables, passes: list[Node], stats: FrameStats) -> None:
        if passes:
            self._culler.context.mark("unculled")
            self._culler.context.guard_against_game()
            self._culler.context.lend()
            callables.run(passes)
            stats.calls += len(passes)
