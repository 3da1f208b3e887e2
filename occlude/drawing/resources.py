"""A scene's copy on the GPU, shared by all renderers of that scene in one context."""

import numpy as np

from ..errors import ContextError
from ..gl import enums as GL
from ..gl.context import Context
from ..scene.items import Items
from .buffers import replace
from .geometry import Geometry
from .programs import RECORDS_UNIT, MeshPrograms
from .runs import Layout
from .textures import Textures

_RECORD_BYTES = 64
_GAP = 256  # unchanged records that are cheaper to upload than to skip with another call


class Resources:
    def __init__(self, context: Context, items: Items) -> None:
        self._context, self.items = context, items
        self.programs = context.share(MeshPrograms, lambda: MeshPrograms(context))
        self.geometry = Geometry(context)
        self.textures = Textures(context)
        self.any_blended = False
        self.reach = 0.0
        self._layout = Layout()
        self.layout_slots, self.picked_slots, self.commands, self._records = (
            context.ctx.buffer(reserve=4, dynamic=True) for _ in range(4)
        )
        self.records_texture = context.api.create(context.api.GenTextures)
        self._records_version = self._styles_version = -1

    def update(self) -> None:
        items = self.items
        self.geometry.update(items.meshes)
        if items.styles.version != self._styles_version:
            self.textures.update({style.texture for style in items.styles if style.texture is not None})
            self.any_blended = any(style.blended for style in items.styles)
            self.reach = max((style.reach for style in items.styles), default=0.0)
            self._styles_version = items.styles.version
        if items.version != self._records_version:
            self._upload_records()
            self._records_version = items.version

    def layout(self) -> Layout:
        """Built on demand: only frames whose answers are late need it."""
        if self._layout.update(self.items):
            replace(self.layout_slots, self._layout.slots.astype(np.int32))
        return self._layout

    def release(self) -> None:
        self._context.api.delete(self._context.api.DeleteTextures, self.records_texture)
        self._context.unshare(MeshPrograms)
        for part in (self.geometry, self.textures, self.layout_slots, self.picked_slots, self.commands, self._records):
            part.release()

    def _upload_records(self) -> None:
        items, api = self.items, self._context.api
        if self._records.size < items.used * _RECORD_BYTES:
            if items.used > (limit := api.integer(GL.MAX_TEXTURE_BUFFER_SIZE) // 4):
                raise ContextError(f"{items.used - 1} objects are over this driver's limit of {limit - 1}")
            self._records.orphan(min(len(items.records), limit) * _RECORD_BYTES)
            self._records.write(items.records[: items.used])
            self._context.state.texture(RECORDS_UNIT, GL.TEXTURE_BUFFER).set(self.records_texture)
            self._context.state.active_texture.set(GL.TEXTURE0 + RECORDS_UNIT)
            api.TexBuffer(GL.TEXTURE_BUFFER, GL.RGBA32UI, self._records.glo)
            return
        changed = (items.written[: items.used] > self._records_version).nonzero()[0]
        if len(changed):
            breaks = (np.diff(changed) > _GAP).nonzero()[0]
            firsts, lasts = [changed[0], *changed[breaks + 1]], [*changed[breaks], changed[-1]]
            for first, last in zip(firsts, lasts, strict=True):
                self._records.write(items.records[first : last + 1], int(first) * _RECORD_BYTES)
