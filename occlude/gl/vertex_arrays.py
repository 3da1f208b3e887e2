"""Vertex arrays. moderngl's are tied to one program, and the library draws one with many."""

from typing import Any

import moderngl
import numpy as np

from . import enums as GL
from .context import Context


class VertexArray:
    """Made bound. The methods that describe attributes need it to be."""

    def __init__(self, context: Context, indices: moderngl.Buffer | None = None) -> None:
        self._context = context
        self._api = api = context.api
        self._name = api.create(api.GenVertexArrays)
        self.bind()
        if indices:
            self.use_indices(indices)

    def bind(self) -> None:
        self._context.state.vertex_array.set(self._name)

    def use_indices(self, indices: moderngl.Buffer) -> None:
        self._api.BindBuffer(GL.ELEMENT_ARRAY_BUFFER, indices.glo)

    def add_attributes(self, buffer: moderngl.Buffer, layout: np.dtype[Any], per_instance: bool = False) -> None:
        """The fields of `layout` take the locations from 0 on. They are float32, or bytes that are read as 0 to 1."""
        api = self._api
        api.BindBuffer(GL.ARRAY_BUFFER, buffer.glo)
        for location, (kind, offset, *_) in enumerate((layout.fields or {}).values()):
            is_bytes = kind.base == np.uint8
            gl_type = GL.UNSIGNED_BYTE if is_bytes else GL.FLOAT
            api.VertexAttribPointer(location, kind.shape[0], gl_type, is_bytes, layout.itemsize, offset)
            api.VertexAttribDivisor(location, per_instance)
            api.EnableVertexAttribArray(location)

    def add_instance_integer(self, location: int) -> None:
        """An unsigned integer for each instance. `point_instance_integer` says where they are."""
        self._api.EnableVertexAttribArray(location)
        self._api.VertexAttribDivisor(location, 1)

    def point_instance_integer(self, location: int, buffer: moderngl.Buffer) -> None:
        self._api.BindBuffer(GL.ARRAY_BUFFER, buffer.glo)
        self._api.VertexAttribIPointer(location, 1, GL.UNSIGNED_INT, 0, None)

    def release(self) -> None:
        self._api.delete(self._api.DeleteVertexArrays, self._name)
