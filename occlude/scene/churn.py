"""Tells meshes that will soon be replaced from those that will stay. Splitting the former would be wasted."""

from .. import tuning
from .mesh import Mesh


class Churn:
    """A mesh is taken to be short-lived while others of about its size have been. Time is counted in frames."""

    def __init__(self) -> None:
        self.frame = 0
        self._added_at: dict[int, int] = {}  # by row
        self._short_lived_until: dict[int, int] = {}  # by class of size
        self._unsplit: dict[int, None] = {}  # rows, oldest first

    def is_short_lived(self, mesh: Mesh, replacing: int = 0) -> bool:
        """`replacing` is the row whose mesh it takes the place of."""
        return self._is_young(replacing) or self.frame < self._short_lived_until.get(_size_class(mesh), 0)

    def is_unsplit(self, row: int) -> bool:
        return row in self._unsplit

    def note_added(self, row: int, is_unsplit: bool) -> None:
        self._added_at[row] = self.frame
        if is_unsplit:
            self._unsplit[row] = None

    def note_dropped(self, row: int, mesh: Mesh) -> None:
        if self._is_young(row):
            self._short_lived_until[_size_class(mesh)] = self.frame + tuning.SHORT_LIFE
        self._added_at.pop(row, None)
        self._unsplit.pop(row, None)

    def take_survivor(self) -> int | None:
        """A row whose mesh was left whole, and has stayed after all."""
        row = next(iter(self._unsplit), None)
        if row is None or self.frame - self._added_at[row] < tuning.SHORT_LIFE:
            return None
        del self._unsplit[row]
        return row

    def _is_young(self, row: int) -> bool:
        """Edits before the first frame are the building of a scene, and say nothing."""
        return self.frame > 0 and self.frame - self._added_at.get(row, -tuning.SHORT_LIFE) < tuning.SHORT_LIFE


def _size_class(mesh: Mesh) -> int:
    return mesh.triangle_count.bit_length()
