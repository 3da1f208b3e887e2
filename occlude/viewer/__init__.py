"""The interactive viewer."""

from .window import Viewer

__all__ = ["Viewer"]
