"""A scene's copy on the GPU, shared by all renderers of that scene in one context."""

from ..gl import enums as GL
from ..gl.context import Context, Releasable
from ..scene.items import Items
from ..scene.material import Shader
from ..scene.style import BLENDED_MESH, EVERYWHERE, MESH, Style
from .batching import Batching
from .buffers import replace
from .geometry import Geometry
from .programs import DATA_UNIT, RECORDS_UNIT, GameProgram, MeshPrograms, Program, textures_of
from .runs import Layout
from .tables import Table
from .textures import Albums, Textures


class Resources:
    def __init__(self, context: Context, items: Items) -> None:
        self._context, self.items = context, items
        self.mesh_programs = context.share(MeshPrograms, lambda: MeshPrograms(context))
        self._game_programs: dict[Shader, GameProgram] = {}
        self.programs: dict[Style, Program] = {}
        self.geometry = Geometry(context)
        self.textures, self.albums = Textures(context), Albums(context)
        self.batching = Batching(items)
        self.records = Table(context, RECORDS_UNIT, GL.RGBA32UI)
        self.data = Table(context, DATA_UNIT, GL.RGBA32F)
        self.layout_slots, self.picked_slots, self.commands = (
            context.ctx.buffer(reserve=4, dynamic=True) for _ in range(3)
        )
        self.reach = 0.0
        self.foreign = False  # whether any style is
        self.ranged = False  # whether any style is drawn at some distances only
        self.only_meshes = True  # whether all styles are of opaque meshes
        self._layout = Layout()
        self._styles_version = -1
        self._shaded: list[Style] = []

    @property
    def data_width(self) -> int:
        """In vec4s."""
        return self.items.data.shape[1] // 4

    def update(self) -> None:
        items = self.items
        self.geometry.update(items.meshes)
        if items.styles.version != self._styles_version:
            self._follow_styles()
        elif self._shaded:  # their uniforms may name other textures by now
            self._follow_textures()
        self.records.update(items, items.records)
        if self.data_width:
            self.data.update(items, items.data)

    def layout(self) -> Layout:
        """Built on demand: only frames whose answers are late need it."""
        if self._layout.update(self.batching):
            replace(self.layout_slots, self.batching.entries(self._layout.slots))
        return self._layout

    def release(self) -> None:
        self._context.unshare(MeshPrograms)
        parts: list[Releasable] = [self.geometry, self.textures, self.albums, self.records, self.data]
        parts += [self.layout_slots, self.picked_slots, self.commands, *self._game_programs.values()]
        for part in parts:
            part.release()

    def _follow_styles(self) -> None:
        styles = self.items.styles
        self._shaded = [style for style in styles if style.shader]
        shaders = {style.shader for style in self._shaded if style.shader}
        for shader in self._game_programs.keys() - shaders:
            self._game_programs.pop(shader).release()
        for shader in shaders - self._game_programs.keys():
            self._game_programs[shader] = GameProgram(self._context, shader)
        self.programs = {  # compiled now, and not in the middle of the frame that first shows them
            style: self._game_programs[style.shader] if style.shader else self.mesh_programs.for_style(style)
            for style in styles
            if style.kind in (MESH, BLENDED_MESH)
        }
        self.albums.update(dict.fromkeys(style.texture for style in styles if style.texture and not style.shader))
        self.batching.update(self.albums.places)
        self._follow_textures()
        self.reach = max((style.reach for style in styles), default=0.0)
        self.foreign = any(style.foreign for style in styles)
        self.ranged = any(style.distances != EVERYWHERE for style in styles)
        self.only_meshes = all(style.kind == MESH for style in styles)
        self._styles_version = styles.version

    def _follow_textures(self) -> None:
        self.textures.update({texture for style in self._shaded for texture in textures_of(style)})
