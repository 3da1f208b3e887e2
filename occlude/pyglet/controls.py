"""Keyboard and mouse control of a camera."""

import numpy as np
from pyglet.window import key

from ..camera import Camera

DEGREES_PER_PIXEL, DEGREES_PER_SECOND = 0.2, 100.0
SPRINT, WHEEL_STEP = 4.0, 1.25


class FlyControls:
    """W, A, S and D move, E and Q rise and sink, and Shift is faster. Dragging and the arrow keys
    turn, and the wheel sets the speed. Push it onto a window as an event handler."""

    def __init__(self, camera: Camera, speed: float = 5.0) -> None:
        self.camera = camera
        self.speed = speed
        self._held: set[int] = set()

    def update(self, dt: float) -> None:
        if not self._held:
            return
        camera = self.camera
        turn = DEGREES_PER_SECOND * dt
        camera.turn(self._axis(key.LEFT, key.RIGHT) * turn, self._axis(key.UP, key.DOWN) * turn)
        heading = camera.forward * self._axis(key.W, key.S) + camera.right * self._axis(key.D, key.A)
        heading[1] += self._axis(key.E, key.Q)
        if length := np.linalg.norm(heading):
            sprint = SPRINT if self._held & {key.LSHIFT, key.RSHIFT} else 1
            camera.position = camera.position + heading * (self.speed * sprint * dt / length)

    def on_key_press(self, symbol: int, modifiers: int) -> None:
        self._held.add(symbol)

    def on_key_release(self, symbol: int, modifiers: int) -> None:
        self._held.discard(symbol)

    def on_deactivate(self) -> None:
        self._held.clear()  # the release goes to another window

    def on_mouse_drag(self, x: int, y: int, dx: int, dy: int, buttons: int, modifiers: int) -> None:
        self.camera.turn(-dx * DEGREES_PER_PIXEL, dy * DEGREES_PER_PIXEL)

    def on_mouse_scroll(self, x: int, y: int, scroll_x: float, scroll_y: float) -> None:
        self.speed *= WHEEL_STEP**scroll_y

    def _axis(self, positive: int, negative: int) -> int:
        return (positive in self._held) - (negative in self._held)
