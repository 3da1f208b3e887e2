"""The host is the program that the library is embedded in. Some objects are drawn by its code."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from ..gl.context import Context
from ..spatial.types import Integers, QueryNames, Slots
from ..spatial.view import View


class HostDraws(ABC):
    """The host's side of one frame. Its drawing methods are called with the host's own GL state in place."""

    def edits_paused(self) -> AbstractContextManager[None]:
        """Applies the host's edits to the object table, and holds new ones back until the block ends."""
        return nullcontext()

    def accept(self, view: View) -> bool:
        """Tells it the frame's camera. It may decline to be drawn through that."""
        return True

    @property
    def draws_in_frame_state(self) -> bool:
        """Whether its objects are drawn in the state that the frame began in, which nobody has judged."""
        return False

    def passes_before(self) -> Sequence[Callable[[], object]]:
        """What must run before the scene in every frame, outside any predicate."""
        return ()

    def passes_after(self) -> Sequence[Callable[[], object]]:
        return ()

    @abstractmethod
    def draw(self, context: Context, slots: Slots, queries: QueryNames, in_order: bool) -> int:
        """Draws each object under its query, by `context.conditional.use`. Returns the draw calls made.

        The objects come near to far, or `in_order`, which must then be kept.
        """

    @abstractmethod
    def owner_of(self, slot: int) -> object:
        """What the host knows this object as."""

    def describe(self, slot: int) -> str:
        return repr(self.owner_of(slot))

    def sequence(self, slots: Slots) -> Integers | None:
        """Numbers by which to order transparent objects, if that is not far to near."""
        return None
