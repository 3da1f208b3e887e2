"""Names for the kinds of array that the code passes around. `n` is the number of things described."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]  # only where the element type really varies
Mask: TypeAlias = NDArray[np.bool_]  # (n,): one yes or no for each
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]  # counts, offsets, and indices into another array
Bytes: TypeAlias = NDArray[np.uint8]  # colours and pixels

Slots: TypeAlias = Integers  # (n,): objects, by their rows in the object table
NodeIds: TypeAlias = Integers  # (n,): nodes of the BVH. A leaf's id is its object's slot
QueryNames: TypeAlias = Integers  # (n,): GL's names of queries; 0 stands for no query

Vector: TypeAlias = Floats  # (3,)
Points: TypeAlias = Floats  # (n, 3)
Box: TypeAlias = Floats  # (6,): (-low, high), as `boxes` explains
Boxes: TypeAlias = Floats  # (n, 6)
Matrix: TypeAlias = Floats  # (4, 4), for row vectors
Matrices: TypeAlias = Floats  # (n, 4, 4), or (n, 4, 3) without the last column
Planes: TypeAlias = Floats  # (n, 4): a point p is inside where (p, 1) . plane >= 0
BoxRows: TypeAlias = Floats  # (n, 7): each row is a linear function of (box, 1)
