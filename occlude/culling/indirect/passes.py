"""One view's buffers for the indirect engine, and the passes that work on them."""

import struct
from enum import IntEnum
from functools import cached_property
from itertools import accumulate

import numpy as np

from ... import tuning
from ...drawing.commands import MultiDraw
from ...drawing.kinds import DrawnKinds
from ...drawing.meshes import MeshDrawer
from ...gl.buffers import new_buffer, replace
from ...gl.compute import barrier, bind_storage, dispatch
from ...gl.context import Context
from ...gl.draws import draw_strip_command
from ...gl.vertex_arrays import VertexArray
from ...scene.style import Kind
from ...spatial import sah
from ...spatial.types import Slots
from ...spatial.view import View
from ..engine import Frame
from .programs import IndirectPrograms
from .ranks import WORD_BITS
from .scene import IndirectScene

# The header of the Work block in work.glsl, in words.
COUNTS_WORD = 4  # objects, triangles and boxes
HEADER_WORDS = 8
_TEST = np.dtype({"names": ["low", "high"], "formats": ["3f4", "3f4"], "offsets": [0, 16], "itemsize": 32})
_pass_info = struct.Struct("4I").pack
_float = struct.Struct("f").pack


class Stage(IntEnum):
    """What a traversal does with the boxes that have just passed. The numbers are those of traverse.comp."""

    BEGIN_FRAME = 0  # begins the frame, and then is like BEGIN_WAVE
    BEGIN_WAVE = 1  # goes from the roots down to what was last visible, and lists the nodes around that
    REFINE = 2  # lists their descendants a few levels down
    LEAVES = 3  # lists all leaves below them
    FINISH = 4  # lists nothing more


class Results:
    """What a frame drew, from the start of its working memory."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self.objects, self.triangles, self.boxes = struct.unpack_from("3I", data, 4 * COUNTS_WORD)

    @cached_property
    def visible(self) -> Slots:
        words = np.frombuffer(self._data, np.uint32, offset=4 * HEADER_WORDS)
        used = words.nonzero()[0]
        word, bit = np.unpackbits(words[used].view(np.uint8), bitorder="little").reshape(-1, WORD_BITS).nonzero()
        return used[word] * WORD_BITS + bit


class Passes:
    """One view's working memory on the GPU. No buffer changes its size unless the scene grows."""

    def __init__(self, context: Context, programs: IndirectPrograms, scene: IndirectScene) -> None:
        self._context = context
        self._programs = programs
        self._scene = scene
        self.work, self._ranges_and_roots, self._tests, self._draws = (new_buffer(context) for _ in range(4))
        self.result_bytes = 0  # at the start of `work`: the header, then a bit for each visible slot
        self._capacity = self._word_room = 0
        self._offsets: list[int] = []
        self._made_for: tuple[object, ...] = ()
        self._shown_draws: list[MultiDraw] = []
        self._uniforms: dict[str, bytes] = {}
        self._stamp = 0
        self._is_watched = False
        self._vertex_array = VertexArray(context)
        self._vertex_array.add_attributes(self._tests, _TEST, per_instance=True)

    def begin_frame(self, frame: Frame, stamp: int) -> bool:
        """`stamp` is one more than the last frame's if that frame may predict this one. Returns whether it can."""
        scene = self._scene
        frustum = frame.frustum
        kinds = frame.queue.kinds
        is_kept = scene.capacity == self._capacity and scene.word_count <= self._word_room
        if not is_kept:
            self._allocate()
        made_for = scene.membership, scene.capacity, kinds, self._offsets
        if made_for != self._made_for:
            self._made_for = made_for
            self._follow_scene(kinds)
        self._stamp = stamp
        self._is_watched = frame.watchlist.is_active
        self._uniforms["frustum"] = frustum.for_shaders()
        self._uniforms["box_matrix"] = frustum.box_matrix.astype(np.float32).tobytes()
        return is_kept

    def traverse(self, stage: Stage, depth_limit: float, meshes: MeshDrawer | None) -> None:
        """Acts on the last test, and lists the boxes for the next. With `meshes`, it draws what has been found."""
        context, scene = self._context, self._scene
        if stage <= Stage.BEGIN_WAVE or scene.gpu_scene.styles.has_host_shaders:
            self._bind()
        if stage <= Stage.BEGIN_WAVE:
            barrier(context)  # it overwrites what the last draws may still be reading
        scene.gpu_scene.records.texture.bind()
        self._uniforms["pass_info"] = _pass_info(stage, meshes is not None, self._stamp, self._is_watched)
        self._uniforms["depth_limit"] = _float(depth_limit)
        self._programs.traverse.use(self._uniforms)
        dispatch(context)
        barrier(context)
        if meshes:
            meshes.draw_written(self._draws, self._shown_draws)

    def test(self, view: View) -> None:
        """Rasterises the boxes that the last traversal listed, and flags those that pass."""
        if self._scene.gpu_scene.styles.has_host_shaders:  # the host has had its bindings back
            self._bind()
        self._context.raster.for_boxes(view)
        self._programs.flag.use(self._uniforms)
        self._vertex_array.bind()
        draw_strip_command(self._context, self.work)
        barrier(self._context)

    def read_results(self) -> Results:
        """It waits for the GPU."""
        return Results(self.work.read(self.result_bytes))

    def release(self) -> None:
        for part in (self._vertex_array, self.work, self._ranges_and_roots, self._tests, self._draws):
            part.release()

    def _bind(self) -> None:
        scene = self._scene
        buffers = self.work, scene.boxes, scene.children, scene.ranks, self._ranges_and_roots, self._tests, self._draws
        bind_storage(self._context, buffers)

    def _follow_scene(self, kinds: DrawnKinds) -> None:
        scene = self._scene
        objects = scene.gpu_scene.objects
        replace(self._draws, scene.commands, room=scene.commands.nbytes + 4 * objects.used)
        is_drawn = kinds.by_state == Kind.MESH
        self._shown_draws = [each for each in scene.multi_draws if kinds.by_batch_state[each.state] == Kind.MESH]
        distances = np.where(is_drawn[:, None], objects.ranges[: len(is_drawn)], np.float32(0))
        roots = objects.bvh.roots.astype(np.int32)
        replace(self._ranges_and_roots, np.concatenate([distances.view(np.int32).ravel(), roots.repeat(2)]))
        counts = [scene.capacity, scene.word_count, len(scene.commands), len(distances), len(roots), scene.spans_at]
        self._uniforms["sizes"] = struct.pack("16I", *self._offsets, *counts)

    def _allocate(self) -> None:
        self._capacity = capacity = self._scene.capacity
        self._word_room = max(2 * self._scene.word_count, 2 * capacity // WORD_BITS)
        node_count = 2 * capacity
        most_tests = min(tuning.MOST_INDIRECT_TESTS, node_count)
        queue_size = sah.WIDTH * capacity
        words = {  # in the order of `sizes` in work.glsl
            "visible": capacity // WORD_BITS + 1,
            "seen": node_count,
            "fresh": self._word_room,
            "passed": most_tests,
            "sums": self._word_room,  # from here on, all is written before it is read
            "parents": node_count,
            "queues": 2 * queue_size,
        }
        *starts, end = accumulate(words.values(), initial=HEADER_WORDS)
        start_of = dict(zip(words, starts, strict=True))
        self._offsets = [*starts, node_count, queue_size, most_tests]
        self.result_bytes = 4 * start_of["seen"]
        self.work.orphan(4 * end)
        self.work.clear(4 * start_of["sums"])
        self._tests.orphan(_TEST.itemsize * most_tests)
