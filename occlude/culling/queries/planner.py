"""Decides what to draw outright, what to test and in which groups, and learns from the answers.

No GL here, and nothing here bears on exactness: see `front`. Costs are in triangles.
"""

import math
from typing import NamedTuple

import numpy as np

from ...spatial.arrays import NOTHING
from ...spatial.bvh import COST, Bvh
from ...spatial.types import Array, Floats, Integers, Mask, NodeIds
from ..frustum import NO_HITS, Frustum, FrustumHits
from .front import Front
from .prices import QUERY_COST, ROUND_COST
from .probes import Prober

LEAK_FLOOR = 100 * QUERY_COST  # no node need be split below this
MOST_PIECES = 200  # nor below this part of all that is tested
# When answers are late, an untested node is split ahead of them if this much is at stake.
BLIND_SPLIT_STAKE, MOST_BLIND_NODES = 30 * QUERY_COST, 768
FIRST_WAVE = 64  # untested nodes
OCCLUDERS_FIRST_STAKE = 6 * ROUND_COST
SEEDS_PROBED = 3  # frames after a cold one, by which its guesses have had their probes
MATURE = 64  # frames hidden, beyond which a node is no less likely to appear
NEGLIGIBLE, FEW_HIDDEN = 0.02, 16  # hidden cost, as a share of what is drawn; and hidden nodes


class Caution(NamedTuple):
    # Smaller nodes take more queries, and larger ones let more through when they pass. In a larger
    # view more of them pass, so the best size grows more slowly than the square root of its cost.
    node_size: float
    first_chance: float  # assumed for a node to appear in the frame after it was found hidden
    largest_stake: float  # what a group's passing can cost for each of its nodes


# With a prompt answer, a group that passes is looked at more closely. With a late one it is drawn.
PROMPT = Caution(180, 0.03, 4 * QUERY_COST)
LATE = Caution(20, 0.12, np.inf)


class Tests(NamedTuple):
    """A batch of queries. The probes come first, and only ask whether an open node could close.
    The rest decide about draws."""

    nodes: NodeIds  # in the order of their queries
    query: Integers  # for each node
    counts: Integers  # nodes per query
    probes: int  # how many of the nodes are probes
    frame: int


