"""Runs a game's file as `python game.py` does."""

import runpy
import sys
import traceback
from pathlib import Path


def run_script(file: Path, arguments: list[str]) -> int:
    """Returns its exit status. Whatever it raises is printed, so that the report can follow."""
    sys.argv = [str(file), *arguments]
    sys.path.insert(0, str(file.resolve().parent))
    try:
        runpy.run_path(str(file), run_name="__main__")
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
