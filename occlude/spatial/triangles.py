"""Sorts a mesh's triangles into compact clusters."""

import numpy as np

from .. import tuning
from . import sah
from .types import Boxes, Floats, Integers, Points


def cluster_triangles(points: Points, triangles: Integers, largest: int) -> tuple[Integers, Integers, Boxes]:
    """The (n, 3) indices sorted into clusters, with where each cluster starts and its box."""
    a, b, c = points.take(triangles.T, axis=0)
    boxes = np.empty((6, len(triangles)), points.dtype)  # numpy is several times faster along the long axis
    boxes[:3] = -np.minimum(np.minimum(a, b), c).T
    boxes[3:] = np.maximum(np.maximum(a, b), c).T
    del a, b, c
    whole = boxes.max(axis=1)
    is_even = (boxes[:3] + boxes[3:]).max() <= tuning.EVEN_TRIANGLE_SHARE * (whole[:3] + whole[3:]).max()
    if is_even and len(triangles) < tuning.ALWAYS_SPLIT_TRIANGLES:
        clusters = _halves(boxes[3:] - boxes[:3], np.arange(len(triangles)), -(-len(triangles) // largest))
    else:
        clusters = [
            region[chosen]
            for region in _regions(boxes, largest)
            for chosen in sah.partition(boxes.take(region, axis=1).T.astype(float), largest)
        ]
    order = np.concatenate([np.sort(cluster) for cluster in clusters])
    starts = np.cumsum([0, *map(len, clusters[:-1])])
    cluster_boxes = np.maximum.reduceat(boxes.take(order, axis=1), starts, axis=1).T.astype(float, order="C")
    return triangles.take(order, axis=0), starts, cluster_boxes


def _regions(boxes: Floats, largest: int) -> list[Integers]:
    """The parts of a mesh that are clustered one by one."""
    everything = np.arange(boxes.shape[1])
    if len(everything) <= tuning.HUGE_MESH:
        return [everything]
    return _halves(boxes[3:] - boxes[:3], everything, len(everything) // max(tuning.REGION, 16 * largest) + 1)


def _halves(centres: Floats, numbers: Integers, count: int) -> list[Integers]:
    """`count` equal clusters, by cuts across the longest side. For even triangles that is as good, and quicker."""
    if count == 1:
        return [numbers]
    own = centres.take(numbers, axis=1)
    middle = len(numbers) * (count // 2) // count
    numbers = numbers[own[(own.max(axis=1) - own.min(axis=1)).argmax()].argpartition(middle)]
    return _halves(centres, numbers[:middle], count // 2) + _halves(centres, numbers[middle:], count - count // 2)
