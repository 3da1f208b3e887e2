"""Finds the triangles that were drawn although they owned no pixel, and the likely cause."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ..inspector import Inspector
from ..scene.clusters import Cluster, may_split
from ..scene.mesh import Mesh
from ..spatial import boxes
from ..spatial.arrays import NOTHING, joined_columns
from ..spatial.types import Floats, Integers, Mask, Matrix, Slots, Vector
from .profile import Cost

RANKED = 10  # nodes, and as many clusters
EXAMINED = 48  # draws of each, from which its cause is judged
TINY_PIXELS = 4.0  # a smaller object often falls between the pixels' centres
SPRAWLING = 0.5  # an object's size over its distance
FACING_AWAY = 0.9  # of an object's triangles


class _Sample(NamedTuple):
    """One frame."""

    eye: Vector
    pixels_at_one: float  # that a unit covers at a distance of one
    is_tested: bool


class _Draws(NamedTuple):
    """A row for each object that was drawn in each sample."""

    slots: Slots
    sample: Integers
    is_wasted: Mask
    box_shows: Mask


class Waste:
    """Adds up the sampled frames of one renderer."""

    def __init__(self, inspector: Inspector, size: tuple[int, int]) -> None:
        self._inspector = inspector
        self._size = size
        self._samples: list[_Sample] = []
        self._draws = _Draws(NOTHING, NOTHING, np.zeros(0, bool), np.zeros(0, bool))

    def add_frame(self, view: Matrix, projection: Matrix, is_tested: bool) -> Slots:
        """For the frame that the renderer has just drawn. Returns the objects that it needed."""
        inspector = self._inspector
        drawn = inspector.drawn()
        needed = inspector.needed(drawn, view, projection, self._size)
        is_wasted = ~np.isin(drawn, needed)
        box_shows = np.ones(len(drawn), bool)
        box_shows[is_wasted] = inspector.boxes_show(drawn[is_wasted])
        added = _Draws(drawn, np.full(len(drawn), len(self._samples)), is_wasted, box_shows)
        self._draws = _Draws(*joined_columns(self._draws, added))
        self._samples.append(_Sample(np.linalg.inv(view)[3, :3], projection[1, 1] * self._size[1] / 2, is_tested))
        return needed

    def of_nodes(self) -> list[Cost]:
        """Nodes that share a mesh count as one, since one change mends them all."""
        inspector = self._inspector
        _, first, node_of_draw = np.unique(inspector.rows(self._draws.slots), return_index=True, return_inverse=True)
        nodes = [inspector.node(slot) for slot in self._draws.slots[first].tolist()]
        meshes: dict[Mesh | None, int] = {}
        mesh_of_node = np.array([meshes.setdefault(node.mesh, len(meshes)) for node in nodes], int)
        costs = []
        for rows in self._ranked(mesh_of_node[node_of_draw], np.arange(len(node_of_draw))):
            named, *others = np.unique(node_of_draw[rows]).tolist()
            label = nodes[named].label
            costs.append(self._cost(f"{label} and {len(others):,} more" if others else label, rows))
        return costs

    def of_clusters(self) -> list[Cost]:
        inspector = self._inspector
        slots = self._draws.slots
        candidates = np.flatnonzero(inspector.are_clusters(slots))
        ranked = self._ranked(slots[candidates], candidates)
        return [self._cost(inspector.node(int(slots[rows[0]])).label, rows) for rows in ranked]

    def _ranked(self, groups: Integers, rows: Integers) -> list[Integers]:
        """The `rows` of each of the groups that waste most; among equals, of those that draw most."""
        triangles = self._triangles(rows)
        drawn = np.bincount(groups, triangles)
        wasted = np.bincount(groups, np.where(self._draws.is_wasted[rows], triangles, 0))
        return [rows[groups == group] for group in np.lexsort([-drawn, -wasted])[:RANKED] if drawn[group]]

    def _triangles(self, rows: Integers) -> Floats:
        return self._inspector.triangles(self._draws.slots[rows]).astype(float)

    def _cost(self, name: str, rows: Integers) -> Cost:
        wasted = rows[self._draws.is_wasted[rows]]
        running = self._triangles(wasted).cumsum()
        drawn = float(self._triangles(rows).sum()) / len(self._samples)
        if not len(wasted):
            return Cost(name, drawn, 0.0)
        # A draw is as likely to be examined as it has triangles.
        examined = wasted[running.searchsorted((np.arange(EXAMINED) + 0.5) * running[-1] / EXAMINED)].tolist()
        causes = {row: self._cause(row) for row in set(examined)}
        cause, _ = Counter(causes[row] for row in examined).most_common(1)[0]
        worst_slot = np.bincount(self._draws.slots[wasted], self._triangles(wasted)).argmax()
        place = boxes.centres(self._inspector.boxes(np.array([worst_slot])))[0].tolist()
        return Cost(name, drawn, float(running[-1]) / len(self._samples), cause, place)

    def _cause(self, row: int) -> str:
        """A key of `advice.CAUSES`."""
        inspector = self._inspector
        slot = int(self._draws.slots[row])
        sample = self._samples[self._draws.sample[row]]
        if not self._draws.box_shows[row]:
            return "lagging" if sample.is_tested else "untested"
        low, high = boxes.to_corners(inspector.boxes(np.array([slot]))[0])
        size = (high - low).max()
        distance = np.linalg.norm((low + high) / 2 - sample.eye)
        if size * sample.pixels_at_one < TINY_PIXELS * distance:
            return "tiny"
        if inspector.share_facing_away(slot, sample.eye) >= FACING_AWAY:
            return "facing away"
        mesh = inspector.mesh(slot)
        if isinstance(mesh, Cluster):
            return "loose cluster"
        return "sprawling" if may_split(mesh) and size > SPRAWLING * distance else "loose box"
