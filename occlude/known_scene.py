"""Has an engine draw a small scene whose picture is known, to find out whether it works on this driver.

It waits for the GPU, so it never runs in a frame. It also makes the driver compile the engine's
shaders now, and not in the middle of play.
"""

import warnings
import weakref

import numpy as np

from .drawing.callables import Callables
from .drawing.frame_context import Look
from .errors import ContextError
from .frame import FramePipeline, FrameRequest
from .gl.blocking_reads import read_pixels
from .gl.context import Context
from .gl.offscreen import clear_target, scratch_target
from .gl.target import host_is_querying
from .options import OCCLUSION_ENGINES, EngineName, Options
from .scene.content import ALL_LAYERS
from .scene.graph import Scene
from .scene.material import Material
from .scene.mesh import Mesh
from .stats import FrameStats

_SIZE = (64, 48)
_TILE = Mesh([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [0, 1, 2, 0, 2, 3])
_CANARY_COLOR = bytes([255, 254, 253, 255])
_PROJECTION = np.array([[0.75, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1.02, -1], [0, 0, -2.02, 0]])
_CAMERA_X = (0.0, 0.1, 0.2, 6.0)  # a first frame, two steps, and a jump that shows what was hidden
_FAR_AWAY = 2.0**22 + 0.3  # the scene's place, where float32 alone would not do


_faults: weakref.WeakKeyDictionary[Context, str | None] = weakref.WeakKeyDictionary()  # of the indirect engine


def prove_engine(pipeline: FramePipeline, options: Options) -> None:
    """If the pipeline's engine is `indirect`, makes sure that it works. Otherwise `auto` falls back to `queries`."""
    context = pipeline.context
    if pipeline.engine.name != "indirect":
        return
    if context not in _faults:
        if context.conditional.in_host_draw or host_is_querying(context):  # no frame can be tested now
            if options.engine == "auto":
                pipeline.fall_back()
            return
        # A fault must show twice, since zink now and then gives a wrong picture to a read.
        _faults[context] = fault_in_known_scene("indirect", context) and fault_in_known_scene("indirect", context)
    if fault := _faults[context]:
        message = f"the indirect engine does not work on {context.can.driver}: {fault}"
        if options.engine != "auto":
            pipeline.release()
            raise ContextError(message)
        warnings.warn(f"{message}; using the queries engine", stacklevel=3)
        pipeline.fall_back()


def fault_in_known_scene(name: EngineName, context: Context) -> str | None:
    """What went wrong; None if the engine culled, and drew every frame as drawing everything does."""
    scene = _known_scene()
    with context.borrowed(), scratch_target(context, _SIZE):
        expected = _pictures(scene, "none", context)
        if name in OCCLUSION_ENGINES:
            _add_canary(scene)
        pictures = _pictures(scene, name, context)
    if any(_CANARY_COLOR in color for _, color in pictures):
        return "it draws what is hidden"
    return None if pictures == expected else "its picture of a known scene is wrong"


def _known_scene() -> Scene:
    """A wall, a row of tiles in front of it, and many behind it."""
    x, y, z = np.indices((10, 6, 5)).reshape(3, -1)
    places = np.c_[(x - 4.5) * 0.7, (y - 2.5) * 0.7, np.where((y == 0) & (z == 0), -4, -7 - z)]
    transforms = np.tile(np.diag([0.25, 0.25, 1, 1]), (len(places) + 1, 1, 1))
    transforms[:, 3, :3] = np.r_[places, [(0, 0, -5)]] + _FAR_AWAY
    transforms[-1, :2, :2] *= 14
    scene = Scene()
    colors = np.r_[np.c_[x / 10, y / 10, z / 10], [(0.9, 0.9, 0.9)]]
    scene.add_many(_TILE, transforms, colors=colors, material=Material(unlit=True))
    return scene


def _add_canary(scene: Scene) -> None:
    """It is in plain view, but its bounds are behind the wall. So it shows unless it is culled."""
    transform = np.eye(4)
    transform[3, :3] = np.array([2, 1, -3]) + _FAR_AWAY
    material = Material(tuple(part / 255 for part in _CANARY_COLOR), unlit=True)
    scene.add(_TILE, transform=transform, material=material, bounds=[(-18, -2, -28), (-16, 0, -27)])


def _pictures(scene: Scene, name: EngineName, context: Context) -> list[list[bytes]]:
    """The depth and colour of each frame."""
    pipeline = FramePipeline(scene.updated_objects(), context.ctx, Options(name, backs_off=False))
    pictures = []
    try:
        for x in _CAMERA_X:
            view = np.eye(4)
            view[3, :3] = -(np.array([x, 0, 0]) + _FAR_AWAY)
            clear_target(context)
            host = Callables(scene.table, ALL_LAYERS)
            pipeline.draw(FrameRequest(view, _PROJECTION, host, Look(), FrameStats(name, 0)))
            pictures.append(read_pixels(context))
    finally:
        pipeline.release()
    return pictures
