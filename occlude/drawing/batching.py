"""Which objects can share a draw call. No GL here."""

from collections.abc import Mapping

import numpy as np

from ..gl.textures import GlTexture
from ..scene.material import Texture
from ..scene.objects import ObjectTable
from ..scene.states import state_of, states_of
from ..scene.style import Kind, Style
from ..spatial.types import Integers, Slots
from .textures import Page

SLOT_BITS = 24  # of an entry in a buffer of slots; the rest hold the page. See placement.glsl


class Batching:
    """A batch is the objects of one mesh that are drawn in one state.

    Styles that differ only in the page of a texture array are all drawn in the state of the oldest
    of them, their leader.
    """

    def __init__(self, objects: ObjectTable) -> None:
        self.objects = objects
        self.version = 0  # rises when the answers change for objects that were there already
        self.opaque_states = 0  # how many the opaque meshes are drawn in, mirroring aside
        self._leaders: Integers = np.zeros(0, np.int32)  # per state
        self._pages: Integers = np.zeros(0, np.uint32)  # per state, shifted into place
        self._known: dict[Style, tuple[int, int]] = {}  # each textured style's leader and page

    def update(self, places: Mapping[Texture, Page]) -> None:
        """Call it when the styles have changed."""
        self._leaders = np.arange(len(self.objects.kinds), dtype=np.int32)
        self._pages = np.zeros(len(self.objects.kinds), np.uint32)
        known = {}
        leaders: dict[tuple[Style, GlTexture], int] = {}
        for style, style_id in self.objects.styles.ids.items():  # oldest first, so that a new style changes no leader
            if style.texture and not style.shader:
                array, page = places[style.texture]
                leader = leaders.setdefault((style._replace(texture=None), array), style_id)
                self._leaders[states_of(style_id)] = state_of(leader), state_of(leader, mirrored=True)
                self._pages[states_of(style_id)] = page << SLOT_BITS
                known[style] = leader, page
        if any(self._known.get(style, place) != place for style, place in known.items()):
            self.version += 1
        self._known = known
        opaque = (style_id for style, style_id in self.objects.styles.ids.items() if style.kind == Kind.MESH)
        self.opaque_states = len({self._leaders[state_of(style_id)] for style_id in opaque})

    def states(self, slots: Slots) -> Integers:
        own = self.objects.state[slots]
        return self._leaders[own] if self._known else own

    def batches(self, slots: Slots) -> Integers:
        """A number that is the same for the objects of one batch, and sorts by state."""
        return self.states(slots).astype(np.int64) * self.objects.meshes.limit + self.objects.mesh[slots]

    def entries(self, slots: Slots) -> Integers:
        """What the vertex shader is given for each object."""
        entries = slots.astype(np.uint32)
        return entries | self._pages[self.objects.state[slots]] if self._known else entries
