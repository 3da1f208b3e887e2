"""Plays the voxel demo, and checks that the picture and the world follow. Usage: [PICTURE]"""

import runpy
import sys
import time

import numpy as np
import pyglet
from pyglet.window import mouse

import occlude

from .programs import ROOT


def play(window):
    scene, camera = window.renderer.scene, window.camera
    window._enable_event_queue = False  # as in the event loop

    def frame():
        window.switch_to()
        window.dispatch_event("on_draw")
        pyglet.gl.glFinish()
        time.sleep(0.02)
        return pyglet.image.get_buffer_manager().get_color_buffer().get_image_data()

    def until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            frame()

    def beside_crosshair():
        pixels = np.frombuffer(frame().get_data("RGBA"), np.uint8).reshape(window.height, window.width, 4)
        return pixels[window.height // 2 + 5, window.width // 2 + 5, :3].astype(int)

    def is_brick():
        red, green, _ = beside_crosshair()
        return red > 2 * green

    until(lambda: len(scene.children) > (800 if sys.argv[1:] else 40))
    start = camera.position, camera.pitch
    camera.position, camera.pitch = (8.5, 40, 8.5), -89
    window.dispatch_event("on_mouse_press", 0, 0, mouse.RIGHT, 0)
    until(is_brick)
    window.dispatch_event("on_mouse_press", 0, 0, mouse.LEFT, 0)
    until(lambda: not is_brick())
    camera.position, camera.pitch = start
    for picture in sys.argv[1:]:
        for _ in range(9):
            window.dispatch_event("on_mouse_press", 0, 0, mouse.RIGHT, 0)
        time.sleep(1)
        frame().save(picture)
    camera.position = (-50_000, 40, 0)
    until(lambda: scene.children and scene.bounds[1][0] < -40_000)


if __name__ == "__main__":
    occlude.pyglet.SceneWindow.run = play
    runpy.run_path(str(ROOT / "demos" / "voxels.py"), run_name="__main__")
