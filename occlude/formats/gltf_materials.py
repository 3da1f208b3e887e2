"""glTF materials, reduced to what occlude draws: base colour, its texture, and transparency."""

from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..scene.material import AlphaMode, Material
from ..scene.texture import Texture, Wrap
from ..spatial.types import Bytes, Floats
from .gltf_document import Document, Json

T = TypeVar("T")
_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_NEAREST = 9728
_CLEAREST_GLASS = 0.25  # the opacity left to a surface that transmits all light


class Look(NamedTuple):
    """A material, and how it maps its texture."""

    material: Material
    uv_set: int
    uv_transform: Floats  # (3, 2), for rows of (u, v, 1)


class Materials:
    """A document's materials and textures, each made once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.look = cache(self._look)
        self._texture = cache(self._make_texture)
        self._pixels = cache(self._read_image)

    def _look(self, index: int | None) -> Look:
        source = {} if index is None else self._document.entry("materials", index)
        extensions = source.get("extensions", {})
        surface = source.get("pbrMetallicRoughness", {})
        older = extensions.get("KHR_materials_pbrSpecularGlossiness", {})
        color = to_display(surface.get("baseColorFactor", older.get("diffuseFactor", (1, 1, 1, 1))))
        reference = surface.get("baseColorTexture", older.get("diffuseTexture", {}))
        alpha_mode = _known(_ALPHA_MODES, source.get("alphaMode", "OPAQUE"), "alphaMode")
        if transmission := extensions.get("KHR_materials_transmission", {}).get("transmissionFactor", 0):
            # Read as opaque, glass would hide what lies behind it.
            color[3] = (1 if alpha_mode == "opaque" else color[3]) * (1 - min(transmission, 1) * (1 - _CLEAREST_GLASS))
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
            unlit="KHR_materials_unlit" in extensions,
        )
        transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
        return Look(material, transform.get("texCoord", reference.get("texCoord", 0)), _uv_matrix(transform))

    def _texture_at(self, index: int) -> Texture | None:
        texture = self._document.entry("textures", index)
        image = texture.get("extensions", {}).get("EXT_texture_webp", {}).get("source", texture.get("source"))
        sampler = self._document.entry("samplers", texture["sampler"]) if "sampler" in texture else {}
        wrap = (
            _known(_WRAPS, sampler.get("wrapS", 10497), "wrapS"),
            _known(_WRAPS, sampler.get("wrapT", 10497), "wrapT"),
        )
        return None if image is None else self._texture(image, wrap, sampler.get("magFilter") != _NEAREST)

    def _make_texture(self, image: int, wrap: tuple[Wrap, Wrap], smooth: bool) -> Texture | None:
        pixels = self._pixels(image)
        return None if pixels is None else Texture(pixels, wrap=wrap, smooth=smooth)

    def _read_image(self, index: int) -> Bytes | None:
        document = self._document
        image = self._document.entry("images", index)
        uri = image.get("uri")
        name = uri if uri and not uri.startswith("data:") else f"images[{index}]"
        return document.source.image(
            name, lambda: bytes(document.view(image["bufferView"])) if uri is None else document.resource(uri)
        )


def _known(meanings: dict[Any, T], value: object, what: str) -> T:
    if value not in meanings:
        raise ValueError(f"unknown {what} {value!r}")
    return meanings[value]


def _uv_matrix(transform: Json) -> Floats:
    angle = transform.get("rotation", 0)
    (scale_u, scale_v) = transform.get("scale", (1, 1))
    cos = np.cos(angle)
    sin = np.sin(angle)
    return np.array([[scale_u * cos, -scale_u * sin], [scale_v * sin, scale_v * cos], transform.get("offset", (0, 0))])


def to_display(linear: ArrayLike) -> Floats:
    """Linear RGB or RGBA as sRGB, which is what materials hold."""
    colors = np.clip(np.array(linear, np.float32), 0, 1)
    rgb = colors[..., :3]
    colors[..., :3] = np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return colors
