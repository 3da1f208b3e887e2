"""The objects that the GPU cannot draw by itself: blended meshes, callables and volumes."""

from ...drawing.gpu_scene import GpuScene
from ...gl.context import Context
from ...options import Options
from ...scene.style import Kind
from ...spatial.bvh import OBJECTS, Bvh
from ...spatial.types import Slots
from ..engine import Frame
from ..frustum import Frustum
from ..prices import Prices
from ..queries.engine import QueryEngine


class NonMeshCuller:
    """Culls them with a query engine, over a BVH of their own that has the same slots."""

    def __init__(self, context: Context, gpu_scene: GpuScene, options: Options) -> None:
        self._objects = gpu_scene.objects
        self._version = 0
        self.bvh = Bvh()
        self.engine = QueryEngine(context, gpu_scene, self.bvh, options)

    def update(self) -> None:
        objects = self._objects
        whole = self._objects.bvh
        if whole.version == self._version:
            return
        self.bvh.reserve(whole.capacity)
        changed = objects.changed_since(self._version)
        is_shown = whole.load[changed, OBJECTS] > 0
        belongs = (objects.kinds_of(changed) != Kind.MESH) & is_shown & ~whole.unculled[changed]
        is_new = whole.born[changed] > self._version
        if len(gone := changed[(~belongs | is_new) & (self.bvh.count[changed] > 0)]):
            self.bvh.remove(gone)
        if len(slots := changed[belongs]):
            self.bvh.put(slots, whole.boxes[slots], whole.load[slots])
        self.bvh.commit()
        self._version = whole.version

    def draw(self, frame: Frame, prices: Prices) -> None:
        if not len(self.bvh.roots):
            self.engine.skip_frame()
            return
        self.engine.prices = prices
        self.engine.draw(frame)

    def visible(self, frustum: Frustum) -> Slots:
        return self.engine.visible(frustum)
