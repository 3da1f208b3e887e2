"""Imports point one way, and raw GL stays in gl/."""

import ast
import re

import pytest

from support.programs import ROOT

# From the bottom up. A part may import those before it.
ORDER = """errors tuning stats options spatial scene gl drawing culling frame known_scene visibility renderer
    query_ring inspector camera shapes formats levels pyglet profiling running viewer cli __init__ __main__""".split()  # noqa: SIM905
SOURCES = sorted(path.relative_to(ROOT / "occlude") for path in (ROOT / "occlude").rglob("*.py"))


def imported_parts(path):
    for node in ast.walk(ast.parse((ROOT / "occlude" / path).read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level == len(path.parts):
            names = [node.module] if node.module else [alias.name for alias in node.names]
            yield from (name.split(".")[0] for name in names if name != "__version__")


@pytest.mark.parametrize("part", ORDER)
def test_imports_point_down(part):
    paths = [path for path in SOURCES if path.parts[0].removesuffix(".py") == part]
    assert paths
    assert {name for path in paths for name in imported_parts(path)} <= set(ORDER[: ORDER.index(part) + 1])


def test_every_part_has_a_place():
    assert {path.parts[0].removesuffix(".py") for path in SOURCES} == set(ORDER)


def test_raw_gl_stays_in_its_package():
    raw = re.compile(r"\bapi\.[A-Za-z]|\bGL\.[A-Z]")
    outside = [path for path in SOURCES if path.parts[0] != "gl"]
    assert not [path for path in outside if raw.search((ROOT / "occlude" / path).read_text("utf-8"))]
