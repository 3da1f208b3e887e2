"""Which boxes the near plane may cut. Such a box is never queried, and its objects are drawn.

A query draws a box's front faces. Where the near plane has clipped them away, it passes no sample,
although what is inside the box may be in plain view. That can only happen on the part of the near
plane that is on screen: the near window. A ray from the window to a box that stays clear of the
window enters the box by a front face that is not clipped.
"""

import numpy as np

from ..spatial.lens import Lens
from ..spatial.matrices import inverse
from ..spatial.types import Box, BoxRows, Floats, Points

_SCREEN_CORNERS = np.array([[-1, -1, 0, 1], [1, -1, 0, 1], [-1, 1, 0, 1], [1, 1, 0, 1]], float)
_EVERYWHERE = 1e30


def near_window(lens: Lens, slack: Floats) -> Points | None:
    """The eight eye-space corners of the near window, made as thick as rounding can move it.

    It is None if the window has no end, as an oblique near plane's may not.
    """
    x, y, _, w = lens.projection.T
    in_front = [x, y, lens.near + slack, w]
    behind = [x, y, lens.near - 2 * slack, w]  # once for rounding, and once because boxes are moved nearer
    to_clip = np.array([in_front, behind]).transpose(0, 2, 1)
    corners = (_SCREEN_CORNERS @ inverse(to_clip, "projection")).reshape(8, 4)
    return corners[:, :3] / corners[:, 3:] if corners[:, 3].min() > 0 else None


def window_box(window: Points | None, from_eye: Floats) -> Box:
    """The camera-relative box around the near window."""
    if window is None:
        return np.full(6, _EVERYWHERE)
    corners = window @ from_eye
    return np.concatenate([-corners, corners], axis=1).max(axis=0)


def overlap_rows(window: Box) -> BoxRows:
    """Six rows that are all at least 0 for a box that overlaps the window's box.

    Two boxes overlap where, on each axis, the high side of each is past the low side of the other.
    """
    rows = np.eye(6, 7)
    rows[:3, 6] = window[3:]
    rows[3:, 6] = window[:3]
    return rows
