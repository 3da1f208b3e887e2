"""Issues the GL calls for runs of meshes."""

import struct
from itertools import pairwise
from time import perf_counter

import moderngl
import numpy as np

from ..gl import enums as GL
from ..gl.context import Context
from ..gl.state import ALL_CHANNELS
from ..scene.arrays import Array, run_starts
from ..scene.material import Light
from ..scene.style import Style
from ..scene.view import View
from ..stats import FrameStats
from .buffers import replace
from .geometry import FIRST_INSTANCE, INSTANCE_COUNT, SLOT_LOCATION
from .programs import IMAGE_UNIT, GameProgram
from .resources import Resources
from .runs import Runs

_MODES = {"triangles": GL.TRIANGLES, "lines": GL.LINES, "points": GL.POINTS}
_OVER = (GL.SRC_ALPHA, GL.ONE_MINUS_SRC_ALPHA, GL.ONE, GL.ONE_MINUS_SRC_ALPHA)
_ADDED = (GL.ONE,) * 4
_float = struct.Struct("f").pack


class Submitter:
    """Lives for one frame."""

    def __init__(
        self, context: Context, resources: Resources, view: View, light: Light, shading: str, stats: FrameStats
    ) -> None:
        self._context, self._resources, self._view, self._stats = context, resources, view, stats
        self._shading = shading
        coarse = view.origin.astype(np.float32)
        self._uniforms = {
            "occlude_to_clip": view.matrix.astype(np.float32).tobytes(),
            "occlude_origin": coarse.tobytes() + (view.origin - coarse).astype(np.float32).tobytes(),
            "depth_scale": _float(1 if view.target.zero_to_one else 0.5),
            "occlude_data_width": struct.pack("i", resources.data_width),
            "light": light.packed.tobytes(),
            "screen_handedness": _float(-1 if view.clockwise != view.target.upside_down else 1),
        }

    def stream(self, slots: Array, runs: Runs, names: list[int]) -> None:
        replace(self._resources.picked_slots, self._resources.batching.entries(slots))
        self.submit(self._resources.picked_slots, runs, names)

    def submit(self, slots: moderngl.Buffer, runs: Runs, names: list[int]) -> None:
        """Draws `runs` in order, each under the query `names[gate]`, or outright where that is 0."""
        context, resources, api = self._context, self._resources, self._context.api
        commands = resources.geometry.commands.take(runs.mesh, axis=0)
        commands[:, INSTANCE_COUNT], commands[:, FIRST_INSTANCE] = runs.length, runs.first
        firsts = run_starts(runs.gate * len(resources.items.kinds) + runs.state)
        predicates = map(names.__getitem__, runs.gate[firsts].tolist())
        calls = zip(runs.state[firsts].tolist(), predicates, pairwise([*firsts.tolist(), len(commands)]), strict=True)
        if multi_draw := context.multi_draw:
            replace(resources.commands, commands)
            context.state.indirect_buffer.set(resources.commands.glo)
        else:
            rows = commands.tolist()
        self._bind(slots)
        self._stats.draw_calls += len(firsts) if multi_draw else len(commands)

        begin, end = api.BeginConditionalRender, api.EndConditionalRender
        current_name, current_state, mode = 0, -1, 0
        started = perf_counter()
        try:
            for state, name, (first, last) in calls:
                if name != current_name:
                    if current_name:
                        end()
                    if current_name := name:
                        begin(name, GL.QUERY_WAIT)
                if state != current_state:
                    current_state, mode = state, self._apply(state)
                if multi_draw:
                    api.MultiDrawElementsIndirect(mode, GL.UNSIGNED_INT, 20 * first, last - first, 0)
                else:
                    self._draw_each(mode, rows[first:last])
        finally:
            if current_name:
                end()
        if any(names):
            self._stats.predicate_ms += (perf_counter() - started) * 1e3

    def submit_written(self, buffer: moderngl.Buffer, calls: list[tuple[int, int, int]]) -> None:
        """Draws commands and slots that a shader wrote. A call is a state, its first command, and their number."""
        self._context.state.indirect_buffer.set(buffer.glo)
        self._bind(buffer)
        for state, first, count in calls:
            self._context.api.MultiDrawElementsIndirect(self._apply(state), GL.UNSIGNED_INT, 20 * first, count, 0)
        self._stats.draw_calls += len(calls)

    def _draw_each(self, mode: int, commands: list[list[int]]) -> None:
        """GL 3.3 has no base instance, so the attribute is moved to each run's first slot."""
        point, draw = self._context.api.VertexAttribIPointer, self._context.api.DrawElementsInstancedBaseVertex
        for index_count, instance_count, first_index, base_vertex, first_instance in commands:
            point(SLOT_LOCATION, 1, GL.UNSIGNED_INT, 0, 4 * first_instance)
            draw(mode, index_count, GL.UNSIGNED_INT, 4 * first_index, instance_count, base_vertex)

    def _bind(self, slots: moderngl.Buffer) -> None:
        api, state = self._context.api, self._context.state
        self._context.reset_pipeline(self._view.target)
        state.vertex_array.set(self._resources.geometry.vertex_array)
        api.BindBuffer(GL.ARRAY_BUFFER, slots.glo)
        api.VertexAttribIPointer(SLOT_LOCATION, 1, GL.UNSIGNED_INT, 0, None)
        self._resources.records.bind()
        state.color_masks[0].set(ALL_CHANNELS)
        strict, loose = (GL.GREATER, GL.GEQUAL) if self._view.nearer_is_greater else (GL.LESS, GL.LEQUAL)
        state.depth_function.set({"overdraw": GL.ALWAYS, "last slot": loose}.get(self._shading, strict))

    def _apply(self, state_id: int) -> int:
        """Sets a batch's state and returns its primitive mode."""
        state, resources = self._context.state, self._resources
        style: Style = resources.items.styles.values[state_id // 2]
        mirrored = bool(state_id % 2)
        program = (
            resources.programs[style]
            if self._shading == "lit"
            else resources.mesh_programs.for_style(style, self._shading)
        )
        program.use(
            self._uniforms
            | {
                "occlude_handedness": _float(-1 if mirrored else 1),
                "alpha_cutoff": _float(style.alpha_cutoff or 0),
                "point_size": _float(style.point_size),
            }
        )
        if isinstance(program, GameProgram):
            program.apply_uniforms(resources.textures.names)
            if resources.data_width:
                resources.data.bind()
        if resources.foreign:  # a game's shader may write to several attachments
            for mask in state.color_masks[1 : self._view.target.outputs]:
                mask.set(ALL_CHANNELS if style.shader else 0)
        state.switch(GL.CULL_FACE).set(not style.double_sided)
        state.front_face.set(GL.CW if mirrored != self._view.clockwise else GL.CCW)
        state.depth_mask.set(not style.blended)
        factors = _OVER if style.blended and self._shading == "lit" else _ADDED if self._shading == "overdraw" else None
        state.blends[0].set(bool(factors))
        if factors:
            state.blend_factors[0].set(factors)
            state.blend_equations[0].set((GL.FUNC_ADD, GL.FUNC_ADD))
        if style.texture is not None:
            if style.shader:
                state.texture(IMAGE_UNIT, GL.TEXTURE_2D).set(resources.textures.names[style.texture])
            else:
                state.texture(IMAGE_UNIT, GL.TEXTURE_2D_ARRAY).set(resources.albums.places[style.texture][0])
            state.sampler(IMAGE_UNIT).set(0)
        if style.mode == "points":
            state.switch(GL.PROGRAM_POINT_SIZE).set(1)
        elif style.mode == "lines":
            state.line_width.set(1.0)
        return _MODES[style.mode]
