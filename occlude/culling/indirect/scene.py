"""What the indirect engine's shaders know of a scene: its BVH, and its objects ranked by batch."""

import numpy as np

from ...drawing.batching import states_and_meshes
from ...drawing.commands import MultiDraw
from ...drawing.gpu_scene import GpuScene
from ...errors import ContextError
from ...gl.buffers import new_buffer, patch, patch_rows
from ...gl.context import Context
from ...scene.objects import ObjectTable
from ...spatial.arrays import run_lengths, run_starts
from ...spatial.types import Boxes, Floats, Integers, Slots
from .ranks import Ranks

# llvmpipe silently ends a shader's loops after 65,535 iterations in all, which more objects could need.
MOST_ON_LLVMPIPE = 2**20
_SPAN_WORDS = 3


def fits_indirect(context: Context, objects: ObjectTable) -> bool:
    """Whether a scene is within the driver's limits."""
    if objects.count > MOST_ON_LLVMPIPE and "llvmpipe" in context.can.driver:
        return False
    return objects.bvh.boxes.nbytes <= context.can.largest_storage_block


class IndirectScene:
    """Shared by the renderers of one scene. Only the rows that have changed are uploaded."""

    def __init__(self, context: Context, gpu_scene: GpuScene) -> None:
        self._context = context
        self._objects = gpu_scene.objects
        self.gpu_scene = gpu_scene
        self.boxes, self.children, self.ranks = (new_buffer(context) for _ in range(3))
        self.capacity = 0
        self.commands: Integers = np.zeros((0, 5), np.uint32)  # per span of ranks
        self.multi_draws: list[MultiDraw] = []  # per state
        self.membership = -1  # the BVH's version of it, when the ranks were last updated
        self._ranks = Ranks(gpu_scene.batching)
        self._ranks_room = (0, 0)
        self._version = -1

    @property
    def word_count(self) -> int:
        return self._ranks.word_count

    @property
    def spans_at(self) -> int:
        """Where the third table of the Ranks block in traverse.comp starts, in words."""
        return self._ranks.by_slot.size + self._ranks.by_rank.size

    def update(self) -> None:
        objects = self._objects
        bvh = objects.bvh
        if not fits_indirect(self._context, objects):
            raise ContextError(
                f"{objects.count:,} objects are too many for the indirect engine on this driver: use engine='queries'"
            )
        if bvh.capacity != self.capacity:
            self.capacity = bvh.capacity
            self.boxes.orphan(bvh.boxes.nbytes)
            self.children.orphan(bvh.child_rows.nbytes)
            self.boxes.write(_as_float_pairs(bvh.boxes[:1]))
            self._version = 0
            self.membership = -1
        if bvh.version == self._version and bvh.membership_version == self.membership:
            return
        slots = objects.changed_since(self._version)
        inner = bvh.inner_changed_since(self._version)
        patch_rows(self._context, self.boxes, bvh.boxes, np.append(slots, inner), _as_float_pairs)
        patch_rows(self._context, self.children, bvh.child_rows, len(bvh.boxes) - 1 - inner[::-1])
        self._version = bvh.version
        if bvh.membership_version != self.membership:
            self.membership = bvh.membership_version
            self._upload_ranks(slots, self._ranks.update(slots))
            self._make_commands()

    def release(self) -> None:
        for buffer in (self.boxes, self.children, self.ranks):
            buffer.release()

    def _upload_ranks(self, slots: Slots, words: Integers) -> None:
        by_slot = self._ranks.by_slot
        by_rank = self._ranks.by_rank
        if (len(by_slot), len(by_rank)) != self._ranks_room:
            self._ranks_room = len(by_slot), len(by_rank)
            self.ranks.orphan(4 * (self.spans_at + _SPAN_WORDS * len(by_rank)))
            slots = np.arange(self._objects.used)
            words = np.arange(self.word_count)
        patch_rows(self._context, self.ranks, by_slot, slots)
        patch_rows(self._context, self.ranks, by_rank, words, offset=by_slot.nbytes)

    def _make_commands(self) -> None:
        spans = self._ranks.spans()
        states, meshes = states_and_meshes(spans.batch)
        if len(states):
            table = np.column_stack([spans.first, spans.end, self._objects.triangles_of_meshes(meshes)])
            patch(self._context, self.ranks, 4 * self.spans_at, table.astype(np.int32))
        self.commands = self.gpu_scene.geometry.commands.take(meshes, axis=0)
        starts = run_starts(states)
        columns = states[starts], np.zeros_like(starts), starts, run_lengths(starts, len(states))
        self.multi_draws = list(map(MultiDraw, *(column.tolist() for column in columns)))


def _as_float_pairs(world_boxes: Boxes) -> Floats:
    """Each box as six float32s, and then six with what those dropped. Many GPUs have no doubles, or slow ones."""
    pairs = np.empty((len(world_boxes), 2, 6), np.float32)
    finite = world_boxes.clip(-3e38, 3e38)
    pairs[:, 0] = finite
    pairs[:, 1] = finite - pairs[:, 0]
    return pairs
