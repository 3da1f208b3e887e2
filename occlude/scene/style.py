"""Everything about a mesh and its material that needs a GL state of its own."""

from typing import NamedTuple

from .material import Material, Texture
from .mesh import Mesh


class Style(NamedTuple):
    mode: str
    texture: Texture | None
    blended: bool
    alpha_cutoff: float | None
    double_sided: bool
    shading: str  # "smooth", "flat" or "unlit"
    vertex_colors: bool
    point_size: float

    @property
    def reach(self) -> float:
        """How many pixels past its geometry this style may draw."""
        return 0.0 if self.mode == "triangles" else self.point_size / 2 + 1


def style_of(mesh: Mesh, material: Material) -> Style:
    unlit = material.unlit or mesh.mode != "triangles"
    return Style(
        mesh.mode,
        material.texture,
        material.alpha_mode == "blend",
        material.alpha_cutoff if material.alpha_mode == "mask" else None,
        material.double_sided,
        "unlit" if unlit else "flat" if mesh.normals is None else "smooth",
        mesh.colors is not None,
        material.point_size if mesh.mode == "points" else 1.0,
    )
