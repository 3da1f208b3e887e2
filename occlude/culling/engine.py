"""What a renderer asks of an engine."""

from abc import ABC, abstractmethod

from ..drawing.painter import Painter
from ..scene.arrays import NOTHING, Array
from ..scene.bvh import Bvh
from ..scene.view import View
from ..stats import FrameStats

States = dict[str, Array]  # nodes of the hierarchy, by what the latest frame did with them


class Engine(ABC):
    def __init__(self, bvh: Bvh) -> None:
        self._bvh = bvh

    @abstractmethod
    def draw(self, view: View, painter: Painter, stats: FrameStats) -> None:
        """Hands every item that may own a pixel to `painter`, once."""

    def not_occluded(self) -> Array:
        """Nodes of the hierarchy that cover all items but those found occluded."""
        return self._bvh.roots

    @abstractmethod
    def states(self, view: View) -> States:
        """For showing to people."""

    def drawn_by_gpu(self) -> Array:
        """For the debug check: the items that were drawn without the painter's knowledge. It may wait."""
        return NOTHING

    def watch(self, slots: Array | int, in_bulk: bool = False) -> None:
        """The game has asked whether these items are visible, or `in_bulk` about all, of which these matter most."""

    def release(self) -> None:
        """Frees the engine's GL objects."""
