"""A scene's copy on the GPU."""

import numpy as np

from ..gl.buffers import new_buffer, patch, replace
from ..gl.context import Context
from ..gl.shared import Releasable
from ..scene.objects import ObjectTable
from .commands import CommandList
from .geometry import Geometry
from .gpu_poses import GpuPoses
from .gpu_styles import GpuStyles
from .kinds import DrawnKinds
from .layout import Layout
from .programs import DATA_UNIT, RECORDS_UNIT
from .tables import ObjectRows


class GpuScene:
    """The meshes, styles and rows of an object table. All its renderers in one context share it."""

    def __init__(self, context: Context, objects: ObjectTable) -> None:
        self._context = context
        self.objects = objects
        self.styles = GpuStyles(context, objects)
        self.batching = self.styles.batching
        self.geometry = Geometry(context)
        self.records = ObjectRows(context, RECORDS_UNIT, unsigned=True)
        self.data = ObjectRows(context, DATA_UNIT, unsigned=False)
        self.poses: GpuPoses | None = None  # until the scene has a deformed mesh
        self.scratch_commands = CommandList(context, self.geometry, self.batching)  # for draws that are not kept
        self.layout_entries = new_buffer(context)
        self._kinds: dict[tuple[int, bool], DrawnKinds] = {}
        self._layout = Layout()

    @property
    def data_width(self) -> int:
        """In vec4s, as it was uploaded: a callable may widen the table's during a frame."""
        return self.data.row_bytes // 16

    def update(self, has_fog: bool) -> None:
        objects = self.objects
        self.geometry.update(objects.meshes)
        if objects.styles.version != self.styles.version:
            self._kinds.clear()
        self.styles.update(has_fog)
        self.records.update(objects, objects.records)
        if objects.data.shape[1]:
            self.data.update(objects, objects.data)
        if objects.poses.version:
            self.poses = self.poses or GpuPoses(self._context)
            self.poses.update(objects)

    def kinds_on(self, layers: int, meshes_alone: bool = False) -> DrawnKinds:
        if (layers, meshes_alone) not in self._kinds:
            self._kinds[layers, meshes_alone] = DrawnKinds(self.batching, layers, meshes_alone)
        return self._kinds[layers, meshes_alone]

    def layout(self) -> Layout:
        """Built on demand: only predicated draws need it."""
        layout = self._layout
        changed = layout.update(self.batching)
        if changed and self.layout_entries.size < 4 * len(layout.slots):
            replace(self.layout_entries, self.batching.entries(layout.slots.astype(np.intp)))
        else:
            for part in changed:
                patch(self._context, self.layout_entries, 4 * part.start, self.batching.entries(layout.slots[part]))
        return layout

    def release(self) -> None:
        parts: list[Releasable] = [self.styles, self.geometry, self.records, self.data]
        if self.poses:
            parts.append(self.poses)
        for part in (*parts, self.layout_entries, self.scratch_commands):
            part.release()