class Planner:
    def __init__(self, bvh: Bvh) -> None:
        self._bvh = bvh
        self.front = Front(bvh)
        self._prober = Prober(self.front)
        self.late = False  # whether answers have been missing their frame
        self.typical_depth = np.inf
        self._at_stake = 0.0  # the cost of the closed nodes in view
        self._blind_splits_left = 0
        self._cold_at = self._probed_at = 0
        self._open_in_view = NO_HITS

    @property
    def _caution(self) -> Caution:
        return LATE if self.late else PROMPT

    @property
    def _leak_limit(self) -> float:
        return max(
            LEAK_FLOOR,
            self._at_stake / MOST_PIECES,
            self._caution.node_size * QUERY_COST * math.cbrt(self._at_stake / QUERY_COST),
        )

    @property
    def is_finding_hidden(self) -> bool:
        return self._prober.found_lately > 0

    def survey(self, view: Frustum) -> tuple[FrustumHits, FrustumHits]:
        """The leaves to draw outright, and the nodes to test."""
        front = self.front
        seen = self.sight(front.members(), view)
        is_open = front.is_open[seen.nodes]
        self._open_in_view = seen.take(is_open & ~seen.touching)
        predicted = seen.take(is_open & (seen.nodes > 0))
        closed = seen.take(~is_open)
        self._at_stake = float(self._bvh.load[closed.nodes, COST].sum())
        untested = len(closed.nodes) - np.count_nonzero(front.hidden_since[closed.nodes])
        self._blind_splits_left = max(MOST_BLIND_NODES - int(untested), 0) // 3
        opened, closed = self.refine(closed, view)
        if not len(predicted.nodes):
            self._cold_at = front.frame
            opened, closed = self._seed(opened, closed, view)
            self._prober.note_guesses(opened.nodes)
        if front.frame % 8 == 1 or self._cold_at == front.frame:
            depth = np.concatenate([predicted.depth, closed.depth])
            depth = np.sort(depth[depth > 0])
            self.typical_depth = float(depth[len(depth) // 2]) if len(depth) else np.inf
        return predicted.plus(opened), closed

    def cost_if_nothing_hidden(self, predicted: FrustumHits, closed: FrustumHits) -> float:
        """The cost of all in view, if tests have shown that they save next to none of it. Otherwise 0."""
        if self._probed_at < self._cold_at + SEEDS_PROBED or self.is_finding_hidden:
            return 0.0
        drawn = self._bvh.load[predicted.nodes, COST].sum()
        costs = self._bvh.load[closed.nodes, COST]
        hidden = costs[self.front.hidden_since[closed.nodes] > 0]
        tested = costs.sum()
        # A few hidden nodes are cheap to test, and one may be an enemy, or a callable that is dearer than it seems.
        pays = 0 < len(hidden) <= FEW_HIDDEN or hidden.sum() >= NEGLIGIBLE * drawn
        return 0.0 if pays or tested > drawn / 2 else float(drawn + tested)

    def sight(self, nodes: NodeIds, view: Frustum) -> FrustumHits:
        seen = view.hits(nodes, self._bvh.boxes)
        self.front.note_in_view(seen.nodes)
        return seen

    def refine(
        self, closed: FrustumHits, view: Frustum, chosen: Array | bool = False
    ) -> tuple[FrustumHits, FrustumHits]:
        """Opens the `chosen`, and what cannot or should not be tested whole. Returns the leaves that
        this opened, and the nodes that remain closed."""
        opened = kept = NO_HITS
        while len(nodes := closed.nodes):
            cost = self._bvh.load[nodes, COST]
            split = cost > self._leak_limit
            if self.late:
                split |= self._worth_a_blind_split(closed, cost)
            split = split & (nodes < 0) | closed.touching | chosen
            chosen = False
            if not len(parents := nodes[split]):
                break
            opened = opened.plus(closed.take(split & (nodes > 0)))
            kept = kept.plus(closed.take(~split))
            self.front.open(parents)
            closed = self.sight(self._bvh.below(parents), view)
        return opened, kept.plus(closed)

    def next_wave(self, closed: FrustumHits, size: int, room: int) -> tuple[FrustumHits, FrustumHits]:
        """The nearest nodes, with about `size` untested ones among them, and the rest.

        No node takes more than one query, so a wave of at most `room` nodes always fits.
        """
        rest = NO_HITS
        if self.late and self._at_stake > OCCLUDERS_FIRST_STAKE:
            # A new line of sight would pass every box along it, unless the wall that ends it is drawn first.
            occludes = self._bvh.are_occluders(closed.nodes)
            if occludes.any():
                closed, rest = closed.take(occludes), closed.take(~occludes)
        untested = self.front.hidden_since[closed.nodes] == 0
        if np.count_nonzero(untested) <= size * 3 // 2 and len(untested) <= room:
            return closed, rest
        order = closed.depth.argsort()
        count = min(int(untested[order].cumsum().searchsorted(size, "right")), room)
        return closed.take(order[:count]), closed.take(order[count:]).plus(rest)

    def probes(self) -> NodeIds:
        """The open nodes to test this frame."""
        return self._prober.choose(self._open_in_view, self._leak_limit)

    def tests(self, nodes: NodeIds, probes: NodeIds) -> Tests:
        """Groups nodes so that a query saved is worth the risk of the whole group passing.

        A group wastes about (sum of chances) x (sum of costs). For alike nodes that is the square
        of the sum of sqrt(chance x cost), which makes the latter a weight that can be added up.
        """
        front = self.front
        (_, first_chance, largest_stake) = self._caution
        since = front.hidden_since[nodes]
        if not since.any():  # only a query of its own can show that a node is the visible one
            count = len(probes) + len(nodes)
            return Tests(
                np.concatenate([probes, nodes]), np.arange(count), np.ones(count, int), len(probes), front.frame
            )
        age = np.minimum(front.frame + 1 - since, MATURE)
        stake = np.minimum(self._bvh.load[nodes, COST], largest_stake)
        weight = np.sqrt(stake * (first_chance / QUERY_COST) / age)
        kind = np.log2(age * stake).astype(np.int64) >> 1
        alone = ((since == 0) | (weight >= 1)).nonzero()[0]
        weight[alone] = 1
        kind[alone] = -1
        order = ((kind << 32) + self._bvh.start[nodes]).argsort()
        query = np.concatenate([[0], np.ones(len(probes)), weight[order]])[:-1].cumsum().astype(np.intp)
        return Tests(np.concatenate([probes, nodes[order]]), query, np.bincount(query), len(probes), front.frame)

    def follow_up(self, passed: NodeIds) -> tuple[NodeIds, NodeIds]:
        """Of nodes that have passed in this frame, those to draw, and what is worth a closer test."""
        cost = self._bvh.load[passed, COST]
        if cost.sum() > ROUND_COST:
            is_open = self.front.is_open[passed]
            closer = (cost > QUERY_COST) & ~(is_open & (passed > 0))
            if cost @ closer > ROUND_COST:
                return passed[~closer], np.concatenate(
                    [passed[closer & ~is_open], self._bvh.below(passed[closer & is_open])]
                )
        return passed, NOTHING

    def learn(self, tests: Tests, passed_queries: Mask) -> None:
        front = self.front
        self._probed_at = tests.frame if tests.probes else self._probed_at
        passed = passed_queries[tests.query]
        if tests.probes and len(gone := tests.nodes[: tests.probes][~passed[: tests.probes]]):
            gone = gone[front.is_current(gone, tests.frame) & front.is_open[gone]]
            front.close(gone)
            front.hidden_since[gone] = tests.frame
            self._prober.found_lately += len(gone)
        news = ((passed | (front.hidden_since[tests.nodes] == 0)) & ~front.is_open[tests.nodes]).nonzero()[0]
        if not len(news := news[front.is_current(tests.nodes[news], tests.frame)]):
            return
        front.hidden_since[tests.nodes[news]] = np.where(passed[news], 0, tests.frame)
        if len(alone := news[(passed_queries & (tests.counts == 1))[tests.query[news]]]):
            front.open(tests.nodes[alone])
            self._prober.note_return(tests.nodes[alone])

    def _worth_a_blind_split(self, closed: FrustumHits, cost: Floats) -> Mask:
        """Of untested nodes, the large on screen are likely to pass, and would let all inside through."""
        stake = cost * closed.on_screen * ((self.front.hidden_since[closed.nodes] == 0) & (closed.nodes < 0))
        split = stake > BLIND_SPLIT_STAKE
        if (count := int(np.count_nonzero(split))) > self._blind_splits_left:
            count = self._blind_splits_left
            split[stake.argsort()[: len(stake) - count]] = False
        self._blind_splits_left -= count
        return split

    def _seed(self, opened: FrustumHits, closed: FrustumHits, view: Frustum) -> tuple[FrustumHits, FrustumHits]:
        """With nothing drawn, every test would pass: open the nearest untested nodes instead."""
        while (room := FIRST_WAVE // 2 - len(opened.nodes)) > 0:
            untested = (self.front.hidden_since[closed.nodes] == 0).nonzero()[0]
            if not len(untested):
                break
            nearest = untested[closed.depth[untested].argsort()[:room]]
            is_inner = closed.nodes[nearest] < 0
            chosen = np.zeros(len(closed.nodes), bool)
            chosen[nearest[is_inner][: FIRST_WAVE // 8] if is_inner.any() else nearest] = True
            more, closed = self.refine(closed, view, chosen)
            opened = opened.plus(more)
        return opened, closed
