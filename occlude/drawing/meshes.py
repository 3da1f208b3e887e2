"""Draws lists of commands, and sets the state of each batch."""

import struct
from functools import lru_cache
from time import perf_counter

import moderngl
import numpy as np

from ..gl.draws import draw_commands, draw_commands_singly, use_commands
from ..gl.program import Program
from ..gl.raster import Blending, DepthTest
from ..scene.mesh import Mode
from ..scene.states import is_mirrored, style_id_of
from ..scene.style import Style
from ..stats import FrameStats
from .commands import CommandList, MultiDraw
from .frame_context import FrameContext, Spent
from .geometry import ENTRY_LOCATION
from .glsl import Shading, variant_of
from .predicates import SKIP
from .programs import IMAGE_UNIT, HostProgram

NO_PREDICATES = [0]  # the names for commands whose group is 0 and that are drawn outright
_DEPTH_TESTS: dict[Shading, DepthTest] = {"overdraw": "always", "last slot": "nearer or equal"}
_NO_FOG = bytes(32)
_float = struct.Struct("f").pack


@lru_cache(maxsize=256)
def _state_uniforms(mirrored: bool, alpha_cutoff: float, point_size: float) -> dict[str, bytes]:
    handedness = _float(-1 if mirrored else 1)
    return {
        "occlude_handedness": handedness,
        "occlude_alpha_cutoff": _float(alpha_cutoff),
        "occlude_point_size": _float(point_size),
    }


class MeshDrawer:
    """Lives for one frame."""

    def __init__(self, drawing: FrameContext, stats: FrameStats, spent: Spent) -> None:
        self._context = drawing.context
        self._scene = drawing.gpu_scene
        self._view = view = drawing.view
        self._shading = drawing.look.shading
        self._stats = stats
        self._spent = spent
        self._prepared: set[Program] = set()  # those that hold this frame's uniforms
        light = drawing.look.light if view.lens.perspective else drawing.look.light.undimmed
        self._uniforms = {
            "occlude_to_clip": view.to_clip.astype(np.float32).tobytes(),
            "occlude_origin": view.origin_parts.tobytes(),
            "occlude_depth_scale": _float(1 if view.target.zero_to_one else 0.5),
            "occlude_data_width": struct.pack("i", self._scene.data_width),
            "occlude_light": light.packed,
            "occlude_fog": drawing.look.fog.packed if drawing.look.fog else _NO_FOG,
            "occlude_screen_handedness": _float(-1 if view.clockwise != view.target.upside_down else 1),
        }

    def draw(self, commands: CommandList, names: list[int] = NO_PREDICATES) -> None:
        """Draws each command under the query `names[group]`: outright where that is 0, and not at all for SKIP."""
        context = self._context
        multi_draw = context.can.multi_draw
        self._bind(commands.entries)
        if multi_draw:
            use_commands(context, commands.buffer)
        calls = 0
        current_state = -1
        started = perf_counter()
        with context.conditional as conditional:
            for state, group, first, count in commands.multi_draws:
                if (name := names[group]) == SKIP:
                    continue
                conditional.use(name)
                calls += 1 if multi_draw else count
                if state != current_state:
                    current_state = state
                    mode = self._apply(state)
                if multi_draw:
                    draw_commands(context, mode, first, count)
                else:
                    draw_commands_singly(context, mode, commands.rows[first : first + count], ENTRY_LOCATION)
        seconds = perf_counter() - started
        self._spent.mesh_seconds += seconds
        self._stats.draw_calls += calls
        if any(names):
            self._stats.predicate_ms += seconds * 1e3

    def draw_written(self, buffer: moderngl.Buffer, multi_draws: list[MultiDraw]) -> None:
        """Draws from a buffer in which a shader wrote both commands and slots."""
        self._bind(buffer)
        use_commands(self._context, buffer)
        for state, _, first, count in multi_draws:
            draw_commands(self._context, self._apply(state), first, count)
        self._stats.draw_calls += len(multi_draws)

    def _bind(self, entries: moderngl.Buffer) -> None:
        vertex_array = self._scene.geometry.vertex_array
        vertex_array.bind()
        vertex_array.point_instance_integer(ENTRY_LOCATION, entries)
        self._scene.records.texture.bind()
        self._context.raster.for_meshes(self._view, _DEPTH_TESTS.get(self._shading, "nearer"))

    def _apply(self, state: int) -> Mode:
        """Sets a batch's state and returns its primitive mode."""
        scene = self._scene
        raster = self._context.raster
        style, array = scene.batching.styles.values[style_id_of(state)]
        mirrored = is_mirrored(state)
        self._use_program(style_id_of(state), style, mirrored, is_textured=bool(array or style.texture))
        if array:
            array.bind(self._context, IMAGE_UNIT)
        elif style.texture:
            scene.styles.plain_textures.uploaded[style.texture].bind(self._context, IMAGE_UNIT)
        if style.deformed and scene.poses:
            scene.poses.bind()
        if scene.styles.has_host_shaders:  # a game's shader may write to several attachments
            raster.set_later_outputs(self._view, written=style.shader is not None, may_blend=style.blended)
        raster.set_faces(mirrored != self._view.clockwise, style.double_sided)
        raster.set_output(self._blending(style), writes_depth=not style.blended)
        raster.set_primitive(style.mode)
        return style.mode

    def _use_program(self, style_id: int, style: Style, mirrored: bool, is_textured: bool) -> None:
        scene = self._scene
        if self._shading == "lit":
            program = scene.styles.programs[style_id]
        else:
            program = scene.styles.mesh_programs.get(variant_of(style, is_textured, False, self._shading))
        if program not in self._prepared:
            self._prepared.add(program)
            program.use(self._uniforms)
        program.use(_state_uniforms(mirrored, style.alpha_cutoff or 0, style.point_size))
        if isinstance(program, HostProgram):
            self._context.state.give_back_storage()
            program.apply_uniforms(scene.styles.plain_textures.uploaded)
            if scene.data_width:
                scene.data.texture.bind()

    def _blending(self, style: Style) -> Blending:
        if self._shading == "overdraw":
            return "add"
        return "over" if style.blended and self._shading == "lit" else "none"
