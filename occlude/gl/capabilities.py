"""What a GL context can do."""

import re

from . import enums as GL
from .api import Api


class Capabilities:
    """Read once, when the library first meets a context."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.driver = api.description
        self.multi_draw = api.supports((4, 3), "draw_indirect", "multi_draw_indirect", "base_instance")
        self.compute = api.version >= (4, 3)
        self.query_buffers = api.supports((4, 4), "query_buffer_object")
        self.query = api.ask(api.GetQueryiv, GL.ANY_SAMPLES_PASSED, GL.QUERY_COUNTER_BITS) > 0
        self.conservative_queries = api.supports((4, 3), "ES3_compatibility")
        self.clip_control = api.supports((4, 5), "clip_control")
        self.debug_groups = api.version >= (4, 3) or "GL_KHR_debug" in api.extensions
        self.largest_texture = api.integer(GL.MAX_TEXTURE_SIZE)
        self.most_buffer_texels = api.integer(GL.MAX_TEXTURE_BUFFER_SIZE)
        # Some drivers give 2**31 or more, which wraps around in a signed integer.
        self.largest_storage_block = api.integer(GL.MAX_SHADER_STORAGE_BLOCK_SIZE) % 2**32 if self.compute else 0

    @property
    def timer_doubt(self) -> str | None:
        """Why this driver's GPU timers cannot be trusted; None if they can."""
        return _timer_doubt(self._api)


def _timer_doubt(api: Api) -> str | None:
    if re.search(rb"llvmpipe|softpipe|swiftshader|software|basic render", api.GetString(GL.RENDERER), re.IGNORECASE):
        return "a software renderer's timers miss most of its work"
    if re.search(rb"Metal|APPLE|INTEL-|ATI-|NVIDIA-", api.GetString(GL.VERSION)):
        return "macOS's timestamps are unreliable"
    if api.ask(api.GetQueryiv, GL.TIMESTAMP, GL.QUERY_COUNTER_BITS) < 32:
        return "the driver has no timestamp counter"
    return None
