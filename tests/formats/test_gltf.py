import codecs
import io

import DracoPy
import meshopt
import numpy as np
import pytest
from PIL import Image

import occlude
from harness.gltf import SQUARE, Gltf
from harness.stage import look
from support.programs import ROOT


def png(color):
    Image.new("RGBA", (2, 2), color).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def square(**node):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(), name="square", **node)
    return file


def only_mesh(scene):
    (node,) = (node for node in scene if node.mesh)
    return node


@pytest.mark.parametrize("name", ["level.glb", "level.gltf", "Ünï ❤ level.GLB"])
def test_hierarchy_and_transforms(tmp_path, name):
    file = square(translation=[0, 0, -3], scale=[2, 1, 1])
    file.add("nodes", children=[0], rotation=[0, 0.5**0.5, 0, 0.5**0.5])  # a quarter turn to the left
    file.add("nodes", children=[1], matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 10, 0, 1])
    file.add("nodes", mesh=0, name="in another scene")
    file.json |= {"scenes": [{"nodes": [3]}, {"nodes": [2]}], "scene": 1}
    scene = occlude.load(file.save(tmp_path / name))
    assert np.allclose(scene.bounds, [(-3, 9, -2), (-3, 11, 2)])
    assert scene.find("square").parent.parent.parent is None


def test_external_buffer_with_spaces_and_a_byte_order_mark(tmp_path):
    file = square()
    (tmp_path / "my data.bin").write_bytes(file.data)
    path = file.save(tmp_path / "level.gltf", uri="my%20data.bin")
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())
    assert occlude.load(path).triangle_count == 2


def test_nodes_share_a_mesh(tmp_path):
    file = square()
    file.add("nodes", mesh=0)
    first, second = occlude.load(file.save(tmp_path / "a.glb"))
    assert first.mesh is second.mesh


def test_interleaved_normalised_and_sparse_accessors(tmp_path):
    file = Gltf()
    view = file.view(np.hstack([np.zeros((4, 1)), SQUARE * 32767]).astype("<i2").tobytes(), byteStride=8)
    moved = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\2"), "componentType": 5121},
        "values": {"bufferView": file.view(np.int16([0, 0, -32768]).tobytes())},
    }
    positions = file.accessor(np.int16(SQUARE), bufferView=view, byteOffset=2, normalized=True, sparse=moved)
    file.add("nodes", mesh=file.mesh(attributes={"POSITION": positions}))
    mesh = only_mesh(occlude.load(file.save(tmp_path / "a.glb"))).mesh
    assert mesh.positions.tolist() == [[-1, -1, 0], [1, -1, 0], [0, 0, -1], [-1, 1, 0]]


@pytest.mark.parametrize(
    ("mode", "indices"),
    [
        (0, [[0], [1], [2], [3]]),
        (1, [[0, 1], [2, 3]]),
        (2, [[0, 1], [1, 2], [2, 3], [3, 0]]),
        (3, [[0, 1], [1, 2], [2, 3]]),
        (4, [[0, 1, 2]]),
        (5, [[0, 1, 2], [1, 3, 2]]),
        (6, [[1, 2, 0], [2, 3, 0]]),
    ],
)
def test_primitive_modes(tmp_path, mode, indices):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(indices=None, mode=mode))
    assert only_mesh(occlude.load(file.save(tmp_path / "a.glb"))).mesh.indices.tolist() == indices


def test_gpu_instancing_and_node_visibility(tmp_path):
    file = Gltf()
    spots = {"TRANSLATION": file.accessor(np.float32([(0, 0, 0), (5, 0, 0), (9, 0, 0)]))}
    file.add("nodes", mesh=file.mesh(), scale=[2, 2, 2], extensions={"EXT_mesh_gpu_instancing": {"attributes": spots}})
    file.add("nodes", mesh=0, extensions={"KHR_node_visibility": {"visible": False}})
    scene = occlude.load(file.save(tmp_path / "a.glb"))
    assert (scene.object_count, scene.bounds[1][0]) == (3, 20)


def textured(image, **material):
    file = Gltf()
    file.add("images", **(image if isinstance(image, dict) else {"bufferView": file.view(image)}))
    surface = {"baseColorFactor": [1, 0.214, 1, 1], "baseColorTexture": {"index": file.add("textures", source=0)}}
    file.add("materials", pbrMetallicRoughness=surface, **material)
    file.add("nodes", mesh=file.mesh(material=0, attributes={"TEXCOORD_0": file.accessor(SQUARE[:, :2])}))
    return file


def test_linear_factors_and_srgb_textures_give_the_right_colour(tmp_path, make_stage):
    file = textured(png((200, 255, 0)), extensions={"KHR_materials_unlit": {}})
    stage = make_stage(scene=occlude.load(file.save(tmp_path / "a.glb")))
    stage.frame(look())
    assert stage.color[60, 80].tolist() == pytest.approx([200, 127, 0, 255], abs=1)


