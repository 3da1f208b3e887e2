"""Finds the files that a scene refers to, also where they were moved, renamed or converted."""

import os
import unicodedata
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from .text import decode

SCENE_SUFFIXES = (".gltf", ".glb", ".obj", ".ply", ".stl")
_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tga", ".webp", ".bmp", ".tif", ".tiff", ".dds", ".gif")
_SHARED_FOLDERS = {"textures", "texture", "tex", "maps", "images", "materials"}  # may lie next to the scene's folder
_MOST_FOLDERS = 200  # that are searched, since a scene may lie at the top of a whole disk


def folded(name: str) -> str:
    """What is left of a name after other systems, archives and exporters have had it."""
    return unicodedata.normalize("NFKC", unquote(name)).casefold().replace(" ", "_")


class SideFiles:
    """The folders around one scene file."""

    def __init__(self, scene: Path) -> None:
        self._scene = scene
        self._listing = cache(_listing)

    def find(self, reference: str, beside: Path | None = None) -> Path | None:
        """`beside` is the file that holds the reference, if that is not the scene."""
        written = PureWindowsPath(reference)
        parts = written.parts[1:] if written.anchor else written.parts
        names = [parts[-1]] if parts else []
        if written.suffix.lower() in (*_IMAGE_SUFFIXES, ".ktx2", ".ktx", ".psd", ".exr", ""):
            names += [written.stem + suffix for suffix in _IMAGE_SUFFIXES]
        # An absolute path is from another machine, where the scene lay in the same folder as its files.
        firsts = range(max(len(parts), 1))  # the path as written, and then ever less of it
        firsts_tried = [firsts[-1], *firsts[:-1]] if written.anchor else firsts
        for name in names:
            for home in dict.fromkeys([(beside or self._scene).parent, self._scene.parent]):
                for first in firsts_tried:
                    if found := self._follow(home, [*parts[first:-1], name]):
                        return found
            found = self._nearby.get(folded(name))
            if found and (written.anchor or not _are_rivals(written.parent.name, found.parent.name)):
                return found
        return None

    def companions(self, suffix: str) -> Iterator[Path]:
        """Files of that suffix which belong to the scene: they have its name, or are alone in a folder with it."""
        for name in (self._scene.stem, self._scene.name):
            if found := self.find(name + suffix):
                yield found
        neighbours = self._listing(self._scene.parent).values()
        others = [path for path in neighbours if path.suffix.lower() == suffix]
        if len(others) == 1 and sum(path.suffix.lower() == self._scene.suffix.lower() for path in neighbours) == 1:
            yield others[0]

    def _follow(self, path: Path, parts: list[str]) -> Path | None:
        for part in parts:
            # `os.path`, unlike `Path`, has no error for a name that this system cannot have.
            found = path / part if os.path.exists(path / part) else self._listing(path).get(folded(part))
            if found is None:
                return None
            path = found
        return None if os.path.isdir(path) else path

    @cached_property
    def _nearby(self) -> dict[str, Path]:
        """By folded name, the nearest files below the scene's folder or in a shared one, but not other scenes'."""
        home = self._scene.parent
        shared = [path for name, path in self._listing(home.resolve().parent).items() if name in _SHARED_FOLDERS]
        pending = deque(filter(os.path.isdir, (*self._listing(home).values(), *shared)))
        files: dict[str, Path] = {}
        for _ in range(_MOST_FOLDERS):
            if not pending:
                break
            folder = pending.popleft()
            listing = self._listing(folder)
            if folder.name.startswith(".") or any(name.endswith(SCENE_SUFFIXES) for name in listing):
                continue
            for name, path in listing.items():
                if os.path.isdir(path):
                    pending.append(path)
                else:
                    files.setdefault(name, path)
        return files


def _are_rivals(written: str, found: str) -> bool:
    """Whether two folders are for different things, as wood/ and stone/ are, which may each have a diffuse.png."""
    names = {folded(written), folded(found)}
    return len(names) == 2 and names.isdisjoint({"", "..", *_SHARED_FOLDERS})


def _listing(folder: Path) -> dict[str, Path]:
    """A folder's entries by their folded names. An archive from Windows may have left those in its code page."""
    with suppress(OSError, ValueError):
        return {folded(decode(os.fsencode(path.name))): path for path in sorted(folder.iterdir())}
    return {}
