"""Puts the source of a mesh's shaders together: a variant's switches, the library's GLSL, and a game's own."""

import re
from functools import cache
from typing import Literal, NamedTuple

from ..scene.shader import reading_pages, without_comments
from ..scene.style import Style

# "lit" is the picture. The rest are for tools: "slot" and "last slot" write the slot of the first or last
# object at a pixel's depth, and "overdraw" adds a glow for every fragment.
Shading = Literal["lit", "slot", "last slot", "overdraw"]

VERSION = "#version 330 core\n"
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)[ \t]*(\w*).*$", re.MULTILINE)
_IN_VERTEX = "#define OCCLUDE_IS_FRAGMENT 0\n#define OCCLUDE_PASSED out\n"
_IN_FRAGMENT = "#define OCCLUDE_IS_FRAGMENT 1\n#define OCCLUDE_PASSED in\n"
_RENAME_MAIN = "#define main occlude_main\n"


class Variant(NamedTuple):
    """The switches of the GLSL. Each is a macro there: `flat` is OCCLUDE_FLAT."""

    host: bool = False  # whether the stages are a game's
    stock: bool = False  # whether the stock shading is used
    deformed: bool = False
    lines: bool = False
    clamped: bool = False  # whether the depth of lines is kept between their ends
    points: bool = False
    textured: bool = False
    paged: bool = False
    premultiplied: bool = False
    blended: bool = False
    masked: bool = False
    double_sided: bool = False
    smooth: bool = False
    flat: bool = False
    vertex_colors: bool = False
    fog: bool = False
    slots: bool = False
    overdraw: bool = False


def variant_of(style: Style, is_textured: bool, has_fog: bool, shading: Shading = "lit") -> Variant:
    """Only the picture is drawn with a game's shader."""
    shader = style.shader if shading == "lit" else None
    is_paged = is_textured and style.reads_pages
    is_lines = style.mode == "lines"
    shape = Variant(
        host=shader is not None,
        deformed=style.deformed,
        lines=is_lines,
        clamped=is_lines and (shader is None or (shader.displacement == 0 and not shader.needs_whole_mesh)),
        points=style.mode == "points",
    )
    if shader and not shader.uses_stock_shading:  # as few switches as can be, since each variant is compiled
        return shape._replace(paged=is_paged and shader.reads_texture)
    return shape._replace(
        stock=True,
        textured=is_textured,
        paged=is_paged,
        premultiplied=is_textured and style.premultiplied,
        blended=style.blended,
        masked=style.alpha_cutoff is not None,
        double_sided=style.double_sided and style.mode == "triangles",
        smooth=style.shading == "smooth",
        flat=style.shading == "flat",
        vertex_colors=style.vertex_colors,
        fog=has_fog,
        slots=shading in ("slot", "last slot"),
        overdraw=shading == "overdraw",
    )


@cache
def read_shaders(*names: str, package: str = __package__) -> str:
    from importlib.resources import files

    return "\n".join((files(package) / "shaders" / name).read_text("utf-8") for name in names)


def stages(vertex: str | None, fragment: str | None, variant: Variant) -> tuple[str, str]:
    """The complete source of the two stages. The library's own stand in for None."""
    switches = "".join(f"#define OCCLUDE_{name.upper()} {on:d}\n" for name, on in variant._asdict().items())
    before_vertex = ["placement.glsl", "image.glsl"]
    before_fragment = ["image.glsl"]
    if variant.deformed:
        before_vertex += ["deform.glsl"]
    if variant.stock:
        before_vertex += ["light.glsl", "surface.glsl", "surface.vert"]
        before_fragment += ["light.glsl", "surface.glsl", "surface.frag"]
    if variant.host:
        before_vertex += ["data.glsl"]
        before_fragment += ["data.glsl"] if variant.stock else []
    vertex = without_comments(read_shaders("mesh.vert") if vertex is None else vertex)
    fragment = without_comments(read_shaders("mesh.frag") if fragment is None else fragment)
    if variant.paged:
        vertex, fragment = reading_pages(vertex), reading_pages(fragment)
    vertex = _with_prelude(vertex, switches + _IN_VERTEX + read_shaders(*before_vertex) + _RENAME_MAIN)
    rename, after = (_RENAME_MAIN, read_shaders("main.frag")) if variant.clamped else ("", "")
    fragment = _with_prelude(fragment, switches + _IN_FRAGMENT + read_shaders(*before_fragment) + rename)
    return vertex + "\n" + read_shaders("main.vert"), fragment + "\n" + after


def _with_prelude(source: str, prelude: str) -> str:
    """Keeps #version and #extension first, as GLSL demands, and the line numbers of errors true."""
    directives = list(_DIRECTIVE.finditer(source.replace("\\\n", "")))
    version = next((found[0] for found in directives if found[1] == "version"), VERSION)
    body = _DIRECTIVE.sub(lambda found: "" if found[1] in ("version", "extension") else found[0], source)
    return f"{version}\n{_extensions(directives)}\n{prelude}\n#line 1\n{body}"


def _extensions(directives: list[re.Match[str]]) -> str:
    """The #extension lines, with the conditions around them and the macros that those may ask about."""
    if not any(found[1] == "extension" for found in directives):
        return ""
    kept = ("if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "extension")
    lines = [found[0] for found in directives if found[1] in kept]
    lines += [f"#undef {found[2]}" for found in directives if found[1] == "define"]  # the body defines them again
    return "\n".join(lines)
