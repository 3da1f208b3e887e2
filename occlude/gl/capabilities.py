"""What a GL context can do."""

import re

from . import enums as GL
from .api import Api

# For the library's own contexts, in the order to try. Some drivers give exactly the version that is asked for.
GL_VERSIONS = ((4, 6), (4, 5), (4, 4), (4, 3), (4, 1), (3, 3))
_COMPUTE_EXTENSIONS = (
    "compute_shader",
    "shader_storage_buffer_object",
    "shader_image_load_store",  # for early fragment tests and memory barriers
    "shading_language_420pack",  # for bindings in the source
    "gpu_shader5",  # for `precise` and counting bits
)
_PREAMBLE_BEFORE_4_3 = "#version 330 core\n" + "".join(
    f"#extension GL_ARB_{name} : enable\n" for name in _COMPUTE_EXTENSIONS
)


class Capabilities:
    """Read once, when the library first meets a context."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self.driver = api.description
        self.multi_draw = api.supports((4, 3), "draw_indirect", "multi_draw_indirect", "base_instance")
        # Some drivers give exactly the version that was asked for, and offer the rest as extensions.
        self.compute = self.multi_draw and api.supports((4, 3), *_COMPUTE_EXTENSIONS)
        self.compute_preamble = "#version 430 core\n" if api.version >= (4, 3) else _PREAMBLE_BEFORE_4_3
        self.timestamps = _timestamp_doubt(api) is None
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
        """Why the GPU's times for a frame's phases cannot be trusted; None if they can."""
        if re.search(rb"(?i)llvmpipe|softpipe|swiftshader|software|basic render", self._api.GetString(GL.RENDERER)):
            return "a software renderer's timers miss most of its work"
        return _timestamp_doubt(self._api)


def _timestamp_doubt(api: Api) -> str | None:
    if re.search(rb"Metal|APPLE|INTEL-|ATI-|NVIDIA-", api.GetString(GL.VERSION)):
        return "macOS's timestamps are unreliable"
    if api.ask(api.GetQueryiv, GL.TIMESTAMP, GL.QUERY_COUNTER_BITS) < 32:
        return "the driver has no timestamp counter"
    return None
