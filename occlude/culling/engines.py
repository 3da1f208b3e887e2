"""Makes the engine that the options name."""

from ..drawing.gpu_scene import GpuScene
from ..gl.context import Context
from ..options import Options
from .baselines import FrustumEngine, UnculledEngine
from .engine import Engine
from .queries.engine import QueryEngine


def make_engine(options: Options, context: Context, gpu_scene: GpuScene) -> Engine:
    bvh = gpu_scene.objects.bvh
    if options.engine == "queries":
        return QueryEngine(context, bvh, options)
    if options.engine == "indirect":
        from .indirect.engine import IndirectEngine

        return IndirectEngine(context, gpu_scene, options)
    return FrustumEngine(bvh) if options.engine == "frustum" else UnculledEngine(bvh)
