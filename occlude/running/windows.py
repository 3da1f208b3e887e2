"""Follows a game's pyglet windows: a flip ends a frame, and the debug key shows the panel."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import pyglet

from ..pyglet import SceneWindow
from ..pyglet.debug.panel import DebugPanel
from ..pyglet.host import current_window
from ..pyglet.window import DEBUG_KEY


class Windows:
    """`show` draws a panel, just before its window flips. With several windows, the oldest one ends the frames."""

    def __init__(self, show: Callable[[DebugPanel], None], end_frame: Callable[[], None]) -> None:
        self._show = show
        self._end_frame = end_frame
        self._panels: WeakKeyDictionary[Any, DebugPanel] = WeakKeyDictionary()

    @property
    def shows_a_panel(self) -> bool:
        return any(self._panels[window].mode for window in self._open())

    def follow_current(self) -> Any:
        """Returns the current window, or None."""
        window = current_window()
        if window is not None and window not in self._panels:
            self._attach_to(window)
        return window

    def _open(self) -> list[Any]:
        return [window for window in self._panels if window in pyglet.app.windows]

    def _attach_to(self, window: Any) -> None:
        has_own_panel = isinstance(window, SceneWindow)
        self._panels[window] = panel = window.debug_panel if has_own_panel else DebugPanel(window)
        flip = window.flip
        dispatch = window.dispatch_event

        def flip_and_end_frame() -> None:
            if panel.mode and not has_own_panel:
                self._show(panel)
            flip()
            if self._open()[:1] == [window]:
                self._end_frame()

        def watch_for_key(event: str, *arguments: Any) -> Any:
            """A handler on the window's stack could be replaced or popped by the game."""
            is_queued = window._enable_event_queue and not window._allow_dispatch_event  # it comes by again
            if event == "on_key_press" and arguments[0] == DEBUG_KEY and not is_queued:
                panel.next_mode()
            return dispatch(event, *arguments)

        window.flip = flip_and_end_frame
        if not has_own_panel:
            window.dispatch_event = watch_for_key
