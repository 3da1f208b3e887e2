"""Everything about an object that needs a GL state, or a treatment, of its own."""

from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np

from ..spatial.types import Integers, Mask
from .material import Material
from .mesh import Mesh, Mode
from .shader import Shader
from .texture import Texture

EVERYWHERE = (0.0, float("inf"))
_WHITE = Texture(np.full((1, 1, 3), 255, np.uint8))


class Kind(IntEnum):
    """Who draws an object, and when."""

    MESH = 0  # the library, among the opaque objects
    BLENDED_MESH = 1  # the library, last and far to near
    CALL = 2  # the host, among the opaque objects
    TRANSPARENT_CALL = 3  # the host, last and far to near
    VOLUME = 4  # nobody: it is only tested


def is_transparent(kinds: Integers) -> Mask:
    return (kinds == Kind.BLENDED_MESH) | (kinds == Kind.TRANSPARENT_CALL)


def is_call(kinds: Integers) -> Mask:
    return (kinds == Kind.CALL) | (kinds == Kind.TRANSPARENT_CALL)


class Style(NamedTuple):
    """Objects of equal style differ only in their mesh, place and colour."""

    kind: Kind
    layers: int = 1
    never_cull: bool = False
    mode: Mode = "triangles"
    texture: Texture | None = None
    shader: Shader | None = None
    alpha_cutoff: float | None = None
    double_sided: bool = False
    shading: Literal["unlit", "smooth", "flat"] = "unlit"
    vertex_colors: bool = False
    point_size: float = 1.0
    premultiplied: bool = False  # whether the texture's colours are multiplied by its alpha
    deformed: bool = False  # whether the mesh is skinned or morphed
    distances: tuple[float, float] = EVERYWHERE  # from the camera to the object's origin, at which it is drawn

    @property
    def blended(self) -> bool:
        return self.kind == Kind.BLENDED_MESH

    @property
    def has_host_shader(self) -> bool:
        """Whether shaders other than the library's may place its vertices."""
        return self.kind in (Kind.CALL, Kind.TRANSPARENT_CALL) or self.shader is not None

    @property
    def reads_pages(self) -> bool:
        """Whether its texture may be a page of an array texture, and so share a batch with others."""
        return self.shader is None or self.shader.can_read_pages

    @property
    def reach(self) -> float:
        """How many pixels past its geometry this style may draw."""
        return 0.0 if self.mode == "triangles" else self.point_size / 2 + 1


def style_of(mesh: Mesh, material: Material, layers: int, never_cull: bool) -> Style:
    unlit = material.unlit or mesh.mode != "triangles"
    texture = material.premultiplied_texture or material.texture
    if not texture and material.shader and material.shader.reads_texture:
        texture = _WHITE
    return Style(
        Kind.BLENDED_MESH if material.alpha_mode == "blend" else Kind.MESH,
        layers,
        never_cull,
        mesh.mode,
        texture,
        material.shader,
        material.alpha_cutoff if material.alpha_mode == "mask" else None,
        material.double_sided,
        "unlit" if unlit else "flat" if mesh.normals is None else "smooth",
        mesh.colors is not None,
        material.point_size if mesh.mode == "points" else 1.0,
        material.premultiplied_texture is not None,
        mesh.is_deformed,
    )
