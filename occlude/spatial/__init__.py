"""Boxes, matrices and the bounding volume hierarchy. Numpy only, no GL."""
