"""Fences: markers that tell when the GPU has got past them."""

from . import enums as GL
from .context import Context

_FOR_EVER = 2**63  # nanoseconds


class Fence:
    """Placed after all that has been submitted, which it also flushes. Release it when done."""

    def __init__(self, context: Context) -> None:
        self._api = api = context.api
        self._sync = api.FenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0)
        api.Flush()

    def has_passed(self) -> bool:
        return bool(self._api.ClientWaitSync(self._sync, 0, 0) != GL.TIMEOUT_EXPIRED)

    def wait(self) -> None:
        """For tools only. No frame may call it."""
        self._api.ClientWaitSync(self._sync, 0, _FOR_EVER)

    def release(self) -> None:
        self._api.DeleteSync(self._sync)
