"""Which items can share a draw call. No GL here."""

from collections.abc import Mapping

import numpy as np

from ..scene.arrays import Array
from ..scene.items import Items
from ..scene.material import Texture
from ..scene.style import Style

SLOT_BITS = 24  # of an entry in a buffer of slots; the rest hold the page. See placement.glsl


class Batching:
    """Styles that differ only in the page of an album are all drawn in the state of one of them."""

    def __init__(self, items: Items) -> None:
        self.items = items
        self.version = 0  # rises when the answers change for items that were there already
        self._leaders: Array = np.zeros(0, np.int32)  # per state
        self._pages: Array = np.zeros(0, np.uint32)  # per state, shifted into place
        self._known: dict[Style, tuple[int, int]] = {}

    def update(self, places: Mapping[Texture, tuple[int, int]]) -> None:
        """Call it when the styles have changed."""
        ids, known = self.items.styles.ids, {}
        self._leaders = np.arange(len(self.items.kinds), dtype=np.int32)
        self._pages = np.zeros(len(self.items.kinds), np.uint32)
        leaders: dict[tuple[Style, int], int] = {}
        for style, index in ids.items():  # oldest first, so that a new style changes no leader
            if style.texture and not style.shader:
                album, page = places[style.texture]
                leader = leaders.setdefault((style._replace(texture=None), album), index)
                self._leaders[2 * index : 2 * index + 2] = 2 * leader, 2 * leader + 1
                self._pages[2 * index : 2 * index + 2] = page << SLOT_BITS
                known[style] = leader, page
        self.version += any(self._known.get(style, place) != place for style, place in known.items())
        self._known = known

    def states(self, slots: Array) -> Array:
        own = self.items.state[slots]
        return self._leaders[own] if self._known else own

    def batches(self, slots: Array) -> Array:
        """A number that is the same for items of one state and mesh, and sorts by state."""
        return self.states(slots).astype(np.int64) * self.items.meshes.limit + self.items.mesh[slots]

    def entries(self, slots: Array) -> Array:
        """What the vertex shader is given for each item."""
        entries = slots.astype(np.uint32)
        return entries | self._pages[self.items.state[slots]] if self._known else entries
