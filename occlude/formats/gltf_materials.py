"""glTF materials, reduced to what occlude draws: base colour, its texture, and transparency."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..scene.material import AlphaMode, Material
from ..scene.texture import Texture, Wrap
from ..spatial.types import Bytes, Floats
from .gltf_document import Document, Json, vector
from .images import CLEAREST_GLASS, read_image

_WRAPS: dict[int, Wrap] = {10496: "clamp", 33069: "clamp", 33071: "clamp", 33648: "mirror"}  # all else repeats
_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_NEAREST = 9728


class Look(NamedTuple):
    """A material, and how it maps its texture."""

    material: Material
    uv_set: int
    uv_transform: Floats  # (3, 2), for rows of (u, v, 1)
    solid: Material  # for a mesh whose vertex colours have no alpha: opaque if nothing else lets light through


class Materials:
    """A document's materials and textures, each made once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.look = cache(self._look)
        self._texture = cache(self._make_texture)
        self._pixels = cache(self._read_image)

    def _look(self, index: int | None) -> Look:
        document = self._document
        if index is not None:
            with document.source.flaws.costing_only(f"materials[{index}]"):
                return self._defined_look(document.entry("materials", index))
        return self._defined_look({})

    def _defined_look(self, source: Json) -> Look:
        extensions = source.get("extensions", {})
        surface = source.get("pbrMetallicRoughness", {})
        older = extensions.get("KHR_materials_pbrSpecularGlossiness", {})
        color = to_display(_base_color(surface.get("baseColorFactor", older.get("diffuseFactor", (1, 1, 1, 1)))))
        reference = surface.get("baseColorTexture", older.get("diffuseTexture", {}))
        is_unlit = "KHR_materials_unlit" in extensions
        if not color[:3].any() and any(glow := source.get("emissiveFactor", ())):  # a lamp, or baked lighting
            color[:3] = to_display(_base_color(glow))[:3]
            reference = source.get("emissiveTexture", {})
            is_unlit = True
        alpha_mode = _ALPHA_MODES.get(str(source.get("alphaMode", "OPAQUE")).upper())
        if alpha_mode is None:
            self._document.source.flaws.warn(f"the unknown alphaMode {source['alphaMode']!r} is read as BLEND")
            alpha_mode = "blend"
        if transmission := extensions.get("KHR_materials_transmission", {}).get("transmissionFactor", 0):
            # Read as opaque, glass would hide what lies behind it.
            color[3] = (1 if alpha_mode == "opaque" else color[3]) * (1 - min(transmission, 1) * (1 - CLEAREST_GLASS))
            alpha_mode = "blend"
        texture = self._texture_at(reference["index"]) if reference else None
        if reference and texture is None and alpha_mode != "opaque":  # what the texture left clear must not occlude
            alpha_mode = "blend"
            color[3] = min(color[3], 0.5)
        material = Material(
            tuple(color),
            texture,
            alpha_mode,
            source.get("alphaCutoff", 0.5),
            bool(source.get("doubleSided")),
            unlit=is_unlit,
        )
        transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
        uv_set = transform.get("texCoord", reference.get("texCoord", 0))
        return Look(material, uv_set, _uv_matrix(transform), _solid(material))

    def _texture_at(self, index: int) -> Texture | None:
        document = self._document
        with document.source.flaws.costing_only(f"textures[{index}]"):
            texture = document.entry("textures", index)
            sampler = document.entry("samplers", texture["sampler"]) if "sampler" in texture else {}
            wrap = (_WRAPS.get(sampler.get("wrapS", 0), "repeat"), _WRAPS.get(sampler.get("wrapT", 0), "repeat"))
            return self._texture(_image_of(texture), wrap, sampler.get("magFilter") != _NEAREST)
        return None

    def _make_texture(self, image: int, wrap: tuple[Wrap, Wrap], smooth: bool) -> Texture | None:
        pixels = self._pixels(image)
        return None if pixels is None else Texture(pixels, wrap=wrap, smooth=smooth)

    def _read_image(self, index: int) -> Bytes | None:
        document = self._document
        image = self._document.entry("images", index)
        uri = image.get("uri")
        name = uri if uri and not uri.startswith("data:") else document.label("images", index)
        return read_image(
            document.source,
            name,
            lambda: bytes(document.view(image["bufferView"])) if uri is None else document.resource(uri),
        )


def _base_color(factor: list[float]) -> Floats:
    rgba = [*factor, 1] if len(factor) == 3 else factor  # some exporters leave out the alpha
    return vector({"baseColorFactor": rgba}, "baseColorFactor", (1, 1, 1, 1))


def _solid(material: Material) -> Material:
    """Downloads often blend what is nowhere see-through. Blended, it would hide nothing, not even its own far side."""
    if material.alpha_mode != "blend" or material.rgba[3] < 255:
        return material
    if material.texture and material.texture.pixels[..., 3].min() < 255:
        return material
    return replace(material, alpha_mode="opaque")


def _image_of(texture: Json) -> int:
    """WebP is read for certain, so it goes before the plain image. The formats of other extensions may not be."""
    extensions = texture.get("extensions", {})
    for holder in (extensions.get("EXT_texture_webp", {}), texture, *extensions.values()):
        if "source" in holder:
            return holder["source"]
    raise ValueError("it has no image")


def _uv_matrix(transform: Json) -> Floats:
    (angle,) = vector(transform, "rotation", (0,))
    scale_u, scale_v = vector(transform, "scale", (1, 1))
    offset = vector(transform, "offset", (0, 0))
    cos = np.cos(angle)
    sin = np.sin(angle)
    return np.array([[scale_u * cos, -scale_u * sin], [scale_v * sin, scale_v * cos], offset])


def to_display(linear: ArrayLike) -> Floats:
    """Linear RGB or RGBA as sRGB, which is what materials hold."""
    colors = np.clip(np.array(linear, np.float32), 0, 1)
    rgb = colors[..., :3]
    colors[..., :3] = np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return colors
