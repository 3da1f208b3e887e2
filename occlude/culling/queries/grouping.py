"""Puts closed nodes into groups that share a query, and the groups into waves. No GL here."""

from typing import NamedTuple

import numpy as np

from ... import tuning
from ...spatial.arrays import run_starts
from ...spatial.bvh import Bvh
from ...spatial.types import Floats, Integers, Mask, NodeIds
from ..frustum import FrustumHits


class Wave(NamedTuple):
    """Groups that are queried together, and then drawn under their predicates before the next wave is queried."""

    nodes: NodeIds  # in the order of their groups
    group: Integers  # for each node
    starts: Integers  # for each group, its first node


def split_into_waves(bvh: Bvh, closed: FrustumHits, is_unknown: Mask, occluders_first: bool) -> list[Integers]:
    """Indices into `closed`, for each wave.

    What one wave draws hides what the next would let through. So walls go before props, or a new
    line of sight would pass every box along it. Many unknown nodes go from near to far.
    """
    parts = [np.arange(len(closed.nodes))]
    if occluders_first:
        occludes = bvh.are_occluders(closed.nodes)
        parts = [occludes.nonzero()[0], (~occludes).nonzero()[0]]
    waves = []
    for part in parts:
        unknown = int(np.count_nonzero(is_unknown[part]))
        if unknown < 2 * tuning.FIRST_WAVE:
            waves.append(part)
            continue
        near_to_far = part[closed.depth[part].argsort()]
        sizes = tuning.FIRST_WAVE * tuning.WAVE_GROWTH ** np.arange(unknown.bit_length())
        waves += np.split(near_to_far, is_unknown[near_to_far].cumsum().searchsorted(sizes[sizes <= unknown // 2]))
    return [wave for wave in waves if len(wave)]


def group(bvh: Bvh, nodes: NodeIds, price: Floats, age: Integers, most_groups: int) -> Wave:
    """Groups nodes so that a query saved is worth the risk of the whole group passing.

    `price` is the price of drawing each node, in queries. `age` is how many frames it has been hidden,
    and 0 if it is unknown: only a query of its own can show that such a node is the visible one.

    A group wastes about (sum of chances to appear) x (sum of prices). For alike nodes that is the
    square of the sum of sqrt(chance x price), which makes the latter a weight that can be added up.
    """
    age = np.minimum(age, tuning.MATURE_AGE)
    weight = np.sqrt(price * tuning.FIRST_CHANCE / np.maximum(age, 1))
    # Nodes are alike if they are within a factor of four in this product.
    likeness = np.frexp(age * (price + 1))[1].astype(np.int64) >> 1
    alone = (age == 0) | (weight >= 1)
    weight[alone] = 1
    likeness[alone] = 0
    order = ((likeness << 32) + bvh.start[nodes]).argsort()
    weight = weight[order]
    running = weight.cumsum() - weight
    if running[-1] >= most_groups:
        running *= (most_groups - 0.5) / running[-1]
    numbers = running.astype(np.intp)
    return Wave(nodes[order], numbers, run_starts(numbers))
