"""Writes assets/village.glb: walled yards with houses, trees and a glasshouse."""

import numpy as np
from glb import Glb

from occlude import Mesh
from occlude.levels import props
from occlude.shapes import box, lathe, merge, place

YARD, YARDS = 16, 5


def wall() -> Mesh:
    halves = [(box((6.8, 3, 0.4)), place((x, 1.5, 0)), (0.85, 0.78, 0.66)) for x in (-4.6, 4.6)]
    return merge([*halves, (box((YARD, 0.3, 0.6)), place((0, 3.15, 0)), (0.7, 0.38, 0.28))])


def hut() -> Mesh:
    roof = lathe([(0, 2.8), (3.2, 2.8), (3.2, 2.8), (0, 5)], 12)
    body = lathe([(2.5, 0), (2.5, 2.8)], 24)
    door = (box((1.1, 2.1, 0.3)), place((0, 1.05, 2.4)), props.WOOD)
    return merge([(body, place(), (0.96, 0.93, 0.85)), (roof, place(), (0.75, 0.35, 0.25)), door])


def layout(rng: np.random.Generator) -> list[tuple[str, list[tuple[str, np.ndarray]], np.ndarray]]:
    """Each yard's name, contents and place."""
    yards = []
    for x, z in np.ndindex(YARDS, YARDS):
        contents = [("ground", place((0, -0.1, 0))), ("wall", place((0, 0, -8))), ("wall", place((-8, 0, 0), yaw=90))]
        contents += [("hut", place((4.3, 0, -4.3), yaw=-45)), ("tree", place((-4.5, 0, 4.5), yaw=rng.uniform(0, 360)))]
        contents += [("bench", place((-4, 0, -7.2))), ("lamp", place((-7, 0, -7))), ("glass", place((4.5, 1, 4.5)))]
        contents += [("vase", place((4.5 + dx, 0, 4.5 + dz))) for dx in (-0.7, 0.7) for dz in (-0.7, 0.7)]
        yards.append((f"yard {x} {z}", contents, place((x * YARD, 0, z * YARD))))
    return yards


def main() -> None:
    rng = np.random.default_rng(0)
    meshes = {
        "ground": merge([(box((YARD, 0.2, YARD)), place(), (0.5, 0.66, 0.36))]),
        "wall": wall(),
        "hut": hut(),
        "tree": props.tree(rng),
        "bench": props.bench(),
        "lamp": props.lamp(),
        "vase": merge([(props.vase(rng), place(), (0.25, 0.4, 0.85))]),
        "glass": merge([(box((3, 2, 3)), place(), (0.8, 0.95, 1.0, 0.3))]),
    }
    file = Glb()
    opaque, blended = file.add("materials"), file.add("materials", alphaMode="BLEND")
    numbers = {name: file.mesh(name, mesh, blended if name == "glass" else opaque) for name, mesh in meshes.items()}
    roots = [
        file.node(name, matrix, children=[file.node(kind, spot, mesh=numbers[kind]) for kind, spot in contents])
        for name, contents, matrix in layout(rng)
    ]
    file.save("village.glb", roots)


if __name__ == "__main__":
    main()
