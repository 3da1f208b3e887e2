"""Mouse control of a camera that circles a point."""

import numpy as np
from pyglet.window import mouse

from ..camera import Camera
from .controls import DEGREES_PER_PIXEL, WHEEL_STEP

PAN_PER_PIXEL = 0.0015  # as a share of the distance


class OrbitControls:
    """Dragging circles the point `distance` ahead, the other buttons pan, and the wheel zooms."""

    def __init__(self, camera: Camera, distance: float) -> None:
        self.camera = camera
        self.distance = distance

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        camera = self.camera
        centre = camera.position + camera.forward * self.distance
        if buttons & mouse.LEFT:
            camera.turn(-dx * DEGREES_PER_PIXEL, dy * DEGREES_PER_PIXEL)
        else:
            centre -= (camera.right * dx + np.cross(camera.right, camera.forward) * dy) * PAN_PER_PIXEL * self.distance
        camera.position = centre - camera.forward * self.distance

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        nearer = max(self.distance / WHEEL_STEP**scroll_y, self.camera.near)
        self.camera.position = self.camera.position + self.camera.forward * (self.distance - nearer)
        self.distance = nearer
