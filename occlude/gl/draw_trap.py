"""Finds out, without waiting, whether some of the host's code touches the picture.

It runs that code with an incomplete framebuffer bound. GL then ignores every draw, clear, blit and
read, and records an error for it at once. All other state takes effect as usual.
"""

from typing import Self

from . import enums as GL
from .context import Context

_UNUSUAL_BUFFER = GL.COLOR_ATTACHMENT0 + 7  # GL has at least eight


class DrawTrap:
    """The host's framebuffers are bound again when the `with` block ends."""

    def __init__(self, context: Context) -> None:
        self._api = context.api
        self._name = 0
        self._bound = (0, 0)

    def __enter__(self) -> Self:
        api = self._api
        self._bound = self._bindings()
        self._name = api.create(api.GenFramebuffers)
        api.BindFramebuffer(GL.FRAMEBUFFER, self._name)
        api.DrawBuffer(_UNUSUAL_BUFFER)  # so that choosing the usual ones is noticed too
        api.GetError()
        return self

    def is_sprung(self) -> bool:
        """Whether the code so far would have used or changed the framebuffer."""
        api = self._api
        return bool(
            api.GetError()
            or self._bindings() != (self._name, self._name)
            or api.integer(GL.DRAW_BUFFER0) != _UNUSUAL_BUFFER
            or api.CheckFramebufferStatus(GL.DRAW_FRAMEBUFFER) == GL.FRAMEBUFFER_COMPLETE
        )

    def __exit__(self, *_: object) -> None:
        api = self._api
        api.BindFramebuffer(GL.DRAW_FRAMEBUFFER, self._bound[0])
        api.BindFramebuffer(GL.READ_FRAMEBUFFER, self._bound[1])
        api.delete(api.DeleteFramebuffers, self._name)
        api.GetError()

    def _bindings(self) -> tuple[int, int]:
        return self._api.integer(GL.DRAW_FRAMEBUFFER_BINDING), self._api.integer(GL.READ_FRAMEBUFFER_BINDING)
