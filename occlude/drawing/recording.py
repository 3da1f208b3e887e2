"""The draws of some nodes, sorted and uploaded once for all the frames that need them."""

import numpy as np

from .. import tuning
from ..gl.context import Context
from ..scene.style import Kind
from ..spatial.arrays import NOTHING, joined_columns, ranges
from ..spatial.bvh import Bvh
from ..spatial.types import Floats, Integers, Mask, NodeIds, Vector
from .commands import CommandList
from .gpu_scene import GpuScene
from .kinds import DrawnKinds
from .predicates import GroupedSlots, load_by_group
from .runs import batch_order


class Recording:
    """The opaque meshes below some nodes as commands, in groups. `others` lists the objects that are left."""

    def __init__(self, context: Context, gpu_scene: GpuScene) -> None:
        self._scene = gpu_scene
        self._laid_out = CommandList(context, gpu_scene.geometry, gpu_scene.batching)
        self._sorted = CommandList(context, gpu_scene.geometry, gpu_scene.batching)
        self.assign(gpu_scene.objects.bvh, NOTHING, NOTHING)

    def assign(self, bvh: Bvh, nodes: NodeIds, groups: Integers) -> None:
        """`groups` rise from 0. Assign again whenever the BVH's membership has changed."""
        self.bvh = bvh
        self.nodes = nodes
        self.groups = groups
        self.command_lists: list[CommandList] = []
        self.others = GroupedSlots(NOTHING, NOTHING)
        self.load: Floats = np.zeros((2, 0))  # the meshes' objects and triangles, for each group
        self._made_for: tuple[object, ...] | None = None
        self._ranged = NOTHING  # the objects among which levels of detail were chosen
        self._in_range: Mask = np.zeros(0, bool)

    def update(self, kinds: DrawnKinds, origin: Vector) -> None:
        """Records the commands, unless those from an earlier frame are still right."""
        scene = self._scene
        versions = scene.objects.bvh.membership_version, scene.geometry.version, kinds.key
        if versions == self._made_for and (
            not len(self._ranged) or np.array_equal(scene.objects.in_range(self._ranged, origin), self._in_range)
        ):
            return
        self._made_for = versions
        self.command_lists = []
        self.others = GroupedSlots(NOTHING, NOTHING)
        self.load = np.zeros((2, self.groups[-1] + 1 if len(self.groups) else 0))
        nodes, groups = self._record_from_layout(kinds)
        if len(nodes):
            self._record_one_by_one(GroupedSlots(*self.bvh.leaves_with(nodes, groups)), kinds, origin)

    def release(self) -> None:
        self._laid_out.release()
        self._sorted.release()

    def _record_from_layout(self, kinds: DrawnKinds) -> tuple[NodeIds, Integers]:
        """Takes the large nodes, and returns the rest with their groups."""
        scene, bvh, nodes, groups = self._scene, self.bvh, self.nodes, self.groups
        # Levels of detail are chosen object by object, which the layout's ready-made runs do not allow.
        if bvh is not scene.objects.bvh or scene.styles.has_distance_ranges:
            return nodes, groups
        starts, counts = bvh.start[nodes], bvh.count[nodes]
        if counts.max(initial=0) <= tuning.LARGEST_SORTED_NODE:
            return nodes, groups
        layout = scene.layout()
        whole = layout.covers(starts, counts)
        if np.count_nonzero(whole):
            runs = layout.runs(starts[whole], counts[whole], groups[whole])
            self._count(nodes[whole], groups[whole])
            if not kinds.only_meshes:
                is_mesh = kinds.by_batch_state[runs.state] == Kind.MESH
                rest = runs.take(~is_mesh)
                self.others = GroupedSlots(
                    layout.slots[ranges(rest.first, rest.length)], rest.group.repeat(rest.length)
                )
                self._count(*self.others, sign=-1)
                runs = runs.take(is_mesh)
            if len(runs.group):
                self._laid_out.record_runs(runs, scene.layout_entries)
                self.command_lists.append(self._laid_out)
        return nodes[~whole], groups[~whole]

    def _record_one_by_one(self, objects: GroupedSlots, kinds: DrawnKinds, origin: Vector) -> None:
        scene = self._scene
        if scene.styles.has_distance_ranges:
            self._ranged = objects.slots
            self._in_range = scene.objects.in_range(objects.slots, origin)
            objects = objects.take(self._in_range)
        if not kinds.only_meshes:
            is_mesh = kinds.of(objects.slots) == Kind.MESH
            self.others = GroupedSlots(*joined_columns(self.others, objects.take(~is_mesh)))
            objects = objects.take(is_mesh)
        if len(objects.slots):
            self._count(*objects)
            self._sorted.record(*objects.take(batch_order(scene.batching, *objects)))
            self.command_lists.append(self._sorted)

    def _count(self, nodes: NodeIds, groups: Integers, sign: int = 1) -> None:
        self.load += sign * load_by_group(self.bvh.load.take(nodes, axis=0), groups, self.load.shape[1])
