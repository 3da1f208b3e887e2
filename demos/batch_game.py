"""An ordinary pyglet game, a drive down a street of 1,600 models. One line makes it cull."""

import math
import random

import pyglet
from pyglet.gl import GL_CULL_FACE, GL_DEPTH_TEST, glClearColor, glEnable
from pyglet.math import Mat4, Vec3

import occlude

window = pyglet.window.Window(1280, 720, resizable=True)
batch = occlude.pyglet.CulledBatch()  # was: pyglet.graphics.Batch()
glClearColor(0.62, 0.76, 0.92, 1)
glEnable(GL_DEPTH_TEST)
glEnable(GL_CULL_FACE)

random.seed(0)
models = []
for x in range(-100, 100, 20):
    for z in range(-380, 20, 20):
        height, tint = random.uniform(10, 40), (*(random.uniform(0.6, 1) for _ in range(3)), 1)
        models.append(pyglet.model.Cube(14, height, 14, tint, batch=batch))
        models[-1].matrix = Mat4.from_translation(Vec3(x + 10, height / 2, z))
        for step in range(7):
            models.append(pyglet.model.Sphere(1.2, 12, 12, (0.3, 0.9, 0.3, 1), batch=batch))
            models[-1].matrix = Mat4.from_translation(Vec3(x + 10 + (-1) ** step * 7.7, 0.6, z - 6 + step * 2))
models.append(pyglet.model.Cube(400, 0.1, 900, (0.9, 0.9, 0.9, 1), batch=batch))

time = 0.0


def update(dt):
    global time
    time += dt


@window.event
def on_draw():
    eye = Vec3(0, 1.7, 10 - time * 6 % 300)
    window.projection = Mat4.perspective_projection(window.aspect_ratio, 0.3, 1000)
    window.view = Mat4.look_at(eye, eye + Vec3(math.sin(time / 2) / 2, 0, -1), Vec3(0, 1, 0))
    window.clear()
    batch.draw()


pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
