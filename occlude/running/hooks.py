"""Puts the library between a game and pyglet, without importing pyglet before the game has set its options."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from ..renderer import Renderer
from .trial import Trial

_NOT_THE_GAME = ("pyglet.", "occlude.")


def install(trial: Trial) -> None:
    """For the rest of this process."""
    draw = Renderer.draw

    def draw_on_trial(renderer: Renderer, view: Any, projection: Any, **options: Any) -> Any:
        return trial.draw_renderer(renderer, draw, view, projection, **options)

    Renderer.draw = draw_on_trial  # type: ignore[method-assign, assignment]
    _after_import("pyglet.graphics", lambda module: _replace_batch(module.Batch, trial))
    _after_import("occlude.pyglet.batch.drawer", lambda module: _watch_batches(module.BatchDrawer, trial))


def _replace_batch(plain: Any, trial: Trial) -> None:
    """The class stays, so that `isinstance` holds as before. Calling it makes a batch that culls."""

    def new(kind: Any, *_: object, **__: object) -> object:
        caller = sys._getframe(1)
        if caller.f_globals.get("__name__", "").startswith(_NOT_THE_GAME):  # such as a label's own batch
            return object.__new__(kind)
        from ..pyglet.batch import CulledBatch
        from ..pyglet.batch.reporting_batch import ReportingBatch

        is_replaced = not issubclass(kind, CulledBatch)
        made = CulledBatch if kind is plain else _with_base(kind, ReportingBatch) if is_replaced else kind
        batch: Any = object.__new__(made)
        if is_replaced and kind is not plain:
            ReportingBatch.__init__(batch)  # the game's class may call Batch's own
        trial.note_batch(batch, f"{Path(caller.f_code.co_filename).name}, line {caller.f_lineno}", is_replaced)
        return batch

    plain.__new__ = new


@cache
def _with_base(kind: type, base: type) -> type:
    return type(kind.__name__, (kind, base), {"__module__": kind.__module__})


def _watch_batches(kind: Any, trial: Trial) -> None:
    draw = kind.draw
    kind.draw = lambda drawer, *arguments: trial.draw_batch(drawer, draw, *arguments)


def _after_import(name: str, then: Callable[[Any], None]) -> None:
    if name in sys.modules:
        then(sys.modules[name])
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, then))


class _ImportWatcher:
    """A finder that calls `then` with a module once it has been run."""

    def __init__(self, name: str, then: Callable[[Any], None]) -> None:
        self._name = name
        self._then = then

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == self._name else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_tell(module: ModuleType) -> None:
                execute(module)
                self._then(module)

            spec.loader.exec_module = execute_and_tell  # type: ignore[method-assign]
        return spec
