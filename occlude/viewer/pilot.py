"""Where the viewer looks from: flying, orbiting, the file's cameras, and paths played and recorded."""

import numpy as np

from ..camera import CameraPath
from ..levels import Level
from ..pyglet.controls import FlyControls
from ..pyglet.orbit import OrbitControls
from ..scene.viewpoint import Viewpoint
from ..spatial.types import Matrix


class Pilot:
    """Moves the viewer's camera: by hand, along a path, or to one of the file's cameras."""

    def __init__(self, level: Level, start: tuple[float, ...] | None = None) -> None:
        self._level = level
        self.camera = level.path.camera()
        if start:
            *self.camera.position, self.camera.yaw, self.camera.pitch = start
        low, high = level.scene.bounds
        to_centre = (low + high) / 2 - self.camera.position
        speed = 1.5 * level.path.speed or float(np.linalg.norm(high - low)) / 10 or 1.0
        # A path that starts by facing the middle from outside circles a model.
        self.orbiting = bool(
            to_centre @ self.camera.forward > max(0.999 * np.linalg.norm(to_centre), (high - low).max() / 2)
        )
        distance = float(np.linalg.norm(to_centre)) if self.orbiting else 3 * speed
        self.fly = FlyControls(self.camera, distance / 2 if self.orbiting else speed)
        self.orbit = OrbitControls(self.camera, distance)
        self.viewpoint: Viewpoint | None = None  # it is looked through until the camera moves
        self.playing: float | None = None
        self._viewpoints_used = 0
        self._pose_taken: tuple[float, ...] = ()
        self._keys: list[tuple[float, ...]] = []
        self._home = self._pose

    @property
    def recording(self) -> bool:
        return bool(self._keys)

    @property
    def dragged(self) -> FlyControls | OrbitControls:
        """Whichever the mouse moves."""
        return self.orbit if self.orbiting else self.fly

    def matrices(self, aspect: float) -> tuple[Matrix, Matrix]:
        self.camera.aspect = aspect
        if self.viewpoint:
            return self.viewpoint.view, self.viewpoint.projection(aspect)
        return self.camera.view, self.camera.projection

    def advance(self, dt: float) -> None:
        self.fly.update(dt)
        if self._keys:  # a path holds the fly camera's lens, so that is what must be on screen
            self.viewpoint = None
        if self._pose != self._pose_taken:
            self.viewpoint = self.playing = None
        if self.playing is not None:
            self.playing = (self.playing + dt) % (self._level.path.duration + 1e-6)
            self._follow_path(self.playing)
        if self._keys and dt > 0:
            self._keys.append((self._keys[-1][0] + dt, *self._pose))

    def go_home(self) -> None:
        self.viewpoint = self.playing = None
        *self.camera.position, self.camera.yaw, self.camera.pitch = self._home

    def toggle_playing(self) -> None:
        self.viewpoint = None
        self.playing = 0.0 if self.playing is None else None
        self._pose_taken = self._pose

    def next_viewpoint(self) -> Viewpoint | None:
        if cameras := self._level.scene.cameras:
            self.viewpoint = cameras[self._viewpoints_used % len(cameras)]
            self.playing = None
            self._viewpoints_used += 1
            world = self.viewpoint.node.world_transform
            self.camera.position = world[3, :3]
            self.camera.look_at(world[3, :3] - world[2, :3])
            self._pose_taken = self._pose
        return self.viewpoint

    def toggle_recording(self) -> CameraPath | None:
        """Returns the path when a recording ends."""
        keys = np.array(self._keys)
        self._keys = [] if self._keys else [(0.0, *self._pose)]
        return (
            CameraPath(keys[:, 0], keys[:, 1:], self.camera.fov, self.camera.near, self.camera.far)
            if len(keys)
            else None
        )

    @property
    def _pose(self) -> tuple[float, ...]:
        return (*self.camera.position.tolist(), self.camera.yaw, self.camera.pitch)

    def _follow_path(self, time: float) -> None:
        there = self._level.path.camera(time)
        self.camera.position = there.position
        self.camera.yaw = there.yaw
        self.camera.pitch = there.pitch
        self._pose_taken = self._pose
