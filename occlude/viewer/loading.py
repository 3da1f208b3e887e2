"""Opens a level on another thread, so that the window stays alive."""

import warnings
from collections.abc import Callable
from functools import partial
from threading import Thread

from ..formats.files import Progress
from ..levels import Level, open_level

Opener = Callable[[Progress], Level]


class Loading(Thread):
    """A thread that opens one level."""

    def __init__(self, name: str, opener: Opener | None = None) -> None:
        super().__init__(daemon=True)
        self.source = name
        self._opener = opener or partial(open_level, name)
        self.progress = 0.0
        self.result: Level | Exception | None = None
        self.warnings: list[str] = []
        self.start()

    def run(self) -> None:
        with warnings.catch_warnings(record=True) as caught:
            try:
                result: Level | Exception = self._opener(lambda share: setattr(self, "progress", share))
            except Exception as error:
                result = error
        self.warnings = [str(warning.message) for warning in caught]
        self.result = result
