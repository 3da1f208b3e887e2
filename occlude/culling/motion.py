"""How the camera moves from frame to frame, and whether it has cut to another place."""

import math

from .. import tuning
from ..spatial.view import View


class CameraMotion:
    """Follows one view's camera. Only speed depends on it: a cut that goes unnoticed is still drawn exactly."""

    def __init__(self) -> None:
        self.step = 0.0  # the distance since the last frame
        self.turn = 0.0  # the angle since the last frame, in radians
        self.speed = 0.0  # the largest recent step before this one, fading
        self.has_changed = True  # whether the view differs at all from the last one
        self._last: View | None = None

    def follow(self, view: View) -> None:
        last = self._last or view
        self.has_changed = last is view or last.lens is not view.lens or last.matrix.tobytes() != view.matrix.tobytes()
        self._last = view
        # A step far beyond the speed may be a cut, so it raises the speed only by a bounded factor.
        counted_step = min(self.step, tuning.CUT_SPEED_RATIO * self.speed) if self.speed else self.step
        self.speed = max(counted_step, self.speed * tuning.SPEED_MEMORY)
        self.step = math.dist(last.origin.tolist(), view.origin.tolist())
        self.turn = 2 * math.asin(min(math.dist(last.forward.tolist(), view.forward.tolist()) / 2, 1))

    def is_cut(self, least_step: float) -> bool:
        """Whether the camera has jumped: by far more than it has been moving, and by more than `least_step`."""
        return self.step > max(tuning.CUT_SPEED_RATIO * self.speed, least_step)
