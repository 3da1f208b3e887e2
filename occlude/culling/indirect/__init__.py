"""The `indirect` engine: the GPU tests boxes and writes its own draws."""
