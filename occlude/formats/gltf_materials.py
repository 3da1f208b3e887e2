"""glTF materials, reduced to what occlude draws: base colour, its texture, and transparency."""

import warnings
from functools import cache
from typing import NamedTuple

import numpy as np

from ..scene.arrays import Array
from ..scene.material import AlphaMode, Material, Texture, Wrap
from .files import decode_image, to_display
from .gltf_document import Document, Json

_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_ALPHA_MODES: dict[str, AlphaMode] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}
_NEAREST = 9728
_CLEAREST_GLASS = 0.25  # the opacity left to a surface that transmits all light


class Look(NamedTuple):
    material: Material
    uv_set: int
    uv_transform: Array  # (3, 2), for rows of (u, v, 1)


class Materials:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.look = cache(self._look)
        self._texture = cache(self._read_texture)

    def _look(self, index: int | None) -> Look:
        source = {} if index is None else self._document.entry("materials", index)
        extensions, surface = source.get("extensions", {}), source.get("pbrMetallicRoughness", {})
        older = extensions.get("KHR_materials_pbrSpecularGlossiness", {})
        color = to_display(surface.get("baseColorFactor", older.get("diffuseFactor", (1, 1, 1, 1))))
        reference = surface.get("baseColorTexture", older.get("diffuseTexture", {}))
        alpha_mode = _ALPHA_MODES[source.get("alphaMode", "OPAQUE")]
        if transmission := extensions.get("KHR_materials_transmission", {}).get("transmissionFactor", 0):
            # Read as opaque, glass would hide what lies behind it.
            color[3] = (1 if alpha_mode == "opaque" else color[3]) * (1 - min(transmission, 1) * (1 - _CLEAREST_GLASS))
            alpha_mode = "blend"
        material = Material(
            tuple(color),
            self._texture(*self._texture_source(reference["index"])) if reference else None,
            alpha_mode,
            source.get("alphaCutoff", 0.5),
            bool(source.get("doubleSided")),
            unlit="KHR_materials_unlit" in extensions,
        )
        transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
        return Look(material, transform.get("texCoord", reference.get("texCoord", 0)), _uv_matrix(transform))

    def _texture_source(self, index: int) -> tuple[int | None, int | None]:
        texture = self._document.entry("textures", index)
        webp = texture.get("extensions", {}).get("EXT_texture_webp", {})
        return webp.get("source", texture.get("source")), texture.get("sampler")

    def _read_texture(self, image_index: int | None, sampler_index: int | None) -> Texture | None:
        if image_index is None:
            return None
        document = self._document
        image = document.entry("images", image_index)
        sampler = {} if sampler_index is None else document.entry("samplers", sampler_index)
        try:
            data = document.resource(image["uri"]) if "uri" in image else bytes(document.view(image["bufferView"]))
            pixels = decode_image(data)
        except OSError as error:
            name = image.get("uri", "data:")
            name = f"images[{image_index}]" if name.startswith("data:") else name
            warnings.warn(f"texture {name} is left out: {error.strerror or 'not a readable image'}", stacklevel=1)
            return None
        wrap = _WRAPS[sampler.get("wrapS", 10497)], _WRAPS[sampler.get("wrapT", 10497)]
        return Texture(pixels, wrap=wrap, smooth=sampler.get("magFilter") != _NEAREST)


def _uv_matrix(transform: Json) -> Array:
    angle, (scale_u, scale_v) = transform.get("rotation", 0), transform.get("scale", (1, 1))
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[scale_u * cos, -scale_u * sin], [scale_v * sin, scale_v * cos], transform.get("offset", (0, 0))])
