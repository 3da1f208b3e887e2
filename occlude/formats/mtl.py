"""The materials of an OBJ file."""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ..scene.material import AlphaMode, Material
from ..scene.texture import Texture
from ..spatial.types import Bytes
from .files import Source, alpha_mode_of, warn

_TEXTURE_OPTION = re.compile(rb"-(\w+)\s+((?:(?:[-+.\d][-+.\deE]*|on|off|[rgbmlz]|sphere)\s+){1,3})")


class Look(NamedTuple):
    """A material, and how it maps its texture."""

    # These formats do not say which side of a face is its front, and exporters differ.
    material: Material = Material((0.8, 0.8, 0.8), double_sided=True)
    uv_scale: tuple[float, ...] = (1.0, 1.0)
    uv_offset: tuple[float, ...] = (0.0, 0.0)


def statements(data: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Each line's number, keyword and the rest. A backslash at the end continues a line."""
    held = b""
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if line.endswith(b"\\") and not line.startswith(b"#"):
            held += line[:-1] + b" "
            continue
        words = (held + line).split(None, 1)
        held = b""
        if words:
            yield number, words[0], words[1].strip() if len(words) > 1 else b""


class Library:
    """The materials of an OBJ file, by name."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._definitions: dict[bytes, dict[bytes, bytes]] = {}
        self._incomplete = False
        self.look = cache(self._look)
        self._image = cache(self._read_image)
        self._texture = cache(self._make_texture)

    def read(self, names: bytes) -> None:
        """`names` is one file, whose name may have spaces, or several that end in .mtl."""
        for name in re.split(rb"(?i)(?<=\.mtl)\s+", names):
            try:
                data = self._source.read(os.fsdecode(name.strip(b'"')))
            except OSError as error:
                warn(f"materials {name.decode(errors='replace')} are left out: {error.strerror}")
                self._incomplete = True
                continue
            if b"\0" in data:
                raise ValueError(f"{name.decode(errors='replace')} is not text in ASCII or UTF-8")
            current: dict[bytes, bytes] = {}
            for _, keyword, rest in statements(data):
                if keyword == b"newmtl":
                    current = self._definitions[rest] = {}
                else:
                    current[keyword.lower()] = rest

    def _look(self, name: bytes) -> Look:
        fields = self._definitions.get(name)
        if fields is None:
            if name and self._definitions and not self._incomplete:
                warn(f"material {name.decode(errors='replace')} is not defined")
            return Look()
        try:
            return self._defined_look(fields)
        except ValueError as error:
            raise ValueError(f"material {name.decode(errors='replace')}: {error}") from None

    def _defined_look(self, fields: dict[bytes, bytes]) -> Look:
        options, image = _texture_statement(fields.get(b"map_kd", b""))
        _, mask = _texture_statement(fields.get(b"map_d") or fields.get(b"map_opacity") or fields.get(b"map_tr", b""))
        texture, mode = self._texture(image, mask, options.get(b"clamp", [])[:1] == [b"on"])
        color = (_numbers(fields.get(b"kd", b"1" if texture else b"0.8")) * 3)[:3]
        if texture and not any(color):  # exporters write black where the texture is to show
            color = [1.0] * 3
        alpha = _opacity(fields)
        if mask and self._image(mask) is None:  # what the mask left clear must not occlude
            alpha = min(alpha, 0.5)
        material = Material(
            tuple(np.clip([*color, alpha], 0, 1)), texture, "blend" if alpha < 1 else mode, double_sided=True
        )
        scale, offset = (
            [*map(float, options.get(key, [])), rest, rest][:2] for key, rest in ((b"s", 1.0), (b"o", 0.0))
        )
        return Look(material, tuple(scale), tuple(offset))

    def _make_texture(self, image: bytes, mask: bytes, clamp: bool) -> tuple[Texture | None, AlphaMode]:
        pixels = self._image(image)
        opacity = self._image(mask)
        if opacity is not None and (mask != image or _is_grey(opacity)):
            self._source.spend("texture pixels", (opacity if pixels is None else pixels).size // 4)
            pixels = np.full_like(opacity, 255) if pixels is None else pixels.copy()
            rows, columns = (
                np.arange(new) * old // new for new, old in zip(pixels.shape[:2], opacity.shape, strict=False)
            )
            pixels[..., 3] = opacity[..., 3 if opacity[..., 3].min() < 255 else 0][np.ix_(rows, columns)]
        if pixels is None:
            return None, "opaque"
        return Texture(pixels, wrap="clamp" if clamp else "repeat"), alpha_mode_of(pixels)

    def _read_image(self, name: bytes) -> Bytes | None:
        if not name:
            return None
        return self._source.image(name.decode(errors="replace"), lambda: self._source.read(os.fsdecode(name)))


def _is_grey(pixels: Bytes) -> bool:
    return bool((pixels[..., 0] == pixels[..., 1]).all() and (pixels[..., 1] == pixels[..., 2]).all())


def _opacity(fields: dict[bytes, bytes]) -> float:
    if b"d" in fields:
        alpha = _numbers(fields[b"d"].removeprefix(b"-halo"))[0]
    else:  # MeshLab writes Tr 1 for opaque, and nobody means a material to be invisible
        alpha = 1 - _numbers(fields.get(b"tr", b"0"))[0] or 1
    # Maya writes its opacity as Tf under model 4. Model 9 is glass, and Blender gives it Tf and no d.
    if alpha == 1 and b"tf" in fields and (model := fields.get(b"illum")) in (b"4", b"6", b"7", b"9"):
        filtered = float(np.mean(_numbers(fields[b"tf"])))
        return max(1 - filtered if model == b"9" else filtered, 0.25)
    return alpha


def _numbers(text: bytes) -> list[float]:
    try:
        return [float(word) for word in text.partition(b"#")[0].split() or [b""]]
    except ValueError:
        raise ValueError(f"{text.decode(errors='replace')!r} should be numbers, with points for decimals") from None


def _texture_statement(text: bytes) -> tuple[dict[bytes, list[bytes]], bytes]:
    """Its options, and the file's name."""
    options = {}
    while option := _TEXTURE_OPTION.match(text):
        options[option[1]] = option[2].split()
        text = text[option.end() :]
    return options, text.strip(b'"')
