"""A game that never stops adding, moving and removing things, resizing, and replacing renderers."""

import gc
import sys
from collections import deque

import numpy as np

import occlude
from occlude import shapes
from occlude.shapes import place

from .host import live_objects
from .stage import CUBE, Target, look, perspective

PERIOD = 200  # frames after which the scene is statistically the same again


class LongPlay:
    def __init__(self, driver):
        self.driver, self.rng, self.frame = driver, np.random.default_rng(0), 0
        self.scene = occlude.Scene()
        self.scene.add_many(CUBE, place(self._spots(30), (8, 8, 0.5)))
        self.crowd = self.scene.add_many(CUBE, place(self._spots(1000), 0.5))
        self.nodes = deque()
        self.target = Target(driver.ctx, (64, 48))
        self.renderers = deque(occlude.Renderer(self.scene, driver.ctx) for _ in range(2))

    def play(self, frames):
        for _ in range(frames):
            self._edit()
            self.frame += 1
            if self.frame % 50 == 0:
                self.target.release()
                self.target = Target(self.driver.ctx, (32 + self.frame % PERIOD // 2, 48))
            if self.frame % PERIOD == 0:  # the first renderer lives on, to show what builds up in one
                self.renderers.pop().release()
                self.renderers.append(occlude.Renderer(self.scene, self.driver.ctx, gating="lagged"))
            renderer, angle = self.renderers[self.frame % 10 == 0], self.frame * 2 * np.pi / PERIOD
            self.target.clear()
            self.driver.ctx.enable(self.driver.ctx.DEPTH_TEST)
            with self.driver.watching():
                renderer.draw(look((25 * np.sin(angle), 0, 25 * np.cos(angle))), perspective())
            renderer.is_visible(self.nodes[0])
            renderer.visibility_changes()
            self.driver.call("glFinish")
            self.driver.end_frame()
        assert not self.driver.faults

    def footprint(self):
        gc.collect()
        return live_objects(self.driver) | {"Python blocks": sys.getallocatedblocks()}

    def release(self):
        for part in (*self.renderers, self.target):
            part.release()

    def _spots(self, count):
        return self.rng.uniform(-20, 20, (count, 3))

    def _edit(self):
        kind, (spot,) = self.frame % 5, place(self._spots(1))
        if kind == 0:
            texture = occlude.Texture(self.rng.integers(0, 256, (4, 4, 3), np.uint8))
            node = self.scene.add(shapes.sphere(segments=6), transform=spot, material=occlude.Material(texture=texture))
        elif kind == 1:
            node = self.scene.add_many(CUBE, place(self._spots(20), 0.3), material=occlude.Material((1, 1, 1, 0.5)))
        elif kind == 2:
            node = self.scene.add(lambda call: None, bounds=[(0, 0, 0), (1, 1, 1)], transform=spot)
        else:
            self.scene.add(CUBE, parent=(node := self.scene.add(transform=spot)))
        self.nodes.append(node)
        if len(self.nodes) > 100:
            self.nodes.popleft().remove()
        self.nodes[len(self.nodes) // 2].transform = spot
        self.crowd.move(self.rng.choice(1000, 3, replace=False), place(self._spots(3), 0.5))
