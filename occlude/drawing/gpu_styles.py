"""What a scene's styles need on the GPU: programs and textures. Only those that come or go are touched."""

from collections import Counter

from .. import tuning
from ..gl.context import Context
from ..gl.program import Program
from ..gl.textures import require_fit
from ..scene.objects import ObjectTable
from ..scene.shader import Shader
from ..scene.style import EVERYWHERE, Kind, Style
from ..scene.texture import Texture
from .batching import Batching
from .glsl import Variant, variant_of
from .programs import HostProgram, MeshPrograms
from .textures import PlainTextures, TextureArrays


class GpuStyles:
    """Follows the styles of an object table."""

    def __init__(self, context: Context, objects: ObjectTable) -> None:
        self._context = context
        self._objects = objects
        self.version = 0  # that of the styles which it holds
        self.batching = Batching(objects)
        self.mesh_programs = context.shared.acquire(MeshPrograms, lambda: MeshPrograms(context))
        self.programs: dict[int, Program] = {}  # by the ids of `batching.styles`
        self.plain_textures = PlainTextures(context)
        self._texture_arrays = TextureArrays(context)
        self._held: dict[int, Style] = {}
        self._host_programs: dict[Shader, dict[Variant, HostProgram]] = {}  # the latest used come last
        self._has_fog = False
        self._uniform_textures: set[Texture] = set()

        # How many styles have each of these. What none has, a frame can skip.
        self._shaders = Counter[Shader]()
        self._reaches = Counter[float]()
        self._with_host_shaders = 0
        self._with_distance_ranges = 0

    @property
    def reach(self) -> float:
        """How many pixels past its geometry an object may draw."""
        return max(self._reaches, default=0.0)

    @property
    def has_host_shaders(self) -> bool:
        return bool(self._with_host_shaders)

    @property
    def has_distance_ranges(self) -> bool:
        return bool(self._with_distance_ranges)

    def update(self, has_fog: bool) -> None:
        styles = self._objects.styles
        if has_fog != self._has_fog:
            for drawn_id, (style, array) in self.batching.styles.values.items():
                if program := self._program_for(style, bool(array or style.texture), has_fog):
                    self.programs[drawn_id] = program
            self._has_fog = has_fog
        if styles.version != self.version:
            self.batching.reserve()
            self._follow(*styles.changes(self._held, self.version))
            self.version = styles.version
        if self._shaders or self._uniform_textures:
            self._follow_uniforms()

    def release(self) -> None:
        self._context.shared.release(MeshPrograms)
        self.plain_textures.release()
        self._texture_arrays.release()
        for shader in list(self._host_programs):
            self._release_programs(shader)

    def _follow(self, gone: dict[int, Style], new: dict[int, Style]) -> None:
        # What can fail comes first, so that the next frame can try again.
        programs = {
            style_id: self._program_for(style, style.texture is not None, self._has_fog)
            for style_id, style in new.items()
        }
        for style in new.values():
            if style.texture:
                require_fit(self._context, style.texture)

        # A texture that passes from one style to another is not uploaded again.
        self.plain_textures.acquire(_textures(new, paged=False))
        self._texture_arrays.acquire(_textures(new, paged=True))
        for style_id, style in gone.items():
            del self._held[style_id]
            self.batching.remove(style_id)
            self._count(style, -1)
        for style_id, style in new.items():
            self._held[style_id] = style
            page = self._texture_arrays.pages[style.texture] if style.texture and style.reads_pages else None
            drawn_id = self.batching.add(style_id, style, page)
            if program := programs[style_id]:
                self.programs[drawn_id] = program
            self._count(style, 1)
        self.plain_textures.drop(_textures(gone, paged=False))
        self._texture_arrays.drop(_textures(gone, paged=True))
        self._drop_unused_programs()

    def _program_for(self, style: Style, is_textured: bool, has_fog: bool) -> Program | None:
        """It is compiled now, and not in the middle of the frame that first shows it."""
        if style.kind not in (Kind.MESH, Kind.BLENDED_MESH):
            return None
        variant = variant_of(style, is_textured, has_fog)
        if not style.shader:
            return self.mesh_programs.get(variant)
        variants = self._host_programs[style.shader] = self._host_programs.pop(style.shader, {})
        if variant not in variants:
            variants[variant] = HostProgram(self._context, style.shader, variant)
        return variants[variant]

    def _drop_unused_programs(self) -> None:
        """A few are kept, so that an effect which comes and goes is compiled once."""
        if len(self._host_programs) > len(self._shaders) + tuning.SPARE_HOST_PROGRAMS:
            unused = [shader for shader in self._host_programs if shader not in self._shaders]
            for shader in unused[: -tuning.SPARE_HOST_PROGRAMS]:
                self._release_programs(shader)

    def _release_programs(self, shader: Shader) -> None:
        for program in self._host_programs.pop(shader).values():
            program.release()

    def _count(self, style: Style, change: int) -> None:
        self._with_host_shaders += change * style.has_host_shader
        self._with_distance_ranges += change * (style.distances != EVERYWHERE)
        self._reaches[style.reach] += change
        if not self._reaches[style.reach]:
            del self._reaches[style.reach]
        if style.shader:
            self._shaders[style.shader] += change
            if not self._shaders[style.shader]:
                del self._shaders[style.shader]

    def _follow_uniforms(self) -> None:
        """They may name other textures in every frame."""
        values = (value for shader in self._shaders for value in list(shader.uniforms.values()))
        named = {value for value in values if isinstance(value, Texture)}
        for texture in named - self._uniform_textures:
            self.plain_textures.acquire([texture])
            self._uniform_textures.add(texture)
        self.plain_textures.drop(self._uniform_textures - named)
        self._uniform_textures = named


def _textures(styles: dict[int, Style], paged: bool) -> list[Texture]:
    return [style.texture for style in styles.values() if style.texture and style.reads_pages == paged]
