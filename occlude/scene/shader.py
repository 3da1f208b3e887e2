"""A game's own GLSL, and what can be told from reading it. Where the reading is in doubt, it takes the safe side."""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PLACEMENT = re.compile(r"\bgl_Position\s*=\s*occlude_clip\s*\(\s*position\s*\)\s*;")
_NAME = r"\b(?:gl_Position|position)\b"
_MAY_MOVE_VERTICES = re.compile(
    rf"""{_NAME}(?:\s*(?:\.\s*\w+|\[[^;]*?\]|\)))*\s*(?:[-+*/]?=(?!=)|\+\+|--)  # either name is written to,
    | (?:\+\+|--)[\s(]*{_NAME}
    | \b(?!return\b)\w+\s+position\b  # or declared anew,
    | [(,]\s*(?:\w+\s+)*(?:in)?out\b  # or may be passed to a function that writes,
    | \#[ \t]*define\b[^\n]*(?:{_NAME}|\bocclude_clip\b|\#\#)  # or hidden in a macro""",
    re.VERBOSE,
)
_NEEDS_WHOLE_MESH = re.compile(r"\b(?:gl_FragDepth|gl_PrimitiveID)\b")
_STOCK_SHADING = re.compile(
    r"\bocclude_(?:shade|surface|surface_normal|lit|fogged|masked|offset|uv|light_on|pass_on)\b"
)
_DATA = re.compile(r"\bocclude_data\b")
_INPUT = re.compile(r"(?:^|;)\s*(?:\w+\s+)?in\s+\w+\s+(\w+)\s*[;,]", re.MULTILINE)
_TEXTURE = re.compile(r"\bocclude_texture\b")
_TEXTURE_DECLARATION = re.compile(r"\buniform\s+sampler2D\s[\w\s,]*\bocclude_texture\b")
_TEXTURE_LOOKUP = re.compile(r"\b(texture(?:Lod|Grad|Size)?|texelFetch)(\s*\(\s*)occlude_texture(\s*),")


class Shader:
    """A game's own GLSL for meshes that the library draws. `uniforms` may be changed at any time.

    A stage that is left out is the library's. `displacement` is the farthest that the vertex stage moves
    any vertex, in the mesh's own units.
    """

    def __init__(
        self,
        vertex: str | None = None,
        fragment: str | None = None,
        uniforms: Mapping[str, Any] | None = None,
        *,
        displacement: float | None = None,
    ) -> None:
        if not (isinstance(vertex, str | None) and isinstance(fragment, str | None)):
            raise TypeError("a shader's vertex and fragment must be GLSL source, as strings")
        if displacement is not None and not (isinstance(displacement, Real) and 0 <= displacement < math.inf):
            raise ValueError(f"displacement must be a number, 0 or more, not {displacement!r}")
        self.vertex = _STOCK_VERTEX if vertex is None else vertex
        self.fragment = _STOCK_FRAGMENT if fragment is None else fragment
        self.uniforms = dict(uniforms or {})
        if vertex is None and (found := _INPUT.search(without_comments(self.fragment))):
            raise ValueError(
                f"the fragment stage has the input {found[1]}, but there is no vertex stage to supply it: "
                "write one, or use occlude_uv, occlude_surface_normal(), occlude_offset or occlude_data()"
            )

        # The rest is for the library.
        vertex = without_comments(self.vertex).replace("\\\n", "")
        fragment = without_comments(self.fragment).replace("\\\n", "")
        both = vertex + "\n" + fragment
        self._displacement = 0.0 if displacement is None and _leaves_vertices(vertex) else displacement
        self.needs_whole_mesh = bool(_NEEDS_WHOLE_MESH.search(fragment))
        self.reads_normals = bool(re.search(r"\bnormal\b", vertex))
        self.uses_stock_shading = bool(_STOCK_SHADING.search(both) or _DATA.search(fragment))
        self.reads_texture = bool(_TEXTURE.search(both))
        self.can_read_pages = _only_looks_up(both)

    @property
    def displacement(self) -> float | None:
        """As given; or 0 if the source plainly leaves vertices where they are; or else None, for unknown."""
        return self._displacement


_STOCK_VERTEX = """uniform float occlude_point_size;
void main() {
    gl_Position = occlude_clip(position);
    gl_PointSize = occlude_point_size;
}"""
_STOCK_FRAGMENT = "out vec4 color; void main() { color = occlude_shade(); }"


def without_comments(source: str) -> str:
    """Every line keeps its number."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n") or " ", source.replace("\r\n", "\n"))


def reading_pages(source: str) -> str:
    """Turns the lookups in `occlude_texture` into the macros of image.glsl. Its declaration stays, unused."""
    return _TEXTURE.sub("occlude_unused", _TEXTURE_LOOKUP.sub(r"occlude_paged_\1\2\3", source))


def _leaves_vertices(vertex: str) -> bool:
    rest, placements = _PLACEMENT.subn(";", vertex)
    return placements > 0 and not _MAY_MOVE_VERTICES.search(rest)


def _only_looks_up(source: str) -> bool:
    """Whether `occlude_texture` is used only in ways that have a counterpart for a page of an array texture."""
    uses = len(_TEXTURE.findall(source)) - len(_TEXTURE_DECLARATION.findall(source))
    return uses == len(_TEXTURE_LOOKUP.findall(source))
