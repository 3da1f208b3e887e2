"""A linked shader program and its uniforms."""

from collections.abc import Mapping
from typing import Any

import moderngl

from .context import Context
from .unmanaged import unmanaged


class Program:
    """Made from a vertex and a fragment shader, or from a compute shader. `units` places its samplers."""

    def __init__(self, context: Context, *stages: str, units: Mapping[str, int] | None = None) -> None:
        self._context = context
        ctx = context.ctx
        program = ctx.compute_shader(*stages) if len(stages) == 1 else ctx.program(stages[0], stages[1])
        self._program: Any = unmanaged(program)
        members = {name: self._program[name] for name in self._program}
        self.uniforms: dict[str, Any] = {
            name: member for name, member in members.items() if isinstance(member, moderngl.Uniform)
        }
        self.attributes = {name for name, member in members.items() if isinstance(member, moderngl.Attribute)}
        self._written: dict[str, bytes] = {}
        self.use({})
        for name, unit in (units or {}).items():
            self.set_unit(name, unit)

    def use(self, uniforms: dict[str, bytes]) -> None:
        """Uniforms that this program does not read are passed over."""
        self._context.state.program.set(self._program.glo)
        for name, value in uniforms.items():
            if name in self.uniforms and self._written.get(name) != value:
                self._written[name] = value
                uniform = self.uniforms[name]
                # A compiler may shorten an array to its highest used element.
                uniform.write(value[: uniform.array_length * uniform.element_size])

    def set_unit(self, sampler: str, unit: int) -> None:
        """The program must be in use."""
        if sampler in self.uniforms:  # moderngl silently ignores writes to a buffer sampler
            self._context.api.Uniform1i(self.uniforms[sampler].location, unit)

    def release(self) -> None:
        self._program.release()
