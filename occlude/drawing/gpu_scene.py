"""A scene's copy on the GPU."""

from ..gl.buffers import new_buffer, replace
from ..gl.context import Context
from ..gl.program import Program
from ..gl.shared import Releasable
from ..scene.material import Shader
from ..scene.objects import ObjectTable
from ..scene.style import EVERYWHERE, Kind, Style
from .batching import Batching
from .commands import CommandList
from .geometry import Geometry
from .kinds import DrawnKinds
from .layout import Layout
from .programs import DATA_UNIT, RECORDS_UNIT, HostProgram, MeshPrograms, textures_of
from .tables import ObjectRows
from .textures import PlainTextures, TextureArrays


class GpuScene:
    """The meshes, textures, programs and rows of an object table. All its renderers in one context share it."""

    def __init__(self, context: Context, objects: ObjectTable) -> None:
        self._context = context
        self.objects = objects
        self.mesh_programs = context.shared.acquire(MeshPrograms, lambda: MeshPrograms(context))
        self.programs: dict[Style, Program] = {}
        self.geometry = Geometry(context)
        self.plain_textures = PlainTextures(context)
        self.texture_arrays = TextureArrays(context)
        self.batching = Batching(objects)
        self.records = ObjectRows(context, RECORDS_UNIT, unsigned=True)
        self.data = ObjectRows(context, DATA_UNIT, unsigned=False)
        self.scratch_commands = CommandList(context, self.geometry, self.batching)  # for draws that are not kept
        self.layout_entries = new_buffer(context)

        # What holds for the styles as a whole, so that a frame can skip what it does not need.
        self.reach = 0.0  # how many pixels past its geometry an object may draw
        self.has_host_shaders = False
        self.has_distance_ranges = False

        self._host_programs: dict[Shader, HostProgram] = {}
        self._shader_styles: list[Style] = []
        self._kinds: dict[tuple[int, bool], DrawnKinds] = {}
        self._layout = Layout()
        self._styles_version = -1

    @property
    def data_width(self) -> int:
        """In vec4s."""
        return self.objects.data.shape[1] // 4

    def update(self) -> None:
        objects = self.objects
        self.geometry.update(objects.meshes)
        if objects.styles.version != self._styles_version:
            self._follow_styles()
        elif self._shader_styles:  # their uniforms may name other textures by now
            self._follow_plain_textures()
        self.records.update(objects, objects.records)
        if self.data_width:
            self.data.update(objects, objects.data)

    def kinds_on(self, layers: int, meshes_alone: bool = False) -> DrawnKinds:
        if (layers, meshes_alone) not in self._kinds:
            self._kinds[layers, meshes_alone] = DrawnKinds(self.objects, layers, meshes_alone)
        return self._kinds[layers, meshes_alone]

    def layout(self) -> Layout:
        """Built on demand: only predicated draws need it."""
        if self._layout.update(self.batching):
            replace(self.layout_entries, self.batching.entries(self._layout.slots))
        return self._layout

    def release(self) -> None:
        self._context.shared.release(MeshPrograms)
        parts: list[Releasable] = [self.geometry, self.plain_textures, self.texture_arrays, self.records, self.data]
        parts += [self.layout_entries, self.scratch_commands, *self._host_programs.values()]
        for part in parts:
            part.release()

    def _follow_styles(self) -> None:
        styles = self.objects.styles
        self._shader_styles = [style for style in styles if style.shader]
        self._follow_programs()
        self.texture_arrays.update(
            dict.fromkeys(style.texture for style in styles if style.texture and not style.shader)
        )
        self.batching.update(self.texture_arrays.places)
        self._follow_plain_textures()
        self.reach = max((style.reach for style in styles), default=0.0)
        self.has_host_shaders = any(style.has_host_shader for style in styles)
        self.has_distance_ranges = any(style.distances != EVERYWHERE for style in styles)
        self._kinds.clear()
        self._styles_version = styles.version

    def _follow_programs(self) -> None:
        """Compiles them now, and not in the middle of the frame that first shows them."""
        shaders = {style.shader for style in self._shader_styles if style.shader}
        for shader in self._host_programs.keys() - shaders:
            self._host_programs.pop(shader).release()
        for shader in shaders - self._host_programs.keys():
            self._host_programs[shader] = HostProgram(self._context, shader)
        self.programs = {
            style: self._host_programs[style.shader] if style.shader else self.mesh_programs.for_style(style)
            for style in self.objects.styles
            if style.kind in (Kind.MESH, Kind.BLENDED_MESH)
        }

    def _follow_plain_textures(self) -> None:
        self.plain_textures.update({texture for style in self._shader_styles for texture in textures_of(style)})
