"""The level that a command is about."""

from argparse import Namespace
from dataclasses import replace

from ..formats.paths import load_path
from ..levels import Level, open_level


def level_of(options: Namespace) -> Level:
    path = options.path and load_path(options.path)
    level = open_level(options.scene)
    return replace(level, path=path) if path else level
