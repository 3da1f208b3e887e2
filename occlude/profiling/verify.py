"""Compares culled frames with unculled ones on the driver at hand."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..camera import Camera
from ..inspector import Inspector
from ..levels import Level
from ..options import EngineName
from ..renderer import Renderer
from ..spatial.types import Bytes, Mask, Matrix
from .offscreen import Offscreen

BURST = 6  # frames in a row, before a cut to farther along the path


class Difference(NamedTuple):
    """The first frame that culling got wrong."""

    frame: int
    pixels: int
    picture: Bytes  # unculled, culled, and the wrong pixels, side by side


def first_difference(
    screen: Offscreen, level: Level, engine: EngineName, frames: int, tick: Callable[[], object]
) -> Difference | None:
    number = 0
    with Renderer(level.scene, screen.ctx, engine) as culled, Renderer(level.scene, screen.ctx, "none") as unculled:
        for burst in level.path.bursts(frames, BURST):
            for first in range(0, len(burst), BURST):
                cameras = [level.path.camera(time, screen.aspect) for time in burst[first : first + BURST]]
                for index, camera in enumerate(cameras):  # nothing is read between, so the GPU may fall behind
                    screen.choose(index)
                    screen.clear()
                    culled.draw(camera.view, camera.projection)
                for index, camera in enumerate(cameras):
                    screen.choose(index)
                    if found := _compare(screen, unculled, camera, number):
                        return found
                    number += 1
                    tick()
    return None


def _compare(screen: Offscreen, unculled: Renderer, camera: Camera, number: int) -> Difference | None:
    """Holds the frame that is on `screen` against an unculled one."""
    actual = screen.pixels()
    depth = screen.depth()
    screen.clear()
    unculled.draw(camera.view, camera.projection)
    expected = screen.pixels()
    wrong = screen.depth() != depth
    if (unlike := (expected != actual).any(axis=2)).any():
        wrong |= unlike & ~_ties(screen, unculled, camera.view, camera.projection)
    marked = np.where(wrong[..., None], np.array([255, 0, 255], np.uint8), expected // 3)
    return Difference(number, int(wrong.sum()), np.hstack([expected, actual, marked])) if wrong.any() else None


def _ties(screen: Offscreen, unculled: Renderer, view: Matrix, projection: Matrix) -> Mask:
    """The pixels at which two objects have the same depth, so that the order of drawing decides."""
    inspector = Inspector(unculled)
    opaque, _ = inspector.by_opacity(inspector.kept())
    first, last = (inspector.owners(opaque, view, projection, screen.size, last) for last in (False, True))
    screen.clear()
    inspector.release()
    return (first != last)[::-1]
