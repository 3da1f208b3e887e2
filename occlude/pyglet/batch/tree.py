"""Follows a batch's groups and domains, and keeps its draw list in step. An edit costs what it changes."""

from collections import deque
from collections.abc import Iterable
from itertools import count
from typing import Any, Protocol

from pyglet.graphics import Group

from .assignments import Assignments
from .domains import Tracker
from .draw_list import DrawList
from .entries import Entry, GroupNode
from .groups import Promises, Trust, placement_of


class Listener(Protocol):
    """Is told what happens to entries."""

    def entry_changed(self, entry: Entry) -> None: ...

    def entry_removed(self, entry: Entry) -> None: ...


class GroupTree:
    """The only writer of nodes and entries. pyglet reports its edits at any time; `catch_up` applies them."""

    def __init__(self, batch: Any, listener: Listener) -> None:
        self._promises = Promises()
        self.assignments = Assignments(self)
        self.draw_list = DrawList()
        self.entry_of: dict[Any, Entry] = {}  # by domain
        self.is_dirty = False  # whether a Batch would now make its draw list again
        self._needs_rebuild = False
        self._batch = batch
        self._listener = listener
        self._nodes: dict[Any, GroupNode] = {}  # as in a Batch, equal groups are one
        self._nodes_by_id: dict[int, GroupNode] = {}
        self._serials = count(1)
        self._numbers = count()
        self._free_numbers: list[int] = []
        self._new_domains: deque[tuple[GroupNode, Any, int, Tracker | None]] = deque()
        self._irregular: set[GroupNode] = set()  # those that sort or show themselves by code of their own
        self._may_be_empty: set[Entry] = set()
        self._on_retrial: list[GroupNode] = []

    def trust(self, shader: Any, trust: Trust) -> None:
        if not isinstance(shader, Group):
            self._promises.add(shader, trust)
            self.is_dirty = self._needs_rebuild = True
            return
        self._promises.add(shader, trust)
        if node := self._nodes.get(shader):
            self._promises.add_for_kept(node.group, trust)
            self.assignments.other.add(id(node.group))

    def invalidate(self) -> None:
        self.is_dirty = True
        self._needs_rebuild |= not self.assignments.expects_invalidate
        self.assignments.expects_invalidate = False

    def note_domain(self, group: Any, domain: Any, mode: int, tracker: Tracker | None) -> None:
        self._new_domains.append((self._node_of(group), domain, mode, tracker))
        self.is_dirty = True

    def note_freed_list(self, domain: Any) -> None:
        self._may_be_empty.add(self.entry_of[domain])

    def add_new_domains(self) -> None:
        while self._new_domains:
            node, domain, mode, tracker = self._new_domains.popleft()
            self.entry_of[domain] = self._add_entry(node, domain, mode, tracker)
            self._may_be_empty.add(self.entry_of[domain])
            for each in node.lineage()[::-1]:
                if each is node or not (each.entries or each.traits.is_stock):
                    self.refresh(each)

    def catch_up(self) -> None:
        if self.is_dirty:
            if self._needs_rebuild or self._irregular or self.assignments.has_reordered:
                self._rebuild()
            while self.assignments.visible:
                self._show_or_hide(self._nodes_by_id[self.assignments.visible.pop()])
            self._prune()
            self.is_dirty = False
        while self._on_retrial:
            node = self._on_retrial.pop()
            if id(node.group) in self._nodes_by_id:
                node.leaks = False
                self.refresh(node)

    def take_assigned(self) -> list[GroupNode]:
        """The groups that have had an attribute assigned. What follows from their traits is brought up to date."""
        nodes = [self._nodes_by_id[group_id] for group_id in self.assignments.other]
        self.assignments.other.clear()
        self._retake_traits(nodes)
        return nodes

    def take_new_matrices(self) -> list[Any]:
        """The groups that have been assigned a `matrix`. For one that had none, it counts as any other attribute."""
        nodes = [self._nodes_by_id[group_id] for group_id in self.assignments.matrix]
        self.assignments.matrix.clear()
        self.assignments.other.update(id(node.group) for node in nodes if not node.traits.has_matrix)
        return [node.group for node in nodes]

    def _retake_traits(self, nodes: Iterable[GroupNode]) -> None:
        for node in nodes:
            traits = self._promises.traits_of(node.group)
            if traits != node.traits:
                node.traits = traits
                for below in node.subtree():
                    self.refresh(below)

    def pin_leaking(self, nodes: Iterable[GroupNode]) -> None:
        """Each gets one retrial, since a group that switches something on for good leaks in its first frame only."""
        for node in nodes:
            node.leaks = True
            self.refresh(node)
            if not node.has_had_retrial:
                node.has_had_retrial = True
                self._on_retrial.append(node)

    def refresh(self, node: GroupNode) -> None:
        """Works out afresh all that follows from the node's traits and domains."""
        self._keep_bare_entry(node)
        lineage = [each.traits for each in node.lineage()]
        for entry in node.entries:
            tracker = entry.tracker
            if tracker:
                entry.placement = None if tracker.is_misaligned else placement_of(lineage, tracker.has_declared_bounds)
        if any(entry.domain for entry in node.entries):
            is_known = any(entry.placement for entry in node.entries)
        else:
            is_known = node.traits.trust is not None
        flipped = self._pin(node, not node.traits.is_stock and (node.leaks or not is_known))
        for each in flipped.subtree() if flipped else (node,):
            self._file(each)

    def _node_of(self, group: Any) -> GroupNode:
        """A new one has no entries until `add_new_domains`, so a frame that is being drawn is not disturbed."""
        if group in self._nodes:
            return self._nodes[group]
        parent = None if group.parent is None else self._node_of(group.parent)
        node = GroupNode(group, parent, self._promises.traits_of(group))
        self._nodes[group] = self._nodes_by_id[id(group)] = node
        self.assignments.watch(group)
        if type(group).__lt__ is not Group.__lt__ or type(group).visible is not Group.visible:
            self._irregular.add(node)
        if parent:
            parent.children[node] = None
        self._give_key(node)
        node.is_shown = _is_to_be_shown(node)
        return node

    def _give_key(self, node: GroupNode) -> None:
        """A group's own draws come before its children, which a Batch sorts by order and then by age."""
        order = 0 if self._irregular else node.group.order
        node.key = (*(node.parent.key if node.parent else ()), 1, order, next(self._serials))

    def _add_entry(self, node: GroupNode, domain: Any = None, mode: int = 0, tracker: Tracker | None = None) -> Entry:
        number = self._free_numbers.pop() if self._free_numbers else next(self._numbers)
        entry = Entry(number, node, domain, mode, tracker, (*node.key, 0, next(self._serials)))
        node.entries.append(entry)
        return entry

    def _remove_entry(self, entry: Entry) -> None:
        entry.node.entries.remove(entry)
        self.draw_list.remove(entry)
        self.entry_of.pop(entry.domain, None)
        self._listener.entry_removed(entry)
        self._free_numbers.append(entry.number)

    def _keep_bare_entry(self, node: GroupNode) -> None:
        if not node.entries and not node.traits.is_stock:
            self._add_entry(node)
        elif node.entries and not node.entries[0].domain and (node.traits.is_stock or len(node.entries) > 1):
            self._remove_entry(node.entries[0])

    def _pin(self, node: GroupNode, pins_itself: bool) -> GroupNode | None:
        """Returns the highest group that this pins or frees, of the game's own."""
        change = pins_itself - node.pins_itself
        node.pins_itself = pins_itself
        flipped = None
        for each in node.lineage() if change else ():
            was_pinned = each.pins > 0
            each.pins += change
            if was_pinned != (each.pins > 0) and not each.traits.is_stock:
                flipped = each
        return flipped

    def _file(self, node: GroupNode) -> None:
        if not node.entries:
            return
        lineage = node.lineage()[::-1]
        active = [each for each in lineage if not each.traits.is_inert]
        # pyglet's own groups can be set again at any time, so the base ends with the last of the game's that is pinned.
        depth = max(
            (depth for depth, each in enumerate(active, 1) if each.pins and not each.traits.is_stock), default=0
        )
        base = tuple(active[:depth])
        chain = tuple(active[depth:])
        orders = [each.group.order for each in lineage]
        while orders and not orders[-1]:
            orders.pop()
        for entry in node.entries:
            entry.base = base
            entry.chain = chain
            entry.is_model = len(chain) == 1 and chain[0].traits.is_model and entry.placement is not None
            entry.orders = tuple(orders)
            self._listener.entry_changed(entry)
            if node.is_shown:
                self.draw_list.put(entry)

    def _show_or_hide(self, node: GroupNode) -> None:
        is_shown = _is_to_be_shown(node)
        if is_shown != node.is_shown:
            node.is_shown = is_shown
            for entry in node.entries:
                (self.draw_list.put if is_shown else self.draw_list.remove)(entry)
            for child in node.children:
                self._show_or_hide(child)

    def _prune(self) -> None:
        """Drops empty domains and groups when a Batch would, since that decides where later ones go."""
        for entry in [entry for entry in self._may_be_empty if entry.node.is_shown]:
            if entry.domain.is_empty:
                domains = self._batch.group_map[entry.node.group]
                del domains[next(key for key, domain in domains.items() if domain is entry.domain)]
                self._may_be_empty.remove(entry)
                self._remove_entry(entry)
                self._drop_if_unused(entry.node)
            elif entry.tracker:  # which will say when it next frees a list
                self._may_be_empty.remove(entry)

    def _drop_if_unused(self, node: GroupNode) -> None:
        if node.children or any(entry.domain for entry in node.entries):
            self.refresh(node)
            return
        for entry in list(node.entries):
            self._remove_entry(entry)
        flipped = self._pin(node, False)
        self._drop_group(node)
        if node.parent:
            del node.parent.children[node]
            for each in flipped.subtree() if flipped else ():
                self._file(each)
            if not node.parent.children:
                self._drop_if_unused(node.parent)

    def _drop_group(self, node: GroupNode) -> None:
        group = node.group
        del self._batch.group_map[group], self._nodes[group], self._nodes_by_id[id(group)]
        self._batch.group_children.pop(group, None)
        siblings = self._siblings_below(node.parent)
        del siblings[list(map(id, siblings)).index(id(group))]  # `remove` would call `__eq__` on each
        group._assigned_batches.discard(self._batch)
        self.assignments.unwatch(id(group))
        self._irregular.discard(node)

    def _siblings_below(self, parent: GroupNode | None) -> list[Any]:
        return self._batch.group_children.get(parent.group, []) if parent else self._batch.top_groups

    def _rebuild(self) -> None:
        self._needs_rebuild = True  # until it is done: the groups' own code may raise
        nodes = self._sorted_below(None)
        self.draw_list.clear()
        for node in nodes:
            self._give_key(node)
            node.traits = self._promises.traits_of(node.group)
            node.leaks = node.has_had_retrial = node.is_shown = False
            for entry in node.entries:
                entry.key = (*node.key, 0, next(self._serials))
        for node in nodes:
            node.is_shown = _is_to_be_shown(node)
            self.refresh(node)
        self._needs_rebuild = self.assignments.has_reordered = False

    def _sorted_below(self, parent: GroupNode | None) -> list[GroupNode]:
        siblings = self._siblings_below(parent)
        siblings.sort()
        nodes = (self._nodes_by_id[id(group)] for group in siblings)
        return [each for node in nodes for each in (node, *self._sorted_below(node))]


def _is_to_be_shown(node: GroupNode) -> bool:
    return bool(node.group.visible) and (node.parent is None or node.parent.is_shown)
