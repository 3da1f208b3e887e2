"""Turns lists of objects into draws: the scene's copy on the GPU, batches, query boxes and the host's own draws."""
