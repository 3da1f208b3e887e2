"""What the indirect engine's shaders know of a scene: its hierarchy, and its items ranked by batch."""

import numpy as np

from ..errors import ContextError
from ..gl import enums as GL
from ..gl.context import Context
from ..scene.arrays import NOTHING, Array, ranges, run_lengths, run_starts
from ..scene.style import MESH
from .buffers import patch_rows, replace
from .programs import Program, read_shaders
from .resources import Resources

_VERSION = "#version 430 core\n"
# llvmpipe silently ends a shader's loops after 65,535 iterations in all, which more objects could need.
MOST_ON_LLVMPIPE = 2**20


class GpuScene:
    """Shared by the renderers of one scene. Each batch's ranks start at a multiple of 32: a word of bits."""

    def __init__(self, context: Context, resources: Resources) -> None:
        self._context, self._resources, self._items = context, resources, resources.items
        self.traverse = Program(context, _VERSION + read_shaders("work.glsl", "traverse.comp"))
        self.flag = Program(
            context, _VERSION + read_shaders("flag.vert"), _VERSION + read_shaders("work.glsl", "flag.frag")
        )
        self.boxes, self.children, self.ranks = (context.ctx.buffer(reserve=4, dynamic=True) for _ in range(3))
        self.capacity = self.slot_count = self.word_count = 0
        self.commands: Array = np.zeros((0, 5), np.uint32)  # per batch
        self.calls: list[tuple[int, int, int]] = []  # per state
        self.ranked_at: tuple[int, ...] = ()
        self._version = -1
        self._most_objects = MOST_ON_LLVMPIPE if "llvmpipe" in context.api.description else np.inf
        self._most_bytes = context.api.integer(GL.MAX_SHADER_STORAGE_BLOCK_SIZE) % 2**32  # some give 2**31 and more

    def update(self) -> None:
        items, bvh = self._items, self._items.bvh
        if items.count > self._most_objects or bvh.boxes.nbytes > self._most_bytes:
            raise ContextError(
                f"{items.count:,} objects are too many for the indirect engine on this driver: use engine='queries'"
            )
        if bvh.capacity != self.capacity:
            self.capacity = bvh.capacity
            for buffer, rows in ((self.boxes, bvh.boxes), (self.children, bvh.child_rows)):
                buffer.orphan(rows.nbytes)
            self.boxes.write(bvh.boxes[:1])
            self._version = 0
        if bvh.version != self._version:
            changed = bvh.written > self._version
            patch_rows(self._context, self.boxes, bvh.boxes, changed)
            patch_rows(self._context, self.children, bvh.child_rows, changed[: -bvh.capacity - 1 : -1])
        if (
            versions := (items.grouping_version, bvh.structure_version, self._resources.batching.version)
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
        items, used, batching = self._items, self._items.used, self._resources.batching
        state = items.state[:used]
        slots = ((items.bvh.count[:used] > 0) & (items.kinds == MESH).take(state)).nonzero()[0]
        batch = batching.batches(slots)
        # numpy sorts 16-bit keys by radix, in linear time.
        order = (batch.astype(np.uint16) if batch.max(initial=0) < 2**16 else batch).argsort(kind="stable")
        slots = slots[order]
        firsts = run_starts(batch[order])
        sizes, examples = run_lengths(firsts, len(slots)), slots[firsts]
        first_words = np.append(0, ((sizes + 31) // 32).cumsum())
        self.slot_count, self.word_count = used, int(first_words[-1]) + 1
        table = np.full(2 * used + 32 * self.word_count + 2 * len(first_words), -1, np.int32)
        by_slot, by_rank, by_batch = np.split(table, [2 * used, 2 * used + 32 * self.word_count])
        ranks = ranges(32 * first_words[:-1], sizes) if len(slots) else NOTHING
        by_slot[2 * slots], by_slot[1::2], by_rank[ranks] = ranks, state, batching.entries(slots).view(np.int32)
        by_batch[::2], by_batch[1:-2:2] = first_words, items.triangles_of(examples)
        replace(self.ranks, table)
        self.commands = self._resources.geometry.commands[items.mesh[examples]]
        starts = run_starts(states := batching.states(examples))
        self.calls = list(
            zip(
                *(each.tolist() for each in (states[starts], starts, run_lengths(starts, len(examples)))),
                strict=True,
            )
        )
