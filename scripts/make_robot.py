"""Writes assets/robot.glb: a skinned robot that faces -Z, with the clips Sleep, Walk and Fall."""

import numpy as np
from glb import Glb

from occlude import Mesh
from occlude.shapes import box, cylinder, lathe, merge, place, sphere

STEEL, DARK, BRASS, EYE = (0.78, 0.8, 0.84), (0.22, 0.23, 0.27), (0.9, 0.62, 0.2), (1.0, 0.25, 0.15)
SIDES = {"left": -1, "right": 1}
BEND = 0.16  # metres around an elbow or a knee, over which a limb passes from one joint to the next

# Each joint's parent, and its place at rest.
JOINTS = {"hips": (None, (0, 0.95, 0)), "chest": ("hips", (0, 1.15, 0)), "head": ("chest", (0, 1.58, 0))}
for side, x in SIDES.items():
    JOINTS[f"{side} arm"] = "chest", (0.34 * x, 1.47, 0)
    JOINTS[f"{side} forearm"] = f"{side} arm", (0.34 * x, 1.15, 0)
    JOINTS[f"{side} leg"] = "hips", (0.14 * x, 0.92, 0)
    JOINTS[f"{side} shin"] = f"{side} leg", (0.14 * x, 0.5, 0)
NAMES = list(JOINTS)


def hose(radius: float, bottom: float, top: float) -> Mesh:
    heights = np.linspace(bottom, top, 13)
    return lathe(np.c_[radius * (1 + 0.18 * (np.arange(13) % 2)), heights], 10)


def parts() -> list[tuple[Mesh, np.ndarray, tuple, str, str]]:
    """Each with its upper and lower joint. Those of a rigid part are the same."""
    torso = lathe([(0, 1.12), (0.19, 1.12), (0.28, 1.3), (0.29, 1.48), (0.12, 1.56), (0, 1.56)], 16)
    found = [
        (box((0.4, 0.16, 0.26)), place((0, 0.95, 0)), BRASS, "hips", "hips"),
        (hose(0.13, 1.0, 1.2), place(), DARK, "chest", "hips"),
        (torso, place(scale=(1, 1, 0.75)), STEEL, "chest", "chest"),
        (sphere(0.07, 10), place((0, 1.38, -0.19)), BRASS, "chest", "chest"),
        (box((0.32, 0.26, 0.28)), place((0, 1.73, 0)), STEEL, "head", "head"),
        (cylinder(0.07, 0.12, 10), place((0, 1.57, 0)), DARK, "head", "head"),
        (box((0.26, 0.1, 0.02)), place((0, 1.75, -0.14)), DARK, "head", "head"),
        (cylinder(0.012, 0.16, 6), place((0, 1.93, 0)), DARK, "head", "head"),
        (sphere(0.035, 8), place((0, 2.02, 0)), EYE, "head", "head"),
    ]
    for side, x in SIDES.items():
        arm, forearm, leg, shin = (f"{side} {name}" for name in ("arm", "forearm", "leg", "shin"))
        found += [
            (sphere(0.035, 8), place((0.07 * x, 1.75, -0.15)), EYE, "head", "head"),
            (sphere(0.1, 12), place((0.34 * x, 1.47, 0)), BRASS, arm, arm),
            (hose(0.055, 0.88, 1.45), place((0.34 * x, 0, 0)), DARK, arm, forearm),
            (box((0.13, 0.2, 0.15)), place((0.34 * x, 0.84, 0)), STEEL, forearm, forearm),
            (hose(0.07, 0.12, 0.92), place((0.14 * x, 0, 0)), DARK, leg, shin),
            (box((0.18, 0.16, 0.32)), place((0.14 * x, 0.08, -0.05)), STEEL, shin, shin),
        ]
    return found


def influences(heights: np.ndarray, upper: str, lower: str) -> tuple[np.ndarray, np.ndarray]:
    bend = JOINTS[lower if JOINTS[lower][0] == upper else upper][1][1]
    share = np.clip((heights - bend) / BEND + 0.5, 0, 1) if upper != lower else np.ones(len(heights))
    weights = np.c_[share, 1 - share, np.zeros((len(share), 2))]
    return np.where(weights > 0, [NAMES.index(upper), NAMES.index(lower), 0, 0], 0), weights


def nods(degrees: np.ndarray) -> np.ndarray:
    """Quaternions about X. A positive angle swings a hanging limb forwards."""
    half = np.radians(degrees) / 2
    return np.c_[np.sin(half), np.zeros((len(half), 2)), np.cos(half)]


def sleep(phase: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    breath = np.sin(2 * np.pi * phase)
    arms = {f"{side} arm": 22 + 3 * breath for side in SIDES}
    return {"chest": -22 - 3 * breath, "head": -35 - 4 * breath} | arms, 0.95 + 0 * phase


def walk(phase: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    angles = {"chest": -6 + 0 * phase}
    for side, x in SIDES.items():
        swing, lift = x * np.sin(2 * np.pi * phase), x * np.cos(2 * np.pi * phase)
        angles |= {f"{side} leg": 8 + 28 * swing, f"{side} shin": -8 - 45 * np.maximum(lift, 0)}
        angles |= {f"{side} arm": 55 - 20 * swing, f"{side} forearm": 35 + 10 * swing}
    return angles, 0.92 + 0.03 * np.cos(4 * np.pi * phase)


def fall(phase: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    down, flail = phase**2, np.sin(np.pi * phase)
    angles = {"hips": 88 * down, "head": -25 * flail}
    for side, x in SIDES.items():
        angles |= {f"{side} arm": 90 * flail + 80 * (x + 1) * down, f"{side} leg": 20 * (x + 1) * flail}
    return angles, 0.95 - 0.75 * down


def main() -> None:
    file = Glb()
    pieces = parts()
    mesh = merge([(mesh, transform, color) for mesh, transform, color, *_ in pieces])
    found = [influences(part.positions[:, 1] + at[3, 1], upper, lower) for part, at, _, upper, lower in pieces]
    joints, weights = (np.concatenate(column) for column in zip(*found, strict=True))
    body = file.mesh("body", mesh, file.add("materials"), JOINTS_0=np.uint8(joints), WEIGHTS_0=np.float32(weights))

    for name, (parent, spot) in JOINTS.items():
        children = [NAMES.index(child) for child in NAMES if JOINTS[child][0] == name]
        offset = np.subtract(spot, JOINTS[parent][1] if parent else 0.0).round(6).tolist()
        file.add("nodes", name=name, translation=offset, **({"children": children} if children else {}))
    binds = file.accessor(np.float32([place(np.negative(spot)) for _, spot in JOINTS.values()]))
    skin = file.add("skins", joints=list(range(len(JOINTS))), inverseBindMatrices=binds)
    robot = file.add("nodes", name="robot", children=[0, file.add("nodes", name="body", mesh=body, skin=skin)])

    phase = np.linspace(0, 1, 17)
    for name, pose, seconds in (("Sleep", sleep, 3.0), ("Walk", walk, 1.1), ("Fall", fall, 0.7)):
        angles, height = pose(phase)
        channels = {(NAMES.index(joint), "rotation"): nods(degrees) for joint, degrees in angles.items()}
        file.animation(name, phase * seconds, channels | {(0, "translation"): np.outer(height, (0, 1, 0))})
    file.save("robot.glb", [robot])


if __name__ == "__main__":
    main()
