"""Compares culled frames with unculled ones on the driver at hand."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..inspector import Inspector
from ..levels import Level
from ..renderer import Renderer
from ..scene.arrays import Array
from .compare import FRAME_RATE
from .offscreen import Offscreen

BURST = 6  # frames in a row, before a cut to farther along the path


class Difference(NamedTuple):
    frame: int
    pixels: int
    picture: Array  # unculled, culled, and the wrong pixels, side by side


def first_difference(
    screen: Offscreen, level: Level, engine: str, frames: int, tick: Callable[[], object]
) -> Difference | None:
    numbers = np.arange(frames)
    times = numbers // BURST * BURST / frames * level.path.duration + numbers % BURST / FRAME_RATE
    with Renderer(level.scene, screen.ctx, engine) as culled, Renderer(level.scene, screen.ctx, "none") as unculled:
        for number, time in enumerate(times):
            camera = level.path.camera(time, screen.aspect)
            shots = []
            for renderer in (unculled, culled):
                screen.clear()
                renderer.draw(camera.view, camera.projection)
                shots.append((screen.pixels(), screen.depth()))
            (expected, expected_depth), (actual, depth) = shots
            wrong = (expected != actual).any(axis=2)
            if wrong.any():
                wrong &= ~_ties(screen, unculled, camera.view, camera.projection)
            wrong |= expected_depth != depth
            if wrong.any():
                marked = np.where(wrong[..., None], np.array([255, 0, 255], np.uint8), expected // 3)
                return Difference(number, int(wrong.sum()), np.hstack([expected, actual, marked]))
            tick()
    return None


def _ties(screen: Offscreen, unculled: Renderer, view: Array, projection: Array) -> Array:
    """The pixels at which two objects have the same depth, so that the order of drawing decides."""
    inspector = Inspector(unculled)
    opaque, _ = inspector.by_opacity(inspector.kept())
    first, last = (inspector.owners(opaque, view, projection, screen.size, last) for last in (False, True))
    screen.clear()
    inspector.release()
    return (first != last)[::-1]
