"""What can be known about pyglet's groups without setting them: what their code does, and where they put vertices."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyglet
from pyglet.graphics import Group, ShaderGroup, TextureGroup
from pyglet.graphics.shader import ShaderProgram
from pyglet.model import MaterialGroup, TexturedMaterialGroup

_INERT_METHODS = {Group.set_state, Group.unset_state}
_MODEL_METHODS = {MaterialGroup.set_state, TexturedMaterialGroup.set_state}
_STOCK_METHODS = {
    *_INERT_METHODS,
    *_MODEL_METHODS,
    *(method for kind in (ShaderGroup, TextureGroup) for method in (kind.set_state, kind.unset_state)),
}
_FLAT_MODULES = ("pyglet.sprite", "pyglet.shapes", "pyglet.text", "pyglet.gui")


class Trust(NamedTuple):
    """A promise that vertices end up at projection x view x matrix x position."""

    positions: tuple[str, ...] = ("position", "POSITION")  # the first of these attributes that there is
    margin: float = 0.0
    opaque: bool = False


class Traits(NamedTuple):
    """All that is known of one group."""

    is_inert: bool  # setting it does nothing
    is_stock: bool  # it only binds a program, a texture and a model matrix, by pyglet's own code
    is_model: bool  # it is one of pyglet's material groups, with one of pyglet's model shaders
    is_flat: bool  # it belongs to a sprite, a shape or a label
    is_textured: bool
    has_matrix: bool
    program: Any
    trust: Trust | None


class Placement(NamedTuple):
    """Where a domain's vertices end up."""

    trust: Trust
    matrix_depth: int | None  # how many groups above the domain's own is the one whose `matrix` applies


class Promises:
    """What the game has vouched for."""

    def __init__(self) -> None:
        self._trusted: WeakKeyDictionary[Any, Trust] = WeakKeyDictionary()
        self._kept: WeakKeyDictionary[Any, Trust] = WeakKeyDictionary()

    def add(self, shader: Any, trust: Trust) -> None:
        self._trusted[shader] = trust
        self._kept.pop(shader, None)

    def add_for_kept(self, group: Any, trust: Trust) -> None:
        """Of equal groups a batch keeps the first. The promise lasts while either that or the game's is alive."""
        self._kept[group] = trust

    def traits_of(self, group: Any) -> Traits:
        methods = [getattr(method, "__func__", None) for method in (group.set_state, group.unset_state)]
        is_stock = _STOCK_METHODS.issuperset(methods)
        program = program_of(group)
        keys = (group, *type(group).__mro__, *filter(None, [program])) if self._trusted else ()
        return Traits(
            is_inert=_INERT_METHODS.issuperset(methods),
            is_stock=is_stock,
            is_model=is_stock and methods[0] in _MODEL_METHODS and _is_model_program(program),
            is_flat=type(group).__module__.startswith(_FLAT_MODULES),
            is_textured=methods[0] is TexturedMaterialGroup.set_state,
            has_matrix=hasattr(group, "matrix"),
            program=program,
            trust=self._kept.get(group) or next((self._trusted[key] for key in keys if key in self._trusted), None),
        )


def placement_of(lineage: Sequence[Traits], has_bounds: bool) -> Placement | None:
    """`lineage` runs from a domain's own group up to the top."""
    all_stock = True
    for depth, group in enumerate(lineage):
        all_stock = all_stock and group.is_stock
        if all_stock and group.is_model:
            return Placement(group.trust or Trust(), depth)
        if group.trust:
            return _with_matrix(lineage, group.trust)
        if all_stock and group.program is not None and group.program is pyglet.graphics.get_default_shader():
            return Placement(Trust(), None)
        if group.program is not None:
            break
    return _with_matrix(lineage, Trust(positions=())) if has_bounds else None


def program_of(group: Any) -> Any:
    """Its `program`, or else the only ShaderProgram among its attributes."""
    if hasattr(group, "program"):
        return group.program if isinstance(group.program, ShaderProgram) else None
    programs = [value for value in getattr(group, "__dict__", {}).values() if isinstance(value, ShaderProgram)]
    return programs[0] if len(programs) == 1 else None


def _with_matrix(lineage: Sequence[Traits], trust: Trust) -> Placement | None:
    depth = next((depth for depth, group in enumerate(lineage) if group.has_matrix), None)
    # An unknown ancestor's matrix could as well be the camera's.
    return None if depth and not lineage[depth].trust else Placement(trust, depth)


def _is_model_program(program: Any) -> bool:
    return program is pyglet.model.get_default_shader() or program is pyglet.model.get_default_textured_shader()
