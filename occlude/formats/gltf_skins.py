"""A glTF file's skins.

The joints alone place a skinned mesh. So the mesh is put, with no transform of its own, under the
*anchor*: the nearest node above all its joints. Moving that, or anything above it, then moves both.
"""

from collections.abc import Callable, Container
from functools import cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ..spatial.matrices import IDENTITY
from ..spatial.types import Floats, Matrices
from .gltf_document import Document
from .gltf_rigs import FileSkin


class AnchoredSkin(NamedTuple):
    """Without an anchor, its joints have no node above them all, and `tops` are the top nodes over them."""

    skin: FileSkin
    anchor: int | None
    tops: list[int]
    rest_columns: Floats  # of the joints' matrices, in the file's own pose


class Skins:
    """`ancestors` lists those of a node from the nearest up. `in_scene` holds the nodes that can be anchors."""

    def __init__(
        self, document: Document, locals_: Matrices, ancestors: Callable[[int], list[int]], in_scene: Container[int]
    ) -> None:
        self._document = document
        self._locals = locals_
        self._ancestors = ancestors
        self._in_scene = in_scene
        self.get = cache(self._read)

    def _read(self, index: int) -> AnchoredSkin:
        document = self._document
        source = document.entry("skins", index)
        joints = tuple(source["joints"])
        if not joints:
            raise ValueError("its skin has no joints")
        above = []
        for joint in joints:
            document.entry("nodes", joint)
            above.append(self._ancestors(joint))
            document.source.spend("objects", 1 + len(above[-1]) // 16)
        common = set(above[0]).intersection(*above)
        anchor = next((node for node in above[0] if node in common and node in self._in_scene), None)

        parents: dict[int, int] = {}
        for joint, ancestors in zip(joints, above, strict=True):
            chain = [joint, *takewhile(lambda node: node != anchor, ancestors)]
            parents.update(zip(chain, [*chain[1:], -1], strict=True))
        skin = FileSkin(joints, self._inverse_binds(source, len(joints)), parents)
        rest = skin.numbered({node: number for number, node in enumerate(parents)})
        columns = rest.columns(self._locals[None, list(parents)])[0]
        if not np.abs(columns).max() < 1e18:
            raise ValueError("a matrix of its skin is NaN or infinite")
        return AnchoredSkin(skin, anchor, [node for node, parent in parents.items() if parent == -1], columns)

    def _inverse_binds(self, source: dict[str, int], count: int) -> Matrices:
        if "inverseBindMatrices" not in source:
            return np.tile(IDENTITY, (count, 1, 1))
        numbers = self._document.accessor(source["inverseBindMatrices"])
        if numbers.shape[1] != 16 or len(numbers) < count:
            raise ValueError(f"its skin has {count} joints, but not as many inverse bind matrices")
        matrices = numbers[:count].reshape(-1, 4, 4).astype(float)
        matrices[:, :, 3] = IDENTITY[3]
        return matrices
