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


def approximations():
    """By the name that Blender shows."""
    return {
        getattr(
            bpy.types, kind if "Node" in kind else f"ShaderNode{kind}"
        ).bl_rna.name: entry.approximation
        for kind, entry in NODES.items()
        if kind not in BLENDER_4_ONLY
    }


@uses_current_names
def test_the_matching_nodes_are_listed():
    listed = [name for _, names in rows("Nodes that match Cycles") for name in names.split(", ")]
    assert sorted(listed) == sorted(name for name, how in approximations().items() if not how)


@uses_current_names
def test_each_approximation_is_listed_in_the_words_of_its_notice():
    listed = dict(rows("Nodes that are approximated"))
    assert listed == {name: how for name, how in approximations().items() if how}


def test_the_limits_are_listed():
    limits = MAX_CLOSURES, MAX_SOCKETS, MAX_INSTRUCTIONS, MAX_REGISTERS
    assert [value for _, value in rows("Size of a tree")] == [f"{limit:,}" for limit in limits]
