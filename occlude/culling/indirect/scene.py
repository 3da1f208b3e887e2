"""What the indirect engine's shaders know of a scene: its BVH, and its objects ranked by batch."""

import numpy as np

from ...drawing.commands import MultiDraw
from ...drawing.gpu_scene import GpuScene
from ...errors import ContextError
from ...gl.buffers import new_buffer, patch_rows, replace
from ...gl.context import Context
from ...scene.objects import ObjectTable
from ...scene.style import Kind
from ...spatial.arrays import NOTHING, ranges, run_lengths, run_starts
from ...spatial.types import Boxes, Floats, Integers

# llvmpipe silently ends a shader's loops after 65,535 iterations in all, which more objects could need.
MOST_ON_LLVMPIPE = 2**20
WORD_BITS = 32


def fits_indirect(context: Context, objects: ObjectTable) -> bool:
    """Whether a scene is within the driver's limits."""
    if objects.count > MOST_ON_LLVMPIPE and "llvmpipe" in context.can.driver:
        return False
    return objects.bvh.boxes.nbytes <= context.can.largest_storage_block


class IndirectScene:
    """Shared by the renderers of one scene.

    An object's rank is its place in the order of drawing. Each batch's ranks start at a multiple of
    32, so that a set of objects is a row of words with a bit for each rank.
    """

    def __init__(self, context: Context, gpu_scene: GpuScene) -> None:
        self._context = context
        self._objects = gpu_scene.objects
        self.gpu_scene = gpu_scene
        self.boxes, self.children, self.ranks = (new_buffer(context) for _ in range(3))
        self.capacity = self.slot_count = self.word_count = 0
        self.commands: Integers = np.zeros((0, 5), np.uint32)  # per batch
        self.multi_draws: list[MultiDraw] = []  # per state
        self.ranked_at: tuple[int, ...] = ()
        self._version = -1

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
        if bvh.version != self._version:
            inner = bvh.inner_changed_since(self._version)
            changed = np.append(objects.changed_since(self._version), inner)
            patch_rows(self._context, self.boxes, bvh.boxes, changed, _as_float_pairs)
            patch_rows(self._context, self.children, bvh.child_rows, len(bvh.boxes) - 1 - inner[::-1])
            self._version = bvh.version
        versions = objects.grouping_version, bvh.structure_version, self.gpu_scene.batching.version
        if versions != self.ranked_at:
            self.ranked_at = versions
            self._rank()

    def release(self) -> None:
        for buffer in (self.boxes, self.children, self.ranks):
            buffer.release()

    def _rank(self) -> None:
        objects = self._objects
        batching = self.gpu_scene.batching
        used = objects.used
        state = objects.state[:used]
        slots = ((objects.bvh.count[:used] > 0) & (objects.kinds == Kind.MESH).take(state)).nonzero()[0]
        batch = batching.batches(slots)
        # numpy sorts 16-bit keys by radix, in linear time.
        order = (batch.astype(np.uint16) if batch.max(initial=0) < 2**16 else batch).argsort(kind="stable")
        slots = slots[order]
        firsts = run_starts(batch[order])
        sizes = run_lengths(firsts, len(slots))
        examples = slots[firsts]  # one object of each batch
        first_words = np.append(0, (-(-sizes // WORD_BITS)).cumsum())
        ranks = ranges(WORD_BITS * first_words[:-1], sizes) if len(slots) else NOTHING
        self.slot_count = used
        self.word_count = int(first_words[-1]) + 1

        # The three tables of the Ranks block in traverse.comp.
        by_slot = np.full((used, 2), -1, np.int32)
        by_slot[slots, 0] = ranks
        by_slot[:, 1] = state
        by_rank = np.zeros(WORD_BITS * self.word_count, np.int32)
        by_rank[ranks] = batching.entries(slots).view(np.int32)
        by_batch = np.zeros((len(first_words), 2), np.int32)
        by_batch[:, 0] = first_words
        by_batch[:-1, 1] = objects.triangles_of(examples)
        replace(self.ranks, np.concatenate([by_slot.ravel(), by_rank, by_batch.ravel()]))

        self.commands = self.gpu_scene.geometry.commands[objects.mesh[examples]]
        states = batching.states(examples)
        starts = run_starts(states)
        columns = states[starts], np.zeros_like(starts), starts, run_lengths(starts, len(examples))
        self.multi_draws = list(map(MultiDraw, *(column.tolist() for column in columns)))


def _as_float_pairs(world_boxes: Boxes) -> Floats:
    """Each box as six float32s, and then six with what those dropped. Many GPUs have no doubles, or slow ones."""
    pairs = np.empty((len(world_boxes), 2, 6), np.float32)
    finite = world_boxes.clip(-3e38, 3e38)
    pairs[:, 0] = finite
    pairs[:, 1] = finite - pairs[:, 0]
    return pairs
