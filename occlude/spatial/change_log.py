"""Lists what the latest versions of a table changed, so that a copy can follow without scanning it."""

from collections import deque
from itertools import takewhile

import numpy as np

from .. import tuning
from .arrays import NOTHING, distinct
from .types import Integers


class ChangeLog:
    """It forgets what is older, or more, than a scan would be quicker for."""

    def __init__(self) -> None:
        self._entries: deque[tuple[int, Integers]] = deque()
        self._rows = 0
        self._forgotten = 0  # the latest version that is not wholly listed

    def add(self, version: int, rows: Integers, table_size: int) -> None:
        self._entries.append((version, rows.astype(np.int32)))
        self._rows += len(rows)
        while len(self._entries) > tuning.MOST_LOG_ENTRIES or self._rows > table_size * tuning.MOST_LOGGED_SHARE:
            self._forgotten, dropped = self._entries.popleft()
            self._rows -= len(dropped)

    def since(self, version: int) -> Integers | None:
        """The rows in rising order; None if they are no longer known."""
        if version < self._forgotten:
            return None
        later = takewhile(lambda entry: entry[0] > version, reversed(self._entries))
        return distinct(np.concatenate([NOTHING, *(rows for _, rows in later)]))
