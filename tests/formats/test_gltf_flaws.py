"""A flaw in one part of a glTF file costs only that part."""

import json
import re

import numpy as np
import pytest
from test_gltf import only_mesh, png, textured

import occlude
from harness.gltf import SQUARE, Gltf

NAN = float("nan")
pytestmark = pytest.mark.filterwarnings("error")


def level():
    """A sound square, and one named shed that the tests damage. It has a child with a third."""
    file = textured(png("red"))
    file.json["nodes"][0] |= {"name": "shed", "children": [2]}
    file.json["meshes"][0]["name"] = "planks"
    file.add("nodes", mesh=file.mesh())
    file.add("nodes", mesh=1)
    return file


def primitive(file):
    return file.json["meshes"][0]["primitives"][0]


def attribute(name, values):
    return lambda file: primitive(file)["attributes"].update({name: file.accessor(np.float32(values))})


def change(kind, **properties):
    return lambda file: file.json[kind][0].update(properties)


def instances(file):
    spots = {"TRANSLATION": file.accessor(np.float32([(0, 0, 0), (NAN, 0, 0), (9, 0, 0)]))}
    file.json["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": spots}}


def camera_without_a_near_plane(file):
    file.json["nodes"][0]["camera"] = file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0})


@pytest.mark.parametrize(
    ("damage", "triangles", "message"),
    [
        (attribute("TEXCOORD_0", [(NAN, 0)] * 4), 6, r"TEXCOORD_0 of meshes\[0\] \(planks\) holds NaN"),
        (attribute("COLOR_0", [(np.inf, 0, 0)] * 4), 6, "COLOR_0 of .*planks"),
        (attribute("NORMAL", [(0, 0, 1)] * 3), 6, "NORMAL of .*planks.* 3 elements"),
        (attribute("TEXCOORD_0", SQUARE), 6, "TEXCOORD_0 cannot have 3 components"),
        (attribute("POSITION", [*SQUARE[:3], (NAN, 0, 0)]), 5, "planks.* loses 1 of its 2 triangles: .*NaN"),
        (attribute("POSITION", SQUARE * NAN), 4, "planks.* is left out: .*NaN"),
        (lambda file: primitive(file).update(indices=file.accessor(np.uint8([0, 1, 2, 0, 1, 9]))), 5, "index 9"),
        (lambda file: primitive(file).update(indices=file.accessor(np.uint8([0, 1]))), 4, "too few vertices"),
        (lambda file: file.json["accessors"][primitive(file)["indices"]].update(count=0), 4, "planks.*empty"),
        (lambda file: primitive(file).update(mode=9), 4, "mode 9"),
        (lambda file: primitive(file).update(attributes={}), 4, "no positions"),
        (lambda file: primitive(file).update(material=-1), 6, r"materials\[-1\] is left out"),
        (lambda file: file.json["meshes"][0]["primitives"].append({}), 6, "primitive 1 of .*planks"),
        (change("meshes", primitives=[]), 4, "planks.*no primitives"),
        (change("nodes", mesh=7), 4, r"the mesh of .*shed.*meshes\[7\]"),
        (change("nodes", children=[2, 9]), 6, r"nodes\[9\]"),
        (change("nodes", children=[2, 2]), 6, "already a child"),
        (change("nodes", scale=[1, None, 1]), 2, "shed.* scale holds NaN"),
        (change("nodes", matrix=[1, 0, 0]), 2, "shed.* matrix must be 16 numbers"),
        (camera_without_a_near_plane, 6, "the camera of .*shed"),
        (instances, 8, "shed.* loses 1 of its instances"),
        (change("materials", alphaMode="GLASS"), 6, "alphaMode 'GLASS'"),
        (change("textures", source=4), 6, r"textures\[0\] is left out: images\[4\]"),
        (change("images", bufferView=99), 6, r"texture images\[0\]"),
        (change("images", uri="data:image/png;base64,A"), 6, "not valid base64"),
        (change("images", uri="data:image/ktx2;base64,q0tUWCAyMLsNChoK"), 6, "save it as PNG"),
        (change("images", uri="https://scenes.invalid/a.png"), 6, "nothing from the network"),
    ],
)
def test_one_flaw_gives_one_warning_that_names_it(tmp_path, damage, triangles, message):
    damage(file := level())
    with pytest.warns(UserWarning, match="^a.glb: .*" + message) as warned:
        scene = occlude.load(file.save(tmp_path / "a.glb"))
    assert (scene.triangle_count, len(warned)) == (triangles, 1)


