"""Runs programs in processes of their own, in a real window where they need one."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CANNOT_RUN = 77  # the exit status of a program that prints why its test must be skipped
SHARED_DATA = ROOT.parent / "shared" / "data"


def run(*arguments, window=False, check=True, cwd=ROOT, **variables):
    """Runs Python with these arguments."""
    command = [sys.executable, *map(str, arguments)]
    if window and sys.platform == "linux":  # also on a desktop, where other windows would take the input
        command = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24", *command]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")])} | variables
    result = subprocess.run(
        command,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=300,
        cwd=cwd,
        env=environment,
        check=False,
    )
    if result.returncode == CANNOT_RUN:
        pytest.skip(result.stdout.strip())
    assert not (check and result.returncode), result.stdout + result.stderr
    return result


def run_code(code, **options):
    return run("-c", textwrap.dedent(code), **options)
