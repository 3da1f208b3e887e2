"""All that a frame is drawn with."""

from dataclasses import dataclass
from typing import NamedTuple

from ..gl.context import Context
from ..scene.content import ALL_LAYERS
from ..scene.lighting import Fog, Light
from ..spatial.view import View
from .glsl import Shading
from .gpu_scene import GpuScene
from .host_draws import HostDraws


class Look(NamedTuple):
    """Which objects a frame shows, and how they are shaded."""

    light: Light = Light()
    layers: int = ALL_LAYERS
    shading: Shading = "lit"
    fog: Fog | None = None
    meshes_alone: bool = False  # whether to leave out all but the opaque meshes


@dataclass(slots=True)
class Spent:
    """Where a frame's time on the CPU has gone so far."""

    mesh_seconds: float = 0.0  # inside the draw calls for meshes
    call_seconds: float = 0.0
    calls: int = 0
    query_seconds: float = 0.0
    queries: int = 0


class FrameContext(NamedTuple):
    """Stays the same throughout a frame."""

    context: Context
    gpu_scene: GpuScene
    host: HostDraws
    view: View
    look: Look
