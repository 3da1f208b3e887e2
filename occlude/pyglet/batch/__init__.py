"""A pyglet Batch that leaves out what cannot be seen."""

from .culled_batch import CulledBatch

__all__ = ["CulledBatch"]
