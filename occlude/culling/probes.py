"""Chooses the open nodes to test, so that those which have become hidden can close. No GL here."""

import numpy as np

from ..scene.arrays import NOTHING, Array
from ..scene.bvh import COST
from ..scene.view import Sighting
from .cut import Cut
from .prices import ROUND_COST

FEWEST_PROBES, MOST_PROBES, PROBES_PER_FIND = 12, 512, 5
SHORTEST_REST, LONGEST_REST = 3, 32  # frames between probes of one node
BULK_PERIOD = 16  # the same, on average, while the game asks about all nodes at once
FLICKER = 12  # frames; a node that is back this soon after its probe will not stay hidden next time either
PATIENCE_COST, MOST_PATIENCE = 48_000, 48  # what may be spent on drawing it meanwhile, and for how many frames


class Prober:
    def __init__(self, cut: Cut) -> None:
        self._cut, self._bvh = cut, cut.bvh
        self.found_lately = 0
        self._most_patience = 0

    def choose(self, open_nodes: Sighting, largest: float) -> Array:
        """Few, unless they keep turning out hidden. No inner node that costs more than `largest` is to close."""
        cut, nodes = self._cut, open_nodes.nodes
        in_turn = len(nodes) // BULK_PERIOD if cut.frame < cut.all_watched_until else 0
        budget = min(FEWEST_PROBES + PROBES_PER_FIND * self.found_lately + in_turn, MOST_PROBES)
        self.found_lately = self.found_lately * 2 // 3
        self._most_patience = min(len(nodes) // 4, MOST_PATIENCE)  # among few, probes are plentiful
        rested, cost = cut.frame - cut.probed_at[nodes], self._bvh.load[nodes, COST]
        # A box that fills the screen is dear to test, so the longer it has been open the longer it rests.
        rest = np.minimum((cut.frame - cut.opened_at[nodes]) / 2, LONGEST_REST * open_nodes.on_screen)
        due = rested >= np.maximum(rest, SHORTEST_REST)
        if len(inner := (due & (nodes < 0)).nonzero()[0]):
            children = self._bvh.children(nodes[inner]).T
            unsettled = (cut.in_view_at[children] == cut.frame) & (cut.hidden_since[children] == 0)
            due[inner[unsettled.any(axis=0) | (cost[inner] > largest)]] = False
        watched = NOTHING
        if cut.is_watched:
            due &= ~(is_watched := cut.watches(nodes))
            watched = _highest(is_watched.nonzero()[0], rested, MOST_PROBES)
        chosen = _highest(due.nonzero()[0], rested * np.sqrt(np.minimum(cost, ROUND_COST)), budget)
        probes = nodes[np.concatenate([watched, chosen])]
        cut.probed_at[probes] = cut.frame
        return probes

    def note_guesses(self, nodes: Array) -> None:
        """These have opened without a test, and so are probed first."""
        self._cut.probed_at[nodes] = -1000

    def note_return(self, nodes: Array) -> None:
        """These have opened. Those that flicker, as far objects do between pixels, are cheaper to leave open."""
        cut = self._cut
        if len(nodes := nodes[cut.probed_at[nodes] > max(cut.frame - FLICKER, 0)]):
            patience = np.minimum(PATIENCE_COST / (self._bvh.load[nodes, COST] + 1), self._most_patience)
            cut.probed_at[nodes] = cut.frame + patience


def _highest(indices: Array, scores: Array, count: int) -> Array:
    return indices[scores[indices].argpartition(-count)[-count:]] if len(indices) > count else indices
