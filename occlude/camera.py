"""A first-person camera, and paths for it to follow."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from pyrr import matrix44

from .spatial.arrays import checked_vector, frozen, numbers
from .spatial.rays import cross
from .spatial.types import Floats, Matrix, Points, Vector

FRAME_RATE = 60


class Camera:
    """Y is up. Angles are in degrees: yaw 0 looks along -Z, positive yaw turns left, positive pitch up."""

    __slots__ = ("_position", "aspect", "far", "fov", "near", "pitch", "yaw")

    def __init__(
        self,
        position: ArrayLike = (0.0, 0.0, 0.0),
        target: ArrayLike | None = None,
        *,
        yaw: float = 0.0,
        pitch: float = 0.0,
        fov: float = 60.0,
        aspect: float = 16 / 9,
        near: float = 0.1,
        far: float = 5000.0,
    ) -> None:
        self.position = position
        self.yaw = yaw
        self.pitch = pitch
        self.fov = fov
        self.aspect = aspect
        self.near = near
        self.far = far
        self._check_lens()
        if target is not None:
            self.look_at(target)

    @property
    def position(self) -> Vector:
        return self._position

    @position.setter
    def position(self, position: ArrayLike) -> None:
        self._position = checked_vector(position, "position")

    @property
    def forward(self) -> Vector:
        yaw = math.radians(self.yaw)
        pitch = math.radians(self.pitch)
        return np.array([-math.sin(yaw) * math.cos(pitch), math.sin(pitch), -math.cos(yaw) * math.cos(pitch)])

    @property
    def right(self) -> Vector:
        yaw = math.radians(self.yaw)
        return np.array([math.cos(yaw), 0.0, -math.sin(yaw)])

    @property
    def view(self) -> Matrix:
        # Not pyrr's look-at, which gives NaN straight down. Its rotations turn the way a view needs.
        yaw = math.radians(self.yaw)
        pitch = math.radians(self.pitch)
        view: Matrix = matrix44.create_from_y_rotation(yaw) @ matrix44.create_from_x_rotation(pitch)
        view[3, :3] = -self._position @ view[:3, :3]
        return view

    @property
    def projection(self) -> Matrix:
        self._check_lens()
        return matrix44.create_perspective_projection(self.fov, self.aspect, self.near, self.far, dtype=float)

    def ray(self, x: float, y: float, size: tuple[float, float]) -> tuple[Vector, Vector]:
        """The origin and unit direction of the ray through a point of a window of that width and height.

        `x` and `y` count from the lower left corner, as in pyglet's mouse events. The ray starts at `position`.
        """
        self._check_lens()
        point = numbers((x, y), "x and y")
        sides = numbers(size, "size")
        if point.shape != (2,):
            raise ValueError(f"x and y must be one number each, not {x!r} and {y!r}")
        if sides.shape != (2,) or sides.min() <= 0:
            raise ValueError(f"size must be a width and a height above 0, not {size!r}")
        across, up = (2 * point / sides - 1) * math.tan(math.radians(self.fov) / 2)
        forward = self.forward
        right = self.right
        direction = forward + across * self.aspect * right + up * np.array(cross(right, forward))
        return self._position.copy(), direction / math.hypot(*direction)

    def look_at(self, target: ArrayLike) -> None:
        x, y, z = checked_vector(target, "target") - self._position
        if not (x or y or z):
            raise ValueError("the camera cannot look at its own position")
        self.pitch = math.degrees(math.atan2(y, math.hypot(x, z)))
        if x or z:
            self.yaw = math.degrees(math.atan2(-x, -z))

    def turn(self, yaw: float, pitch: float) -> None:
        """Turns by these angles, and stops at straight up or down."""
        self.yaw += yaw
        self.pitch = min(max(self.pitch + pitch, -90.0), 90.0)

    def _check_lens(self) -> None:
        if not (0 < self.fov < 180 and self.aspect > 0 and 0 < self.near < self.far < math.inf):
            raise ValueError(
                "a camera needs 0 < fov < 180, aspect > 0 and 0 < near < far, not "
                f"fov={self.fov}, aspect={self.aspect}, near={self.near}, far={self.far}"
            )


@dataclass(frozen=True, eq=False)
class CameraPath:
    """Poses at rising times in seconds, with straight lines between them."""

    times: Floats
    poses: Floats  # (n, 5): x, y, z, yaw, pitch
    fov: float = 60.0
    near: float = 0.1
    far: float = 5000.0

    @classmethod
    def through(cls, points: ArrayLike, speed: float, *, sway: float = 0.0, **lens: float) -> "CameraPath":
        """Walks through `points` facing ahead, and glances up to `sway` degrees to each side."""
        corners = numbers(points, "points")
        reached = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()) / speed
        times = np.union1d(np.arange(0, reached[-1], 0.1), reached)

        def at(moments: Floats) -> Points:
            return np.stack([np.interp(moments, reached, axis) for axis in corners.T], axis=1)

        x, _, z = (at(times + 0.6) - at(times - 0.6)).T  # turns are spread over a second or so
        yaw = np.degrees(np.unwrap(np.arctan2(-x, -z))) + sway * np.sin(times * 0.8)
        return cls(frozen(times), frozen(np.c_[at(times), yaw, np.zeros(len(times))]), **lens)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def speed(self) -> float:
        return float(np.linalg.norm(np.diff(self.poses[:, :3], axis=0), axis=1).sum()) / (self.duration or 1)

    def bursts(self, frames: int, length: int) -> list[Floats]:
        """The times of that many frames at 60 a second: in one stretch if that covers the path, or else in
        stretches of `length` frames that are spread along it."""
        if frames > self.duration * FRAME_RATE:
            return [np.arange(frames) / FRAME_RATE % (self.duration + 1e-6)]
        sizes = [len(part) for part in np.array_split(np.arange(frames), -(-frames // length))]
        return [self.duration * index / len(sizes) + np.arange(size) / FRAME_RATE for index, size in enumerate(sizes)]

    def camera(self, time: float = 0.0, aspect: float = 16 / 9) -> Camera:
        """The camera `time` seconds after the start. It stays at the last pose."""
        *position, yaw, pitch = (float(np.interp(self.times[0] + time, self.times, each)) for each in self.poses.T)
        return Camera(position, yaw=yaw, pitch=pitch, fov=self.fov, aspect=aspect, near=self.near, far=self.far)
