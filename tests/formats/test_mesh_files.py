"""OBJ, PLY and STL."""

import struct

import numpy as np
import pytest
from PIL import Image

import occlude

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
# A U, whose notch a fan from any corner would cover.
U_SHAPE = [(0, 0, 0), (3, 0, 0), (3, 3, 0), (2, 3, 0), (2, 1, 0), (1, 1, 0), (1, 3, 0), (0, 3, 0)]


def meshes(scene):
    return [node for node in scene if node.mesh]


def areas(mesh):
    """Signed, as seen from +Z."""
    a, b, c = mesh.positions[mesh.indices.T]
    return np.cross(b - a, c - a)[:, 2] / 2


def rows(points):
    return "".join(" ".join(map(str, point)) + "\n" for point in points)


def ascii_ply(points, faces, extra=""):
    header = f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n" + "".join(
        f"property float {axis}\n" for axis in "xyz"
    )
    header += f"{extra}element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    return header + rows(points) + rows([len(face), *face] for face in faces)


def test_objects_and_groups_are_kept_though_they_share_a_material(load):
    scene = load(
        "a.obj", SQUARE + "usemtl m\no house\ng door\nf 1 2 3\ng roof\nf 1 3 4\ng door\nf 1 2 4\no Bäume 2\nf 1 2 3 4\n"
    )
    assert [node.name for node in scene.children] == ["house", "Bäume 2"]
    assert [(node.name, node.mesh.triangle_count) for node in scene.find("house").children] == [
        ("door", 2),
        ("roof", 1),
    ]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("kind", ["obj", "ply"])
@pytest.mark.parametrize(("points", "area"), [(U_SHAPE, 7), ([(0, 0, 0), (2, 1, 0), (4, 0, 0), (2, 3, 0)], 4)])
def test_concave_polygons_are_filled_exactly_and_keep_their_side(load, kind, step, points, area):
    face = list(range(len(points)))[::step]
    text = (
        rows([*(("v", *point) for point in points), ("f", *np.add(face, 1))])
        if kind == "obj"
        else ascii_ply(points, [face])
    )
    found = areas(meshes(load(f"a.{kind}", text))[0].mesh) * step
    assert (found.sum(), found.min() > 0) == (area, True)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SQUARE.replace("\n", "\r\n") + "f 1 2 3 4\r\n",
        SQUARE.replace("\n", "\r") + "f 1 2 3 4",
        SQUARE.replace(" ", "\t ").replace("\n", "  # a comment\n\n") + "  f -4 -3 \\\n -2 -1 # the face\n",
        SQUARE.replace("\n", " 1.0\n").replace("1 1", "+1. 10e-1") + "s off\nf 1/ 2/ 3/ 4/\n",
        SQUARE + "f 1/1/1 2/2/2 3/3/3 4/4/4\n",
        SQUARE.upper() + "F  1.0  2.0  3.0  4.0 \n\x1a",
        SQUARE.replace(" ", "\N{NO-BREAK SPACE}") + "f 1//1 2/1 3 +4\n\0\0",
    ],
)
@pytest.mark.filterwarnings("error")
def test_obj_as_people_save_it(load, text):
    assert areas(meshes(load("A.OBJ", text))[0].mesh).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_obj_is_read_the_same_wherever_its_blocks_end(load, monkeypatch, newline):
    forms = ["{}", "{}/1", "{}//1", "{}/-1/-1"]
    text = "vt 0 0\nvn 0 0 1\n"
    for room in range(12):
        text += f"g {room}\n" + rows(("v", x * (room + 1), y, 0) for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)])
        text += ("f " + " ".join(map(forms[room % 4].format, (-4, -3, -2, -1))) + "\n") * 9 + "f -4 \\\n -3 -2\n"
    for size in (7, 100, 10_000):
        monkeypatch.setattr("occlude.formats.text._BLOCK", size)
        with pytest.warns(UserWarning, match="face on line 195 "):
            scene = load("a.obj", (text + "f 1").replace("\n", newline))
        assert [(node.name, areas(node.mesh).sum()) for node in scene] == [(str(n), 9.5 * (n + 1)) for n in range(12)]


def test_corners_without_a_normal_take_their_face_s_and_the_others_keep_theirs(load):
    (node,) = load("a.obj", SQUARE + "vn 0 1 0\nvn 0 0 0\nf 1//1 2//1 3//1\nf 1 3//2 4\n")
    assert node.mesh.normals[node.mesh.indices].tolist() == [[[0, 1, 0]] * 3, [[0, 0, 1]] * 3]


