"""Which objects can share a draw call. No GL here."""

from typing import NamedTuple

import numpy as np

from ..gl.textures import GlTexture
from ..scene.objects import ObjectTable
from ..scene.registry import Registry
from ..scene.states import state_of, states_of, style_id_of
from ..scene.style import Kind, Style
from ..spatial.arrays import grown
from ..spatial.types import Integers, Slots
from .textures import Page

SLOT_BITS = 24  # of an entry in a buffer of slots; the rest hold the page. See placement.glsl
MESH_BITS = 32  # of a batch's number; the rest hold its state


class DrawnStyle(NamedTuple):
    """What the styles that differ only in the page of a texture array have in common."""

    style: Style  # without its texture, if that is a page
    array: GlTexture | None


class Batching:
    """A batch is the objects of one mesh that are drawn in one state. Its states are those of `styles`.

    An object keeps its state and its page for as long as it keeps its style. A free slot that is
    taken during a frame may have a style that is not known here yet. It is not drawn, so any answer will do.
    """

    def __init__(self, objects: ObjectTable) -> None:
        self.objects = objects
        self.styles: Registry[DrawnStyle] = Registry()
        self.opaque_states = 0  # how many the opaque meshes are drawn in, mirroring aside
        self.kinds: Integers = np.zeros(0, np.int8)  # per state of `styles`
        self.layers: Integers = np.zeros(0, np.uint32)  # likewise
        self._states: Integers = np.zeros(0, np.int32)  # per state of the object table
        self._pages: Integers = np.zeros(0, np.uint32)  # likewise, shifted into place

    def reserve(self) -> None:
        """Call it whenever the object table's styles have changed."""
        if len(self._states) < len(self.objects.kinds):
            for name in ("kinds", "layers", "_states", "_pages"):
                setattr(self, name, grown(getattr(self, name), len(self.objects.kinds)))

    def add(self, style_id: int, style: Style, page: Page | None) -> int:
        """Takes a style of the object table. Returns its id in `styles`."""
        drawn = DrawnStyle(style._replace(texture=None), page.array) if page else DrawnStyle(style, None)
        self.opaque_states += style.kind == Kind.MESH and drawn not in self.styles.ids
        drawn_id = self.styles.acquire(drawn, 1)
        self.kinds[states_of(drawn_id)] = style.kind
        self.layers[states_of(drawn_id)] = style.layers
        self._states[states_of(style_id)] = state_of(drawn_id), state_of(drawn_id, mirrored=True)
        self._pages[states_of(style_id)] = page.number << SLOT_BITS if page else 0
        return drawn_id

    def remove(self, style_id: int) -> None:
        drawn_id = style_id_of(int(self._states[state_of(style_id)]))
        self.styles.release(drawn_id, 1)
        if drawn_id not in self.styles.values:
            self.opaque_states -= int(self.kinds[state_of(drawn_id)] == Kind.MESH)

    def states(self, slots: Slots) -> Integers:
        return self._states.take(self.objects.state[slots], mode="clip")

    def batches(self, slots: Slots) -> Integers:
        """A number that is the same for the objects of one batch, and sorts by state."""
        return self.states(slots).astype(np.int64) << MESH_BITS | self.objects.mesh[slots]

    def entries(self, slots: Slots) -> Integers:
        """What the vertex shader is given for each object."""
        return slots.astype(np.uint32) | self._pages.take(self.objects.state[slots], mode="clip")


def states_and_meshes(batches: Integers) -> tuple[Integers, Integers]:
    return batches >> MESH_BITS, batches & (2**MESH_BITS - 1)
