"""Steers a pyglet program with real input, waiting on its state and not on the clock."""

import os
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pyglet

PATIENCE = 30  # seconds for one step


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)


def snap(name):
    """The frame just drawn. It is also saved, if OCCLUDE_TEST_PICTURES names a folder."""
    image = pyglet.image.get_buffer_manager().get_color_buffer().get_image_data()
    if folder := os.environ.get("OCCLUDE_TEST_PICTURES"):
        image.save(f"{folder}/{name}.png")
    return np.frombuffer(image.get_data("RGBA"), np.uint8).reshape(image.height, image.width, 4)[::-1, :, :3]


@contextmanager
def steered(steps):
    """`steps` is a generator that acts, and yields what to wait for. Its last act must end the program."""
    flip, awaited, deadline = pyglet.window.Window.flip, lambda: True, time.monotonic() + PATIENCE

    def steering_flip(window):
        nonlocal awaited, deadline
        assert time.monotonic() < deadline, f"stuck at line {steps.gi_frame and steps.gi_frame.f_lineno}"
        if awaited and awaited():
            awaited, deadline = next(steps, None), time.monotonic() + PATIENCE
        flip(window)

    pyglet.window.Window.flip = steering_flip
    yield
    assert awaited is None, "the program ended early"
