"""Compiles the shaders of meshes: the library's once per context and variant, and a game's own."""

import re
from typing import Any, Literal

import moderngl
import numpy as np

from ..gl.context import Context
from ..gl.program import Program
from ..gl.textures import GlTexture, host_texture
from ..scene.material import Shader, Texture
from ..scene.style import Style

# "lit" is the picture. The rest are for tools: "slot" and "last slot" write the slot of the first or last
# object at a pixel's depth, and "overdraw" adds a glow for every fragment.
Shading = Literal["lit", "slot", "last slot", "overdraw"]

IMAGE_UNIT, RECORDS_UNIT, DATA_UNIT, FIRST_HOST_UNIT = range(4)
UNITS = {"occlude_texture": IMAGE_UNIT, "occlude_records": RECORDS_UNIT, "occlude_data_rows": DATA_UNIT}
VERSION = "#version 330 core\n"
_ATTRIBUTES = {"position", "normal", "uv", "vertex_color", "occlude_entry"}
_DIRECTIVES = re.compile(r"^[ \t]*#[ \t]*(?:version|extension)\b.*$", re.MULTILINE)


def read_shaders(*names: str, package: str = __package__) -> str:
    from importlib.resources import files

    return "\n".join((files(package) / "shaders" / name).read_text("utf-8") for name in names)


class MeshPrograms:
    """The variants of the library's own mesh shader."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._variants: dict[str, Program] = {}

    def for_style(self, style: Style, is_textured: bool, shading: Shading = "lit") -> Program:
        features = {
            "SLOTS": shading in ("slot", "last slot"),
            "OVERDRAW": shading == "overdraw",
            "TEXTURED": is_textured,
            "BLENDED": style.blended,
            "MASKED": style.alpha_cutoff is not None,
            "DOUBLE_SIDED": style.double_sided and style.mode == "triangles",
            "SMOOTH": style.shading == "smooth",
            "FLAT": style.shading == "flat",
            "VERTEX_COLORS": style.vertex_colors,
            "LINES": style.mode == "lines",
            "POINTS": style.mode == "points",
        }
        start = VERSION + "".join(f"#define {name} {on:d}\n" for name, on in features.items())
        if start not in self._variants:
            vertex = start + read_shaders("light.glsl", "placement.glsl", "mesh.vert")
            fragment = start + read_shaders("light.glsl", "mesh.frag")
            self._variants[start] = Program(self._context, vertex, fragment, units=UNITS)
        return self._variants[start]

    def release(self) -> None:
        for program in self._variants.values():
            program.release()


class HostProgram(Program):
    """A game's own `Shader`."""

    def __init__(self, context: Context, shader: Shader) -> None:
        vertex = _with_prelude(shader.vertex, read_shaders("placement.glsl"))
        try:
            super().__init__(context, vertex, _with_prelude(shader.fragment, ""), units=UNITS)
        except moderngl.Error as error:
            raise ValueError(f"a material's shader does not compile: {error}") from None
        self._shader = shader
        if unknown := sorted(name for name in self.attributes - _ATTRIBUTES if not name.startswith("gl_")):
            self.release()
            raise ValueError(
                f"a material's shader has the input {unknown[0]}, which nothing supplies: use occlude_data"
            )

    def apply_uniforms(self, uploaded: dict[Texture, GlTexture]) -> None:
        """The program must be in use."""
        unit = FIRST_HOST_UNIT
        for name, value in self._shader.uniforms.items():
            if name not in self.uniforms:  # the compiler drops those that are not read
                continue
            if texture := uploaded[value] if isinstance(value, Texture) else host_texture(value):
                texture.bind(self._context, unit)
                self.set_unit(name, unit)
                unit += 1
            else:
                self.use({name: _uniform_bytes(name, self.uniforms[name], value)})


def _uniform_bytes(name: str, uniform: Any, value: Any) -> bytes:
    size = uniform.dimension * uniform.array_length
    try:
        data = np.asarray(value, {"f": "f4", "d": "f8", "I": "u4"}.get(uniform.fmt[-1], "i4"))
        if data.size != size:
            raise ValueError(f"it takes {size} numbers, not {data.size}")
    except (TypeError, ValueError) as error:
        raise ValueError(f"the uniform {name} takes numbers or a texture, and cannot be set: {error}") from None
    return data.tobytes()


def _with_prelude(source: str, prelude: str) -> str:
    """Keeps #version and #extension first, as GLSL demands, and the line numbers of errors true."""
    directives = "\n".join(_DIRECTIVES.findall(source))
    version = "" if "version" in directives else VERSION
    return f"{version}{directives}\n{prelude}\n#line 1\n{_DIRECTIVES.sub('', source)}"
