"""The level that a command is about."""

from argparse import Namespace

from ..formats.files import Progress, ignore
from ..levels import Level, open_level
from .outputs import tell


def level_of(options: Namespace, progress: Progress = ignore) -> Level:
    """It says what it has assumed."""
    level = open_level(options.scene, progress, scale=options.scale, up=options.up, path=options.path)
    for note in level.notes:
        tell(f"note: {note}")
    return level