@pytest.mark.parametrize(
    ("material", "mode"),
    [
        ({}, "opaque"),
        ({"alphaMode": "MASK"}, "mask"),
        ({"alphaMode": "BLEND"}, "opaque"),  # its texture is solid
        ({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 1}}}, "blend"),
    ],
)
def test_alpha_modes(tmp_path, material, mode):
    scene = occlude.load(textured(png("red"), **material).save(tmp_path / "a.glb"))
    assert only_mesh(scene).material.alpha_mode == mode


def test_a_missing_texture_is_a_named_warning(tmp_path):
    with pytest.warns(UserWarning, match="bricks.png"):
        assert occlude.load(textured({"uri": "bricks.png"}).save(tmp_path / "a.glb")).triangle_count == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.json["nodes"][0].update(children=[0]), "cycle"),
        (lambda file: file.json["nodes"][0].update(mesh=7), r"meshes\[7\]"),
        (lambda file: file.json["nodes"][0].update(scale=[1, float("nan"), 1]), r"nodes\[0\].*scale holds NaN"),
        (lambda file: file.json["accessors"][0].update(count=10**9), r"accessors\[0\] does not fit"),
        (lambda file: file.json["accessors"][0].update(count=2), "index 3 is out of range"),
        (lambda file: file.json["bufferViews"][0].update(byteLength=999), "beyond its buffer"),
        (lambda file: file.json["meshes"][0].pop("primitives"), "'primitives' is missing"),
        (lambda file: file.json.update(extensionsRequired=["ACME_magic"]), "ACME_magic"),
        (lambda file: file.json["asset"].update(version="1.0"), "glTF 1.0"),
        (lambda file: file.json.update(nodes=5), "malformed"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, damage, message):
    damage(file := square())
    with pytest.raises(occlude.SceneFileError, match=r"broken\.glb: .*" + message):
        occlude.load(file.save(tmp_path / "broken.glb"))


def test_unreadable_files(tmp_path):
    whole = square().save(tmp_path / "cut.glb").read_bytes()
    (tmp_path / "cut.glb").write_bytes(whole[:-9])
    (tmp_path / "text.gltf").write_text("hello")
    square().save(tmp_path / "remote.gltf", uri="https://scenes.invalid/a.bin")
    square().save(tmp_path / "alone.gltf", uri="a.bin")
    causes = {"cut.glb": "truncated", "text.gltf": "JSON", "remote.gltf": "network", "alone.gltf": "a.bin"}
    for name, cause in (causes | {"absent.glb": "absent.glb", "level.xyz": "kind of file"}).items():
        with pytest.raises(occlude.SceneFileError, match=cause):
            occlude.load(tmp_path / name)


def test_choosing_a_scene(tmp_path):
    file = square()
    file.add("nodes", name="other")
    file.json["scenes"] = [{"nodes": [0]}, {"nodes": [1], "name": "night"}]
    path = file.save(tmp_path / "a.glb")
    assert [occlude.load(path, scene=each).children[0].name for each in (None, 1, "night")] == [
        "square",
        "other",
        "other",
    ]
    with pytest.raises(occlude.SceneFileError, match="no scene named 'day'"):
        occlude.load(path, scene="day")


def test_morphs_are_posed(tmp_path):
    file = Gltf()
    lift = {"POSITION": file.accessor(np.float32([(0, 0, 4)] * 4))}
    file.mesh(targets=[lift])
    file.json["meshes"][0]["weights"] = [0.5]
    file.json |= {"nodes": [{"mesh": 0}, {"mesh": 0, "weights": [1]}]}
    assert [node.bounds[1][2] for node in occlude.load(file.save(tmp_path / "a.glb"))] == [2, 4]


def test_a_skin_is_posed_by_its_joints_alone(tmp_path):
    file = Gltf()
    joints = file.accessor(np.uint8([(0, 0, 0, 0), (0, 0, 0, 0), (0, 1, 0, 0), (0, 1, 0, 0)]))
    weights = file.accessor(np.float32([(1, 0, 0, 0)] * 2 + [(0.5, 0.5, 0, 0)] * 2))
    binds = file.accessor(np.float32([np.eye(4), occlude.shapes.place((0, -1, 0))]))
    mesh = file.mesh(attributes={"JOINTS_0": joints, "WEIGHTS_0": weights})
    file.add(
        "nodes", mesh=mesh, skin=file.add("skins", joints=[1, 2], inverseBindMatrices=binds), translation=[50, 0, 0]
    )
    file.add("nodes", translation=[0, 0, 3], children=[2])
    file.add("nodes", translation=[0, 5, 0])
    assert np.allclose(occlude.load(file.save(tmp_path / "a.glb")).bounds, [(-1, -1, 3), (1, 3, 3)], atol=1e-4)


