"""What one view has learnt about the hierarchy. No GL here.

An open inner node is passed through, and an open leaf is drawn outright. The closed nodes whose
parents are open must be tested every frame. Together they cover each object exactly once, whatever
is learnt, so a wrong or stale answer can cost time but never a pixel.
"""

import numpy as np

from ...spatial.arrays import NOTHING, distinct, grown_in_middle
from ...spatial.bvh import Bvh, is_inner
from ...spatial.types import Integers, Mask, NodeIds, Slots

FORGET_AFTER = 128  # frames out of view, after which a node closes
WATCH_FRAMES = 60


class Front:
    def __init__(self, bvh: Bvh) -> None:
        self.bvh = bvh
        self.frame = 0  # counts from 1, so that 0 in the arrays below means "never"
        self.is_open: Mask = np.array([True, False])  # node 0, the parent of the roots, always is
        self.hidden_since: Integers = np.zeros(2, np.int32)  # start of its unbroken run of failed tests
        self.probed_at: Integers = np.zeros(2, np.int32)
        self.opened_at: Integers = np.zeros(2, np.int32)
        self.in_view_at: Integers = np.zeros(2, np.int32)
        self._watched_at: Integers = np.zeros(2, np.int32)
        self.is_watched = False  # whether the game has ever asked what is visible
        self.all_watched_until = 0
        self._renewed_at: Integers = np.zeros(2, np.int32)  # the first frame whose tests tell about it
        self._forgotten_at = 0
        self._opened = NOTHING  # the open inner nodes
        self._version = 0

    def begin_frame(self, after_pause: bool) -> None:
        """Call `follow_hierarchy` first. A pause counts as a frame with nothing in view, so that verdicts lapse."""
        self.frame += 1 + after_pause
        if self.frame % 16 == 0:
            nodes = self.members()
            self.close(nodes[self.is_open[nodes] & (self.in_view_at[nodes] < self.frame - FORGET_AFTER)])

    def follow_hierarchy(self) -> None:
        if len(self.is_open) < len(self.bvh.parent):
            for name in (
                "is_open",
                "hidden_since",
                "probed_at",
                "opened_at",
                "in_view_at",
                "_watched_at",
                "_renewed_at",
            ):
                setattr(self, name, grown_in_middle(getattr(self, name), len(self.bvh.parent)))
        if self.bvh.structure_version > self._version:
            self._follow_structure()
        self._version = self.bvh.version

    def members(self) -> NodeIds:
        """The open nodes and the closed ones right below them."""
        return self.bvh.occupied(np.concatenate([self.bvh.roots, self.bvh.children(self._opened).ravel()]))

    def frontier(self) -> NodeIds:
        """The members that are not passed through. They cover each object once."""
        self.follow_hierarchy()
        nodes = self.members()
        return nodes[(nodes > 0) | ~self.is_open[nodes]]

    def not_occluded(self) -> NodeIds:
        nodes = self.frontier()
        return nodes[self.hidden_since[nodes] == 0]

    def watch(self, slots: Slots | int, in_bulk: bool) -> None:
        self._watched_at[slots] = self.frame
        self.is_watched = True
        if in_bulk:
            self.all_watched_until = self.frame + WATCH_FRAMES

    def watches(self, nodes: NodeIds) -> Mask:
        return self._watched_at[nodes] > max(self.frame - WATCH_FRAMES, 0)

    def note_in_view(self, nodes: NodeIds) -> None:
        # A verdict from before a node left the frustum says nothing about it now.
        self.hidden_since[nodes[self.in_view_at[nodes] < self.frame - 1]] = 0
        self.in_view_at[nodes] = self.frame

    def open(self, nodes: NodeIds) -> None:
        """Opens those that are closed members. Nothing is known about their children."""
        nodes = nodes[self.is_open[self.bvh.parent[nodes]] & ~self.is_open[nodes]]
        self.is_open[nodes] = True
        self.hidden_since[nodes] = 0
        self.opened_at[nodes] = self.in_view_at[nodes] = self.frame
        inner = nodes[nodes < 0]
        self._opened = np.concatenate([self._opened, inner])
        self.hidden_since[self.bvh.children(inner)] = 0

    def close(self, nodes: NodeIds) -> None:
        while len(nodes):
            self.is_open[nodes] = False
            children = self.bvh.children(nodes[nodes < 0]).ravel()
            nodes = children[self.is_open[children] & (children != 0)]
        self._opened = self._opened[self.is_open[self._opened]]

    def forget(self) -> None:
        """For a camera cut."""
        self._forgotten_at = self.frame
        self.close(self.bvh.roots)
        self.hidden_since[self.bvh.roots] = 0

    def is_current(self, nodes: NodeIds, frame: int) -> Mask:
        """Which nodes are still members, and still what a test in that frame saw."""
        is_member = self.is_open[self.bvh.parent[nodes]] & (self.bvh.count[nodes] > 0)
        return is_member & (self._renewed_at[nodes] <= frame) & (self._forgotten_at <= frame)

    def _follow_structure(self) -> None:
        """Starts afresh on new nodes, and opens the way down to the leaves that were visible."""
        bvh = self.bvh
        if not self.frame:  # nothing has been learnt yet
            return
        renewed = bvh.born_since(self._version)
        for column in (self.is_open, self.probed_at, self._watched_at):
            column[renewed] = 0
        self._opened = self._opened[self.is_open[self._opened]]
        nodes = renewed
        while len(nodes):  # the tests of a leaf's ancestors did not cover it while it was hidden
            self.hidden_since[nodes] = 0
            self._renewed_at[nodes] = self.frame + 1
            nodes = bvh.parent[nodes]
            nodes = distinct(nodes[~self.is_open[nodes] & (self._renewed_at[nodes] <= self.frame)])
        if not is_inner(renewed).any():  # leaves only
            return
        nodes = self.is_open[1 : bvh.capacity].nonzero()[0] + 1
        nodes = nodes[bvh.count[nodes] > 0]
        while len(nodes):
            nodes = distinct(bvh.parent[nodes])
            nodes = nodes[~self.is_open[nodes]]
            self.is_open[nodes] = True
            self.in_view_at[nodes] = self.frame
            self._opened = np.concatenate([self._opened, nodes])
