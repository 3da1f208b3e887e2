"""What commands write to: their streams, files that are checked beforehand, and a progress bar."""

import io
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def print_in_utf8() -> None:
    """On Windows a pipe or a file would get the ANSI code page, which cannot hold most names."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def tell(message: str) -> None:
    print("occlude:", " ".join(message.splitlines()), file=sys.stderr)


def checked_outputs(options: Namespace, kinds: Iterable[str], inputs: list[str | None]) -> dict[str, Path]:
    """The files to write, checked now and not after minutes of measuring. A game may change the working folder."""
    taken = [Path(file).resolve() for file in inputs if file]
    outputs = {kind: Path(file) for kind in kinds if (file := getattr(options, kind))}
    for file in outputs.values():
        check_place(file)
        if file.resolve() in taken:
            raise ValueError(f"{file}: it is named twice, and would be overwritten")
        taken.append(file.resolve())
    return {kind: file.absolute() for kind, file in outputs.items()}


def check_place(file: Path) -> None:
    if not file.parent.is_dir() or file.is_dir():
        raise ValueError(f"{file}: cannot be written: it must be a file in a folder that exists")


def check_picture_name(name: str) -> None:
    from PIL import Image

    check_place(Path(name))
    if Image.registered_extensions().get(Path(name).suffix.lower()) not in Image.SAVE:
        raise ValueError(f"{name}: the name must end in that of a picture format, such as .png")


def progress_bar(frames: int) -> Any:
    from tqdm import tqdm

    return tqdm(total=frames, unit="frame", leave=False, disable=None)  # shown on a terminal only
