"""The objects that the GPU cannot draw by itself: blended meshes, callables and volumes."""

from ...gl.context import Context
from ...options import Options
from ...scene.objects import ObjectTable
from ...scene.style import Kind
from ...spatial.bvh import OBJECTS, Bvh
from ...spatial.types import Slots
from ..engine import Frame
from ..queries.engine import QueryEngine


class QueryFallback:
    """Culls them with a query engine, over a BVH of their own that has the same slots."""

    def __init__(self, context: Context, objects: ObjectTable, options: Options) -> None:
        self._objects = objects
        self._version = 0
        self.bvh = Bvh()
        self.engine = QueryEngine(context, self.bvh, options)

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

    def draw(self, frame: Frame) -> None:
        if len(self.bvh.roots) or self.engine.is_waiting:
            self.engine.draw(frame)

    def not_occluded(self) -> Slots:
        self.bvh.reserve(self._objects.bvh.capacity)  # any slot may be asked about before the next frame
        return self.bvh.leaves(self.engine.not_occluded())
