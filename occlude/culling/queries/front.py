"""What one view has learnt about the BVH. No GL here.

An open inner node is passed through, and an open leaf is believed visible. The front is the open
leaves, and the closed nodes whose parents are open. It covers each object exactly once whatever is
learnt, since opening a node swaps it for its children and closing swaps them back.

Each frame draws the open leaves and tests the closed nodes. An answer only moves the front, so a
wrong or stale one can cost time but never a pixel.
"""

from typing import NamedTuple

import numpy as np

from ... import tuning
from ...spatial.arrays import NOTHING, distinct, grown_in_middle
from ...spatial.bvh import Bvh, is_inner, is_leaf
from ...spatial.types import Integers, Mask, NodeIds

_COLUMNS = ("is_open", "hidden_since", "opened_at", "_hidden_at", "_in_view_at", "_renewed_at")


class News(NamedTuple):
    """The nodes that an answer has changed."""

    hidden: NodeIds  # nothing was known of them, and now they are found hidden
    doubtful: NodeIds  # they were hidden, and now the query that they share with others has passed
    opened: NodeIds  # their own query has passed


class Front:
    """The only writer of its arrays. They are indexed by node, and 0 in one of frames means never."""

    def __init__(self, bvh: Bvh) -> None:
        self._bvh = bvh
        self.frame = tuning.LONGEST_REST  # not from 0, so that a node which was never probed has rested
        self.is_open: Mask = np.array([True, False])  # node 0, the parent of the roots, always is
        self.opened_at: Integers = np.zeros(2, np.int32)
        self.hidden_since: Integers = np.zeros(2, np.int32)  # the start of its unbroken run of failed tests
        self._hidden_at: Integers = np.zeros(2, np.int32)  # the latest of those
        self._in_view_at: Integers = np.zeros(2, np.int32)
        self._renewed_at: Integers = np.zeros(2, np.int32)  # the first frame whose tests are about it as it is now
        self._open_inner = NOTHING
        self._latest_renewal = 0
        self._answered_frame = 0
        self._hidden_valid_from = 1  # a node last found hidden before this frame is not known to be hidden now
        self._answers_valid_from = 1  # answers from before this frame are ignored
        self._version = 0

    def begin_frame(self) -> None:
        self.follow_bvh()
        self.frame += 1

    def follow_bvh(self) -> None:
        """Takes in the edits that have been made to the scene."""
        bvh = self._bvh
        if len(self.is_open) < len(bvh.parent):
            for name in _COLUMNS:
                setattr(self, name, grown_in_middle(getattr(self, name), len(bvh.parent)))
        if self._version and len(renewed := bvh.born_since(self._version)):
            self._renew(renewed)
        self._version = bvh.version

    def members(self) -> NodeIds:
        """The front, and the open inner nodes above it."""
        bvh = self._bvh
        return bvh.occupied(np.concatenate([bvh.roots, bvh.children(self._open_inner).ravel()]))

    def nodes(self) -> NodeIds:
        """The front."""
        self.follow_bvh()
        members = self.members()
        return members[is_leaf(members) | ~self.is_open[members]]

    def is_hidden(self, nodes: NodeIds) -> Mask:
        """Which closed nodes failed their latest test, and were tested lately."""
        return (self._hidden_at[nodes] >= self._hidden_valid_from) & ~self.is_open[nodes]

    def open(self, nodes: NodeIds, keep_verdict: Mask | bool = False) -> None:
        """Takes closed nodes of the front. Their children are unknown, unless they `keep_verdict`."""
        inner = nodes[is_inner(nodes)]
        children = self._bvh.children(inner)
        self._hidden_at[children] = self.frame * (self.is_hidden(nodes) & keep_verdict)[is_inner(nodes), None]
        self.hidden_since[children] = self.hidden_since[inner, None]
        self._open_inner = np.concatenate([self._open_inner, inner])
        self.is_open[nodes] = True
        self._hidden_at[nodes] = 0
        self.opened_at[nodes] = self._in_view_at[nodes] = self.frame

    def close(self, nodes: NodeIds) -> None:
        """Closes them and all below them."""
        while len(nodes):
            self.is_open[nodes] = False
            children = self._bvh.children(nodes[is_inner(nodes)]).ravel()
            nodes = children[self.is_open[children] & (children != 0)]
        self._open_inner = self._open_inner[self.is_open[self._open_inner]]

    def note_view(self, members: NodeIds, in_view: Mask) -> bool:
        """Closes the members that have been out of view for long. Returns whether there were any."""
        self._in_view_at[members[in_view]] = self.frame
        stale = members[self.is_open[members] & (self._in_view_at[members] < self.frame - tuning.FORGET_AFTER)]
        if len(stale):
            self.close(stale)
        return bool(len(stale))

    def drop_verdicts(self) -> None:
        """Nothing counts as hidden until tests from this frame on say so."""
        self._hidden_valid_from = self._answers_valid_from = self.frame

    def forget(self) -> None:
        """For a camera cut."""
        self.drop_verdicts()
        self.close(self._bvh.roots)

    def learn(self, nodes: NodeIds, passed: Mask, is_alone: Mask, frame: int) -> News:
        """Takes in the tests of closed nodes that were made in that frame. `is_alone` is about their queries."""
        if frame > self._answered_frame:
            # A frame's answers come in parts, so the verdicts of the one before last a little longer.
            self._hidden_valid_from = max(self._hidden_valid_from, self._answered_frame)
            self._answered_frame = frame
        if frame < max(self._latest_renewal, self._answers_valid_from):
            current = self._were_tested_as_they_are(nodes, frame)
            nodes, passed, is_alone = nodes[current], passed[current], is_alone[current]
        was_hidden = self._hidden_at[nodes] >= self._hidden_valid_from
        self._hidden_at[nodes] = np.where(passed, 0, frame)
        changed = (passed | ~was_hidden).nonzero()[0]
        if not len(changed):
            return News(NOTHING, NOTHING, NOTHING)
        changed = changed[self._is_member(nodes[changed]) & ~self.is_open[nodes[changed]]]
        nodes, passed, is_alone, was_hidden = nodes[changed], passed[changed], is_alone[changed], was_hidden[changed]
        news = News(nodes[~passed], nodes[passed & ~is_alone & was_hidden], nodes[passed & is_alone])
        self.hidden_since[news.hidden] = frame
        if len(news.opened):
            self.open(news.opened)
        return news

    def learn_from_probes(self, failed: NodeIds, frame: int) -> NodeIds:
        """Closes open nodes whose probes in that frame failed. Returns those that it closed."""
        failed = failed[self._were_tested_as_they_are(failed, frame) & self._is_member(failed) & self.is_open[failed]]
        self.close(failed)
        self.hidden_since[failed] = frame
        self._hidden_at[failed] = self.frame + tuning.LONGEST_OUTDATED_PLAN  # by then a new plan tests them
        return failed

    def _is_member(self, nodes: NodeIds) -> Mask:
        return self.is_open[self._bvh.parent[nodes]] & (self._bvh.count[nodes] > 0)

    def _were_tested_as_they_are(self, nodes: NodeIds, frame: int) -> Mask:
        return (self._renewed_at[nodes] <= frame) & (self._answers_valid_from <= frame)

    def _renew(self, renewed: NodeIds) -> None:
        """Starts afresh on new nodes, and opens the way down to the leaves that were visible."""
        bvh = self._bvh
        self.is_open[renewed] = False
        self._open_inner = self._open_inner[self.is_open[self._open_inner]]
        self._latest_renewal = self.frame + 1
        nodes = renewed
        while len(nodes):  # the tests of a new leaf's ancestors did not cover it
            self._hidden_at[nodes] = 0
            self._renewed_at[nodes] = self._latest_renewal
            nodes = bvh.parent[nodes]
            nodes = distinct(nodes[~self.is_open[nodes] & (self._renewed_at[nodes] < self._latest_renewal)])
        if not is_inner(renewed).any():
            return
        nodes = self.is_open[1 : bvh.capacity].nonzero()[0] + 1
        nodes = nodes[bvh.count[nodes] > 0]
        while len(nodes):
            nodes = distinct(bvh.parent[nodes])
            nodes = nodes[~self.is_open[nodes]]
            self.is_open[nodes] = True
            self._in_view_at[nodes] = self.frame
            self._open_inner = np.concatenate([self._open_inner, nodes])
