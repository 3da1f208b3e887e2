"""What the indirect engine's shaders know of a scene: its hierarchy, and its objects ranked by batch."""

from functools import partial

import numpy as np

from ...drawing.commands import MultiDraw
from ...drawing.gpu_scene import GpuScene
from ...drawing.programs import UNITS, read_shaders
from ...errors import ContextError
from ...gl.buffers import patch_rows, replace
from ...gl.context import Context
from ...gl.program import Program
from ...scene.style import Kind
from ...spatial.arrays import NOTHING, ranges, run_lengths, run_starts
from ...spatial.types import Integers

_VERSION = "#version 430 core\n"
_read = partial(read_shaders, package=__package__)
# llvmpipe silently ends a shader's loops after 65,535 iterations in all, which more objects could need.
MOST_ON_LLVMPIPE = 2**20


class IndirectScene:
    """Shared by the renderers of one scene. Each batch's ranks start at a multiple of 32: a word of bits."""

    def __init__(self, context: Context, gpu_scene: GpuScene) -> None:
        self._context = context
        self.gpu_scene = gpu_scene
        self._objects = gpu_scene.objects
        self.traverse = Program(context, _VERSION + _read("work.glsl", "traverse.comp"), units=UNITS)
        self.flag = Program(context, _VERSION + _read("flag.vert"), _VERSION + _read("work.glsl", "flag.frag"))
        self.boxes, self.children, self.ranks = (context.ctx.buffer(reserve=4, dynamic=True) for _ in range(3))
        self.capacity = self.slot_count = self.word_count = 0
        self.commands: Integers = np.zeros((0, 5), np.uint32)  # per batch
        self.multi_draws: list[MultiDraw] = []  # per state
        self.ranked_at: tuple[int, ...] = ()
        self._version = -1
        self._most_objects = MOST_ON_LLVMPIPE if "llvmpipe" in context.can.driver else np.inf
        self._most_bytes = context.can.largest_storage_block

    def update(self) -> None:
        objects = self._objects
        bvh = self._objects.bvh
        if objects.count > self._most_objects or bvh.boxes.nbytes > self._most_bytes:
            raise ContextError(
                f"{objects.count:,} objects are too many for the indirect engine on this driver: use engine='queries'"
            )
        if bvh.capacity != self.capacity:
            self.capacity = bvh.capacity
            for buffer, rows in ((self.boxes, bvh.boxes), (self.children, bvh.child_rows)):
                buffer.orphan(rows.nbytes)
            self.boxes.write(bvh.boxes[:1])
            self._version = 0
        if bvh.version != self._version:
            inner = bvh.inner_changed_since(self._version)
            patch_rows(self._context, self.boxes, bvh.boxes, np.append(objects.changed_since(self._version), inner))
            patch_rows(self._context, self.children, bvh.child_rows, len(bvh.boxes) - 1 - inner[::-1])
        if (
            versions := (objects.grouping_version, bvh.structure_version, self.gpu_scene.batching.version)
        ) != self.ranked_at:
            self.ranked_at = versions
            self._rank()
        self._version = bvh.version

    def release(self) -> None:
        for part in (self.traverse, self.flag):
            part.release()
        for buffer in (self.boxes, self.children, self.ranks):
            buffer.release()

    def _rank(self) -> None:
        objects = self._objects
        used = self._objects.used
        batching = self.gpu_scene.batching
        state = objects.state[:used]
        slots = ((objects.bvh.count[:used] > 0) & (objects.kinds == Kind.MESH).take(state)).nonzero()[0]
        batch = batching.batches(slots)
        # numpy sorts 16-bit keys by radix, in linear time.
        order = (batch.astype(np.uint16) if batch.max(initial=0) < 2**16 else batch).argsort(kind="stable")
        slots = slots[order]
        firsts = run_starts(batch[order])
        sizes = run_lengths(firsts, len(slots))
        examples = slots[firsts]
        first_words = np.append(0, ((sizes + 31) // 32).cumsum())
        self.slot_count = used
        self.word_count = int(first_words[-1]) + 1
        table = np.full(2 * used + 32 * self.word_count + 2 * len(first_words), -1, np.int32)
        by_slot, by_rank, by_batch = np.split(table, [2 * used, 2 * used + 32 * self.word_count])
        ranks = ranges(32 * first_words[:-1], sizes) if len(slots) else NOTHING
        by_slot[2 * slots] = ranks
        by_slot[1::2] = state
        by_rank[ranks] = batching.entries(slots).view(np.int32)
        by_batch[::2] = first_words
        by_batch[1:-2:2] = objects.triangles_of(examples)
        replace(self.ranks, table)
        self.commands = self.gpu_scene.geometry.commands[objects.mesh[examples]]
        starts = run_starts(states := batching.states(examples))
        columns = states[starts], 0 * starts, starts, run_lengths(starts, len(examples))
        self.multi_draws = list(map(MultiDraw, *(column.tolist() for column in columns)))
