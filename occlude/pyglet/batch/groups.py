"""What can be known about pyglet's groups: where they put vertices, and what state they set."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import pyglet
from pyglet.graphics import Group, ShaderGroup, TextureGroup
from pyglet.graphics.shader import ShaderProgram
from pyglet.model import MaterialGroup, TexturedMaterialGroup

from ...gl.host_state import HostState

Chain = tuple[Any, ...]  # a group's ancestors and itself, outermost first


_MODEL_METHODS = {MaterialGroup.set_state, TexturedMaterialGroup.set_state}
_STOCK_METHODS = _MODEL_METHODS | {
    method for kind in (Group, ShaderGroup, TextureGroup) for method in (kind.set_state, kind.unset_state)
}


class Treatment(IntEnum):
    """How far a draw may be culled, from least to most."""

    ALWAYS = 0  # it is always drawn
    IN_ORDER = 1  # it may be left out, but not moved
    OPAQUE = 2  # it may be left out or moved


class Trust(NamedTuple):
    """A promise that vertices end up at projection x view x matrix x position."""

    positions: tuple[str, ...] = ("position", "POSITION")  # the first of these attributes that there is
    margin: float = 0.0
    opaque: bool = False


class Placement(NamedTuple):
    """Where a domain's vertices end up."""

    trust: Trust
    matrix_group: Any  # the group whose `matrix` applies, or None


def is_stock(group: Any) -> bool:
    """Whether it only binds a program, a texture and a model matrix, by pyglet's own code."""
    methods = (getattr(method, "__func__", None) for method in (group.set_state, group.unset_state))
    return all(method in _STOCK_METHODS for method in methods)


def _is_model(group: Any) -> bool:
    return is_stock(group) and type(group).set_state in _MODEL_METHODS


class Placements:
    """Finds out where a chain of groups puts its vertices."""

    def __init__(self, trusted: Mapping[Any, Trust]) -> None:
        self._trusted = dict(trusted)
        self._model_programs = (pyglet.model.get_default_shader(), pyglet.model.get_default_textured_shader())
        self._plain_program = pyglet.graphics.get_default_shader()

    def trust_in(self, group: Any) -> Trust | None:
        keys = (group, *type(group).__mro__, program_of(group)) if self._trusted else ()
        return next((self._trusted[key] for key in keys if key in self._trusted), None)

    def is_plain_model(self, chain: Chain) -> bool:
        return len(chain) == 1 and _is_model(chain[0]) and chain[0].program in self._model_programs

    def of(self, chain: Chain, has_bounds: bool) -> Placement | None:
        all_stock = True
        for group in reversed(chain):
            program = program_of(group)
            trust = self.trust_in(group)
            all_stock = all_stock and is_stock(group)
            if all_stock and program in self._model_programs and _is_model(group):
                return Placement(trust or Trust(), group)
            if trust:
                return self._with_matrix(chain, trust)
            if all_stock and program is self._plain_program:
                return Placement(Trust(), None)
            if program is not None:
                break
        return self._with_matrix(chain, Trust(positions=())) if has_bounds else None

    def _with_matrix(self, chain: Chain, trust: Trust) -> Placement | None:
        owner = next((group for group in reversed(chain) if hasattr(group, "matrix")), chain[-1])
        # An unknown ancestor's matrix could as well be the camera's.
        return Placement(trust, owner) if owner is chain[-1] or self.trust_in(owner) else None


def program_of(group: Any) -> Any:
    """Its `program`, or else the only ShaderProgram among its attributes."""
    if hasattr(group, "program"):
        return group.program if isinstance(group.program, ShaderProgram) else None
    programs = [value for value in getattr(group, "__dict__", {}).values() if isinstance(value, ShaderProgram)]
    return programs[0] if len(programs) == 1 else None


def binds_texture(group: Any) -> bool:
    return type(group).set_state is TexturedMaterialGroup.set_state


class Cursor:
    """Sets and unsets groups as a Batch would on its way from one to the next."""

    def __init__(self) -> None:
        self._chain: Chain = ()

    def move_to(self, chain: Chain) -> None:
        while any(old is not new for old, new in zip(self._chain, (*chain, None), strict=False)):
            *rest, last = self._chain
            self._chain = tuple(rest)
            last.unset_state()
        for group in chain[len(self._chain) :]:
            group.set_state()
            self._chain += (group,)


def treatment_of(state: HostState, around: HostState, promised_opaque: bool) -> Treatment:
    """For a draw in `state`, when the query boxes are drawn in the state `around` it."""
    if state.destination != around.destination or not (state.tests_greater or state.tests_less):
        return Treatment.ALWAYS
    return Treatment.OPAQUE if state.replaces and (promised_opaque or not state.blends) else Treatment.IN_ORDER
