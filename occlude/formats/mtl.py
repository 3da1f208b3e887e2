"""The materials of an OBJ file."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..scene.material import AlphaMode, Material
from ..scene.texture import Texture
from ..spatial.types import Bytes, Floats
from .files import Source
from .flaws import LimitError, cause_of
from .images import CLEAREST_GLASS, read_image, with_meant_alpha
from .polygons import PLAIN_MATERIAL
from .side_files import folded
from .text import decode, numbers_in, statements

_TEXTURE_OPTION = re.compile(r"-(\w+)\s+((?:(?:[-+.\d][-+.,\deE]*|on|off|[rgbmlz]|sphere|cube_\w+|sRGB)\s+){1,3})")
_COMMENT_AFTER_FILE = re.compile(r"""(\.\w+"?)\s+#.*""")
_COMMENT_AFTER_NAME = re.compile(r"\s+#\s.*")  # 3ds Max calls its materials "Material #25"
_NO_MATERIAL = {"(null)", "none", "default", "off"}  # what exporters call it, without defining it


class Look(NamedTuple):
    """A material, and how it maps its texture."""

    material: Material = PLAIN_MATERIAL
    uv_scale: tuple[float, ...] = (1.0, 1.0)
    uv_offset: tuple[float, ...] = (0.0, 0.0)

    def mapped(self, uvs: Floats) -> Floats:
        """Also flipped, since v runs upwards in OBJ."""
        (scale_u, scale_v), (offset_u, offset_v) = self.uv_scale, self.uv_offset
        return uvs * np.array([scale_u, -scale_v], np.float32) + np.array([offset_u, 1 - offset_v], np.float32)


class _Definition(NamedTuple):
    """The statements that follow a `newmtl`."""

    name: str
    file: Path
    fields: dict[str, str]


class _Map(NamedTuple):
    """An image as an MTL file refers to it."""

    reference: str
    file: Path


