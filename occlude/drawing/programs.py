"""Compiles the shaders, once per context and variant."""

from importlib.resources import files

import moderngl

from ..gl.context import Context
from ..scene.style import Style

IMAGE_UNIT, RECORDS_UNIT = 0, 1


def _source(*names: str, preamble: str = "") -> str:
    folder = files(__package__) / "shaders"
    return "\n".join(["#version 330 core", preamble, *((folder / name).read_text("utf-8") for name in names)])


class Program:
    def __init__(self, context: Context, vertex: str, fragment: str) -> None:
        self._setting = context.state.program
        self._program = context.ctx.program(vertex_shader=vertex, fragment_shader=fragment)
        members = {name: self._program[name] for name in self._program}
        self._uniforms = {name: member for name, member in members.items() if isinstance(member, moderngl.Uniform)}
        self._written: dict[str, bytes] = {}
        self.use({})
        for name, unit in (("image", IMAGE_UNIT), ("records", RECORDS_UNIT)):
            if name in self._uniforms:  # moderngl silently ignores writes to a buffer sampler
                context.api.Uniform1i(self._uniforms[name].location, unit)

    def use(self, uniforms: dict[str, bytes]) -> None:
        """Uniforms that this variant does not read are passed over."""
        self._setting.set(self._program.glo)
        for name, value in uniforms.items():
            if name in self._uniforms and self._written.get(name) != value:
                self._written[name] = value
                self._uniforms[name].write(value)

    def release(self) -> None:
        self._program.release()


def box_program(context: Context) -> Program:
    return Program(context, _source("box.vert"), _source("box.frag"))


class MeshPrograms:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._variants: dict[str, Program] = {}

    def for_style(self, style: Style) -> Program:
        features = {
            "TEXTURED": style.texture is not None,
            "BLENDED": style.blended,
            "MASKED": style.alpha_cutoff is not None,
            "DOUBLE_SIDED": style.double_sided and style.mode == "triangles",
            "SMOOTH": style.shading == "smooth",
            "FLAT": style.shading == "flat",
            "VERTEX_COLORS": style.vertex_colors,
            "LINES": style.mode == "lines",
            "POINTS": style.mode == "points",
        }
        defines = "\n".join(f"#define {name} {on:d}" for name, on in features.items())
        if defines not in self._variants:
            stages = (_source("light.glsl", name, preamble=defines) for name in ("mesh.vert", "mesh.frag"))
            self._variants[defines] = Program(self._context, *stages)
        return self._variants[defines]

    def release(self) -> None:
        for program in self._variants.values():
            program.release()
