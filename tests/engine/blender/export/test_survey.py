"""The survey reads instancers only when a node asks about them, however deep that node is."""

import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.blender.export.survey import survey
from studio import build

pytestmark = pytest.mark.usefixtures("scene")


def instancers(material):
    grid = build.place(build.plane(None))
    grid.instance_type = "FACES"
    build.place(build.cube(material)).parent = grid
    return survey(bpy.context.evaluated_depsgraph_get()).instancers


def new_group(parent):
    user = parent.nodes.new("ShaderNodeGroup")
    user.node_tree = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    return user.node_tree


def asking_within_two_groups():
    material = build.diffuse()
    inner = new_group(new_group(material.node_tree))
    attribute, uv_map = inner.nodes.new("ShaderNodeAttribute"), inner.nodes.new("ShaderNodeUVMap")
    attribute.attribute_type, attribute.attribute_name = "INSTANCER", "tint"
    uv_map.from_instancer = True
    inner.links.new(uv_map.outputs[0], inner.nodes.new("ShaderNodeTexChecker").inputs[0])
    return material


def test_instancers_are_not_read_if_no_node_asks():
    found = instancers(build.diffuse())
    assert not found.coordinates and not len(found.paths)


@pytest.mark.parametrize("is_override", [False, True])
def test_a_node_within_groups_has_instancers_read(is_override):
    material = asking_within_two_groups()
    bpy.context.view_layer.material_override = material if is_override else None
    found = instancers(build.diffuse() if is_override else material)
    assert list(found.coordinates) == ["UV"]
    assert len(found.paths) == len(found.coordinates["UV"]) > 1
