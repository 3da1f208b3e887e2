"""One view's buffers for the indirect engine, and the GL calls of its passes."""

import struct

import numpy as np

from ..gl import enums as GL
from ..gl.context import Context
from ..scene.arrays import Array
from ..scene.style import MESH
from ..scene.view import View
from .boxes import set_box_state
from .buffers import patch, replace
from .gpu_scene import GpuScene
from .painter import Painter

START, REFINE, LEAVES, FINISH = range(4)  # the stages of traverse.comp
HEADER_WORDS, MOST_TESTS = 8, 262144
FEW_STATES, FEW_BATCHES = 16, 256  # each costs a call, or a command, whenever the finds are drawn
_BARRIERS = (
    GL.SHADER_STORAGE_BARRIER_BIT
    | GL.COMMAND_BARRIER_BIT
    | GL.VERTEX_ATTRIB_ARRAY_BARRIER_BIT
    | GL.BUFFER_UPDATE_BARRIER_BIT
)
_uint = struct.Struct("I").pack


class GpuView:
    def __init__(self, context: Context, scene: GpuScene) -> None:
        self._context, self._scene, api = context, scene, context.api
        self.work, self._frame, self._tests, self._draws = (
            context.ctx.buffer(reserve=4, dynamic=True) for _ in range(4)
        )
        self.result_words = 0  # at the start of `work`: the header, then a bit for each visible slot
        self._capacity = self._word_room = 0
        self._ranked_at: tuple[int, ...] = ()
        self._offsets: dict[str, int] = {}
        self._uniforms: dict[str, bytes] = {}
        self._vertex_array = api.create(api.GenVertexArrays)
        context.state.vertex_array.set(self._vertex_array)
        api.BindBuffer(GL.ARRAY_BUFFER, self._tests.glo)
        for location in (0, 1):
            api.VertexAttribPointer(location, 3, GL.FLOAT, False, 32, 16 * location)
            api.VertexAttribDivisor(location, 1)
            api.EnableVertexAttribArray(location)

    def begin_frame(self, view: View, painter: Painter, frame: int) -> bool:
        """Returns whether what earlier frames saw has been lost."""
        scene, items = self._scene, painter.resources.items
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
        ranges = np.where((painter.kinds == MESH)[:, None], items.ranges[: len(painter.kinds)], np.float32(0))
        parts = (view.for_shaders(), np.append(view.origin, 0), ranges, items.bvh.roots.astype(np.int32).repeat(2))
        replace(self._frame, np.concatenate([part.ravel().view(np.uint8) for part in parts]))
        numbers = self._offsets | {
            "frame": frame,
            "slot_count": scene.slot_count,
            "word_count": scene.word_count,
            "batch_count": len(scene.commands),
            "roots_at": len(ranges),
            "root_count": len(items.bvh.roots),
        }
        self._uniforms = {name: _uint(value) for name, value in numbers.items()}
        return is_new

    def traverse(self, stage: int, painter: Painter, depth_limit: float) -> None:
        api, scene = self._context.api, self._scene
        self._bind()
        painter.resources.records.bind()
        # A wall that one round finds hides what the next would let through, if it is drawn in between.
        drawing = stage in (START, FINISH) or (len(scene.calls) <= FEW_STATES and len(scene.commands) <= FEW_BATCHES)
        step = {"stage": _uint(stage), "drawing": _uint(drawing), "depth_limit": struct.pack("f", depth_limit)}
        scene.traverse.use(self._uniforms | step)
        if stage == START:  # it overwrites what the last draws may still be reading
            api.MemoryBarrier(_BARRIERS)
        api.DispatchCompute(1, 1, 1)
        api.MemoryBarrier(_BARRIERS)
        if drawing:
            painter.submitter.submit_written(
                self._draws, [call for call in scene.calls if painter.kinds[call[0]] == MESH]
            )

    def test(self, view: View) -> None:
        """Rasterises the boxes that the last step listed, and flags those that pass."""
        self._bind()
        set_box_state(self._context, view, self._scene.flag, self._vertex_array)
        self._scene.flag.use(self._uniforms)
        self._context.state.indirect_buffer.set(self.work.glo)
        self._context.api.DrawArraysIndirect(GL.TRIANGLE_STRIP, None)
        self._context.api.MemoryBarrier(_BARRIERS)

    def release(self) -> None:
        self._context.api.delete(self._context.api.DeleteVertexArrays, self._vertex_array)
        for buffer in (self.work, self._frame, self._tests, self._draws):
            buffer.release()

    def _bind(self) -> None:
        scene = self._scene
        for index, buffer in enumerate(
            (self.work, scene.boxes, scene.children, scene.ranks, self._frame, self._tests, self._draws)
        ):
            self._context.state.storage(index).set((buffer.glo, 0, 0))

    def _allocate(self) -> None:
        self._capacity = capacity = self._scene.capacity
        self._word_room = max(2 * self._scene.word_count, capacity // 16)
        most_tests, queue_size = min(MOST_TESTS, 2 * capacity), 4 * capacity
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


def read_results(words: Array) -> tuple[list[int], Array]:
    """The objects, triangles and boxes drawn, and the slots found visible."""
    bits = words[HEADER_WORDS:]
    used = bits.nonzero()[0]
    word, bit = np.unpackbits(bits[used].view(np.uint8), bitorder="little").reshape(-1, 32).nonzero()
    return words[4:7].tolist(), used[word] * 32 + bit
