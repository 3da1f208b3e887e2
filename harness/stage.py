"""Draws each frame twice, culled and unculled, and demands the same picture and no stall."""

import os
import re
from pathlib import Path

import numpy as np
from pyrr import matrix44

import occlude
from occlude import shapes
from occlude.shapes import place

CUBE = shapes.box()
BALL = shapes.sphere(segments=32)
FAILURES = Path(__file__).parents[1] / "test-failures"


def look(eye=(0, 0, 10), target=(0, 0, 0)):
    return occlude.Camera(eye, target).view


def perspective(near=0.1, far=1000.0, aspect=4 / 3, fov=60):
    return matrix44.create_perspective_projection(fov, aspect, near, far, dtype=float)


def orthographic(half=5.0, near=0.1, far=100.0):
    return matrix44.create_orthogonal_projection(-half * 4 / 3, half * 4 / 3, -half, half, near, far, dtype=float)


def paint(red, green, blue, alpha=1.0, **options):
    return occlude.Material((red, green, blue, alpha), unlit=True, **options)


class Target:
    """A framebuffer whose colour and depth can be read, also with multisampling."""

    def __init__(self, ctx, size=(160, 120), samples=0):
        self.ctx, self.size = ctx, size
        self._parts = []
        self.fbo, self._resolved = self._framebuffer(samples), self._framebuffer(0) if samples else None
        self.clear_depth = 1.0

    def _framebuffer(self, samples):
        color = self.ctx.renderbuffer(self.size, 4, samples=samples)
        depth = self.ctx.depth_renderbuffer(self.size, samples=samples)
        self._parts += [self.ctx.framebuffer(color, depth), color, depth]
        return self._parts[-3]

    def clear(self):
        self.fbo.use()
        self.fbo.clear(depth=self.clear_depth)

    def read(self):
        """Colour and depth, top row first."""
        if self._resolved:
            self.ctx.copy_framebuffer(self._resolved, self.fbo)
        self.ctx.finish()  # without it, zink's reads are sometimes wholly wrong
        source, shape = self._resolved or self.fbo, self.size[::-1]
        color = np.frombuffer(source.read(components=4), np.uint8).reshape(*shape, 4)
        depth = np.frombuffer(source.read(attachment=-1, components=1, dtype="f4"), np.float32).reshape(shape)
        return color[::-1], depth[::-1]

    def release(self):
        self.ctx.screen.use()  # or moderngl would later rebind the deleted one
        for part in self._parts:
            part.release()


class Stage:
    def __init__(self, driver, engine="queries", scene=None, **options):
        self.driver, self.engine = driver, engine
        self.scene = scene or occlude.Scene()
        self.target = Target(driver.ctx)
        self.renderer = occlude.Renderer(self.scene, driver.ctx, engine, **options)
        self.truth = occlude.Renderer(self.scene, driver.ctx, "none", layers=self.renderer.layers)
        self.view, self.projection = look(), perspective()
        self.prepare = lambda: None  # runs after the clear, before each of the two draws
        self.culling = False  # whether the draw in progress is the culled one
        self.tied_pixels = 0  # how many may differ in colour, where surfaces tie in depth

    def retarget(self, size=(160, 120), samples=0):
        self.target.release()
        self.target = Target(self.driver.ctx, size, samples)

    def wall(self, position=(0, 0, 5), size=(4, 4, 0.2), **options):
        return self.scene.add(CUBE, transform=place(position, size), **options)

    def ball(self, position=(0, 0, 0), size=1.0, material=None, **options):
        return self.scene.add(BALL, transform=place(position, size), material=material or paint(1, 0, 0), **options)

    def frame(self, view=None):
        self.view = self.view if view is None else view
        self._clear()
        self.truth.draw(self.view, self.projection)
        true_color, true_depth = self.target.read()
        self._clear()
        self.culling = True
        with self.driver.watching():
            self.stats, primitives = self.driver.count_primitives(
                lambda: self.renderer.draw(self.view, self.projection)
            )
        self.culling = False
        self.triangles = primitives - 12 * (self.stats.boxes + self._boxes_of_the_gpu())
        self.color, self.depth = self.target.read()
        self.driver.end_frame()
        assert self.driver.ctx.error == "GL_NO_ERROR"
        assert not self.driver.faults
        unlike = (self.color != true_color).any(axis=2)
        wrong = (self.depth != true_depth) | (unlike & (unlike.sum() > self.tied_pixels))
        assert not wrong.any(), f"{wrong.sum()} wrong pixels: see {_save(true_color, self.color, wrong)}"
        return self.stats

    def settle(self, view=None, rounds=5):
        """Enough frames for answers to arrive and be acted on."""
        for _ in range(rounds * (self.driver.delay + 2)):
            self.frame(view)

    def red_pixels(self):
        """White under the stock light is a little warm on some sides, and does not count."""
        return int((self.color[..., 1] < 0.9 * self.color[..., 0]).sum())

    def assert_culled(self, *nodes):
        """The nodes are occluded: the GPU gets none of their triangles, and `is_visible` says so."""
        self.settle()
        if self.engine != "frustum":
            assert self.triangles <= self.stats.triangles - sum(node.mesh.triangle_count for node in nodes)
            assert not any(self.renderer.is_visible(node) for node in nodes)

    def release(self):
        for part in (self.renderer, self.truth, self.target):
            part.release()

    def _boxes_of_the_gpu(self):
        engine = getattr(self.renderer.pipeline.engine, "engine", None)
        if (
            self.renderer.engine != "indirect"
            or not self.renderer.pipeline.engine._was_tested
            or not engine.scene.multi_draws
            or not self.stats.draw_calls
        ):
            return 0
        return engine._passes.read_results().boxes

    def _clear(self):
        self.target.clear()
        self.prepare()


def _save(expected, actual, wrong):
    from PIL import Image

    FAILURES.mkdir(exist_ok=True)
    path = FAILURES / (re.sub(r"\W+", "-", os.environ.get("PYTEST_CURRENT_TEST", "frame"))[-120:] + ".png")
    marked = np.where(wrong[..., None], np.uint8([255, 0, 255]), expected[..., :3] // 3)
    Image.fromarray(np.hstack([expected[..., :3], actual[..., :3], marked])).save(path)
    return path
