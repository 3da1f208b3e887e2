"""Writes assets/keep.glb: the level of demos/sleepers.py. Each door has a clip that raises it."""

import numpy as np
from glb import Glb

from occlude import Mesh
from occlude.levels import props
from occlude.shapes import box, lathe, merge, place

# A cell is 2 m: # wall, D door, G grate, o pillar, c crates, t tree, p platform, s sleeper, @ start.
MAP = [
    "###################",
    "#c s  #t s  #   sc#",
    "# o o D     G o o #",
    "#     #  s  D     #",
    "#G#D#####G#####D###",
    "#    c#t o c#p    #",
    "#s    D  s  D  o s#",
    "#t    #s   s#    t#",
    "###D####GDG####G###",
    "#   s #c   t#  s  #",
    "# o   G     D   o #",
    "#p    Do @ p#c    #",
    "###################",
]
CONTENTS = {
    "#": ["wall"],
    "D": ["floor", "lintel"],
    "G": ["floor", "lintel", "grate"],
    "o": ["floor", "pillar"],
    "c": ["floor", "crates"],
    "t": ["floor", "tree"],
    "p": ["floor", "platform"],
}
HEIGHT, WHITE = 3.5, (1, 1, 1)
SIZE = 64  # of a texture
ROWS, COLUMNS = np.indices((SIZE, SIZE))


def masonry(rng: np.random.Generator, color: tuple, width: int, height: int) -> np.ndarray:
    row = ROWS // height
    along = (COLUMNS + row % 2 * width // 2) % SIZE
    shade = rng.uniform(0.82, 1, (SIZE, SIZE))[row, along // width] * rng.choice([0.94, 0.97, 1], (SIZE, SIZE))
    shade[(ROWS % height == 0) | (along % width == 0)] = 0.6
    return np.uint8(shade[..., None] * color)


def planks(rng: np.random.Generator) -> np.ndarray:
    shade = rng.uniform(0.8, 1, SIZE)[COLUMNS // 8] * rng.uniform(0.9, 1, SIZE)[COLUMNS]
    shade[COLUMNS % 8 == 0] = 0.55
    pixels = shade[..., None] * (190, 128, 76)
    pixels[(ROWS + 20) % 32 < 4] = 70, 68, 72
    return np.uint8(pixels)


def grate() -> np.ndarray:
    is_bar = ((COLUMNS + 1) % 8 < 2) | ((ROWS + 1) % 16 < 2)
    return np.uint8(is_bar[..., None] * (60, 58, 64, 255))


def blocks(*sizes_and_places: tuple, tile: float | None = 2.0) -> Mesh:
    return merge([(box(size, tile=tile), place(spot), WHITE) for size, spot in sizes_and_places])


def models(file: Glb, rng: np.random.Generator) -> dict[str, int]:
    plain = file.add("materials")
    stone = file.textured_material(masonry(rng, (232, 208, 176), 16, 8))
    paving = file.textured_material(masonry(rng, (178, 176, 170), 32, 16))
    wood = file.textured_material(planks(rng))
    iron = file.textured_material(grate(), alphaMode="MASK")
    shaft = [(0, 0), (0.55, 0), (0.55, 0.3), (0.36, 0.45), (0.3, 2.9), (0.5, 3.2), (0.5, 3.3), (0, 3.3)]
    merlons = [((0.6, 0.5, 0.6), (x, HEIGHT + 0.25, z)) for x in (-0.5, 0.5) for z in (-0.7, 0.7)]
    steps = [((2 - 0.5 * step, 0.2, 2 - 0.5 * step), (0, 0.1 + 0.2 * step, 0)) for step in range(3)]
    made = {
        "floor": (blocks(((2, 0.2, 2), (0, -0.1, 0))), paving),
        "wall": (blocks(((2, HEIGHT, 2), (0, HEIGHT / 2, 0)), *merlons), stone),
        "lintel": (blocks(((2, 0.75, 1.2), (0, HEIGHT - 0.375, 0))), stone),
        "door": (blocks(((2, 2.8, 0.2), (0, 1.4, 0))), wood),
        "grate": (blocks(((2, 2.8, 0.02), (0, 1.4, 0))), iron),
        "crates": (blocks((1.1, (0, 0.55, 0)), (0.7, (0.1, 1.45, 0.1)), tile=None), wood),
        "platform": (blocks(*steps), stone),
        "pillar": (merge([(lathe(shaft, 24), place(), (0.93, 0.9, 0.84))]), plain),
        "tree": (props.tree(rng), plain),
    }
    return {name: file.mesh(name, mesh, material, TEXCOORD_0=mesh.uvs) for name, (mesh, material) in made.items()}


def main() -> None:
    file = Glb()
    meshes = models(file, np.random.default_rng(0))
    roots = []
    for z, row in enumerate(MAP):
        for x, cell in enumerate(row):
            is_in_side_wall = cell in "DG" and row[x - 1] not in "#GD"
            spot = place((2 * x, 0, 2 * z), yaw=90 if is_in_side_wall else 0)
            roots += [file.node(name, spot, mesh=meshes[name]) for name in CONTENTS.get(cell, ["floor"])]
            if cell in "s@":
                roots.append(file.node("sleeper" if cell == "s" else "start", spot))
            if cell == "D":
                door = file.add("nodes", name="door", mesh=meshes["door"])
                roots.append(file.node("doorway", spot, children=[door]))
                file.animation(f"Raise {x} {z}", [0, 0.6], {(door, "translation"): [(0, 0, 0), (0, 2.6, 0)]})
    file.save("keep.glb", roots)


if __name__ == "__main__":
    main()
