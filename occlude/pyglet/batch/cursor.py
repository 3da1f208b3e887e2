"""Sets and unsets groups as a Batch would on its way from one to the next."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyglet

from ...gl.context import Context
from ...gl.draw_trap import DrawTrap
from .entries import Chain, GroupNode


class Cursor:
    """`chain` is the groups that are set."""

    def __init__(self) -> None:
        self.chain: Chain = ()

    def next_towards(self, chain: Chain) -> GroupNode | None:
        """The group to cross next; None on arrival."""
        depth = len(self.chain)
        if depth and (depth > len(chain) or chain[depth - 1] is not self.chain[-1]):
            return self.chain[-1]
        return chain[depth] if depth < len(chain) else None

    def is_in(self, node: GroupNode) -> bool:
        return bool(self.chain) and self.chain[-1] is node

    def cross(self, node: GroupNode) -> None:
        """Unsets the group if it is the innermost one, and otherwise sets it."""
        if self.is_in(node):
            self.chain = self.chain[:-1]
            node.group.unset_state()
        else:
            self.chain += (node,)
            node.group.set_state()

    def move_to(self, chain: Chain) -> None:
        while node := self.next_towards(chain):
            self.cross(node)

    def cross_in_trap(self, node: GroupNode, trap: DrawTrap) -> bool:
        """Returns whether the group's code would have touched the picture."""
        try:
            self.cross(node)
        except Exception as error:
            if type(error).__module__.startswith("OpenGL"):  # PyOpenGL raises for what the trap has stopped
                return True
            raise
        return not node.traits.is_stock and trap.is_sprung()


@contextmanager
def trapped(context: Context) -> Iterator[DrawTrap]:
    """pyglet would raise for the trap's errors, halfway through the game's code. So it is shown none."""
    get_error = pyglet.gl.glGetError
    pyglet.gl.glGetError = lambda: 0
    try:
        with DrawTrap(context) as trap:
            yield trap
    finally:
        pyglet.gl.glGetError = get_error
