"""Draws a level in the viewer's modes: plain, frozen, with boxes, as overdraw, and from overhead."""

import numpy as np
from pyglet import gl

from ..camera import Camera
from ..inspector import Inspector
from ..options import EngineName
from ..pyglet.debug.gizmos import Gizmos
from ..renderer import Renderer
from ..scene.graph import Scene
from ..scene.instances import Instances
from ..scene.material import SKY
from ..spatial.arrays import NOTHING
from ..spatial.types import Matrix
from ..stats import FrameStats
from .picking import object_at

Eye = tuple[Matrix, Matrix]  # a view and a projection
INSET_SHARE, INSET_MARGIN = 0.36, 10


class Stage:
    """One level's renderer, and the debug views that are switched on."""

    def __init__(self, scene: Scene, engine: EngineName, ring_size: int) -> None:
        self._scene = scene
        self.renderer = Renderer(scene, engine=engine, ring_size=ring_size)
        self._inspector = Inspector(self.renderer)
        self._gizmos = Gizmos()
        self.frozen: Eye | None = None
        self.boxes = self.overdraw = self.inset = False
        self.selected = 0
        self._reach = 0.0  # how far the overhead view shows

    def switch(self, engine: EngineName, ring_size: int) -> None:
        old = self._inspector, self.renderer
        self.renderer = Renderer(self._scene, engine=engine, ring_size=ring_size)
        self._inspector = Inspector(self.renderer)
        for part in old:  # only now, so that the scene stays on the GPU
            part.release()

    def draw(self, eye: Eye, size: tuple[int, int]) -> FrameStats:
        culling = self.frozen or eye
        if self.frozen or self.overdraw:
            self._inspector.bind_scratch(size)
            stats = self.renderer.draw(*culling)
            _begin((0, 0, *size), (0, 0, 0, 1) if self.overdraw else SKY)
            self._inspector.draw(self._inspector.kept(), *eye, "overdraw" if self.overdraw else "lit")
        else:
            _begin((0, 0, *size), SKY)
            stats = self.renderer.draw(*eye)
        if self.boxes or self.inset:
            self._gizmos.show_states([self.renderer.pipeline])
        if self.frozen or self.inset:
            self._follow_reach(culling[0])
            self._gizmos.show_frustum(*culling, self._reach)
        if self.boxes or self.frozen or self.selected:
            self._gizmos.show_selection(self._inspector.boxes(np.array([self.selected]) if self.selected else NOTHING))
            gl.glClear(gl.GL_DEPTH_BUFFER_BIT)  # what is occluded has to show through
            self._gizmos.draw(*eye, states=self.boxes, frustum=bool(self.frozen))
        if self.inset:
            self._draw_inset(culling[0], size)
        return stats

    def select_at(self, x: int, y: int, eye: Eye, size: tuple[int, int]) -> None:
        self.selected = object_at(self._scene, self._inspector, x, y, eye, size)

    def next_clip(self) -> str:
        """Plays the scene's clips one after another, and then none. Returns what to tell the user."""
        names = list(self._scene.clips)
        playback = self._scene.playback
        number = names.index(playback.name) + 1 if playback else 0
        self._scene.stop()
        if number == len(names):
            return "No clip is playing" if names else "This scene has no clips"
        self._scene.play(number)
        return f"Clip {number + 1} of {len(names)}: {names[number]}"

    def describe_selection(self) -> str:
        if not self.selected:
            return ""
        inspector = self._inspector
        slot = self.selected
        node = inspector.node(slot)
        name = f"{node.label} [{inspector.instance(slot)}]" if isinstance(node, Instances) else node.label
        triangles = node.mesh.triangle_count if node.mesh else 0
        return f"{name}: {triangles:,} triangles, {inspector.state_of(slot)}"

    def release(self) -> None:
        for part in (self._gizmos, self._inspector, self.renderer):
            part.release()

    def _follow_reach(self, view: Matrix) -> None:
        """Eases towards a distance that takes in the nearer half of what is drawn."""
        kept = self._inspector.boxes(self._inspector.kept()[:2000])
        eye = np.linalg.inv(view)[3, :3]
        farthest = np.linalg.norm(np.maximum(kept[:, :3] + eye, kept[:, 3:] - eye), axis=1)
        wanted = 1.2 * float(np.median(farthest)) if len(kept) else self._reach or 1.0
        self._reach += (wanted - self._reach) * (0.1 if self._reach else 1)

    def _draw_inset(self, view: Matrix, size: tuple[int, int]) -> None:
        side = int(min(size) * INSET_SHARE)
        (low, high) = self._scene.bounds
        world = np.linalg.inv(view)
        centre = world[3, :3] - world[2, :3] * self._reach / 2
        depth = 1.02 * (max(high[1], world[3, 1]) - low[1]) + 2 * self._reach
        above = Camera((centre[0], low[1] + depth - self._reach, centre[2]), pitch=-90).view
        projection = np.diag([1 / self._reach, 1 / self._reach, -2 / depth, 1])
        projection[3, 2] = -1
        _begin((size[0] - side - INSET_MARGIN, size[1] - side - INSET_MARGIN, side, side), (0.08, 0.09, 0.12, 1))
        self._inspector.draw(self._inspector.kept(), above, projection)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        gl.glDisable(gl.GL_SCISSOR_TEST)
        self._gizmos.draw(above, projection, states=True, frustum=True)
        gl.glViewport(0, 0, *size)


def _begin(area: tuple[int, int, int, int], color: tuple[float, ...]) -> None:
    """Makes that part of the window the target, and clears it."""
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
    gl.glViewport(*area)
    gl.glScissor(*area)
    gl.glEnable(gl.GL_SCISSOR_TEST)
    gl.glClearColor(*color)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
    gl.glDisable(gl.GL_SCISSOR_TEST)
