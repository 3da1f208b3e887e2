"""Files that a scene refers to: moved, renamed, and named in other encodings."""

import json
import os
import sys

import pytest
from test_gltf import png, square, textured
from test_mesh_files import SQUARE, U_SHAPE, ascii_ply, ascii_stl

import occlude

WALL = SQUARE + "vt 0 0\nusemtl m\nf 1/1 2/1 3/1\n"
RED = "newmtl m\nKd 1 0 0\n"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def put(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


def is_red(scene):
    material = scene.children[0].material
    return (material.texture.pixels[0, 0] if material.texture else material.rgba).tolist() == [255, 0, 0, 255]


@pytest.mark.parametrize(
    ("statement", "place"),
    [
        ("mtllib old.mtl", "level.mtl"),
        ("mtllib old.mtl", "LEVEL.obj.mtl"),
        ("mtllib old.mtl", "the only one.mtl"),
        ("", "level.mtl"),
        ("mtllib old.mtl", "materials/old.mtl"),
        ("mtllib export/my_old.mtl # a comment", "My Old.mtl"),
        ('mtllib "a b.mtl" "a b.mtl"', "a b.mtl"),
    ],
)
def test_a_material_library_that_was_renamed_or_moved(load, put, statement, place):
    put(place, RED)
    assert is_red(load("level.obj", f"{statement}\n{WALL}"))


def test_a_renamed_library_is_found_for_a_material_called_default(load, put):
    put("a.mtl", RED.replace("mtl m", "mtl default"))
    assert is_red(load("a.obj", "mtllib old.mtl\n" + WALL.replace("mtl m", "mtl default")))


def test_the_materials_and_textures_of_other_models_are_not_taken(load, put):
    put("other.obj", WALL)
    put("other.mtl", RED)
    put("shed/shed.obj", WALL)
    put("shed/textures/wall.png", png("red"))
    with pytest.warns(UserWarning, match="old.mtl"):
        assert not is_red(load("level.obj", "mtllib old.mtl\n" + WALL))
    put("level.mtl", "newmtl m\nmap_Kd wall.png")
    with pytest.warns(UserWarning, match="wall.png"):
        assert not is_red(load("level.obj", WALL))


@pytest.mark.parametrize("content", ["", "# Material Count: 0\n", b"\0\1\2"])
def test_a_material_library_that_defines_nothing(load, put, caplog, content):
    put("a.mtl", content)
    with pytest.warns(UserWarning, match="a.mtl is left out: it defines no material") as warned:
        load("a.obj", "mtllib a.mtl\n" + WALL)
    assert (len(warned), caplog.text) == (1, "")


def test_material_names_match_exactly_if_they_can_and_else_loosely(load, put):
    put("a.mtl", "newmtl Wall #1\nKd 0 1 0\nnewmtl wall #1\nKd 0 0 1\nnewmtl Old Oak\nKd 255 0 0\n")
    faces = "".join(
        f"usemtl {name}\nf 1 2 3\n" for name in ("Wall #1", "wall #1", "old\N{NO-BREAK SPACE}oak # dark", "(null)")
    )
    colors = [node.material.color[:3] for node in load("a.obj", f"mtllib a.mtl\n{SQUARE}{faces}")]
    assert colors == [(0, 1, 0), (0, 0, 1), (1, 0, 0), (0.8, 0.8, 0.8)]


@pytest.mark.parametrize("kind", ["obj", "ply", "gltf"])
@pytest.mark.parametrize(
    ("reference", "place"),
    [
        ("old/wall.png", "source/wall.png"),
        ("wall.png", "source/Textures/stone/wall.png"),
        ("wall.png", "textures/wall.png"),
        (r"D:\art\b\wall.png", "source/b/wall.png"),
        ("/home/me/wall.tga", "source/wall.png"),
        ("wall.ktx2", "source/wall.png"),
        ("old%20wall.png", "source/old wall.png"),
        ("Tür.png", "source/Tu\N{COMBINING DIAERESIS}r.png"),
    ],
)
def test_a_texture_that_was_moved_or_converted(load, put, tmp_path, kind, reference, place):
    put(place, png("red"))
    put("source/a/wall.png" if "D:" in reference else "elsewhere/wall.png", png("blue"))
    put("source/a.mtl", f"newmtl m\nmap_Kd {reference}")
    content = {
        "obj": WALL,
        "ply": ascii_ply(U_SHAPE, [(0, 1, 2)], f"comment TextureFile {reference}\n"),
        "gltf": textured({"uri": reference}).save(tmp_path / "a.gltf").read_bytes(),
    }
    assert is_red(load(f"source/a.{kind}", content[kind]))


def test_a_texture_is_looked_for_beside_its_material_library_first(load, put):
    put("wall.png", png("blue"))
    put("looks/wall.png", png("red"))
    put("looks/b.mtl", "newmtl m\nmap_Kd wall.png")
    assert is_red(load("a.obj", "mtllib looks/b.mtl\n" + WALL))


def test_a_renamed_buffer_is_taken_only_if_its_size_fits(put, tmp_path):
    file = square()
    path = file.save(tmp_path / "level.gltf", uri="scene.bin")
    put("level.bin", file.data)
    assert occlude.load(path).triangle_count == 2
    put("level.bin", file.data * 2)
    with pytest.raises(occlude.SceneFileError, match=r"scene\.bin"):
        occlude.load(path)


@pytest.mark.parametrize("obj", ENCODINGS)
@pytest.mark.parametrize("mtl", ENCODINGS)
def test_names_and_paths_in_obj_as_windows_tools_save_them(load, put, obj, mtl):
    put("Wände/Tür €.png", png("red"))
    put("Größe.mtl", "newmtl Façade\r\nmap_Kd Wände\\Tür €.png\r\n".encode(mtl))
    scene = load("a.obj", ("o Küche\r\nmtllib Größe.mtl\r\n" + WALL.replace("mtl m", "mtl Façade")).encode(obj))
    assert (scene.children[0].name, is_red(scene)) == ("Küche", True)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_names_and_paths_in_the_other_formats(load, put, tmp_path, encoding):
    put("Tür.png", png("red"))
    assert is_red(load("a.ply", ascii_ply(U_SHAPE, [(0, 1, 2)], "comment TextureFile Tür.png\n").encode(encoding)))
    assert load("a.stl", (ascii_stl("Küche") + ascii_stl("Bad")).encode(encoding)).children[0].name == "Küche"
    content = json.loads(textured({"uri": "Tür.png"}).save(tmp_path / "a.gltf").read_text())
    assert is_red(load("a.gltf", json.dumps(content, ensure_ascii=False).encode(encoding)))


@pytest.mark.parametrize("name", ["村", "Кухня", "Ä", "♻"])
def test_short_names_in_utf_8_are_never_taken_for_a_code_page(load, name):
    assert load("a.obj", f"o {name}\n{WALL}").children[0].name == name


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, a file's name is always Unicode")
@pytest.mark.parametrize(("name", "encoding"), [("Tür.png", "cp1252"), ("台所、壁.png", "cp932")])
def test_a_file_name_that_an_archive_left_in_a_code_page(load, put, name, encoding):
    put(os.fsdecode(name.encode(encoding)), png("red"))
    put("a.mtl", f"newmtl m\nmap_Kd {name}".encode(encoding))
    assert is_red(load("a.obj", WALL))


def test_a_file_of_the_same_name_that_is_for_something_else_is_not_taken(load, put, tmp_path):
    put("stone/diffuse.png", png("red"))
    put("a.mtl", "newmtl m\nKd 0 0 0\nmap_Kd wood/diffuse.png")
    with pytest.warns(UserWarning, match="wood/diffuse.png"):
        assert load("a.obj", WALL).children[0].material.color[:3] == (0.8, 0.8, 0.8)
    file = square()
    put("data/mesh.bin", file.data * 2)
    with pytest.raises(occlude.SceneFileError, match="of its size"):
        occlude.load(file.save(tmp_path / "b.gltf", uri="mesh.bin"))


def test_of_an_absolute_path_the_name_comes_first(load, put):
    put("t.png", png("red"))
    put("old/t.png", png("blue"))
    put("a.mtl", "newmtl m\nmap_Kd C:\\old\\t.png")
    assert is_red(load("a.obj", WALL))


@pytest.mark.parametrize("statement", ["usemtl m\n", ""])
def test_an_only_material_needs_no_usemtl_and_may_be_overbright(load, put, statement):
    put("a.mtl", "newmtl m\nKd 2.5 0 0")
    assert is_red(load("a.obj", "mtllib a.mtl\n" + WALL.replace("usemtl m\n", statement)))
