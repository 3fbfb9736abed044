"""The manual's tables of nodes and limits say what the code does."""

import re

import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.blender.nodes.table import NODES
from seidel.engine.blender.nodes.tree import MAX_SOCKETS
from seidel.engine.kernels.nodes.instruction_set import MAX_CLOSURES, MAX_REGISTERS
from seidel.engine.scene.materials.programs import MAX_INSTRUCTIONS
from studio import ROOT

PAGE = (ROOT / "docs" / "supported.md").read_text(encoding="utf-8")
BLENDER_4_ONLY = {"SeparateRGB", "SeparateHSV", "CombineRGB", "CombineHSV"}
uses_current_names = pytest.mark.skipif(
    bpy.app.version < (5, 2), reason="the page names nodes as Blender 5.2 does"
)


def rows(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^\| (.+?) \| (.+?) \|$", section, re.MULTILINE)[1:]


@uses_current_names
def test_the_matching_nodes_are_listed():
    listed = [name for _, names in rows("Nodes that match Cycles") for name in names.split(", ")]
    kinds = (k if "Node" in k else f"ShaderNode{k}" for k in NODES if k not in BLENDER_4_ONLY)
    assert sorted(listed) == sorted({getattr(bpy.types, kind).bl_rna.name for kind in kinds})


def test_the_limits_are_listed():
    limits = MAX_CLOSURES, MAX_SOCKETS, MAX_INSTRUCTIONS, MAX_REGISTERS
    assert [value for _, value in rows("Size of a tree")] == [f"{limit:,}" for limit in limits]
