"""What rays have hit."""

from dataclasses import dataclass

from ..spatial.types import Array, Floats, Integers, Mask, Points, Vector
from .nodes import Node


@dataclass(frozen=True, slots=True, eq=False)
class Hit:
    """Where a ray first meets a triangle, in world space."""

    node: Node
    instance: int | None  # its number among the node's instances, if the node has any
    point: Vector
    normal: Vector  # the triangle's, of unit length, on the side that the ray came from
    distance: float
    front: bool  # whether that side is the triangle's front


@dataclass(frozen=True, slots=True, eq=False)
class Hits:
    """The same for many rays, as arrays with a row for each."""

    hit: Mask
    node: Array  # of objects; None for a miss
    instance: Integers  # -1 for a miss, and for a node without instances
    point: Points  # NaN for a miss
    normal: Points  # likewise
    distance: Floats  # infinite for a miss
    front: Mask  # False for a miss

    def __bool__(self) -> bool:
        """Whether any ray has hit."""
        return bool(self.hit.any())
