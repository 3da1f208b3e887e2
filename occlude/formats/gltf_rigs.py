"""Gathers the nodes of a glTF file that its skins, morphs and animations tie together into rigs.

Nodes that nothing ties together get different rigs, so that a level's fan can turn while its door opens.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..scene.animation.clips import Clip
from ..scene.animation.deformed import DeformedMesh
from ..scene.animation.model import Model
from ..scene.animation.rig import Deformer, Rig, Skin
from ..scene.graph import Scene
from ..scene.nodes import Node
from ..spatial import trs
from ..spatial.matrices import IDENTITY
from ..spatial.types import Floats, Matrices
from .gltf_clips import Animation

_COLUMNS = {"translation": trs.TRANSLATION, "rotation": trs.ROTATION, "scale": trs.SCALE}
Key = Hashable  # a node's index in the file, or the `Node` itself if the reader has made it


class FileSkin(NamedTuple):
    """As `Skin` takes it, but with the nodes' indices in the file."""

    joints: tuple[int, ...]
    inverse_binds: Matrices
    parents: dict[int, int]

    def numbered(self, numbers: Mapping[Key, int]) -> Skin:
        parents = {numbers[node]: numbers.get(parent, -1) for node, parent in self.parents.items()}
        return Skin([numbers[joint] for joint in self.joints], self.inverse_binds, parents)


class Deformed(NamedTuple):
    """A node of the file whose mesh has a skin or morph targets."""

    index: int  # type: ignore[assignment]
    holder: Node  # the node that has the mesh, or its primitives as children
    parts: dict[Node, DeformedMesh]
    skin: FileSkin | None
    weights: Floats


class Rigs:
    """`nodes` are those of the file that are in the scene. `values` and `locals_` are the transforms of all."""

    def __init__(self, scene: Scene, nodes: Mapping[int, Node], values: Floats, locals_: Matrices) -> None:
        self._scene = scene
        self._nodes = nodes
        self._indices = {node: index for index, node in nodes.items()}
        self._values = values
        self._locals = locals_

    def add(self, deformed: list[Deformed], animations: list[Animation]) -> None:
        holders = {each.index: self._key(each.holder) for each in deformed}
        joints = {joint for each in deformed if each.skin for joint in each.skin.parents}
        targets = [self._targets(animation, holders, joints) for animation in animations]
        of_meshes = [self._keys_of(each) for each in deformed]
        rigs = _connected([*of_meshes, *(list(each.values()) for each in targets)])
        for keys, sets in rigs:
            own_meshes = [deformed[number] for number in sets if number < len(deformed)]
            numbers = [number - len(deformed) for number in sets if number >= len(deformed)]
            self._add_model(keys, own_meshes, {number: (animations[number], targets[number]) for number in numbers})

    def _key(self, node: Node) -> Key:
        return self._indices.get(node, node)

    def _keys_of(self, deformed: Deformed) -> list[Key]:
        return [*map(self._key, (deformed.holder, *deformed.parts)), *(deformed.skin.parents if deformed.skin else ())]

    def _targets(self, animation: Animation, holders: dict[int, Key], joints: set[int]) -> dict[tuple[int, str], Key]:
        """The node that each channel acts on. Channels that would show nowhere are left out."""
        return {
            (node, path): holders[node] if path == "weights" else node
            for node, path in animation.channels
            if (node in holders if path == "weights" else node in self._nodes or node in joints)
        }

    def _add_model(
        self,
        keys: list[Key],
        meshes: list[Deformed],
        animations: dict[int, tuple[Animation, dict[tuple[int, str], Key]]],
    ) -> None:
        numbers = {key: number for number, key in enumerate(keys)}
        values = [self._values[key] if isinstance(key, int) else trs.NEUTRAL for key in keys]
        locals_ = np.array([self._locals[key] if isinstance(key, int) else IDENTITY for key in keys])

        deformers: dict[int, Deformer] = {}
        shared: dict[object, Deformer] = {}  # meshes with one skin and no morphs are posed alike
        end = len(keys) * trs.SIZE
        for each in meshes:
            likeness = each.index if len(each.weights) else (id(each.skin),)
            if likeness not in shared:
                columns = slice(end, end := end + len(each.weights))
                shared[likeness] = Deformer(each.skin.numbered(numbers) if each.skin else None, columns)
                values.append(each.weights)
            shared[likeness].meshes += each.parts.values()
            deformers |= {numbers[self._key(node)]: shared[likeness] for node in (each.holder, *each.parts)}

        def first_column(node: int, path: str) -> int:
            return deformers[node].weights.start if path == "weights" else node * trs.SIZE + _COLUMNS[path].start

        clips = []
        for number, (animation, targets) in animations.items():
            channels = [
                animation.channels[node, path]._replace(first_column=first_column(numbers[key], path))
                for (node, path), key in targets.items()
            ]
            clips.append(Clip(animation.name, number, channels, len(keys)))

        nodes = [self._nodes.get(key) if isinstance(key, int) else key for key in keys]
        rows = np.array([node._row if isinstance(node, Node) else 0 for node in nodes])
        self._scene.table.animator.add(Model(Rig(np.concatenate(values), locals_, clips, deformers), rows))
        for each in meshes:
            for node, mesh in each.parts.items():
                node._change(deformed=mesh)


def _connected(sets: Iterable[list[Key]]) -> list[tuple[list[Key], list[int]]]:
    """Joins the sets that share a key. Returns each union with the numbers of its sets."""
    union_of: dict[Key, tuple[dict[Key, None], list[int]]] = {}
    for number, keys in enumerate(sets):
        touched = {id(union_of[key]): union_of[key] for key in keys if key in union_of}
        union, *others = sorted(touched.values(), key=lambda each: -len(each[0])) or [({}, [])]
        for other_keys, numbers in [*others, (dict.fromkeys(keys), [number])]:
            union[0].update(other_keys)
            union[1].extend(numbers)
            union_of.update(dict.fromkeys(other_keys, union))
    unions = {id(union): union for union in union_of.values()}
    return [(list(keys), sorted(numbers)) for keys, numbers in unions.values()]
