"""A flaw in one part of an OBJ, MTL, PLY or STL file costs only that part."""

import struct

import pytest
from test_mesh_files import SQUARE, U_SHAPE, ascii_ply, ascii_stl, binary_stl

import occlude

OBJ = SQUARE + "vt 0 0\nvn 0 0 1\nf 1 2 3\n"
FACET = binary_stl(1)[84:]
NAN_FACET = FACET[:12] + struct.pack("<f", float("nan")) + FACET[16:]
PLY = ascii_ply(U_SHAPE, [(0, 1, 2), (0, 1, 3)])
pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("name", "content", "triangles", "message"),
    [
        ("a.obj", OBJ + "f 1 2", 1, "face on line 8 is left out: it has fewer than 3"),
        ("a.obj", OBJ + "f\n" * 9, 1, r"line 8 \(also 9, 10, 11, 12 and 4 more\)"),
        (
            "a.obj",
            OBJ + "f 1 2 5\nf 0 1 2\nf -5 1 2\nf 1 2 x\nf 1 2 99999999999",
            1,
            r"8 \(also 9, 10, 11, 12\).*index",
        ),
        ("a.obj", OBJ + "v -1.#IND00 0 0\nv 2 0 0\nf 1 2 5\nf 1 6 3", 2, "vertex on line 8"),
        ("a.obj", OBJ + "v 0 0 1.#INF\nf 1 2 5", 1, "vertex on line 8"),
        ("a.obj", OBJ + "v 3.402823e38 0 0\nf 1 2 5", 1, "vertex on line 8"),
        ("a.obj", OBJ + "v 1 2\nf 1 2 5", 1, "vertex on line 8"),
        ("a.obj", OBJ + "f 1/2 2/1 3/1", 2, "UV on line 8"),
        ("a.obj", OBJ + "f 1//1 2//7 3//1", 2, "normal on line 8"),
        ("a.obj", OBJ + "l 1", 1, "polyline on line 8"),
        ("a.obj", OBJ + "f1 3 4", 1, "statement on line 8"),
        ("a.obj", OBJ + "cstype bezier\nsurf 0 1 0 1 1 2 3 4\nend", 1, "free-form"),
        ("a.ply", ascii_ply(U_SHAPE, [(0, 1), (0, 1, 2)]), 1, "face 0 .* fewer than 3"),
        ("a.ply", ascii_ply(U_SHAPE, [(0, 1, 2), (0, 1, 8), (-1, 1, 2)]), 1, r"face 1 \(also 2\).*out of range"),
        ("a.ply", PLY.replace("2 3 0", "-1.#IND 3 0"), 1, "vertex 3"),
        ("a.ply", PLY + "3 0 1 4\n", 2, "last 1 lines"),
        ("a.ply", PLY.replace("3 0 1 2", "3 0 1 2 9"), 2, "face 0, the first of 1"),
        ("a.stl", binary_stl(2) + NAN_FACET, 1, "facet 1 .*NaN"),
        ("a.stl", binary_stl(1) + b"x" * 999, 1, "last 999 bytes"),
        ("a.stl", ascii_stl("a") + ascii_stl("b").replace("1 0 0", "1.#QNAN0 0 0"), 1, "facet on line 11 .*NaN"),
        ("a.stl", ascii_stl("a").replace("vertex 1 0 0", "") + ascii_stl("b"), 1, "line 2 .*fewer than 3"),
        ("a.stl", ascii_stl("a").partition("endsolid")[0], 1, "may be cut short"),
    ],
)
def test_one_flaw_gives_one_warning_that_names_it(load, name, content, triangles, message):
    with pytest.warns(UserWarning, match=f"^{name}: .*{message}") as warned:
        assert load(name, content).triangle_count == triangles
    assert len(warned) == 1


