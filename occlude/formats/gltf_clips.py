"""The keyframes of a glTF file's animations."""

from collections.abc import Callable
from typing import NamedTuple, get_args

import numpy as np

from ..scene.animation.clips import Channel, Interpolation
from .gltf_document import Document, Json

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}


class Animation(NamedTuple):
    """Its channels are by node and path. Their columns are not set yet."""

    name: str
    channels: dict[tuple[int, str], Channel]


def read_animations(document: Document, target_count: Callable[[int], int]) -> list[Animation]:
    """`target_count` gives the number of a node's morph targets. Every name is different."""
    flaws = document.source.flaws
    found: dict[str, Animation] = {}
    for number in range(len(document.json.get("animations") or ())):
        with flaws.costing_only(f"animations[{number}]"):
            source = document.entry("animations", number)
            name = str(source.get("name") or f"animation {number}")
            while name in found:
                name += f" {number}"
            channels = {}
            for index, channel in enumerate(source["channels"]):
                with flaws.costing_only(f"channel {index} of {document.label('animations', number)}"):
                    node, path = channel["target"].get("node"), channel["target"]["path"]
                    if node is None or path not in (*_WIDTHS, "weights"):
                        flaws.warn("animations of other things than transforms and morph weights are not played")
                        continue
                    document.entry("nodes", node)
                    if width := _WIDTHS.get(path) or target_count(node):
                        channels[node, path] = _channel(document, source["samplers"][channel["sampler"]], path, width)
            found[name] = Animation(name, channels)
    return list(found.values())


def _channel(document: Document, sampler: Json, path: str, width: int) -> Channel:
    interpolation = sampler.get("interpolation", "LINEAR")
    if interpolation not in get_args(Interpolation):
        raise ValueError(f"unknown interpolation {interpolation!r}")
    times = document.accessor(sampler["input"]).ravel().astype(float)
    values = document.accessor(sampler["output"]).astype(float)
    document.source.spend("vertices and indices", values.size // 4)
    shape = len(times), 3 if interpolation == "CUBICSPLINE" else 1, width
    if values.size != np.prod(shape):
        raise ValueError(f"it has {values.size:,} numbers, where its {len(times):,} keys need {np.prod(shape):,}")
    if not (np.abs(times).max() < 1e9 and np.abs(values).max() < 1e9):
        raise ValueError("a key is NaN, infinite or absurdly large")
    if (np.diff(times) < 0).any():
        raise ValueError("the times of its keys are out of order")
    values = values.reshape(shape)
    if path == "rotation" and interpolation != "CUBICSPLINE":
        values = values / np.maximum(np.linalg.norm(values, axis=2, keepdims=True), 1e-30)
    return Channel(0, times, values, interpolation, is_rotation=path == "rotation")
