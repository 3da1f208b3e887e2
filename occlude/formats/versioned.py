"""The JSON files that users keep, which carry their kind and a version."""

import json
import os
from pathlib import Path
from typing import Any

from .files import read_file


def write_versioned(path: str | os.PathLike[str], kind: str, version: int, content: dict[str, Any]) -> None:
    text = json.dumps({"format": f"occlude-{kind}", "version": version} | content, allow_nan=False)
    Path(path).write_text(text + "\n", "utf-8")


def read_versioned(path: str | os.PathLike[str], kind: str, newest: int) -> dict[str, Any]:
    try:
        content = json.loads(read_file(Path(path)))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: not valid JSON: {error}") from None
    if not isinstance(content, dict) or content.pop("format", None) != f"occlude-{kind}":
        raise ValueError(f'{path}: not an occlude {kind} file: its "format" must be "occlude-{kind}"')
    if (version := content.pop("version", None)) not in range(1, newest + 1):
        raise ValueError(f"{path}: it has version {version!r}, and this occlude reads up to {newest}")
    return content
