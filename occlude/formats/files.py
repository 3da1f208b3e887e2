"""The files that a scene is made of, and the limits on what they may unfold into."""

import errno
import io
import stat
import warnings
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

import numpy as np

from ..scene.material import AlphaMode
from ..spatial.types import Bytes
from .flaws import FAULTS, Flaws, LimitError, cause_of

Progress = Callable[[float], object]

MOST_NODES, DEEPEST, MOST_OBJECTS, MOST_ELEMENTS, LARGEST_TEXTURE = 2_000_000, 4096, 10_000_000, 300_000_000, 16384
# So that a small file cannot claim a huge size, each allowance starts low and grows with the bytes read.
_ALLOWANCES = {  # at first, for each byte, at most
    "vertices and indices": (10_000_000, 50, MOST_ELEMENTS),
    "objects": (250_000, 2, MOST_OBJECTS),
    "texture pixels": (2**26 + 2**24, 200, 2**32),
}
_IMAGE_FORMATS = ["PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "TGA"]


def ignore(share: float) -> None:
    """For those who want no progress reports."""


def read_file(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file", str(path))
    with path.open("rb") as file:
        return file.read(status.st_size)  # which is 0 for the endless files of /proc


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=1)


def alpha_mode_of(pixels: Bytes) -> AlphaMode:
    """For formats that do not say: a cut-out masks, and other alpha blends."""
    alpha = pixels[..., 3]
    is_cut_out = ((alpha > 16) & (alpha < 240)).mean() < 0.1 * (alpha < 240).mean()
    return "opaque" if alpha.min() == 255 else "mask" if is_cut_out else "blend"


class Source:
    """A scene file and those that it refers to."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path = path
        self.progress = progress
        self.flaws = Flaws()
        self.data = read_file(path)
        self._files = {path.resolve(): self.data}
        self._bytes_read = len(self.data)
        self._spent = dict.fromkeys(_ALLOWANCES, 0)

    def spend(self, what: str, amount: int) -> None:
        """Call this before making that many."""
        at_first, per_byte, at_most = _ALLOWANCES[what]
        spent = self._spent[what] + max(amount, 0)
        if spent > (limit := min(at_first + per_byte * self._bytes_read, at_most)):
            raise LimitError(f"it claims over {limit:,} {what}, which is the limit for {self._bytes_read:,} bytes")
        self._spent[what] = spent

    def read(self, reference: str) -> bytes:
        """Takes either kind of slash and any letter case. Of an absolute path, only the name counts."""
        written = PureWindowsPath(reference)
        path = self.path.parent
        for part in [written.name] if written.anchor else written.parts:
            if not (path / part).exists() and path.is_dir():
                part = next((each.name for each in path.iterdir() if each.name.casefold() == part.casefold()), part)
            path /= part
        if (key := path.resolve()) not in self._files:
            self._files[key] = read_file(path)
            self._bytes_read += len(self._files[key])
        return self._files[key]

    def image(self, name: str, read: Callable[[], bytes]) -> Bytes | None:
        """RGBA pixels; or None, with a warning, if it is missing or damaged."""
        from PIL import Image, UnidentifiedImageError

        try:
            with (
                warnings.catch_warnings(action="ignore"),
                Image.open(io.BytesIO(read()), formats=_IMAGE_FORMATS) as image,
            ):
                if max(image.size) > LARGEST_TEXTURE:
                    raise ValueError(f"{max(image.size)} pixels a side is over the limit of {LARGEST_TEXTURE}")
                self.spend("texture pixels", image.width * image.height)
                if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip and not scale
                    return np.asarray(Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGBA"))
                return np.asarray(image.convert("RGBA"))
        except UnidentifiedImageError:
            self.flaws.leave_out(f"texture {name}", "it is not an image that occlude reads; save it as PNG or JPEG")
        except Image.DecompressionBombError:
            self.flaws.leave_out(f"texture {name}", "it has more pixels than the limit")
        except SyntaxError:  # Pillow's word for a broken file
            self.flaws.leave_out(f"texture {name}", "it is damaged")
        except FAULTS as error:
            self.flaws.leave_out(f"texture {name}", cause_of(error))
        return None
