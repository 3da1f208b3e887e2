"""Opens a level on another thread, so that the window stays alive."""

import warnings
from threading import Thread

from ..levels import Level, open_level


class Loading(Thread):
    """A thread that opens one level."""

    def __init__(self, name: str) -> None:
        super().__init__(daemon=True)
        self.source = name
        self.progress = 0.0
        self.result: Level | Exception | None = None
        self.warnings: list[str] = []
        self.start()

    def run(self) -> None:
        with warnings.catch_warnings(record=True) as caught:
            try:
                result: Level | Exception = open_level(self.source, lambda share: setattr(self, "progress", share))
            except Exception as error:
                result = error
        self.warnings = [str(warning.message) for warning in caught]
        self.result = result
