"""A game's own drawing code, in moderngl."""

from collections import Counter

import moderngl
import numpy as np

from harness.stage import CUBE

UNIT = [(-0.5,) * 3, (0.5,) * 3]
_VERTEX = """#version 330
uniform mat4 world, view, projection;
uniform vec3 shift;
in vec3 position;
void main() { gl_Position = projection * view * world * vec4(position + shift, 1); }"""
_FRAGMENT = "#version 330\nuniform vec4 color; out vec4 fragment; void main() { fragment = color; }"


class Game:
    """Draws cubes, and counts each node's runs in the latest culled frame."""

    def __init__(self, stage):
        self.stage, self.ctx = stage, stage.driver.ctx
        self.runs = Counter()
        self.program = self.ctx.program(_VERTEX, _FRAGMENT)
        self._buffer = self.ctx.buffer(CUBE.positions[CUBE.indices.ravel()])
        self._cube = self.ctx.vertex_array(self.program, self._buffer, "position")
        stage.prepare = self._begin_frame

    def cube(self, color=(1, 0, 0, 1), shift=(0, 0, 0), flags=None):
        def draw(call):
            self.runs[call.node] += self.stage.culling
            assert self.runs[call.node] <= 1
            for name in ("world", "view", "projection"):
                self.program[name].write(getattr(call, name))
            self.program["color"], self.program["shift"] = color, shift
            if flags is not None:
                self.ctx.enable_only(flags)
            self._cube.render()
            if flags is not None:
                self.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)

        return draw

    def add(self, position=(0, 0, 0), size=1.0, draw=None, **options):
        transform = np.diag([*np.broadcast_to(size, 3), 1.0])
        transform[3, :3] = position
        return self.stage.scene.add(draw or self.cube(), transform=transform, **({"bounds": UNIT} | options))

    def release(self):
        self.ctx.enable_only(0)
        for part in (self._cube, self._buffer, self.program):
            part.release()

    def _begin_frame(self):
        self.runs.clear()
        self.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