def test_second_uv_set_with_a_texture_transform_and_a_webp_image(tmp_path):
    Image.new("RGB", (2, 2), "red").save(webp := io.BytesIO(), "WEBP", lossless=True)
    file = textured(webp.getvalue())
    file.json["textures"][0] = {
        "extensions": {"EXT_texture_webp": {"source": 0}},
        "sampler": file.add("samplers", wrapT=33648),
    }
    transform = {"offset": [0.5, 0], "rotation": np.pi / 2, "scale": [2, 3], "texCoord": 1}
    file.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]["extensions"] = {
        "KHR_texture_transform": transform
    }
    file.json["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_1"] = file.accessor(
        np.float32([(1, 0), (0, 1)] * 2)
    )
    node = only_mesh(occlude.load(file.save(tmp_path / "a.glb")))
    assert np.allclose(node.mesh.uvs[:2], [(0.5, -2), (3.5, 0)])
    assert (node.material.texture.wrap, node.material.texture.pixels[0, 0].tolist()) == (
        ("repeat", "mirror"),
        [255, 0, 0, 255],
    )


def test_draco(tmp_path):
    file = square()
    data = DracoPy.encode(SQUARE * 3, np.uint32([(0, 1, 2), (0, 2, 3)]))
    compressed = {"bufferView": file.view(data), "attributes": {"POSITION": 0}}
    file.json["meshes"][0]["primitives"][0]["extensions"] = {"KHR_draco_mesh_compression": compressed}
    file.json["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    assert np.allclose(occlude.load(file.save(tmp_path / "a.glb")).bounds, [(-3, -3, 0), (3, 3, 0)], atol=1e-3)
    file.json["bufferViews"][-1]["byteLength"] = 20
    with pytest.raises(occlude.SceneFileError, match="Draco"):
        occlude.load(file.save(tmp_path / "a.glb"))


def test_meshopt(tmp_path):
    file = square()
    packed = file.json["bufferViews"][file.view(meshopt.encode_gltf_buffer(SQUARE * 3, "ATTRIBUTES"))]
    packed = packed | {"count": 4, "byteStride": 12, "mode": "ATTRIBUTES"}
    file.json["bufferViews"][0] = {"buffer": 1, "byteLength": 48, "extensions": {"EXT_meshopt_compression": packed}}
    assert occlude.load(file.save(tmp_path / "a.glb")).bounds[1].tolist() == [3, 3, 0]
    packed["byteLength"] = 9
    with pytest.raises(occlude.SceneFileError, match="meshopt"):
        occlude.load(file.save(tmp_path / "a.glb"))


def test_primitives_keep_only_their_own_vertices(tmp_path):
    file = Gltf()
    file.add("nodes", mesh=file.mesh(np.float32(np.arange(3000).reshape(-1, 3)), indices=(7, 500, 9)))
    mesh = only_mesh(occlude.load(file.save(tmp_path / "a.glb"))).mesh
    assert (len(mesh.positions), mesh.positions[mesh.indices[0], 0].tolist()) == (3, [21, 1500, 27])


def test_a_fence_whose_texture_is_missing_does_not_occlude(tmp_path):
    with pytest.warns(UserWarning, match="fence.png"):
        scene = occlude.load(textured({"uri": "fence.png"}, alphaMode="MASK").save(tmp_path / "a.glb"))
    assert only_mesh(scene).material.alpha_mode == "blend"


def test_the_sample_level():
    scene = occlude.load(ROOT / "assets" / "village.glb")
    assert scene.object_count > 100


@pytest.mark.parametrize(
    ("camera", "half_height"),
    [
        ({"type": "perspective", "perspective": {"yfov": np.pi / 2, "znear": 0.1}}, 5),
        ({"type": "perspective", "perspective": {"yfov": np.pi / 2, "znear": 0.1, "zfar": 9}}, 5),
        ({"type": "orthographic", "orthographic": {"xmag": 3, "ymag": 2, "znear": 0, "zfar": 9}}, 2),
    ],
)
def test_cameras(tmp_path, make_stage, camera, half_height):
    file = square()
    file.add("nodes", camera=file.add("cameras", **camera), translation=[0, 0, 5], scale=[3, 3, 3])
    stage = make_stage(scene=occlude.load(file.save(tmp_path / "a.glb")))
    (viewpoint,) = stage.scene.cameras
    stage.projection = viewpoint.projection(4 / 3)
    stage.frame(viewpoint.view)
    assert (stage.depth[:, 80] < 1).sum() == 120 / half_height