class Library:
    """The materials of an OBJ file, by name."""

    def __init__(self, source: Source, libraries: list[str], used: set[str]) -> None:
        """`libraries` are what follows each `mtllib`, and `used` the names after `usemtl`."""
        self._source = source
        self._flaws = source.flaws
        self._definitions: dict[str, _Definition] = {}
        self.look = cache(self._look)
        self._image = cache(self._read_image)
        self._texture = cache(self._make_texture)
        failures = {}
        for reference in _references(libraries):
            try:
                self._definitions |= self._read(source.find(reference))
            except (OSError, ValueError) as error:
                failures[reference] = cause_of(error)
        # A file with one material, and no `usemtl`, means that one.
        distinct = list({each.name: each for each in self._definitions.values()}.values())
        self._default = distinct[0] if len(distinct) == 1 and not used else None
        undefined = self._undefined(used)
        if undefined:  # the MTL file may have been renamed along with the OBJ file
            for path in source.side_files.companions(".mtl"):
                with suppress(OSError, ValueError):
                    self._definitions = self._read(path) | self._definitions
        if self._undefined(used) != undefined:
            failures.clear()
        for reference, cause in failures.items():
            self._flaws.leave_out(f"material library {reference}", cause)
        if self._definitions and not failures:
            for name in self._undefined(used):
                if _loose(name) not in _NO_MATERIAL:
                    self._flaws.warn(f"material {name} is not defined")

    def _read(self, path: Path) -> dict[str, _Definition]:
        """By name, and also by the loose form of each name."""
        definitions = {}
        fields: dict[str, str] = {}
        for keyword, rest in statements(decode(self._source.read(path))):
            if keyword == "newmtl":
                fields = {}
                definitions[rest] = _Definition(rest, path, fields)
            else:
                fields[keyword] = rest
        if not definitions:
            raise ValueError("it defines no material")
        return {_loose(name): each for name, each in definitions.items()} | definitions

    def _definition(self, name: str) -> _Definition | None:
        return self._definitions.get(name) or self._definitions.get(_loose(name))

    def _undefined(self, names: Iterable[str]) -> list[str]:
        return sorted(name for name in names if not self._definition(name))

    def _look(self, name: str) -> Look:
        definition = self._definition(name) if name else self._default
        if definition is None:
            return Look()
        options, image = _texture_statement(definition, "map_kd")
        _, mask = _texture_statement(definition, "map_d", "map_opacity", "map_tr")
        texture, mode = self._texture(image, mask, options.get("clamp", "").startswith("on"))
        color = np.resize(self._numbers(definition, "kd") or [1 if texture else 0.8], 3).astype(float)
        if color.max() > 2 and not (color % 1).any():  # written as bytes
            color /= 255
        if image and not color.any():  # exporters write black where the texture is to show
            color[:] = 1 if texture else 0.8
        alpha = self._opacity(definition)
        if mask and self._image(mask) is None:  # what the mask left clear must not occlude
            alpha = min(alpha, 0.5)
        rgba = tuple(np.clip([*color, alpha], 0, 1))
        material = Material(rgba, texture, "blend" if alpha < 1 else mode, double_sided=True)
        mapping = definition._replace(fields={f"-{key}": text for key, text in options.items()})
        scale = [*self._numbers(mapping, "-s"), 1, 1][:2]
        offset = [*self._numbers(mapping, "-o"), 0, 0][:2]
        return Look(material, tuple(scale), tuple(offset))

    def _numbers(self, definition: _Definition, keyword: str) -> list[float]:
        """Empty if the statement is absent or flawed."""
        text = definition.fields.get(keyword, "")
        values, _ = numbers_in([text.removeprefix("-halo").removeprefix("xyz")], self._flaws)
        if np.isfinite(values).all():
            return values.tolist()
        self._flaws.leave_out(f"{keyword} of material {definition.name}", f"{text[:60]!r} should be numbers")
        return []

    def _opacity(self, definition: _Definition) -> float:
        """Exporters write `d 0` and `Tr 1` for opaque, and nobody means a material to be invisible."""
        dissolve = self._numbers(definition, "d")
        transparency = self._numbers(definition, "tr")
        alpha = 1.0
        if dissolve and dissolve[0] > 0:
            alpha = dissolve[0]
        elif transparency and transparency[0] < 1:
            alpha = 1 - transparency[0]
        # Maya writes its opacity as Tf under model 4. Model 9 is glass, and Blender gives it Tf and no d.
        model = self._numbers(definition, "illum")[:1]
        if alpha == 1 and model in ([4], [6], [7], [9]) and (filtered := self._numbers(definition, "tf")):
            passed = float(np.mean(filtered))
            return max(1 - passed if model == [9] else passed, CLEAREST_GLASS)
        return alpha

    def _make_texture(self, image: _Map | None, mask: _Map | None, clamp: bool) -> tuple[Texture | None, AlphaMode]:
        pixels = self._image(image)
        opacity = self._image(mask)
        if opacity is not None and (mask != image or _is_grey(opacity)):
            try:
                self._source.spend("texture pixels", (opacity if pixels is None else pixels).size // 4)
            except LimitError as error:
                self._flaws.leave_out(f"texture {mask and mask.reference}", str(error))
                return None, "opaque"
            pixels = np.full_like(opacity, 255) if pixels is None else pixels.copy()
            rows, columns = (
                np.arange(new) * old // new for new, old in zip(pixels.shape[:2], opacity.shape, strict=False)
            )
            pixels[..., 3] = opacity[..., 3 if opacity[..., 3].min() < 255 else 0][np.ix_(rows, columns)]
        if pixels is None:
            return None, "opaque"
        pixels, mode = with_meant_alpha(pixels)
        return Texture(pixels, wrap="clamp" if clamp else "repeat"), mode

    def _read_image(self, image: _Map | None) -> Bytes | None:
        source = self._source
        return image and read_image(source, image.reference, lambda: source.read(source.find(*image)))


def _references(libraries: list[str]) -> Iterable[str]:
    """A statement names one file, whose name may have spaces, or several that end in .mtl."""
    lists = (re.findall(r"(?i)\S.*?(?:\.mtl\"?(?=\s)|$)", _COMMENT_AFTER_FILE.sub(r"\1", text)) for text in libraries)
    return dict.fromkeys(name.strip('"') for names in lists for name in names)


def _loose(name: str) -> str:
    return folded(_COMMENT_AFTER_NAME.sub("", name).strip('"'))


def _is_grey(pixels: Bytes) -> bool:
    return bool((pixels[..., 0] == pixels[..., 1]).all() and (pixels[..., 1] == pixels[..., 2]).all())


def _texture_statement(definition: _Definition, *keywords: str) -> tuple[dict[str, str], _Map | None]:
    """The options and the image of the first of these statements that it has."""
    text = next(filter(None, map(definition.fields.get, keywords)), "")
    options = {}
    while option := _TEXTURE_OPTION.match(text):
        options[option[1]] = option[2]
        text = text[option.end() :]
    reference = _COMMENT_AFTER_FILE.sub(r"\1", text).strip('"')
    return options, _Map(reference, definition.file) if reference else None
