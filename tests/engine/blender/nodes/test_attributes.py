"""The Attribute node reads from meshes, objects and the view layer what it reads in Cycles."""

from itertools import product

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from node_rig import LIFT, differing, render_pinpoint, row_of, showing

from seidel.engine.blender.export.meshes.attributes import FIELDS
from studio import build

pytestmark = pytest.mark.usefixtures("scene")
OUTPUTS = ("Color", "Fac", "Alpha")
KNOWN_TYPES = bpy.types.Attribute.bl_rna.properties["data_type"].enum_items


def readers(names, kind="GEOMETRY"):
    cases = list(product(names, OUTPUTS))
    return cases, [
        showing("Attribute", output, attribute_name=name, attribute_type=kind)
        for name, output in cases
    ]


def fill(mesh, name, data_type, domain):
    field, dtype, channels = FIELDS[data_type]
    data = mesh.attributes.new(name, data_type, domain).data
    values = np.random.default_rng(1).random(len(data) * channels)
    values = values if dtype == np.float32 else np.rint(values * 2.4 - 1)
    data.foreach_set(field, values.astype(dtype).tolist())


@pytest.mark.parametrize("domain", ["POINT", "EDGE", "FACE", "CORNER"])
def test_every_type_of_data(domain):
    # Blender averages quaternions as rotations, and bytes before decoding them.
    unlike = {"EDGE": ["QUATERNION", "BYTE_COLOR"], "CORNER": ["BYTE_COLOR"]}.get(domain, [])
    types = [name for name in FIELDS if name in KNOWN_TYPES and name not in unlike]
    mesh = build.plane(None, 2)
    for name in types:
        fill(mesh, name, name, domain)
    mesh.attributes.new("matrix", "FLOAT4X4", domain)
    cases, materials = readers([*types, "matrix"])
    row_of(materials, mesh.copy)
    assert differing(cases, 0.02) == {}


@pytest.mark.parametrize("is_smooth", [False, True])
def test_standard_names_and_absent_attributes(is_smooth):
    mesh = build.plane(None, 2)
    for vertex in mesh.vertices:
        vertex.co.z = 0.5 * abs(vertex.co.x)
    mesh.polygons.foreach_set("use_smooth", [is_smooth] * 4)
    fill(mesh, "Paint", "FLOAT_COLOR", "POINT")
    mesh.color_attributes.render_color_index = 0
    names = [
        "uv",
        "UVMap",
        "generated",
        "N",
        "pointiness",
        "vertex_color",
        "position",
        "absent",
        "",
    ]
    signs = ["tangent_sign"] if bpy.app.version >= (5, 2) else []
    cases, materials = readers([*names, "tangent", "UVMap.tangent", *signs])
    row_of(materials, mesh.copy)
    assert differing(cases, 0.02) == {}


@pytest.mark.parametrize("modifier", [None, "SUBSURF", "ARRAY"])
def test_vertex_groups(modifier):
    cases, materials = readers(["First", "Second"])
    for obj in row_of(materials):
        obj.vertex_groups.new(name="First").add([0, 1], 0.7, "REPLACE")
        obj.vertex_groups.new(name="Second").add([1, 2], 0.3, "REPLACE")
        if modifier == "SUBSURF":
            obj.modifiers.new(modifier, modifier).subdivision_type = "SIMPLE"
        elif modifier:
            obj.modifiers.new(modifier, modifier).relative_offset_displace = (0, 1, 0)
    assert differing(cases, 0.01) == {}


PROPERTIES = {
    "number": 0.25,
    "whole": 3,
    "switch": True,
    "pair": (0.1, 0.2),
    "triple": (1, 2, 3),
    "four": (0.1, 0.2, 0.3, 0.4),
    "five": (0.1,) * 5,
    "text": "1",
    'a "quoted" name': 0.5,
}


@pytest.mark.parametrize("kind", ["OBJECT", "INSTANCER"])
def test_properties_of_an_object_and_its_data(kind):
    paths = ["color", "location", "pass_index", '["number"]', "name", "absent", "]["]
    cases, materials = readers([*PROPERTIES, *paths, "on data", "on both"], kind)
    for obj in row_of(materials):
        obj.color, obj.pass_index = (0.2, 0.4, 0.6, 0.8), 4
        obj["on both"], obj.data["on both"], obj.data["on data"] = 1.0, 2.0, 3.0
        for name, value in PROPERTIES.items():
            obj[name] = value
    assert differing(cases, 1e-4) == {}


def test_properties_of_the_view_layer_scene_and_world(scene):
    layer, world = bpy.context.view_layer, scene.world
    layer["a"], scene["a"], scene["b"], world["b"], world["c"] = 1.0, 2.0, (3, 2, 1), 4.0, 5.0
    names = ["a", "b", "c", "frame_current", "render.resolution_y", "absent"]
    cases, materials = readers(names, "VIEW_LAYER")
    row_of(materials)
    assert differing(cases, 1e-4) == {}


@pytest.mark.parametrize("kind", ["OBJECT", "VIEW_LAYER"])
def test_an_animated_property_is_followed(scene, kind):
    (obj,) = row_of([showing("Attribute", attribute_name="glow", attribute_type=kind)])
    owner, scene.render.use_persistent_data = obj if kind == "OBJECT" else scene, True
    for frame in (1, 2):
        owner["glow"] = float(frame)
        owner.keyframe_insert('["glow"]', frame=frame)
    for frame in (1, 2):
        scene.frame_set(frame)
        assert render_pinpoint("SEIDEL")[..., :3] - LIFT == pytest.approx(frame)