@pytest.mark.parametrize(
    "content",
    [
        binary_stl(0) + FACET,
        binary_stl(2, b"") + FACET + bytes(100),
        binary_stl(2, "Größe".encode("cp1252")) + FACET + b"\r\n",
        ascii_stl("a").upper() * 2,
        ascii_stl("vertex facet").replace("end", "end ") + ascii_stl(""),
        ascii_stl("a").replace("0 0 1", "-nan(ind) 1.#INF") + ascii_stl("a").replace("normal 0 0 1", ""),
        ascii_stl("a").replace("vertex 1 0 0", "\tvertex  +1.0D+000\t-0. .0\r\nvertex 1e0 1 0") + "\x1a",
    ],
)
def test_stl_as_cad_tools_spell_it(load, content):
    scene = load("a.stl", content)
    assert (scene.triangle_count, scene.bounds[1].tolist()) == (2, [1, 1, 0])


@pytest.mark.parametrize(("name", "text"), [("a.obj", OBJ), ("a.ply", PLY), ("a.stl", ascii_stl("a"))])
def test_decimal_commas(load, name, text):
    with pytest.warns(UserWarning, match="commas"):
        assert load(name, text.replace("0 0 0", "-1,5 0 0")).bounds[0][0] == -1.5


def test_a_flawed_statement_leaves_the_rest_of_its_material(load, tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl m\nKd spectral oak.rfl\nd 0.25\n")
    with pytest.warns(UserWarning, match="kd of material m is left out"):
        (node,) = load("a.obj", "mtllib a.mtl\nusemtl m\n" + OBJ)
    assert node.material.color == (0.8, 0.8, 0.8, 0.25)


def test_a_face_colour_that_meshlab_garbled_does_not_fade_the_mesh(load):
    colors = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue", "alpha"))
    text = ascii_ply(U_SHAPE, [(0, 1, 2)]).replace("end_header", colors + "end_header")
    with pytest.warns(UserWarning, match="face 0"):
        (node,) = load("a.ply", text.rstrip() + " 9" + " 1" * 9)
    assert node.material.alpha_mode == "opaque"


def test_warnings_are_capped(load, tmp_path):
    (tmp_path / "a.mtl").write_text("".join(f"newmtl {n}\nmap_Kd {n}.png\n" for n in range(100)))
    with pytest.warns(UserWarning) as warned:
        load("a.obj", SQUARE + "".join(f"usemtl {n}\nf 1 2 3\n" for n in range(100)))
    assert (len(warned), str(warned[-1].message)) == (41, "a.obj: it has 60 more flaws")


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.ZIP", b"", "unpack it"),
        ("a.glb", b"PK\3\4", "unpack it"),
        ("a.fbx", b"", "FBX.*export it as glTF"),
        ("a.obj", b"Kaydara FBX Binary  \0", "FBX.*export it as glTF"),
        ("a.dae", b"", "Collada.*export it as glTF"),
        ("a.3ds", b"", "export it as glTF"),
        ("a.mtl", b"", "open the .obj"),
        ("a.glb", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.stl", b"\n\n<!DOCTYPE html>", "web page"),
        ("a.ply", b"", "empty"),
    ],
)
def test_other_kinds_of_file_are_told_what_to_do(load, name, content, advice):
    with pytest.raises(occlude.SceneFileError, match=f"{name}: .*{advice}"):
        load(name, content)


TEXT_FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"


@pytest.mark.parametrize(
    "text",
    [
        f"solid a\0\n{TEXT_FACET}endsolid\n",
        f"solid a\n{TEXT_FACET}endsolid a\nend\n",
        "solid a\n" + TEXT_FACET.replace("\n", " ") + "\nendsolid",
    ],
)
def test_odd_layouts_of_text_stl(load, text):
    assert load("a.stl", text).triangle_count == 1


def test_a_binary_ply_header_whose_last_line_ends_otherwise(load):
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 1\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    scene = load("a.ply", f"{header}end_header\r\n".encode() + struct.pack("<3f", 1, 2, 3))
    assert scene.children[0].mesh.positions.tolist() == [[1, 2, 3]]
