"""Chooses the open nodes to test, so that those which have become hidden can close. No GL here."""

from typing import NamedTuple

import numpy as np

from ... import tuning
from ...spatial.arrays import NOTHING, grown_in_middle, highest
from ...spatial.bvh import Bvh, is_leaf
from ...spatial.types import Boxes, Floats, Integers, NodeIds
from ..frustum import Frustum, FrustumHits
from ..watchlist import Watchlist
from .front import Front


class ProbeBoxes(NamedTuple):
    """Open nodes, and the boxes with which to test them."""

    nodes: NodeIds
    boxes: Boxes


NO_PROBES = ProbeBoxes(NOTHING, np.zeros((0, 6)))


class Probes:
    """A probe is a query that decides about no draw. Few are made, unless they keep finding nodes hidden."""

    def __init__(self, bvh: Bvh, front: Front) -> None:
        self._bvh = bvh
        self._front = front
        self._probed_at: Integers = np.zeros(2, np.int32)  # per node
        self._candidates = self._open_leaves = NOTHING
        self._frames_between_probes: Floats = np.zeros(0)  # for each candidate, the frames between its probes
        self._weight: Floats = np.zeros(0)
        self._found_lately = 0

    def line_up(self, candidates: FrustumHits, price: Floats) -> None:
        """Takes the open nodes that may close, with the price of drawing each, in queries."""
        front = self._front
        if len(self._probed_at) < len(self._bvh.parent):
            self._probed_at = grown_in_middle(self._probed_at, len(self._bvh.parent))
        self._candidates = nodes = candidates.nodes
        self._open_leaves = nodes[is_leaf(nodes)]
        # A box that fills the screen is dear to test, so the longer it has been open the longer it rests.
        rest = np.minimum((front.frame - front.opened_at[nodes]) / 2, tuning.LONGEST_REST * candidates.on_screen)
        # Nor is it probed before drawing it has cost as much as the probe.
        self._frames_between_probes = np.maximum(rest, 1 / price).clip(tuning.SHORTEST_REST, tuning.LONGEST_REST)
        self._weight = np.sqrt(price)

    def take(self, frustum: Frustum, watchlist: Watchlist) -> ProbeBoxes:
        """Those to probe in this frame: the dearest and longest untested, and all that the game asks about."""
        in_turn = len(self._open_leaves) // tuning.BULK_PERIOD if watchlist.wants_all else 0
        budget = min(tuning.FEWEST_PROBES + tuning.PROBES_PER_FIND * self._found_lately + in_turn, tuning.MOST_PROBES)
        self._found_lately = int(self._found_lately * tuning.FIND_MEMORY)
        rested = self._front.frame - self._probed_at[self._candidates]
        is_due = (rested >= self._frames_between_probes) & self._front.is_open[self._candidates]
        probes = self._candidates[highest(rested * self._weight * is_due, 0, budget)]
        if watchlist.is_active:
            watched = self._open_leaves[watchlist.holds(self._open_leaves)]
            longest_unprobed = self._probed_at[watched].argsort()[: tuning.MOST_PROBES]
            probes = np.union1d(probes, watched[longest_unprobed])
        if not len(probes):
            return NO_PROBES
        self._probed_at[probes] = self._front.frame
        enlarged = frustum.enlarged(self._bvh.boxes.take(probes, axis=0), tuning.PROBE_MARGIN)
        inside, touching = frustum.classify(enlarged)
        testable = (inside & ~touching).nonzero()[0]
        return ProbeBoxes(probes[testable], enlarged.take(testable, axis=0))

    def note_closed(self, nodes: NodeIds) -> None:
        self._found_lately += len(nodes)
