"""Makes the engine that the options name, and holds the rule by which `auto` chooses."""

import warnings

from .. import tuning
from ..drawing.gpu_scene import GpuScene
from ..errors import ContextError
from ..gl.context import Context
from ..options import Options
from .backoff.engine import Backoff
from .baselines import FrustumEngine, UnculledEngine
from .engine import Engine, OcclusionEngine
from .indirect.engine import IndirectEngine
from .indirect.scene import fits_indirect
from .queries.engine import QueryEngine


def make_engine(context: Context, gpu_scene: GpuScene, options: Options) -> Engine:
    """`auto` starts with `indirect` where the driver offers it. It may yet fall back: see `suits_indirect`."""
    bvh = gpu_scene.objects.bvh
    if options.engine == "frustum":
        return FrustumEngine(bvh)
    if options.engine == "none":
        return UnculledEngine(bvh)
    engine = _occlusion_engine(context, gpu_scene, options)
    return Backoff(context, bvh, engine, options.ring_size) if options.backs_off else engine


def suits_indirect(context: Context, gpu_scene: GpuScene) -> bool:
    """It draws every state in every frame, visible or not, so many of them would cost more than it saves."""
    return gpu_scene.batching.opaque_states <= tuning.MOST_AUTO_STATES and fits_indirect(context, gpu_scene.objects)


def _occlusion_engine(context: Context, gpu_scene: GpuScene, options: Options) -> OcclusionEngine:
    if options.engine == "indirect" or (options.engine == "auto" and context.can.compute):
        try:
            return IndirectEngine(context, gpu_scene, options)
        except ContextError as error:
            if options.engine != "auto":
                raise
            warnings.warn(f"{error}; using the queries engine", stacklevel=5)
    return QueryEngine(context, gpu_scene, gpu_scene.objects.bvh, options)
