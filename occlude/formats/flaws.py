"""What is wrong with a file: flaws that cost one part of it, and faults that cost all."""

from collections.abc import Sequence

from ..spatial.types import Integers

# What reading a damaged file can set off.
FAULTS = (OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError)
MOST_WARNINGS = 40
_MOST_LISTED = 5


class LimitError(ValueError):
    """The file unfolds into too much. Leaving out one part would not help, so this costs the whole file."""


def cause_of(error: BaseException) -> str:
    """The error in the user's terms. Python's own words for a wrong type say nothing about the file."""
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, KeyError):
        return f"the required property {error} is missing"
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    if isinstance(error, RecursionError):
        return "its content is nested too deeply"
    if isinstance(error, ValueError):
        return str(error)
    return "it is malformed: a value has the wrong type or size"


class Flaws:
    """The warnings about one file, each kept once."""

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}
        self.first_loss: str | None = None  # of geometry; it is the error if none is left

    def warn(self, message: str) -> None:
        self._messages[message] = None

    def leave_out(self, part: str, cause: str, *, is_geometry: bool = False) -> None:
        self.warn(f"{part} is left out: {cause}")
        if is_geometry and self.first_loss is None:
            self.first_loss = f"{part}: {cause}"

    def leave_out_numbered(
        self, part: str, numbers: Sequence[int] | Integers, cause: str, *, is_geometry: bool = False
    ) -> None:
        """One warning for all the parts, if any, that have the same flaw."""
        if not len(numbers):
            return
        others = ", ".join(map(str, numbers[1:_MOST_LISTED]))
        if len(numbers) > _MOST_LISTED:
            others += f" and {len(numbers) - _MOST_LISTED:,} more"
        self.leave_out(f"{part} {numbers[0]}" + (f" (also {others})" if others else ""), cause, is_geometry=is_geometry)

    def costing_only(self, part: str, *, is_geometry: bool = False) -> "_Guard":
        """In a `with` statement: a fault in the block leaves out that part, and reading goes on after the block."""
        return _Guard(self, part, is_geometry)

    @property
    def warnings(self) -> list[str]:
        messages = list(self._messages)
        if len(messages) > MOST_WARNINGS:
            messages[MOST_WARNINGS:] = [f"it has {len(messages) - MOST_WARNINGS:,} more flaws"]
        return messages


class _Guard:
    """A class, since one is entered for every node, and `contextmanager` takes several times as long."""

    __slots__ = ("_flaws", "_is_geometry", "_part")

    def __init__(self, flaws: Flaws, part: str, is_geometry: bool) -> None:
        self._flaws = flaws
        self._part = part
        self._is_geometry = is_geometry

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None or isinstance(error, LimitError) or not isinstance(error, FAULTS):
            return False
        self._flaws.leave_out(self._part, cause_of(error), is_geometry=self._is_geometry)
        return True


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
