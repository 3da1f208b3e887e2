"""The draw calls. Each needs its program, vertex array and state to be set already."""

from itertools import accumulate, repeat

import moderngl

from ..scene.mesh import Mode
from ..spatial.types import Integers
from . import enums as GL
from .api import in_turn
from .context import Context

# The columns of a draw command, as glDrawElementsIndirect reads them.
INDEX_COUNT, INSTANCE_COUNT, FIRST_INDEX, BASE_VERTEX, FIRST_INSTANCE = range(5)
COMMAND_BYTES = 20
_MODES = {"triangles": GL.TRIANGLES, "lines": GL.LINES, "points": GL.POINTS}


def use_commands(context: Context, commands: moderngl.Buffer) -> None:
    context.state.indirect_buffer.set(commands.glo)


def draw_commands(context: Context, mode: Mode, first: int, count: int) -> None:
    """Draws commands from the buffer given to `use_commands`, in one call."""
    context.api.MultiDrawElementsIndirect(_MODES[mode], GL.UNSIGNED_INT, COMMAND_BYTES * first, count, 0)


def draw_commands_singly(context: Context, mode: Mode, commands: list[list[int]], location: int) -> None:
    """The same for GL 3.3. It has no base instance, so the instance attribute at `location` is moved each time."""
    point = context.api.VertexAttribIPointer
    draw = context.api.DrawElementsInstancedBaseVertex
    gl_mode = _MODES[mode]
    for index_count, instance_count, first_index, base_vertex, first_instance in commands:
        point(location, 1, GL.UNSIGNED_INT, 0, 4 * first_instance)
        draw(gl_mode, index_count, GL.UNSIGNED_INT, 4 * first_index, instance_count, base_vertex)


def draw_strip_command(context: Context, command: moderngl.Buffer) -> None:
    """Draws triangle strips by the glDrawArraysIndirect command at the buffer's start."""
    use_commands(context, command)
    context.api.DrawArraysIndirect(GL.TRIANGLE_STRIP, None)


def draw_in_queries(context: Context, names: list[int], index_counts: Integers) -> None:
    """Draws the triangles of the index buffer from its start: the next of `index_counts` inside each query."""
    api = context.api
    target = repeat(GL.ANY_SAMPLES_PASSED)
    offsets = accumulate((4 * index_counts).tolist(), initial=0)
    in_turn(  # Ctrl-C cannot come between these, and so leaves no query open
        map(api.BeginQuery, target, names),
        map(api.DrawElements, repeat(GL.TRIANGLES), index_counts.tolist(), repeat(GL.UNSIGNED_INT), offsets),
        map(api.EndQuery, target),
    )
