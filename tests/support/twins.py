"""The same things in a Batch and in a CulledBatch."""

import numpy as np
import pyglet
from pyglet import gl
from pyglet.graphics import Batch, ShaderGroup
from pyglet.math import Mat4, Vec3

from harness.stage import CUBE, look, perspective
from occlude.pyglet import CulledBatch

VERTEX = """#version 330
uniform WindowBlock { mat4 projection; mat4 view; } window;
uniform mat4 model;
uniform vec3 shift;
in vec3 position;
in vec4 color;
out vec4 tint;
void main() { tint = color; gl_Position = window.projection * window.view * model * vec4(position + shift, 1); }"""
FRAGMENT = "#version 330\nin vec4 tint; out vec4 fragment; void main() { fragment = tint; }"
RED, BLUE = (1, 0, 0, 1), (0, 0, 1, 1)


def matrix(array):
    return Mat4(*np.ravel(array).tolist())


def at(x, y, z):
    return Mat4.from_translation(Vec3(x, y, z))


class Twins:
    """Makes each thing in a Batch and in a CulledBatch, and demands the same picture of both."""

    def __init__(self, window, **options):
        self.window, self.driver, self.program = window, window.driver, window.program
        self.plain, self.culled = Batch(), CulledBatch(**options)
        self.prepare = lambda: gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        gl.glDepthFunc(gl.GL_LESS)
        window.view, window.projection = matrix(look()), matrix(perspective())
        self.program["model"], self.program["shift"] = Mat4(), (0, 0, 0)
        self.tied_pixels = 0
        self._kept, self.waits = [], options.get("check")

    def both(self, make):
        self._kept.append([make(self.plain), make(self.culled)])
        return self._kept[-1]

    def cube(self, position=(0, 0, 0), size=(1, 1, 1), color=RED, **options):
        cubes = self.both(lambda batch: pyglet.model.Cube(*size, color, batch=batch, **options))
        for cube in cubes:
            cube.matrix = at(*position)
        return cubes

    def wall(self, **options):
        return self.cube((0, 0, 5), (4, 4, 0.2), BLUE, **options)

    def chunk(self, position=(0, 0, 0), size=1.0, color=RED, group=None, indexed=True):
        points = CUBE.positions * size + position
        points = points if indexed else points[CUBE.indices.ravel()]
        data = {"position": ("f", points.ravel().tolist()), "color": ("f", color * len(points)), "group": group}
        if indexed:
            indices = CUBE.indices.ravel().tolist()
            return self.both(lambda batch: self.program.vertex_list_indexed(24, 4, indices, batch=batch, **data))
        return self.both(lambda batch: self.program.vertex_list(36, gl.GL_TRIANGLES, batch=batch, **data))

    def frame(self, *arguments, **options):
        pictures = []
        for draw in (self.plain.draw, lambda: self.culled.draw(*arguments, **options)):
            for switch in (gl.GL_DEPTH_TEST, gl.GL_BLEND, gl.GL_STENCIL_TEST, gl.GL_CULL_FACE):
                gl.glDisable(switch)
            self.window.clear()
            self.prepare()
            with self.driver.watching():
                _, primitives = self.driver.count_primitives(draw)
            gl.glFinish()
            gl.glReadPixels(0, 0, 160, 120, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels := (gl.GLubyte * (160 * 120 * 4))())
            pictures.append(np.array(pixels).reshape(120, 160, 4))
        self.driver.end_frame()
        self.triangles = primitives - 12 * self.culled.stats.boxes
        self.red = int(((pictures[1][..., 0] > 0) & (pictures[1][..., 1] == 0)).sum())
        assert (pictures[0] != pictures[1]).any(axis=2).sum() <= self.tied_pixels
        assert self.waits or not self.driver.faults

    def settle(self):
        for _ in range(5 * (self.driver.delay + 2)):
            self.frame()


class Custom(ShaderGroup):
    """A game's group, which switches some state on while it is set."""

    def __init__(self, program, on=(), off=(), **options):
        super().__init__(program, **options)
        self.on, self.off = on, off

    def set_state(self):
        self.program.use()
        self.program["model"] = matrix(getattr(self, "matrix", Mat4()))
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        self._switch(self.on, self.off)

    def unset_state(self):
        self._switch(self.off, self.on)

    def _switch(self, on, off):
        for switch in on:
            gl.glEnable(switch)
        for switch in off:
            gl.glDisable(switch)

    __eq__, __hash__ = object.__eq__, object.__hash__
