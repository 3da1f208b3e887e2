"""The choices that `Renderer` and `CulledBatch` share."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

EngineName = Literal["auto", "queries", "indirect", "frustum", "none"]
Gating = Literal["exact", "lagged"]
ENGINES: tuple[EngineName, ...] = get_args(EngineName)
OCCLUSION_ENGINES: tuple[EngineName, ...] = ("queries", "indirect")


@dataclass(frozen=True)
class Options:
    """Checked when it is made. docs/rendering.md explains each."""

    engine: EngineName = "auto"
    ring_size: int = 3
    gating: Gating = "exact"
    check: bool = False
    backs_off: bool = True  # only the proof of an engine needs every frame tested

    def __post_init__(self) -> None:
        _require_one_of(ENGINES, self.engine, "engine")
        _require_one_of(get_args(Gating), self.gating, "gating")
        checked_size(self.ring_size, "ring_size")

    @property
    def lagged(self) -> bool:
        """The check needs exact frames, so it overrules the gating."""
        return self.gating == "lagged" and not self.check


def checked_size(size: object, what: str) -> int:
    if not isinstance(size, Integral) or isinstance(size, bool) or int(size) < 1:
        raise ValueError(f"{what} must be a whole number of at least 1, not {size!r}")
    return int(size)


def _require_one_of(choices: tuple[str, ...], value: str, what: str) -> None:
    if value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
