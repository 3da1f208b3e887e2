"""Files that claim too much, reach too far, or are damaged at random."""

import copy
import os
import random
import re
import struct
import sys
import warnings
import zlib

import numpy as np
import pytest
from test_gltf import png, square, textured
from test_mesh_files import U_SHAPE, ascii_ply, ascii_stl, binary_stl

import occlude
from harness.gltf import SQUARE, Gltf
from support import programs

ROUNDS = int(os.environ.get("OCCLUDE_TEST_FUZZ", "400"))
INTERNALS = re.compile(r"Error|NoneType|' object|broadcast|reshape|operand|zero-size|invalid literal|unpack_|dtype")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def huge_png(side):
    data = bytearray(png("red"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def bombs():
    yield "texture", textured(huge_png(60_000))
    yield "pixels", textured(huge_png(12_000))
    file = square()
    file.json["accessors"][0] = {"componentType": 5126, "type": "VEC3", "count": 2**31}
    yield "accessor", file
    file = Gltf()
    file.mesh(np.zeros((3000, 3), np.float32), None)
    file.json["meshes"][0]["primitives"] *= 20_000
    file.add("nodes", mesh=0)
    yield "primitives", file
    file = Gltf()
    spots = file.add("accessors", componentType=5126, type="VEC3", count=2_000_000)
    file.add("nodes", mesh=file.mesh(), extensions={"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": spots}}})
    yield "instances", file
    file = square()
    packed = file.json["bufferViews"][0] | {"count": 2**30, "byteStride": 12, "mode": "ATTRIBUTES"}
    file.json["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": packed}
    yield "meshopt", file
    file = Gltf()
    file.json["nodes"] = [{"children": [index + 1]} for index in range(5000)] + [{}]
    yield "depth", file


@pytest.mark.skipif(sys.platform != "linux", reason="needs limits on memory")
def test_small_files_that_claim_a_huge_size_are_refused_under_caps(tmp_path):
    for name, file in bombs():
        file.save(tmp_path / f"{name}.glb")
    code = """
        import pathlib, resource, warnings, occlude
        warnings.simplefilter("error", UserWarning)
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        for path in pathlib.Path().iterdir():
            try:
                occlude.load(path)
            except occlude.SceneFileError as error:
                print(error)
            except UserWarning as warning:  # a texture costs only itself
                print(warning)
    """
    lines = programs.run_code(code, cwd=tmp_path, OPENBLAS_NUM_THREADS="1").stdout.splitlines()
    assert ["limit" in line for line in lines] == [True] * 7, lines


@pytest.mark.skipif(sys.platform != "linux", reason="needs device files")
def test_no_device_or_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link.bin").symlink_to("/dev/zero")
    for uri in ("pipe", "link.bin", "../" * 12 + "dev/zero"):
        with pytest.raises(occlude.SceneFileError, match="not a regular file"):
            occlude.load(square().save(tmp_path / "a.gltf", uri=uri))
    (tmp_path / "a.obj").write_text("mtllib pipe\nv 0 0 0")
    with pytest.warns(UserWarning, match="not a regular file"):
        occlude.load(tmp_path / "a.obj")


def opens_or_is_refused(path):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", UserWarning)
        try:
            scene = occlude.load(path)
        except occlude.SceneFileError as error:
            assert not INTERNALS.search(str(error))
            return False
    assert not [each.message for each in warned if INTERNALS.search(str(each.message))]
    assert np.isfinite(scene.bounds).all()
    return True


def rich_gltf():
    file = textured(
        png("red"),
        alphaMode="MASK",
        alphaCutoff=0.3,
        extensions={"KHR_materials_transmission": {"transmissionFactor": 1}},
    )
    primitive = file.json["meshes"][0]["primitives"][0]
    primitive["attributes"] |= {"NORMAL": 0, "COLOR_0": file.accessor(np.uint8(SQUARE > 0), normalized=True)}
    primitive["attributes"] |= {
        "NORMAL": primitive["attributes"]["POSITION"],
        "JOINTS_0": file.accessor(np.zeros((4, 4), np.uint8)),
    }
    primitive["attributes"]["WEIGHTS_0"] = file.accessor(np.ones((4, 4), np.float32))
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\2"), "componentType": 5121},
        "values": {"bufferView": 1},
    }
    primitive |= {"mode": 5, "targets": [{"POSITION": file.accessor(SQUARE, sparse=sparse)}]}
    camera = file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    file.add("nodes", children=[0], rotation=[0, 0, 0, 1], scale=[1, 2, 3], camera=camera, name="top")
    file.add("nodes", mesh=0, weights=[0.5], skin=file.add("skins", joints=[1]), matrix=np.eye(4).ravel().tolist())
    file.add(
        "nodes",
        mesh=0,
        extensions={"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": primitive["attributes"]["POSITION"]}}},
    )
    file.add("scenes", nodes=[1, 2, 3])
    return file


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def test_fuzzed_gltf_structure(tmp_path):
    rng, whole, outcomes = random.Random(0), rich_gltf(), set()
    assert opens_or_is_refused(whole.save(tmp_path / "a.glb"))
    odd = [
        None,
        True,
        -1,
        0,
        1,
        2,
        3,
        7,
        5126,
        2**40,
        10**30,
        0.5,
        1e300,
        float("nan"),
        "",
        "VEC4",
        [],
        [1],
        [[0]],
        {},
        {"a": 1},
    ]
    for _ in range(ROUNDS):
        file = copy.deepcopy(whole)
        for _ in range(rng.choice([1, 1, 3])):
            holder, key = rng.choice(list(places(file.json)))
            if rng.random() < 0.2:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(rng.choice(odd))
        outcomes.add(opens_or_is_refused(file.save(tmp_path / "a.glb")))
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", ["a.glb", "a.obj", "a.mtl", "a.ply", "a.stl", "b.stl"])
def test_fuzzed_bytes(tmp_path, name):
    rng, outcomes = random.Random(0), set()
    (tmp_path / "t.png").write_bytes(png("red"))
    corners = "".join(f"v {x} {y} {z} 1 0 0\n" for x, y, z in U_SHAPE)
    elements = "f 1 2 3 4 5 6 7 8\nf 1/1/1 2/1/1 -1/1/1\nl 1 2\np 3\n"
    files = {
        "a.glb": rich_gltf().save(tmp_path / "a.glb").read_bytes(),
        "a.obj": f"mtllib a.mtl\no a\n{corners}vt 0 1\nvn 0 0 1\ng b\nusemtl m\n{elements}".encode(),
        "a.mtl": b"newmtl m\nKd 1 0.5 0\nd 0.5\nmap_Kd -s 2 2 -clamp on t.png\nmap_d t.png\n",
        "a.ply": ascii_ply(U_SHAPE, [range(8), (0, 1, 2)]).encode(),
        "a.stl": ascii_stl("a").encode(),
        "b.stl": binary_stl(1),
    }
    for each, content in files.items():
        (tmp_path / each).write_bytes(content)
    for _ in range(ROUNDS):
        data = bytearray(files[name])
        for _ in range(rng.choice([1, 1, 4])):
            at = rng.randrange(len(data) + 1)
            removed, added = rng.choice(
                [(1, rng.randbytes(1)), (1, b"9"), (1, b"\xff"), (rng.randrange(40), b""), (0, b"-"), (0, b"e38")]
            )
            data[at : at + removed] = added
        (tmp_path / name).write_bytes(data)
        outcomes.add(opens_or_is_refused(tmp_path / name.replace("mtl", "obj")))
    assert outcomes == ({True} if name == "a.mtl" else {True, False})  # no flaw in its materials costs a level
