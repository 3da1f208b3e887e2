"""What drawing and asking cost on this machine, in seconds. They are assumed until they have been measured."""

from typing import Any, NamedTuple

from .. import tuning
from ..spatial.bvh import CALLS, COST
from ..spatial.types import Floats


class Prices(NamedTuple):
    """`Surveyor` measures them."""

    triangle: float  # on the GPU, for each unit of an object's cost
    call: float  # on the CPU, for one of the host's draws
    query: float  # on the CPU, for issuing one

    def of(self, load: Floats) -> Any:
        """The time to draw each row of the BVH's `load`."""
        return load[..., COST] * self.triangle + load[..., CALLS] * self.call


def assumed_prices() -> Prices:
    return Prices(tuning.ASSUMED_TRIANGLE_SECONDS, tuning.ASSUMED_CALL_SECONDS, tuning.ASSUMED_QUERY_SECONDS)
