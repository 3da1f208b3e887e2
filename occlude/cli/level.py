"""The level that a command is about."""

from argparse import Namespace

from ..formats.files import Progress, ignore
from ..levels import Level, open_level


def level_of(options: Namespace, progress: Progress = ignore) -> Level:
    return open_level(options.scene, progress, scale=options.scale, up=options.up, path=options.path)
