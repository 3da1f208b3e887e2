"""Casts rays at a scene: checks them, traces them, and says what they hit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..spatial.arrays import checked_vector, numbers, run_starts
from ..spatial.rays import cross, dot
from ..spatial.types import Array, Floats, Integers, Points, Slots
from .content import checked_layers
from .hits import Hit, Hits
from .instance_numbers import NO_INSTANCE, instance_numbers
from .node_table import NodeTable
from .states import is_mirrored
from .surfaces import turns_of
from .tracing import Trace

RAYS_PER_TRACE = 16384  # It bounds the memory that a call takes.


def raycast(table: NodeTable, origin: ArrayLike, direction: ArrayLike, max_distance: float, layers: int) -> Hit | None:
    return pick(table, origin, direction, max_distance, layers)[0]


def pick(
    table: NodeTable, origin: ArrayLike, direction: ArrayLike, max_distance: float, layers: int
) -> tuple[Hit | None, int]:
    """For the library's tools: the hit, and its object's slot, or 0."""
    origins = checked_vector(origin, "origin")[None]
    directions = _unit(checked_vector(direction, "direction")[None], "direction")
    reach = _reach(max_distance, 1)
    layers = checked_layers(layers)
    with table.lock, np.errstate(all="ignore"):
        table.update()
        trace = Trace(table.objects, origins, directions, reach, layers)
        trace.run()
        if not (slot := trace.slots.item()):
            return None, 0
        row = table.objects.owner.item(slot)
        instance = instance_numbers(table, row, trace.slots).item()
        distance = reach.item()
        sides = (trace.corners[0, 1:] - trace.corners[0, 0]) @ turns_of(table.objects, slot).T
        side, other_side = sides.tolist()
        normal, is_front = _facing_normals(table, slot, side, other_side, directions[0].tolist())
        node = table.as_drawn(row)[0]
    point = origins[0] + distance * directions[0]
    return Hit(node, None if instance == NO_INSTANCE else instance, point, normal, distance, bool(is_front)), slot


def raycast_many(
    table: NodeTable, origins: ArrayLike, directions: ArrayLike, max_distance: ArrayLike, layers: int
) -> Hits:
    origins, directions = _checked_rays(origins, directions)
    count = len(origins)
    reach = _reach(max_distance, count)
    layers = checked_layers(layers)
    slots = np.zeros(count, np.intp)
    normals = np.full((count, 3), np.nan)
    is_front = np.zeros(count, bool)
    with table.lock, np.errstate(all="ignore"):
        table.update()
        for first in range(0, count, RAYS_PER_TRACE):
            part = slice(first, first + RAYS_PER_TRACE)
            trace = Trace(table.objects, origins[part], directions[part], reach[part], layers)
            trace.run()
            slots[part] = trace.slots
            sides = (trace.corners[:, 1:] - trace.corners[:, :1]) @ turns_of(table.objects, trace.slots).swapaxes(1, 2)
            side, other_side = sides.transpose(1, 2, 0)
            facing, is_front[part] = _facing_normals(table, trace.slots, side, other_side, trace.directions.T)
            normals[part] = facing.T
        nodes, instances = _owners(table, slots)
    is_miss = slots == 0
    normals[is_miss] = reach[is_miss] = np.nan
    points = origins + reach[:, None] * directions
    reach[is_miss] = np.inf
    return Hits(~is_miss, nodes, instances, points, normals, reach, is_front & ~is_miss)


def _facing_normals(table: NodeTable, slots: Any, side: Any, other_side: Any, direction: Any) -> tuple[Floats, Any]:
    """With whether each is the front's. It takes one triangle's sides as three numbers each, or (3, n).

    A triangle that its transform has left no area faces the ray.
    """
    normal = cross(side, other_side)
    approach = dot(normal, direction)
    facing = np.divide(normal, np.copysign(dot(normal, normal) ** 0.5, -approach))
    is_front = (approach < 0) != is_mirrored(table.objects.state[slots])
    return np.where(approach == 0, np.negative(direction), facing) + 0.0, is_front  # the sum leaves no -0.0


def _owners(table: NodeTable, slots: Slots) -> tuple[Array, Integers]:
    """The node and the instance of each."""
    nodes = np.full(len(slots), None)
    instances = np.full(len(slots), NO_INSTANCE)
    hits = slots.nonzero()[0]
    hits = hits[table.objects.owner[slots[hits]].argsort()]
    rows = table.objects.owner[slots[hits]]
    starts = run_starts(rows)
    for row, start, end in zip(rows[starts].tolist(), starts.tolist(), [*starts[1:].tolist(), None], strict=False):
        own = hits[start:end]
        nodes[own] = table.as_drawn(row)[0]
        if row in table.crowds:
            instances[own] = instance_numbers(table, row, slots[own])
    return nodes, instances


def _checked_rays(origins: ArrayLike, directions: ArrayLike) -> tuple[Points, Points]:
    starts = _rows(origins, "origins")
    ways = _unit(_rows(directions, "directions"), "directions[{}]")
    if len(starts) != len(ways) and 1 not in (len(starts), len(ways)):
        raise ValueError(f"there are {len(starts)} origins but {len(ways)} directions")
    starts, ways = np.broadcast_arrays(starts, ways)
    return np.ascontiguousarray(starts), np.ascontiguousarray(ways)


def _rows(value: ArrayLike, what: str) -> Points:
    rows = numbers(value, what)
    if rows.shape[1:] != (3,) and rows.shape not in ((3,), (0,)):
        raise ValueError(f"{what} must have the shape (n, 3), or be three numbers, not of shape {rows.shape}")
    return rows.reshape(-1, 3)


def _unit(directions: Points, what: str) -> Points:
    x, y, z = directions.T
    lengths = np.hypot(np.hypot(x, y), z)  # squares could leave the range of floats
    if not lengths.all():
        raise ValueError(f"{what.format(lengths.argmin())} must not be zero")
    return directions / lengths[:, None]


def _reach(max_distance: ArrayLike, count: int) -> Floats:
    given = np.asarray(max_distance)
    if given.dtype.kind not in "iuf" or not (given >= 0).all():
        raise ValueError(f"max_distance must be 0 or more, not {max_distance!r}")
    if given.shape not in ((), (count,)):
        raise ValueError(f"max_distance must be one number, or one for each ray, not of shape {given.shape}")
    return np.full(count, given, float)