def test_obj_attributes_lines_and_points(load):
    text = (
        "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nvt 0.25 1\nvt 0.5\nvn 0 0 1\nf 1/1/1 2/2/1 3/1/1\nl 1 2 3\np 1\n"
    )
    face, line, point = (node.mesh for node in meshes(load("a.obj", text)))
    assert (face.uvs.tolist(), face.normals[0].tolist()) == ([[0.25, 0], [0.5, 1], [0.25, 0]], [0, 0, 1])
    assert (face.colors[:, :3] == np.eye(3) * 255).all()
    assert (line.indices.tolist(), point.mode) == ([[0, 1], [1, 2]], "points")


@pytest.fixture
def material(load, tmp_path):
    (tmp_path / "Maps").mkdir()
    Image.new("RGB", (2, 2), "red").save(tmp_path / "Maps" / "Old Brick.PNG")
    Image.new("RGB", (2, 2), "blue").save(tmp_path / "beside.tga")
    Image.new("RGBA", (2, 2), (255, 0, 0, 0)).save(tmp_path / "unset alpha.tga")
    Image.frombytes("L", (4, 1), b"\0\0\xff\xff").save(tmp_path / "holes.png")

    def defined_by(statements):
        (tmp_path / "My Level.mtl").write_text("newmtl stone wall\r\n" + statements, "utf-8")
        return meshes(load("a.obj", "mtllib my level.MTL\nusemtl stone wall\n" + SQUARE + "vt 1 1\nf 1/1 2/1 3/1\n"))[0]

    return defined_by


@pytest.mark.parametrize(
    ("reference", "color"),
    [
        (r".\maps\old brick.png", 255),
        (r"C:\Users\me\beside.tga", 0),
        (r"\\server\art\beside.tga", 0),
        ("-bm 1 beside.tga", 0),
    ],
)
def test_texture_paths_from_windows(material, reference, color):
    assert material("map_Kd " + reference).material.texture.pixels[0, 0, 0] == color


def test_texture_options(material):
    node = material("Kd 0 0 0\nmap_Kd -s 2 3 1 -o 0.5 0 0 -clamp on beside.tga")
    assert (node.mesh.uvs[0].tolist(), node.material.texture.wrap[0], node.material.color[0]) == ([2.5, -2], "clamp", 1)


@pytest.mark.parametrize(
    ("statements", "mode"),
    [
        ("d 1", "opaque"),
        ("d 0.4", "blend"),
        ("d 0.000", "opaque"),
        ("d 0\nTr 1", "opaque"),
        ("d 0\nTr 0.5", "blend"),
        ("d 0\nmap_d holes.png", "mask"),
        ("map_Kd unset alpha.tga", "opaque"),
        ("Tr 0.6", "blend"),
        ("Tr 1", "opaque"),
        ("Tr 0", "opaque"),
        ("illum 4\nTf 1 1 1", "opaque"),
        ("illum 4\nTf 0.1 0.1 0.1", "blend"),
        ("d 1\nillum 9\nTf 1 1 1", "blend"),
        ("map_Kd holes.png\nmap_d holes.png", "mask"),
        ("map_d holes.png", "mask"),
    ],
)
def test_transparency(material, statements, mode):
    assert material(statements).material.alpha_mode == mode


def test_missing_textures_and_materials_are_named_warnings(material, load):
    with pytest.warns(UserWarning, match="gone.jpg"):
        assert material("Kd 1 0.5 0\nmap_Kd gone.jpg").material.color == (1, 0.5, 0, 1)
    with pytest.warns(UserWarning, match="texture . is left out"):
        assert material("map_d .").material.alpha_mode == "blend"
    with pytest.warns(UserWarning, match="gone.mtl"):
        assert load("b.obj", "mtllib gone.mtl\nusemtl a\n" + SQUARE + "f 1 2 3").triangle_count == 1


def binary_stl(count, header=b"solid but binary"):
    return header.ljust(80) + struct.pack("<I", count) + struct.pack("<12fH", 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0)


def ascii_stl(name):
    loop = "outer loop\r\nvertex 0 0 0\r\nvertex 1 0 0\r\nvertex 0 1 0\r\nendloop"
    return f"solid {name}\r\nfacet normal 0 0 1\r\n{loop}\r\nendfacet\r\nendsolid {name}\r\n"


def test_stl(load):
    assert areas(meshes(load("a.STL", binary_stl(1)))[0].mesh).tolist() == [0.5]
    assert [node.name for node in load("a.stl", ascii_stl("lid") + ascii_stl("pot"))] == ["lid", "pot"]


def test_ply_colours_mixed_faces_and_clouds(load):
    points = [(*point, 255, 128, 0) for point in U_SHAPE]
    colors = "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    mesh = meshes(load("a.ply", ascii_ply(points, [(0, 1, 2), (0, 1, 2, 7)], colors).replace("\n", "\r\n")))[0].mesh
    assert (mesh.triangle_count, mesh.colors[0].tolist()) == (3, [255, 128, 0, 255])
    assert meshes(load("a.ply", ascii_ply(U_SHAPE, [])))[0].mesh.mode == "points"


