"""One view's buffers for the indirect engine, and the GL calls of its passes."""

import struct
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ... import tuning
from ...drawing.queue import DrawQueue
from ...gl.buffers import new_buffer, patch, replace
from ...gl.compute import barrier, bind_storage, dispatch
from ...gl.context import Context
from ...gl.draws import draw_strip_command
from ...gl.vertex_arrays import VertexArray
from ...scene.style import Kind
from ...spatial.types import Integers, Slots
from ..frustum import GIRTH, Frustum
from ..padding import padded
from .scene import IndirectScene

HEADER_WORDS = 8
_TEST = np.dtype({"names": ["low", "high"], "formats": ["3f4", "3f4"], "offsets": [0, 16], "itemsize": 32})
_uint = struct.Struct("I").pack


class Stage(IntEnum):
    """As in traverse.comp."""

    START = 0
    REFINE = 1
    LEAVES = 2
    FINISH = 3


class Results(NamedTuple):
    """What a frame drew."""

    objects: int
    triangles: int
    boxes: int
    visible: Slots


class Passes:
    """One view's working memory on the GPU, and the passes that use it."""

    def __init__(self, context: Context, scene: IndirectScene) -> None:
        self._context = context
        self._scene = scene
        self.work, self._frame, self._tests, self._draws = (new_buffer(context) for _ in range(4))
        self.result_words = 0  # at the start of `work`: the header, then a bit for each visible slot
        self._capacity = self._word_room = 0
        self._ranked_at: tuple[int, ...] = ()
        self._offsets: dict[str, int] = {}
        self._uniforms: dict[str, bytes] = {}
        self._vertex_array = VertexArray(context)
        self._vertex_array.add_attributes(self._tests, _TEST, per_instance=True)

    def begin_frame(self, frustum: Frustum, queue: DrawQueue, frame: int) -> bool:
        """Returns whether what earlier frames saw has been lost."""
        scene = self._scene
        objects = self._scene.gpu_scene.objects
        is_new = scene.capacity != self._capacity or scene.word_count > self._word_room
        if is_new:
            self._allocate()
        if scene.ranked_at != self._ranked_at:
            self._ranked_at = scene.ranked_at
            self._draws.orphan(scene.commands.nbytes + 4 * scene.slot_count)
            self._draws.write(scene.commands)
        header = np.zeros(self.result_words, np.uint32)
        header[0] = 14  # vertices in a box's strip
        patch(self._context, self.work, 0, header)
        ranges = np.where((queue.kinds == Kind.MESH)[:, None], objects.ranges[: len(queue.kinds)], np.float32(0))
        rows = np.zeros((19, 8), np.float32)
        rows[:, :7] = np.concatenate([frustum.rows[:GIRTH], padded(np.eye(6, 7), frustum.padding)])
        parts = (rows, np.append(frustum.view.origin, 0), ranges, objects.bvh.roots.astype(np.int32).repeat(2))
        replace(self._frame, np.concatenate([part.ravel().view(np.uint8) for part in parts]))
        numbers = self._offsets | {
            "frame": frame,
            "slot_count": scene.slot_count,
            "word_count": scene.word_count,
            "batch_count": len(scene.commands),
            "roots_at": len(ranges),
            "root_count": len(objects.bvh.roots),
        }
        self._uniforms = {name: _uint(value) for name, value in numbers.items()}
        return is_new

    def traverse(self, stage: Stage, queue: DrawQueue, depth_limit: float) -> None:
        context = self._context
        scene = self._scene
        self._bind()
        scene.gpu_scene.records.texture.bind()
        # A wall that one round finds hides what the next would let through, if it is drawn in between.
        is_cheap = len(scene.multi_draws) <= tuning.FEW_STATES and len(scene.commands) <= tuning.FEW_BATCHES
        drawing = is_cheap or stage in (Stage.START, Stage.FINISH)
        step = {"stage": _uint(stage), "drawing": _uint(drawing), "depth_limit": struct.pack("f", depth_limit)}
        scene.traverse.use(self._uniforms | step)
        if stage == Stage.START:  # it overwrites what the last draws may still be reading
            barrier(context)
        dispatch(context)
        barrier(context)
        if drawing:
            shown = [each for each in scene.multi_draws if queue.kinds[each.state] == Kind.MESH]
            queue.meshes.draw_written(self._draws, shown)

    def test(self, frustum: Frustum) -> None:
        """Rasterises the boxes that the last step listed, and flags those that pass."""
        self._bind()
        self._context.raster.for_boxes(frustum.view)
        self._scene.flag.use(self._uniforms | {"box_matrix": frustum.box_matrix.astype(np.float32).tobytes()})
        self._vertex_array.bind()
        draw_strip_command(self._context, self.work)
        barrier(self._context)

    def read_results(self) -> Results:
        """It waits for the GPU."""
        return parse_results(np.frombuffer(self.work.read(4 * self.result_words), np.uint32))

    def release(self) -> None:
        for part in (self._vertex_array, self.work, self._frame, self._tests, self._draws):
            part.release()

    def _bind(self) -> None:
        scene = self._scene
        buffers = self.work, scene.boxes, scene.children, scene.ranks, self._frame, self._tests, self._draws
        bind_storage(self._context, buffers)

    def _allocate(self) -> None:
        self._capacity = capacity = self._scene.capacity
        self._word_room = max(2 * self._scene.word_count, capacity // 16)
        most_tests = min(tuning.MOST_INDIRECT_TESTS, 2 * capacity)
        queue_size = 4 * capacity
        sizes = {
            "visible_at": capacity // 32 + 1,
            "seen_at": 2 * capacity,
            "fresh_at": self._word_room,
            "passed_at": most_tests,
            "sums_at": self._word_room,  # from here on, all is written before it is read
            "parents_at": 2 * capacity,
            "queues_at": 2 * queue_size,
        }
        starts = np.cumsum([HEADER_WORDS, *sizes.values()]).tolist()
        self._offsets = dict(zip(sizes, starts, strict=False))
        self._offsets |= {"node_count": 2 * capacity, "queue_size": queue_size, "most_tests": most_tests}
        self.result_words = self._offsets["seen_at"]
        self.work.orphan(4 * starts[-1])
        self.work.clear(4 * self._offsets["sums_at"])
        self._tests.orphan(32 * most_tests)


def parse_results(words: Integers) -> Results:
    bits = words[HEADER_WORDS:]
    used = bits.nonzero()[0]
    word, bit = np.unpackbits(bits[used].view(np.uint8), bitorder="little").reshape(-1, 32).nonzero()
    objects, triangles, boxes = words[4:7].tolist()
    return Results(objects, triangles, boxes, used[word] * 32 + bit)
