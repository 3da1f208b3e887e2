"""What to do with a file that occlude does not read."""

from pathlib import Path

from .side_files import SCENE_SUFFIXES

_EXPORT = "open it in Blender, or the program that made it, and export it as glTF 2.0 (.glb)"
_UNPACK = "it is an archive: unpack it, and open the glTF, GLB, OBJ, PLY or STL file in it"
_FBX = f"occlude does not read FBX: {_EXPORT}"
_WEB_PAGE = "it is a web page, not a model: download the file itself, which some sites call raw"

_BY_SUFFIX = {
    **dict.fromkeys((".zip", ".7z", ".rar", ".gz", ".tgz", ".tar", ".xz", ".bz2", ".pk3", ".unitypackage"), _UNPACK),
    ".fbx": _FBX,
    ".dae": f"occlude does not read Collada: {_EXPORT}",
    ".blend": "it is a Blender file: open it there, and export it as glTF 2.0 (.glb)",
    ".mtl": "it holds only materials: open the .obj file that goes with it",
    ".bin": "if it came with a .gltf file, open that one",
}
_BY_START = {  # for files whose suffix is wrong
    **dict.fromkeys((b"PK\3\4", b"7z\xbc\xaf", b"Rar!\x1a", b"\x1f\x8b\x08"), _UNPACK),
    b"Kaydara FBX": _FBX,
    b"; FBX": _FBX,
    b"version https://git-lfs": "it is only a Git LFS pointer: run `git lfs pull` to get the file",
    b"<!DOCTYPE html": _WEB_PAGE,
    b"<!doctype html": _WEB_PAGE,
    b"<html": _WEB_PAGE,
}


def check_suffix(path: Path) -> None:
    if path.is_dir():
        raise ValueError("it is a folder: open the glTF, GLB, OBJ, PLY or STL file in it")
    suffix = path.suffix.lower()
    if suffix not in SCENE_SUFFIXES:
        unknown = f"not a kind of file that occlude reads ({', '.join(SCENE_SUFFIXES)}). If it is a model, {_EXPORT}"
        raise ValueError(_BY_SUFFIX.get(suffix, unknown))


def check_content(data: bytes) -> None:
    if not data:
        raise ValueError("it is empty")
    start = data[:100].lstrip()
    for signature, advice in _BY_START.items():
        if start.startswith(signature):
            raise ValueError(advice)
