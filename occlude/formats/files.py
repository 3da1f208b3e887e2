"""The files that a scene is made of, and the limits on what they may unfold into."""

import errno
import stat
from collections.abc import Callable
from pathlib import Path

from .advice import check_content
from .flaws import Flaws, LimitError
from .side_files import SideFiles

Progress = Callable[[float], object]

MOST_NODES, DEEPEST, MOST_OBJECTS, MOST_ELEMENTS = 2_000_000, 4096, 10_000_000, 300_000_000
# So that a small file cannot claim a huge size, each allowance starts low and grows with the bytes read.
_ALLOWANCES = {  # at first, for each byte, at most
    "vertices and indices": (10_000_000, 50, MOST_ELEMENTS),
    "objects": (250_000, 2, MOST_OBJECTS),
    "texture pixels": (2**26 + 2**24, 200, 2**32),
}


def ignore(share: float) -> None:
    """For those who want no progress reports."""


def read_file(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file", str(path))
    with path.open("rb") as file:
        return file.read(status.st_size)  # which is 0 for the endless files of /proc


class Source:
    """A scene file and those that it refers to."""

    def __init__(self, path: Path, progress: Progress) -> None:
        self.path = path
        self.progress = progress
        self.flaws = Flaws()
        self.side_files = SideFiles(path)
        self._files: dict[Path, bytes] = {}
        self._bytes_read = 0
        self._spent = dict.fromkeys(_ALLOWANCES, 0)

    def spend(self, what: str, amount: int) -> None:
        """Call this before making that many."""
        at_first, per_byte, at_most = _ALLOWANCES[what]
        spent = self._spent[what] + max(amount, 0)
        if spent > (limit := min(at_first + per_byte * self._bytes_read, at_most)):
            raise LimitError(f"it claims over {limit:,} {what}, which is the limit for {self._bytes_read:,} bytes")
        self._spent[what] = spent

    def read_scene(self) -> bytes:
        """They are not kept here, so that a reader can let go of them."""
        data = read_file(self.path)
        check_content(data)
        self._bytes_read += len(data)
        return data

    def find(self, reference: str, beside: Path | None = None) -> Path:
        path = self.side_files.find(reference, beside)
        if path is None:
            raise FileNotFoundError(errno.ENOENT, "there is no such file near the scene", reference)
        return path

    def read(self, path: Path) -> bytes:
        if (key := path.resolve()) not in self._files:
            self._files[key] = read_file(path)
            self._bytes_read += len(self._files[key])
        return self._files[key]
