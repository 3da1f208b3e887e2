"""Ten thousand balls behind a wall that swings. Fly with W, A, S, D and the mouse."""

import numpy as np

import occlude
from occlude.shapes import box, place, sphere

rng = np.random.default_rng(0)
scene = occlude.Scene()
scene.add(box((200, 1, 200)), transform=place((0, -0.5, -80)), material=occlude.Material((0.5, 0.7, 0.4)))
wall = scene.add(box((16, 30, 0.5)), material=occlude.Material((1, 0.6, 0.3)))
spots = rng.uniform((-20, 0.5, -150), (20, 12, -10), (10_000, 3))
scene.add_many(sphere(), place(spots), colors=rng.uniform(0.3, 1, (len(spots), 3)))

time = 0.0


def update(dt):
    global time
    time += dt
    wall.transform = place(yaw=70 * np.sin(time / 2))


occlude.pyglet.run(scene, update, occlude.Camera((0, 1.7, 12)))
