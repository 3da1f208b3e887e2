"""Makes plans from the front, and says when a new one is worth its price. No GL here.

A plan must cover each object once. Nothing else here bears on exactness: see `plan.py`.
"""

import math
from typing import NamedTuple

import numpy as np

from ... import tuning
from ...spatial import sah
from ...spatial.arrays import highest, joined_columns
from ...spatial.bvh import Bvh, is_inner, is_leaf
from ...spatial.types import Floats, Mask, NodeIds, Slots
from ..frustum import Frustum, FrustumHits
from ..motion import CameraMotion
from ..prices import Prices, assumed_prices
from ..watchlist import Watchlist
from .front import Front
from .grouping import Wave, group, split_into_waves
from .plan import Plan
from .probes import Probes


class _Draft(NamedTuple):
    """A plan in the making."""

    guard: Frustum  # the frustum, widened by how far the camera may go
    visible: list[Slots]
    skipped: list[NodeIds]


class Planner:
    """Weighs everything in seconds, by the prices that were measured on this machine."""

    def __init__(self, bvh: Bvh) -> None:
        self._bvh = bvh
        self.front = Front(bvh)
        self.probes = Probes(bvh, self.front)
        self.typical_depth = math.inf
        self._prices = assumed_prices()
        self._query_price = 0.0  # of a group: its query, its answer and its predicate
        self._planned_at = 0
        self._waste_per_frame = 0.0  # what a new plan would save
        self._wasted = 0.0

    def wants_new_plan(self, watchlist: Watchlist) -> bool:
        """Call it once a frame. A plan is kept until it has wasted as much as a new one costs."""
        self._wasted += self._waste_per_frame
        age = self.front.frame - self._planned_at
        # A game that asks what is visible wants to know which of a group's nodes it was that passed.
        patience = 0 if watchlist.is_active else tuning.PLAN_SECONDS
        return self._wasted > patience or age >= (tuning.LONGEST_OUTDATED_PLAN if self._wasted else tuning.LONGEST_PLAN)

    def learn(self, nodes: NodeIds, passed: Mask, is_alone: Mask, frame: int) -> None:
        news = self.front.learn(nodes, passed, is_alone, frame)
        self._waste_per_frame += (len(news.hidden) + len(news.opened)) * self._query_price
        if len(news.opened) or len(news.doubtful):
            drawn_whole = np.concatenate([news.doubtful, news.opened[is_inner(news.opened)]])
            self._waste_per_frame += self._seconds(drawn_whole).sum()

    def learn_from_probes(self, failed: NodeIds, frame: int) -> None:
        closed = self.front.learn_from_probes(failed, frame)
        self.probes.note_closed(closed)
        self._waste_per_frame += self._seconds(closed[is_leaf(closed)]).sum() + len(closed) * self._query_price

    def plan(self, frustum: Frustum, motion: CameraMotion, prices: Prices, calls_per_group: float) -> Plan:
        """`calls_per_group` is how many draw calls a group has been taking."""
        bvh, front = self._bvh, self.front
        self._prices = prices
        self._query_price = prices.query * (tuning.GROUP_PRICE + tuning.DRAW_CALL_PRICE * calls_per_group)
        self._planned_at = front.frame
        self._waste_per_frame = self._wasted = 0.0
        guard = self._guard(frustum, motion)

        members = front.members()
        hits, in_guard = guard.measure(members, bvh.boxes)
        if front.note_view(members, in_guard):
            members = front.members()
            hits, in_guard = guard.measure(members, bvh.boxes)
        is_open = front.is_open[members]
        is_passed_through = is_open & is_inner(members)
        draft = _Draft(
            guard, [members[in_guard & is_open & ~is_passed_through]], [members[~in_guard & ~is_passed_through]]
        )
        closed = hits.take((in_guard & ~is_open).nonzero()[0])

        closed_seconds = float(self._seconds(closed.nodes).sum())
        largest = self._largest_node(closed_seconds)
        if not len(draft.visible[0]):
            closed = self._seed(closed, draft)
        closed = self._refine(closed, draft, largest)
        visible = np.concatenate(draft.visible)
        self._line_up_probes(visible, members[in_guard & is_passed_through], guard, largest)
        self.typical_depth = hits.take(in_guard).plus(closed).typical_depth
        return Plan(bvh, visible, self._waves(closed, closed_seconds), np.concatenate(draft.skipped))

    def _seconds(self, nodes: NodeIds) -> Floats:
        return self._prices.of(self._bvh.load.take(nodes, axis=0))

    def _guard(self, frustum: Frustum, motion: CameraMotion) -> Frustum:
        """The frustum, widened by how far the camera may go while the plan is kept."""
        step = min(motion.step, motion.speed)  # a cut says nothing about the next step
        angle = min(tuning.LEAST_GUARD_ANGLE + motion.turn * tuning.GUARD_FRAMES, tuning.MOST_GUARD_ANGLE)
        return frustum.widened(step * tuning.GUARD_FRAMES, angle)

    def _largest_node(self, closed_seconds: float) -> float:
        """The price from which a closed node is split although it is hidden.

        Smaller nodes take more boxes and queries, and larger ones let more through when they pass. In
        a larger view more of them pass, so the best size grows more slowly than the view's square root.
        """
        query = self._query_price
        return max(tuning.NODE_SIZE * query * math.cbrt(closed_seconds / query), closed_seconds / tuning.MOST_PIECES)

    def _line_up_probes(self, leaves: Slots, inner: NodeIds, guard: Frustum, largest: float) -> None:
        """An inner node is probed only if it is small enough to stay closed, and no child is open."""
        children = self._bvh.children(inner)
        has_open_child = (self.front.is_open[children] & (children != 0)).any(axis=1)
        inner = inner[~has_open_child & (self._seconds(inner) <= largest)]
        candidates = guard.hits(np.concatenate([leaves, inner]), self._bvh.boxes)
        candidates = candidates.take(~candidates.touching)
        self.probes.line_up(candidates, self._seconds(candidates.nodes) / self._query_price)

    def _refine(self, closed: FrustumHits, draft: _Draft, largest: float) -> FrustumHits:
        """Opens what cannot or should not be tested whole, and returns the nodes that stay closed."""
        front = self.front
        kept: list[FrustumHits] = []
        unknown = int(np.count_nonzero(~front.is_hidden(closed.nodes)))
        splits_left = max(tuning.MOST_UNKNOWN_NODES - unknown, 0) // (sah.WIDTH - 1)
        while True:
            nodes = closed.nodes
            seconds = self._seconds(nodes)
            # An unknown node that is large on screen is likely to pass, and would let all inside it through.
            risk = seconds * closed.on_screen * (is_inner(nodes) & ~front.is_hidden(nodes))
            risky = highest(risk, tuning.RISKY_NODE * self._query_price, splits_left)
            splits_left -= len(risky)
            split = closed.touching | (is_inner(nodes) & (seconds > largest))
            split[risky] = True
            if not np.count_nonzero(split):
                return FrustumHits(*joined_columns(*kept, closed))
            kept.append(closed.take((~split).nonzero()[0]))
            closed = self._open(nodes[split], draft, keep_verdict=~closed.touching[split])

    def _seed(self, closed: FrustumHits, draft: _Draft) -> FrustumHits:
        """With nothing drawn, every test would pass. So the nearest unknown leaves just open."""
        while (room := tuning.SEEDS - sum(map(len, draft.visible))) > 0:
            unknown = (~self.front.is_hidden(closed.nodes)).nonzero()[0]
            nearest = unknown[closed.depth[unknown].argsort()[:room]]
            if not len(nearest):
                break
            inner = nearest[is_inner(closed.nodes[nearest])]
            chosen = inner[: tuning.SEEDS // sah.WIDTH] if len(inner) else nearest
            rest = closed.take(np.delete(np.arange(len(closed.nodes)), chosen))
            closed = rest.plus(self._open(closed.nodes[chosen], draft))
        return closed

    def _open(self, nodes: NodeIds, draft: _Draft, keep_verdict: Mask | bool = False) -> FrustumHits:
        """Returns their children that are within the guard."""
        self.front.open(nodes, keep_verdict)
        draft.visible.append(nodes[is_leaf(nodes)])
        children = self._bvh.below(nodes)
        hits, in_guard = draft.guard.measure(children, self._bvh.boxes)
        draft.skipped.append(children[~in_guard])
        return hits.take(in_guard.nonzero()[0])

    def _waves(self, closed: FrustumHits, closed_seconds: float) -> list[Wave]:
        bvh, front, nodes = self._bvh, self.front, closed.nodes
        is_hidden = front.is_hidden(nodes)
        age = (front.frame + 1 - front.hidden_since[nodes]) * is_hidden
        price = self._seconds(nodes) / self._query_price
        parts = split_into_waves(bvh, closed, ~is_hidden, closed_seconds > tuning.OCCLUDERS_FIRST_SECONDS)
        room = max(tuning.MOST_QUERIES_PER_FRAME // (len(parts) + 1), 1)
        return [group(bvh, nodes[part], price[part], age[part], room) for part in parts]
