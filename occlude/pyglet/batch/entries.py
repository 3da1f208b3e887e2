"""The batch's groups and domains, with what has been worked out about each. `GroupTree` writes them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .domains import Tracker
from .groups import Placement, Traits

SortKey = tuple[Any, ...]


@dataclass(slots=True, eq=False, weakref_slot=True)
class GroupNode:
    """One group. A pinned one is set once a frame, where a Batch sets it. Any other is set as often as needed."""

    group: Any
    parent: "GroupNode | None"
    traits: Traits
    key: SortKey = ()
    children: dict["GroupNode", None] = field(default_factory=dict)
    entries: list["Entry"] = field(default_factory=list)
    is_shown: bool = False  # visible, as are all its ancestors
    pins_itself: bool = False
    pins: int = 0  # how many of it and the groups below it pin themselves. It is pinned if any do
    leaks: bool = False  # it leaves other state behind than it found
    has_had_retrial: bool = False

    def lineage(self) -> list["GroupNode"]:
        """It and its ancestors, upwards."""
        return [self, *self.parent.lineage()] if self.parent else [self]

    def subtree(self) -> Iterator["GroupNode"]:
        yield self
        for child in self.children:
            yield from child.subtree()


Chain = tuple[GroupNode, ...]  # outermost first, without the groups that do nothing when they are set


@dataclass(slots=True, eq=False, weakref_slot=True)
class Entry:
    """One draw of a Batch: a domain, or nothing for a game's group that has none, which is set all the same."""

    number: int  # it indexes arrays, and is used again after the entry has gone
    node: GroupNode
    domain: Any = None
    mode: int = 0
    tracker: Tracker | None = None
    key: SortKey = ()
    placement: Placement | None = None  # None if its lists cannot be bounded
    base: Chain = ()  # its pinned groups
    chain: Chain = ()  # the groups below those
    orders: tuple[Any, ...] = ()  # those of all its groups, without zeros at the end
    is_model: bool = False  # whether all that its draw depends on is known, so that it can be made outside its base

    @property
    def is_fixed(self) -> bool:
        """Whether it has to be carried out where a Batch does."""
        return self.placement is None if self.domain else bool(self.node.pins)
