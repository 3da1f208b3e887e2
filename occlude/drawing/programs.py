"""Compiles the shaders of meshes: the library's once per context and variant, and a game's own."""

import re
from typing import Any

import moderngl
import numpy as np

from ..gl.context import Context
from ..gl.program import Program
from ..gl.textures import GlTexture, host_texture
from ..scene.shader import Shader
from ..scene.texture import Texture
from .glsl import Variant, stages

IMAGE_UNIT, RECORDS_UNIT, DATA_UNIT, FIRST_HOST_UNIT = range(4)
POSE_HEADERS_UNIT, POSE_ENTRIES_UNIT, POSE_TEXELS_UNIT = range(45, 48)  # the last that GL 3.3 promises
UNITS = {
    "occlude_image": IMAGE_UNIT,
    "occlude_texture": IMAGE_UNIT,
    "occlude_records": RECORDS_UNIT,
    "occlude_data_rows": DATA_UNIT,
    "occlude_pose_headers": POSE_HEADERS_UNIT,
    "occlude_pose_entries": POSE_ENTRIES_UNIT,
    "occlude_pose_texels": POSE_TEXELS_UNIT,
}
_ATTRIBUTES = {"position", "normal", "uv", "vertex_color"}


class MeshPrograms:
    """The variants of the library's own mesh shader."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._variants: dict[Variant, Program] = {}

    def get(self, variant: Variant) -> Program:
        if variant not in self._variants:
            self._variants[variant] = Program(self._context, *stages(None, None, variant), units=UNITS)
        return self._variants[variant]

    def release(self) -> None:
        for program in self._variants.values():
            program.release()


class HostProgram(Program):
    """One variant of a game's own `Shader`."""

    def __init__(self, context: Context, shader: Shader, variant: Variant) -> None:
        try:
            super().__init__(context, *stages(shader.vertex, shader.fragment, variant), units=UNITS)
        except moderngl.Error as error:
            raise ValueError(f"a material's shader does not compile: {error}") from None
        self._shader = shader
        source = (shader.vertex or "") + (shader.fragment or "")
        self._arrays = {name for name in self.uniforms if _is_declared_as_array(name, source)}
        unknown = sorted(name for name in self.attributes - _ATTRIBUTES if not name.startswith(("gl_", "occlude_")))
        if shader.vertex is not None and "gl_Position" not in shader.vertex:
            self.release()
            raise ValueError("a material's shader never sets gl_Position: a fragment stage is given as fragment=...")
        if unknown:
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
                self.use({name: _uniform_bytes(name, self.uniforms[name], value, name in self._arrays)})


def _uniform_bytes(name: str, uniform: Any, value: Any, is_array: bool) -> bytes:
    size = uniform.dimension * uniform.array_length
    try:
        data = np.asarray(value, {"f": "f4", "d": "f8", "I": "u4"}.get(uniform.fmt[-1], "i4"))
        # A compiler may shorten an array to its highest used element.
        has_spare_elements = is_array and data.size > size and data.size % uniform.dimension == 0
        if data.size != size and not has_spare_elements:
            raise ValueError(f"it takes {size} numbers, not {data.size}")
    except (TypeError, ValueError) as error:
        raise ValueError(f"the uniform {name} takes numbers or a texture, and cannot be set: {error}") from None
    return data.tobytes()


def _is_declared_as_array(name: str, source: str) -> bool:
    """GL cannot say: an array that was shortened to one element looks like none."""
    escaped = re.escape(name)
    return bool(re.search(rf"\buniform\b[^;]*(?:\b{escaped}\s*\[|\]\s*{escaped}\b)", source))
