"""Everything about an item that needs a GL state, or a treatment, of its own."""

from typing import NamedTuple

from .material import Material, Shader, Texture
from .mesh import Mesh

# How an item is drawn. The two kinds that go last, far to near, are the odd ones.
MESH, BLENDED_MESH, CALL, TRANSPARENT_CALL, UNDRAWN = range(5)
EVERYWHERE = (0.0, float("inf"))


class Style(NamedTuple):
    kind: int
    layers: int = 1
    never_cull: bool = False
    mode: str = "triangles"
    texture: Texture | None = None
    shader: Shader | None = None
    alpha_cutoff: float | None = None
    double_sided: bool = False
    shading: str = "unlit"  # or "smooth" or "flat"
    vertex_colors: bool = False
    point_size: float = 1.0
    distances: tuple[float, float] = EVERYWHERE  # from the camera to the item's origin, at which it is drawn

    @property
    def blended(self) -> bool:
        return self.kind == BLENDED_MESH

    @property
    def foreign(self) -> bool:
        """Whether shaders other than the library's may place its vertices."""
        return self.kind in (CALL, TRANSPARENT_CALL) or self.shader is not None

    @property
    def reach(self) -> float:
        """How many pixels past its geometry this style may draw."""
        return 0.0 if self.mode == "triangles" else self.point_size / 2 + 1


def style_of(mesh: Mesh, material: Material, layers: int, never_cull: bool) -> Style:
    unlit = material.unlit or mesh.mode != "triangles"
    return Style(
        BLENDED_MESH if material.alpha_mode == "blend" else MESH,
        layers,
        never_cull,
        mesh.mode,
        material.texture,
        material.shader,
        material.alpha_cutoff if material.alpha_mode == "mask" else None,
        material.double_sided,
        "unlit" if unlit else "flat" if mesh.normals is None else "smooth",
        mesh.colors is not None,
        material.point_size if mesh.mode == "points" else 1.0,
    )
