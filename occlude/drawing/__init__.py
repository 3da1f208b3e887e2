"""Turns lists of items into GL calls: buffers, shaders, batches and query boxes."""
