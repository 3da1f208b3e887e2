"""Compiles the shaders: the library's once per context and variant, and a game's own."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import moderngl
import numpy as np

from ..gl import enums as GL
from ..gl.context import Context
from ..scene.material import Shader, Texture
from ..scene.style import Style

IMAGE_UNIT, RECORDS_UNIT, DATA_UNIT, FIRST_GAME_UNIT = range(4)
_UNITS = {"occlude_texture": IMAGE_UNIT, "occlude_records": RECORDS_UNIT, "occlude_data_rows": DATA_UNIT}
_ATTRIBUTES = {"position", "normal", "uv", "vertex_color", "occlude_entry"}
_VERSION = "#version 330 core\n"
_DIRECTIVES = re.compile(r"^[ \t]*#[ \t]*(?:version|extension)\b.*$", re.MULTILINE)
_MODERNGL_TARGETS = {
    moderngl.Texture: GL.TEXTURE_2D,
    moderngl.TextureArray: GL.TEXTURE_2D_ARRAY,
    moderngl.Texture3D: GL.TEXTURE_3D,
    moderngl.TextureCube: GL.TEXTURE_CUBE_MAP,
}


def read_shaders(*names: str) -> str:
    return "\n".join((files(__package__) / "shaders" / name).read_text("utf-8") for name in names)


class Program:
    def __init__(self, context: Context, *stages: str) -> None:
        """Takes a vertex and a fragment shader, or a compute shader."""
        self._context, ctx = context, context.ctx
        self._program: Any = ctx.compute_shader(*stages) if len(stages) == 1 else ctx.program(stages[0], stages[1])
        members = {name: self._program[name] for name in self._program}
        self._uniforms = {name: member for name, member in members.items() if isinstance(member, moderngl.Uniform)}
        self._written: dict[str, bytes] = {}
        self.use({})
        for name, unit in _UNITS.items():
            if name in self._uniforms:  # moderngl silently ignores writes to a buffer sampler
                context.api.Uniform1i(self._uniforms[name].location, unit)

    def use(self, uniforms: dict[str, bytes]) -> None:
        """Uniforms that this variant does not read are passed over."""
        self._context.state.program.set(self._program.glo)
        for name, value in uniforms.items():
            if name in self._uniforms and self._written.get(name) != value:
                self._written[name] = value
                self._uniforms[name].write(value)

    def release(self) -> None:
        self._program.release()


class GameProgram(Program):
    def __init__(self, context: Context, shader: Shader) -> None:
        try:
            vertex = _with_prelude(shader.vertex, read_shaders("placement.glsl"))
            super().__init__(context, vertex, _with_prelude(shader.fragment, ""))
        except moderngl.Error as error:
            raise ValueError(f"a material's shader does not compile: {error}") from None
        self._shader = shader
        inputs = {name for name in self._program if isinstance(self._program[name], moderngl.Attribute)}
        if unknown := sorted(name for name in inputs - _ATTRIBUTES if not name.startswith("gl_")):
            self.release()
            raise ValueError(
                f"a material's shader has the input {unknown[0]}, which nothing supplies: use occlude_data"
            )

    def apply_uniforms(self, texture_names: dict[Texture, int]) -> None:
        """The program must be in use."""
        state, unit = self._context.state, FIRST_GAME_UNIT
        for name, value in self._shader.uniforms.items():
            uniform: Any = self._uniforms.get(name)
            if uniform is None:  # the compiler drops those that are not read
                continue
            if binding := _texture_binding(value, texture_names):
                state.texture(unit, binding[0]).set(binding[1])
                state.sampler(unit).set(0)
                self._context.api.Uniform1i(uniform.location, unit)
                unit += 1
                continue
            try:
                data = np.asarray(value, {"f": "f4", "d": "f8", "I": "u4"}.get(uniform.fmt[-1], "i4"))
                if data.size != uniform.dimension * uniform.array_length:
                    raise ValueError(f"it takes {uniform.dimension * uniform.array_length} numbers, not {data.size}")
            except (TypeError, ValueError) as error:
                raise ValueError(f"the uniform {name} takes numbers or a texture, and cannot be set: {error}") from None
            self.use({name: data.tobytes()})


def _with_prelude(source: str, prelude: str) -> str:
    """Keeps #version and #extension first, as GLSL demands, and the line numbers of errors true."""
    directives = "\n".join(_DIRECTIVES.findall(source))
    version = "" if "version" in directives else _VERSION
    return f"{version}{directives}\n{prelude}\n#line 1\n{_DIRECTIVES.sub('', source)}"


def _texture_binding(value: Any, texture_names: dict[Texture, int]) -> tuple[int, int] | None:
    """The target and name of a texture of occlude, moderngl or pyglet."""
    if isinstance(value, Texture):
        return GL.TEXTURE_2D, texture_names[value]
    if type(value) in _MODERNGL_TARGETS:
        return _MODERNGL_TARGETS[type(value)], value.glo
    return (value.target, value.id) if hasattr(value, "target") and hasattr(value, "id") else None


def textures_of(style: Style) -> Iterator[Texture]:
    values = style.shader.uniforms.values() if style.shader else ()
    return (value for value in (style.texture, *values) if isinstance(value, Texture))


def box_program(context: Context) -> Program:
    return Program(context, _VERSION + read_shaders("box.vert"), _VERSION + read_shaders("box.frag"))


class MeshPrograms:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._variants: dict[str, Program] = {}

    def for_style(self, style: Style, shading: str = "lit") -> Program:
        """In place of colours, "slot" and "last slot" write the item's slot, and "overdraw" a glow."""
        features = {
            "SLOTS": shading.endswith("slot"),
            "OVERDRAW": shading == "overdraw",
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
        start = _VERSION + "".join(f"#define {name} {on:d}\n" for name, on in features.items())
        if start not in self._variants:
            vertex, fragment = (
                read_shaders("light.glsl", "placement.glsl", "mesh.vert"),
                read_shaders("light.glsl", "mesh.frag"),
            )
            self._variants[start] = Program(self._context, start + vertex, start + fragment)
        return self._variants[start]

    def release(self) -> None:
        for program in self._variants.values():
            program.release()
