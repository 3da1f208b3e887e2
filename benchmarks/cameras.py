"""The workloads' projection and camera paths. Matrices are row-vector, like pyrr's."""

import numpy as np

SIZE = (1280, 720)
FOV, NEAR, FAR = 60.0, 0.3, 6000.0
FRAMES, WARM_UP = 60, 10


def look_at(eye, target) -> np.ndarray:
    eye = np.asarray(eye, float)
    forward = (target - eye) / np.linalg.norm(target - eye)
    right = np.cross(forward, [0, 1, 0])
    right /= np.linalg.norm(right)
    view = np.eye(4)
    view[:3, :3] = np.c_[right, np.cross(right, forward), -forward]
    view[3, :3] = -eye @ view[:3, :3]
    return view


def perspective(size=SIZE, near=NEAR, far=FAR) -> np.ndarray:
    focal = 1 / np.tan(np.radians(FOV) / 2)
    projection = np.diag([focal * size[1] / size[0], focal, (far + near) / (near - far), 0])
    projection[2, 3], projection[3, 2] = -1, 2 * far * near / (near - far)
    return projection


def facing(eye, yaw: float, rise: float = 0.0) -> np.ndarray:
    """Yaw 0 looks along +z."""
    return look_at(eye, np.add(eye, [np.sin(yaw), rise, np.cos(yaw)]))


def walk(start, step: float, sweep: float, ground=lambda x, z: 0.0, rise: float = 0.0) -> list[np.ndarray]:
    """Views that move along +z, over the `ground`, while the head turns."""
    eyes = [np.add(start, [0, 0, frame * step]) for frame in range(FRAMES)]
    return [facing((x, y + ground(x, z), z), sweep * np.sin(frame / 25), rise) for frame, (x, y, z) in enumerate(eyes)]
