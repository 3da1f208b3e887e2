"""Worlds of pyglet models, and a window in which to time them by turns."""

import time
from collections.abc import Callable

import numpy as np
import pyglet
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram

from harness.late import LateDriver
from occlude.pyglet import CulledBatch

from .cameras import SIZE, WARM_UP, look_at, perspective, walk
from .meshes import columns
from .workloads import city, hills

PASSES = 2
CONFIG = {
    "red_size": 8,
    "green_size": 8,
    "blue_size": 8,
    "alpha_size": 8,
    "depth_size": 24,
    "major_version": 3,
    "minor_version": 3,
}
VERTEX = """#version 330
uniform WindowBlock { mat4 projection; mat4 view; } window;
in vec3 position;
in float shade;
out float light;
void main() { light = shade; gl_Position = window.projection * window.view * vec4(position, 1); }"""
FRAGMENT = "#version 330\nin float light; out vec4 color; void main() { color = vec4(vec3(light), 1); }"


def mat4(array: np.ndarray) -> pyglet.math.Mat4:
    return pyglet.math.Mat4(*np.ravel(array).tolist())


def meshes_as_models(meshes: list, batch: pyglet.graphics.Batch) -> list:
    program, models = pyglet.model.get_default_shader(), []
    for mesh in meshes:
        positions, normals, indices = (array.ravel().tolist() for array in mesh)
        count = len(positions) // 3
        group = pyglet.model.MaterialGroup(pyglet.model.SimpleMaterial(), program)
        data = {"POSITION": ("f", positions), "NORMAL": ("f", normals), "COLOR_0": ("f", [1] * 4 * count)}
        vertices = program.vertex_list_indexed(count, gl.GL_TRIANGLES, indices, batch, group, **data)
        models.append(pyglet.model.Model([vertices], [group], batch))
    return models


class Street:
    """3,000 pyglet models: buildings, and props of about 480 triangles."""

    def __init__(self) -> None:
        self.work = city(11)
        self.walk = self.work.views
        self.overview = [look_at([220 + frame, 480, 219], np.array([220.0 + frame, 0, 220])) for frame in range(30)]

    def fill(self, batch: pyglet.graphics.Batch) -> list:
        models = meshes_as_models([self.work.meshes[mesh_id] for mesh_id in self.work.mesh_ids[:3000]], batch)
        for model, transform in zip(models, self.work.transforms, strict=False):
            model.matrix = mat4(transform)
        return models


class Voxels:
    """3,025 chunks of hilly terrain, 8 x 8 columns each, in one group with its own shader."""

    SIDE, CHUNK = 55, 8

    def __init__(self) -> None:
        self.heights = np.rint(hills(*np.indices((self.SIDE * self.CHUNK + 1,) * 2)))
        self.program = ShaderProgram(Shader(VERTEX, "vertex"), Shader(FRAGMENT, "fragment"))
        self.walk = walk([220.5, 0, 120], 0.2, 0.6)
        for frame, view in enumerate(self.walk):
            ground = self.heights[219:222, 119 + frame // 5 : 123 + frame // 5].max()
            view[3, 1] -= ground + 1.7
        self.overview = [look_at([220 + frame, 480, 219], np.array([220.0 + frame, 0, 220])) for frame in range(30)]

    def fill(self, batch: pyglet.graphics.Batch) -> list:
        if isinstance(batch, CulledBatch):
            batch.trust(self.program)
        chunks = []
        for x, z in np.indices((self.SIDE,) * 2).reshape(2, -1).T * self.CHUNK:
            positions, normals, indices = columns(self.heights[x : x + self.CHUNK + 1, z : z + self.CHUNK + 1])
            positions, shades = np.add(positions, (x, 0, z)).ravel().tolist(), (abs(normals) @ (0.7, 1, 0.5)).tolist()
            data = {"position": ("f", positions), "shade": ("f", shades)}
            indices = indices.ravel().tolist()
            chunks.append(self.program.vertex_list_indexed(len(shades), gl.GL_TRIANGLES, indices, batch, **data))
        return chunks


class Stopwatch:
    def __init__(self, late: int) -> None:
        self.window = pyglet.window.Window(*SIZE, config=gl.Config(**CONFIG))
        self.window.projection = mat4(perspective())
        self.driver = LateDriver(late, in_window=True) if late else None
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_CULL_FACE)

    def compare(self, draws: list, views: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each one's mean milliseconds in all and on this thread, and (frames, draws) pixels unlike the first's."""
        unlike = []
        for view in views:
            pictures = [self._picture(draw, view) for draw in draws]
            unlike.append([np.count_nonzero(picture != pictures[0]) for picture in pictures])
            self._end_frame()
        passes = [np.mean([self._turns(draws, view) for view in views][WARM_UP:], axis=0) for _ in range(PASSES)]
        return np.min(passes, axis=0), np.array(unlike)

    def _turns(self, draws: list, view: np.ndarray) -> list[tuple[float, float]]:
        times = [self._frame(draw, view) for draw in draws]
        self._end_frame()
        return times

    def _frame(self, draw: Callable, view: np.ndarray) -> tuple[float, float]:
        self.window.view = mat4(view)
        start, thread_start = time.perf_counter(), time.thread_time()
        self.window.clear()
        draw()
        cpu = time.thread_time() - thread_start
        gl.glFinish()
        return (time.perf_counter() - start) * 1e3, cpu * 1e3

    def _picture(self, draw: Callable, view: np.ndarray) -> np.ndarray:
        self._frame(draw, view)
        picture = np.zeros(SIZE[::-1], np.uint32)
        gl.glReadPixels(0, 0, *SIZE, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, picture.ctypes.data)
        return picture

    def _end_frame(self) -> None:
        if self.driver:
            self.driver.end_frame()