@pytest.mark.parametrize(("name", "order"), [("little", "<"), ("big", ">")])
def test_binary_ply(load, name, order):
    header = ascii_ply(U_SHAPE, [range(8)]).partition("end_header")[0].replace("ascii", f"binary_{name}_endian")
    body = np.array(U_SHAPE, order + "f4").tobytes() + struct.pack(order + "B8i", 8, *range(8))
    assert areas(meshes(load("a.ply", header.encode() + b"end_header\n" + body))[0].mesh).sum() == 7


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.obj", SQUARE + "f 1 2 9\n", "line 5: an index is out of range"),
        ("a.obj", SQUARE + "f 1 2 -9\n", "line 5: an index is out of range"),
        ("a.obj", SQUARE + "f 1 2 x\n", "line 5: .* not a number"),
        ("a.obj", SQUARE + "f 1 2", "line 5: it has fewer than 3 corners"),
        ("a.obj", "v 0 nan 0\n", "line 1.*finite"),
        ("a.obj", "v 0 0\n", "line 1"),
        ("a.obj", "a shopping list", "not OBJ"),
        ("a.obj", "", "empty"),
        ("a.stl", binary_stl(2**31), "cut short"),
        ("a.stl", ascii_stl("a")[:60], "cut short"),
        ("a.stl", ascii_stl("a").replace("1 0 0", "nan 0 0"), "NaN"),
        ("a.ply", ascii_ply(U_SHAPE, [(0, 1, 2)] * 3)[:-16], "cut short"),
        ("a.ply", ascii_ply(U_SHAPE, [(0, 1, 9)]), "out of range"),
        ("a.ply", ascii_ply(U_SHAPE, []).replace("vertex 8", "vertex 4000000000"), "claims more"),
    ],
)
def test_faults_name_the_file_and_the_cause(load, name, content, message):
    with pytest.raises(occlude.SceneFileError, match=f"{name}: .*{message}"):
        load(name, content)


def test_map_coordinates_keep_their_detail(load):
    scene = load(
        "a.obj", "v 500000 0 5400000\nv 500000.2 0 5400000\nv 500000 0 5400000.1\nvn -1.#IND00 nan 0\nf 1//1 2//1 3//1"
    )
    low, high = scene.bounds
    assert np.allclose([low - (500000, 0, 5400000), high - low], [(0, 0, 0), (0.2, 0, 0.1)], atol=1e-5)


@pytest.mark.parametrize("sizes", [(4, 3, 5), (3, 4, 4), (5, 3, 3), (4, 4, 4)])  # the first averages its first face
@pytest.mark.parametrize(("name", "order"), [("little", "<"), ("big", ">")])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_binary_ply_of_mixed_faces(load, sizes, name, order, newline):
    points = [(0, 0, 0), (2, 0, 0), (2, 2, 0), (0, 2, 0), (-1, 1, 0)]
    header = ascii_ply(points, sizes[:0]).partition("element face")[0].replace("ascii", f"binary_{name}_endian")
    header += "element face 3\nproperty short flags\nproperty list uchar uint vertex_indices\n"
    header += "property list int float texcoord\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n"
    header += "element edge 1\nproperty int vertex1\nproperty int vertex2\nend_header\n"
    body = np.array(points, order + "f4").tobytes()
    for size in sizes:
        body += struct.pack(f"{order}hB{size}Ii{size}f3B", -1, size, *range(size), size, *range(size), 9, 8, 7)
    (node,) = load("a.ply", header.replace("\n", newline).encode() + body + bytes(8))
    assert areas(node.mesh).sum() == sum({3: 2, 4: 4, 5: 5}[size] for size in sizes)
    assert (node.mesh.colors == (9, 8, 7, 255)).all()


def test_ply_triangle_strips(load):
    text = ascii_ply([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)], [(0, 1, 2, 3, -1, 0, 1, 2)])
    assert areas(load("a.ply", text.replace("face", "tristrips")).children[0].mesh).tolist() == [0.5] * 3


def test_a_cut_out_texture_on_ply_faces_of_several_sizes(load, tmp_path):
    Image.frombytes("LA", (2, 1), b"\xff\0\xff\xff").save(tmp_path / "leaf.png")
    text = ascii_ply(U_SHAPE, [()] * 2, "comment TextureFile leaf.png\n").removesuffix("0\n0\n")
    text = text.replace("end_header", "property list uchar float texcoord\nend_header")
    (node,) = load("a.ply", text + "\n3 0 1 2 6" + " 0.25" * 6 + "\n4 0 1 2 7 8" + " 0.25" * 8)
    assert (node.material.alpha_mode, node.mesh.uvs[0].tolist()) == ("mask", [0.25, 0.75])
