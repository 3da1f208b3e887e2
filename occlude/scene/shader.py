"""A game's own GLSL, and what can be told from reading it. Where the reading is in doubt, it takes the safe side."""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_BREAK_IN_COMMENT = "\0"
_PLACEMENT = re.compile(r"\bgl_Position\s*=\s*occlude_clip\s*\(\s*position\s*\)\s*;")
_PLAIN_READ = re.compile(r"(?<![=!<>])=[\w\s.*/+-]*;")  # the right side of an assignment, with no call in it
_MAY_MOVE_VERTICES = re.compile(
    r"""\bgl_Position\b  # in any other place, it may be written to
    | \b(?!return\b)\w+\s+position\b | \bposition\s*=(?!=) | ,\s*position\s*;  # a variable hides the attribute
    | \#[ \t]*define\b[^\n]*(?:[=;{]|\+\+|--|\#\#|\b(?:position|occlude_clip)\b)  # a macro may do either""",
    re.VERBOSE,
)
_NEEDS_WHOLE_MESH = re.compile(r"\b(?:gl_FragDepth|gl_PrimitiveID)\b")
_STOCK_SHADING = re.compile(
    r"\bocclude_(?:shade|surface|surface_normal|lit|fogged|masked|offset|uv|light_on|pass_on)\b"
)
_DATA = re.compile(r"\bocclude_data\b")
_INPUT = re.compile(r"(?:^|;)\s*(?:\w+\s+)?in\s+\w+\s+(\w+)\s*;", re.MULTILINE)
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
        if vertex is None and (found := _INPUT.search(_code(fragment))):
            raise ValueError(
                f"the fragment stage has the input {found[1]}, but there is no vertex stage to supply it: "
                "write one, or use occlude_uv, occlude_surface_normal(), occlude_offset or occlude_data()"
            )
        self.vertex = vertex
        self.fragment = fragment
        self.uniforms = dict(uniforms or {})

        # The rest is for the library.
        leaves_vertices = vertex is None or _leaves_vertices(_code(vertex))
        self._displacement = 0.0 if displacement is None and leaves_vertices else displacement
        vertex, fragment = _code(vertex), _code(fragment)
        both = vertex + "\n" + fragment
        self.needs_whole_mesh = bool(_NEEDS_WHOLE_MESH.search(fragment))
        # Those of faces need vertices of their own, which would change their numbers.
        self.wants_normals = bool(re.search(r"\bnormal\b", vertex)) and "gl_VertexID" not in vertex
        self.uses_stock_shading = bool(self.fragment is None or _STOCK_SHADING.search(both) or _DATA.search(fragment))
        self.reads_texture = bool(_TEXTURE.search(both))
        self.can_read_pages = _only_looks_up(both)

    @property
    def displacement(self) -> float | None:
        """As given; or 0 if the source plainly leaves vertices where they are; or else None, for unknown."""
        return self._displacement


def without_comments(source: str) -> str:
    """A comment becomes a space. Its line breaks move to the end of the line, so later lines keep their numbers."""
    joined = _COMMENT.sub(lambda found: " " + _BREAK_IN_COMMENT * found[0].count("\n"), source.replace("\r\n", "\n"))
    parts = [line.split(_BREAK_IN_COMMENT) for line in joined.split("\n")]
    return "".join("".join(line) + "\n" * len(line) for line in parts)


def _code(source: str | None) -> str:
    return without_comments(source or "").replace("\\\n", "")


def reading_pages(source: str) -> str:
    """Turns the lookups in `occlude_texture` into the macros of image.glsl. Its declaration stays, unused."""
    return _TEXTURE.sub("occlude_unused", _TEXTURE_LOOKUP.sub(r"occlude_paged_\1\2\3", source))


def _leaves_vertices(vertex: str) -> bool:
    rest, placements = _PLACEMENT.subn(";", vertex)
    rest = _PLAIN_READ.sub(lambda read: read[0] if re.search(r"\+\+|--", read[0]) else "=;", rest)
    return placements > 0 and not _MAY_MOVE_VERTICES.search(rest)


def _only_looks_up(source: str) -> bool:
    """Whether `occlude_texture` is used only in ways that have a counterpart for a page of an array texture."""
    uses = len(_TEXTURE.findall(source)) - len(_TEXTURE_DECLARATION.findall(source))
    return uses == len(_TEXTURE_LOOKUP.findall(source))