def test_a_flawed_mesh_that_many_nodes_share_gives_one_warning(tmp_path):
    attribute("POSITION", SQUARE * NAN)(file := level())
    file.json["nodes"] += [{"mesh": 0}] * 5
    with pytest.warns(UserWarning, match="planks") as warned:
        occlude.load(file.save(tmp_path / "a.glb"))
    assert len(warned) == 1


@pytest.mark.parametrize("spelling", [r"\1.0", r"\1e0", r"\g<1>0E-1"])
def test_integers_may_be_written_as_decimals(tmp_path, spelling):
    path = level().save(tmp_path / "a.gltf")
    text = re.sub(r"(?<=[ \[])(\d+)(?=[,\]}])", spelling, path.read_text())
    path.write_text(re.sub(r"(?<=[ \[])00E", "0E", text))
    assert isinstance(json.loads(path.read_text())["accessors"][0]["count"], float)
    scene = occlude.load(path)
    assert (scene.triangle_count, scene.find("shed").material.texture.pixels[0, 0, 0]) == (6, 255)


def test_required_extensions_that_only_change_the_look_do_not_cost_the_level(tmp_path):
    file = level()
    file.json["extensionsRequired"] = ["KHR_materials_sheen", "KHR_texture_basisu", "EXT_lights_image_based"]
    file.json["textures"][0]["extensions"] = {"KHR_texture_basisu": {"source": file.add("images", uri="a.ktx2")}}
    assert occlude.load(file.save(tmp_path / "a.glb")).find("shed").material.texture is not None


@pytest.mark.parametrize(
    ("texel", "factor", "vertex", "mode"),
    [(255, 1, 1, "opaque"), (254, 1, 1, "blend"), (255, 0.9, 1, "blend"), (255, 1, 0.9, "blend")],
)
def test_blend_is_kept_only_where_something_shows_through(tmp_path, texel, factor, vertex, mode):
    file = textured(png((255, 0, 0, texel)), alphaMode="BLEND")
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"][3] = factor
    attribute("COLOR_0", [(1, 1, 1, 1)] * 3 + [(1, 1, 1, vertex)])(file)
    assert only_mesh(occlude.load(file.save(tmp_path / "a.glb"))).material.alpha_mode == mode


def test_a_material_blends_only_on_the_meshes_that_fade(tmp_path):
    file = Gltf()
    file.add("materials", alphaMode="BLEND")
    for alpha in (1, 0.5):
        colors = file.accessor(np.float32([(1, 1, 1, alpha)] * 4))
        file.add("nodes", mesh=file.mesh(material=0, attributes={"COLOR_0": colors}))
    assert [node.material.alpha_mode for node in occlude.load(file.save(tmp_path / "a.glb"))] == ["opaque", "blend"]


def test_nulls_stand_for_what_is_not_set(tmp_path):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(), matrix=None, skin=None, children=None)
    file.json["extensionsRequired"] = None
    file.json["nodes"].append(None)
    with pytest.warns(UserWarning, match=r"nodes\[1\] must be a JSON object"):
        assert occlude.load(file.save(tmp_path / "a.glb")).triangle_count == 2


def test_an_empty_default_scene_gives_way_to_one_with_nodes(tmp_path):
    file = Gltf()
    file.add("scenes", nodes=[])
    file.add("scenes", name="Level", nodes=[file.add("nodes", mesh=file.mesh())])
    with pytest.warns(UserWarning, match=r"default scene is empty, so scenes\[1\] \(Level\)"):
        assert occlude.load(file.save(tmp_path / "a.glb")).triangle_count == 2


def test_a_black_material_that_glows_shows_its_glow(tmp_path):
    file = Gltf()
    lamp = file.add("materials", pbrMetallicRoughness={"baseColorFactor": [0, 0, 0, 1]}, emissiveFactor=[1, 0, 0])
    file.add("nodes", mesh=file.mesh(material=lamp))
    material = occlude.load(file.save(tmp_path / "a.glb")).children[0].material
    assert (material.rgba.tolist(), material.unlit) == ([255, 0, 0, 255], True)
