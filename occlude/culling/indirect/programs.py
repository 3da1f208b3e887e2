"""The indirect engine's two programs."""

from functools import partial

import moderngl

from ... import tuning
from ...drawing.glsl import VERSION, read_shaders
from ...drawing.programs import UNITS
from ...errors import ContextError
from ...gl.context import Context
from ...gl.program import Program

_read = partial(read_shaders, package=__package__)


def _tuned_constants() -> str:
    return (
        f"const uint REFINED_LEVELS = {tuning.REFINED_LEVELS}u, RETEST_PERIOD = {tuning.RETEST_PERIOD}u;\n"
        f"const float LARGE_BOX = {tuning.LARGE_BOX};\n"
    )


class IndirectPrograms:
    """Shared by all indirect engines in a context."""

    def __init__(self, context: Context) -> None:
        if not context.can.compute:
            raise ContextError(
                f"the indirect engine needs OpenGL 4.3 or its extensions, and this is {context.can.driver}"
            )
        start = context.can.compute_preamble + _read("work.glsl") + "\n"
        try:
            self.traverse = Program(context, start + _tuned_constants() + _read("traverse.comp"), units=UNITS)
            self.flag = Program(context, VERSION + _read("flag.vert"), start + _read("flag.frag"))
        except moderngl.Error as error:
            log = " ".join(str(error).split())
            raise ContextError(f"the indirect engine's shaders do not compile on {context.can.driver}: {log}") from None

    def release(self) -> None:
        self.traverse.release()
        self.flag.release()
