"""The GPU's copy of the tables that pose deformed meshes."""

from ..errors import ContextError
from ..gl.buffers import patch_rows
from ..gl.context import Context
from ..gl.textures import BufferTexture
from ..scene.objects import ObjectTable
from .programs import POSE_ENTRIES_UNIT, POSE_HEADERS_UNIT, POSE_TEXELS_UNIT
from .tables import ObjectRows


class GpuPoses:
    """The entries are sent whole when any has changed. Of the rest, only the changed rows are."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._headers = ObjectRows(context, POSE_HEADERS_UNIT, unsigned=True)
        self._entries = BufferTexture(context, POSE_ENTRIES_UNIT, unsigned=True)
        self._texels = BufferTexture(context, POSE_TEXELS_UNIT, unsigned=False)
        self._version = 0

    def update(self, objects: ObjectTable) -> None:
        poses = objects.poses
        self._headers.update(objects, objects.pose_headers)
        if poses.version == self._version:
            return
        limit = self._context.can.most_buffer_texels
        if poses.used_texels > limit:
            raise ContextError(f"the animated meshes need {poses.used_texels:,} texels; this driver has {limit:,}")
        texels = poses.texels[:limit]
        changed = poses.changed_since(self._version)
        if changed is None or self._texels.buffer.size != texels.nbytes:
            self._texels.resize(texels.nbytes)
            self._texels.buffer.write(texels[: poses.used_texels])
        else:
            patch_rows(self._context, self._texels.buffer, texels, changed[changed < limit])
        self._entries.resize(poses.entries.nbytes)  # new storage, so that the draws in flight keep the old
        self._entries.buffer.write(poses.entries)
        self._version = poses.version

    def bind(self) -> None:
        for texture in (self._headers.texture, self._entries, self._texels):
            texture.bind()

    def release(self) -> None:
        for part in (self._headers, self._entries, self._texels):
            part.release()
