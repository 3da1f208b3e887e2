"""Modelled time, so that tests of what the library measures do not depend on the machine's speed."""

FENCE_SECONDS = 5e-4  # stands for the fixed work of a frame with tests
QUERY_SECONDS = 1e-6


class ModelledClock:
    """The CPU's clock moves with fences and queries, and the GPU's with the triangles that it really processes."""

    def __init__(self, triangle_seconds):
        self.triangle_seconds = triangle_seconds
        self.extra_gpu_seconds = lambda: 0.0  # since the last timestamp
        self._cpu = self._gpu = 0.0

    def now(self):
        return self._cpu

    def advance(self, seconds):
        self._cpu += seconds

    def timestamp(self, new_triangles):
        """In nanoseconds."""
        self._gpu += new_triangles * self.triangle_seconds + self.extra_gpu_seconds()
        return round(self._gpu * 1e9)
