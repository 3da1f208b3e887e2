"""Decides what to draw outright, what to test and in which groups, and learns from the answers.

No GL here, and nothing here bears on exactness: see `cut`. Costs are in triangles.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..scene.arrays import NOTHING, Array
from ..scene.bvh import COST, Bvh
from ..scene.view import Sighting, View, unsighted
from .cut import Cut

QUERY_COST = 200
ROUND_COST = 6000  # of another exchange of queries and answers within the frame
LEAK_FLOOR = 20_000  # no node need be split below this
# When answers are late, an untested node is split ahead of them if this much is at stake.
BLIND_SPLIT_STAKE, MOST_BLIND_NODES = 2000, 768
FIRST_WAVE = 64  # untested nodes
MATURE = 64  # frames hidden, beyond which a node is no less likely to appear
FEWEST_PROBES, MOST_PROBES = 8, 512
SHORTEST_REST, LONGEST_REST = 3, 32  # frames between probes of one node
WATCH_FRAMES = 60
CUT_PARALLAX = 0.25  # a jump of this share of the typical distance in view is a camera cut


class Caution(NamedTuple):
    largest_node: float  # as a share of the scene; it bounds what one predicate lets through
    first_chance: float  # assumed for a node to appear in the frame after it was found hidden
    largest_stake: float  # what a group's passing can cost for each of its nodes


# With a prompt answer, a group that passes is looked at more closely. With a late one it is drawn.
PROMPT = Caution(1 / 32, 0.03, ROUND_COST / 4)
LATE = Caution(1 / 256, 0.2, np.inf)


@dataclass
class Tests:
    """A batch of queries. The probes come first, and only ask whether an open node could close.
    The rest decide about draws."""

    nodes: Array  # in the order of their queries
    query: Array  # for each node
    counts: Array  # nodes per query
    probes: int  # how many of the nodes are probes
    frame: int


class Planner:
    def __init__(self, bvh: Bvh) -> None:
        self._bvh, self.cut = bvh, Cut(bvh)
        self.late = False  # whether answers have been missing their frame
        self._scene_cost = 0.0
        self._origin: Array | None = None
        self.typical_depth = np.inf
        self._closed_lately = 0
        self._open_in_view = unsighted(NOTHING)

    def begin_frame(self) -> None:
        self.cut.begin_frame()
        self._scene_cost = float(self._bvh.load[self._bvh.roots, COST].sum())

    @property
    def _caution(self) -> Caution:
        return LATE if self.late else PROMPT

    @property
    def _leak_limit(self) -> float:
        return max(LEAK_FLOOR, self._caution.largest_node * self._scene_cost)

    def survey(self, view: View) -> tuple[Sighting, Sighting]:
        """The leaves to draw outright, and the nodes to test."""
        cut = self.cut
        if self._origin is not None and np.linalg.norm(view.origin - self._origin) > CUT_PARALLAX * self.typical_depth:
            cut.forget()
        self._origin = view.origin
        seen = self.sight(cut.members(), view)
        is_open = cut.is_open[seen.nodes]
        self._open_in_view = seen.where((is_open & ~seen.touching).nonzero()[0])
        predicted = seen.where((is_open & (seen.nodes > 0)).nonzero()[0])
        is_cold = not len(predicted.nodes)
        opened, closed = self.refine(seen.where((~is_open).nonzero()[0]), view)
        if is_cold:
            opened, closed = self._seed(opened, closed, view)
        if cut.frame % 8 == 1 or is_cold:
            depth = np.concatenate([predicted.depth, closed.depth])
            depth = depth[depth > 0]
            self.typical_depth = float(np.median(depth)) if len(depth) else np.inf
        return (predicted.plus(opened) if len(opened.nodes) else predicted), closed

    def sight(self, nodes: Array, view: View) -> Sighting:
        seen = view.sight(nodes, self._bvh.boxes)
        self.cut.note_in_view(seen.nodes)
        return seen

    def refine(self, closed: Sighting, view: View) -> tuple[Sighting, Sighting]:
        """Opens what cannot, or should not, be tested whole. Returns the leaves that this opened,
        and the nodes that remain closed."""
        opened = closed.where(NOTHING)
        while True:
            nodes = closed.nodes
            cost = self._bvh.load[nodes, COST]
            split = cost > self._leak_limit
            if self.late:
                split |= self._worth_a_blind_split(closed, cost)
            split = split & (nodes < 0) | closed.touching
            if not split.any():
                return opened, closed
            opened = opened.plus(closed.where(split & (nodes > 0)))
            self.cut.open(nodes[split])
            closed = closed.where(~split).plus(self.sight(self._bvh.below(nodes[split]), view))

    def next_wave(self, closed: Sighting, size: int, room: int) -> tuple[Sighting, Sighting]:
        """The nearest nodes, with about `size` untested ones among them, and the rest.

        No node takes more than one query, so a wave of at most `room` nodes always fits.
        """
        untested = self.cut.hidden_since[closed.nodes] == 0
        if np.count_nonzero(untested) <= size * 3 // 2 and len(untested) <= room:
            return closed, closed.where(NOTHING)
        order = closed.depth.argsort()
        count = min(int(untested[order].cumsum().searchsorted(size, "right")), room)
        return closed.where(order[:count]), closed.where(order[count:])

    def tests(self, nodes: Array, probes: Array) -> Tests:
        """Groups nodes so that a query saved is worth the risk of the whole group passing.

        A group wastes about (sum of chances) x (sum of costs). For alike nodes that is the square
        of the sum of sqrt(chance x cost), which makes the latter a weight that can be added up.
        """
        cut, cost = self.cut, self._bvh.load[nodes, COST]
        since = cut.hidden_since[nodes]
        chance = self._caution.first_chance / (np.minimum(cut.frame - since, MATURE) + 1)
        stake = np.minimum(cost, self._caution.largest_stake)
        weight = np.minimum(np.sqrt(chance * stake / QUERY_COST), 1)
        weight[since == 0] = 1  # only a query of its own can show that a node is the visible one
        kind = np.log2(chance / stake).astype(np.int64) // 2
        kind[weight == 1] = -1000
        order = ((kind << 32) + self._bvh.start[nodes]).argsort()
        weight = np.concatenate([[0], np.ones(len(probes)), weight[order]])
        nodes = np.concatenate([probes, nodes[order]])
        query = weight[:-1].cumsum().astype(np.intp)
        cut.tested_at[nodes] = cut.frame
        return Tests(nodes, query, np.bincount(query), len(probes), cut.frame)

    def probes(self) -> Array:
        """The open nodes to test this frame. They are few unless they keep turning out hidden."""
        cut, bvh, (nodes, depth, _) = self.cut, self._bvh, self._open_in_view
        budget = min(FEWEST_PROBES + 4 * self._closed_lately, MOST_PROBES)
        self._closed_lately = self._closed_lately * 2 // 3
        inner = nodes[nodes < 0]
        children = bvh.children(inner)
        settled = (cut.in_view_at[children] < cut.frame) | (cut.hidden_since[children] > 0)
        eligible = nodes > 0
        eligible[nodes < 0] = settled.all(axis=1) & (bvh.load[inner, COST] <= self._leak_limit)
        nodes, depth = nodes[eligible], depth[eligible]
        rested = cut.frame - cut.tested_at[nodes]
        watched = cut.watched_at[nodes] > max(cut.frame - WATCH_FRAMES, 0)
        # A box that fills the screen is dear to test, so the longer it has been open the longer it rests.
        size = bvh.boxes.take(nodes, axis=0).sum(axis=1)
        on_screen = (size / np.maximum(depth, size + 1e-300)) ** 2
        rest = np.minimum((cut.frame - cut.opened_at[nodes]) / 2, LONGEST_REST * on_screen)
        always, others = nodes[watched], nodes[~watched & (rested >= np.maximum(rest, SHORTEST_REST))]
        if len(always) > MOST_PROBES:
            always = always[cut.tested_at[always].argpartition(MOST_PROBES)[:MOST_PROBES]]
        if len(others) > budget:
            gain = (cut.frame - cut.tested_at[others]) * np.sqrt(np.minimum(bvh.load[others, COST], ROUND_COST))
            others = others[gain.argpartition(-budget)[-budget:]]
        return np.concatenate([always, others])

    def learn(self, tests: Tests, passed_queries: Array) -> None:
        cut, nodes = self.cut, tests.nodes
        passed = passed_queries[tests.query]
        member, is_open = cut.is_current(nodes, tests.frame), cut.is_open[nodes]
        closed = member & ~is_open
        hidden = nodes[closed & ~passed]
        cut.hidden_since[hidden[cut.hidden_since[hidden] == 0]] = tests.frame
        appeared = (closed & passed).nonzero()[0]
        if len(appeared):
            cut.hidden_since[nodes[appeared]] = 0
            cut.open(nodes[appeared[tests.counts[tests.query[appeared]] == 1]])
        gone = nodes[: tests.probes][(member & is_open & ~passed)[: tests.probes]]
        if len(gone):
            cut.close(gone)
            # An inner node closes only after its children were found hidden, so it is a safe bet.
            cut.hidden_since[gone] = np.where(gone < 0, max(tests.frame - MATURE // 4, 1), tests.frame)
            self._closed_lately += len(gone)

    def _worth_a_blind_split(self, closed: Sighting, cost: Array) -> Array:
        """Of untested nodes, the large on screen are likely to pass, and would let all inside through."""
        untested = (self.cut.hidden_since[closed.nodes] == 0).nonzero()[0]
        split = np.zeros(len(cost), bool)
        room = (MOST_BLIND_NODES - len(untested)) // 3
        if room > 0:
            size = self._bvh.boxes[closed.nodes[untested]].sum(axis=1)
            stake = cost[untested] * (size / np.maximum(closed.depth[untested], size + 1e-300)) ** 2
            stake[closed.nodes[untested] > 0] = 0
            highest = stake.argsort()[-room:]
            split[untested[highest[stake[highest] > BLIND_SPLIT_STAKE]]] = True
        return split

    def _seed(self, opened: Sighting, closed: Sighting, view: View) -> tuple[Sighting, Sighting]:
        """With nothing drawn, every test would pass: open the nearest untested nodes instead."""
        while (room := FIRST_WAVE // 2 - len(opened.nodes)) > 0:
            untested = (self.cut.hidden_since[closed.nodes] == 0).nonzero()[0]
            if not len(untested):
                break
            nearest = untested[closed.depth[untested].argsort()[:room]]
            is_inner = closed.nodes[nearest] < 0
            chosen = np.zeros(len(closed.nodes), bool)
            chosen[nearest[is_inner][: FIRST_WAVE // 8] if is_inner.any() else nearest] = True
            # Marking them as touching the near plane makes `refine` open them.
            more, closed = self.refine(closed._replace(touching=chosen), view)
            opened = opened.plus(more)
        return opened, closed
