"""Runs a game's file as `python game.py` does."""

import sys
import traceback
from pathlib import Path
from types import ModuleType


def run_script(file: Path, arguments: list[str]) -> int:
    """Returns its exit status. Whatever it raises is printed, so that the report can follow."""
    sys.argv = [str(file), *arguments]
    sys.path.insert(0, str(file.resolve().parent))
    # Unlike with runpy, the module stays `__main__` afterwards, for a game that saves at exit.
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = str(file.absolute())
    try:
        exec(compile(file.read_bytes(), module.__file__, "exec"), vars(module))
    except SystemExit as ending:
        if not isinstance(ending.code, int | None):
            print(ending.code, file=sys.stderr)
            return 1
        return ending.code or 0
    except KeyboardInterrupt:
        return 130
    except Exception:
        traceback.print_exc()
        return 1
    return 0
