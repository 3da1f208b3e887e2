"""Chooses the open nodes to test, so that those which have become hidden can close. No GL here."""

import numpy as np

from ...spatial.arrays import NOTHING
from ...spatial.bvh import COST
from ...spatial.types import Array, Integers, NodeIds
from ..frustum import FrustumHits
from .front import Front
from .prices import ROUND_COST

FEWEST_PROBES, MOST_PROBES, PROBES_PER_FIND = 12, 512, 5
SHORTEST_REST, LONGEST_REST = 3, 32  # frames between probes of one node
BULK_PERIOD = 16  # the same, on average, while the game asks about all nodes at once
FLICKER = 12  # frames; a node that is back this soon after its probe will not stay hidden next time either
PATIENCE_COST, MOST_PATIENCE = 48_000, 48  # what may be spent on drawing it meanwhile, and for how many frames


class Prober:
    def __init__(self, front: Front) -> None:
        self._front = front
        self._bvh = front.bvh
        self.found_lately = 0
        self._most_patience = 0

    def choose(self, open_nodes: FrustumHits, largest: float) -> NodeIds:
        """Few, unless they keep turning out hidden. No inner node that costs more than `largest` is to close."""
        front = self._front
        nodes = open_nodes.nodes
        in_turn = len(nodes) // BULK_PERIOD if front.frame < front.all_watched_until else 0
        budget = min(FEWEST_PROBES + PROBES_PER_FIND * self.found_lately + in_turn, MOST_PROBES)
        self.found_lately = self.found_lately * 2 // 3
        self._most_patience = min(len(nodes) // 4, MOST_PATIENCE)  # among few, probes are plentiful
        rested = front.frame - front.probed_at[nodes]
        cost = self._bvh.load[nodes, COST]
        # A box that fills the screen is dear to test, so the longer it has been open the longer it rests.
        rest = np.minimum((front.frame - front.opened_at[nodes]) / 2, LONGEST_REST * open_nodes.on_screen)
        due = rested >= np.maximum(rest, SHORTEST_REST)
        if len(inner := (due & (nodes < 0)).nonzero()[0]):
            children = self._bvh.children(nodes[inner]).T
            unsettled = (front.in_view_at[children] == front.frame) & (front.hidden_since[children] == 0)
            due[inner[unsettled.any(axis=0) | (cost[inner] > largest)]] = False
        watched = NOTHING
        if front.is_watched:
            due &= ~(is_watched := front.watches(nodes))
            watched = _highest(is_watched.nonzero()[0], rested, MOST_PROBES)
        chosen = _highest(due.nonzero()[0], rested * np.sqrt(np.minimum(cost, ROUND_COST)), budget)
        probes = nodes[np.concatenate([watched, chosen])]
        front.probed_at[probes] = front.frame
        return probes

    def note_guesses(self, nodes: NodeIds) -> None:
        """These have opened without a test, and so are probed first."""
        self._front.probed_at[nodes] = -1000

    def note_return(self, nodes: NodeIds) -> None:
        """These have opened. Those that flicker, as far objects do between pixels, are cheaper to leave open."""
        front = self._front
        if len(nodes := nodes[front.probed_at[nodes] > max(front.frame - FLICKER, 0)]):
            patience = np.minimum(PATIENCE_COST / (self._bvh.load[nodes, COST] + 1), self._most_patience)
            front.probed_at[nodes] = front.frame + patience


def _highest(indices: Integers, scores: Array, count: int) -> Integers:
    return indices[scores[indices].argpartition(-count)[-count:]] if len(indices) > count else indices
