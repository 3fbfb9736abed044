"""Meshes as arrays, checked against Blender's own slow accessors."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from seidel.engine.blender.arrays import read
from seidel.engine.blender.export.exporter import SceneExporter
from seidel.engine.blender.export.meshes.evaluated import MeshSource
from seidel.engine.kernels.kinds import AttributeDomain
from seidel.engine.scene.attribute_keys import AttributeKey, AttributeKind
from seidel.engine.scene.vertex_normals import NORMAL_SCALE
from studio import build

UV = AttributeKey(AttributeKind.UV)
TANGENT = AttributeKey(AttributeKind.TANGENT)


def per_corner(mesh, values, domain):
    if domain is AttributeDomain.TRIANGLE:
        return np.repeat(values[:, None], 3, axis=1)
    return values[mesh.triangles if domain is AttributeDomain.VERTEX else mesh.corners]


def monkey():
    bpy.ops.mesh.primitive_monkey_add(calc_uvs=True)
    data = bpy.context.object.data
    data.shade_smooth()
    return data


def some_flat_faces(data):
    data.polygons.foreach_set("use_smooth", np.arange(len(data.polygons)) % 3 > 0)


def custom_normals(data):
    data.normals_split_custom_set_from_vertices([v.co.normalized() for v in data.vertices])


@pytest.mark.parametrize("shade", [lambda data: None, some_flat_faces, custom_normals])
def test_triangles_normals_and_uvs_are_blenders(scene, shade):
    data = monkey()
    shade(data)
    mesh = MeshSource(data, [UV]).triangulated()
    triangles = data.loop_triangles
    points = [[data.vertices[v].co for v in triangle.vertices] for triangle in triangles]
    normals = [[data.corner_normals[c].vector for c in triangle.loops] for triangle in triangles]
    uvs = [[data.uv_layers[0].uv[c].vector for c in triangle.loops] for triangle in triangles]
    np.testing.assert_array_equal(mesh.positions[mesh.triangles], points)
    exported = per_corner(mesh, mesh.normals, mesh.normal_domain) / NORMAL_SCALE
    np.testing.assert_allclose(exported, normals, atol=1e-4)
    np.testing.assert_array_equal(mesh.attributes[UV].values[mesh.corners], uvs)


def test_tangents_are_mikktspace(scene):
    monkey()
    bpy.context.object.modifiers.new("Cycles too works on triangles", "TRIANGULATE")
    data = bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    tangents = MeshSource(data, [TANGENT]).triangulated().attributes[TANGENT].values
    data.calc_tangents()
    directions = read(data.loops, "tangent", np.float32, 3)
    signs = read(data.loops, "bitangent_sign", np.float32)
    np.testing.assert_allclose(tangents, np.hstack([directions, signs]), atol=2e-3)


def test_an_ngon_gets_tangents_too(scene):
    bpy.ops.mesh.primitive_circle_add(fill_type="NGON", calc_uvs=True)
    data = bpy.context.object.data
    layer = data.uv_layers[0]
    layer.uv.foreach_set(
        "vector", [c for loop in data.loops for c in data.vertices[loop.vertex_index].co.yx]
    )
    tangents = MeshSource(data, [TANGENT]).triangulated().attributes[TANGENT].values
    np.testing.assert_allclose(tangents, np.tile((0, 1, 0, -1), (32, 1)), atol=1e-4)


@pytest.mark.parametrize("domain", ["POINT", "CORNER", "FACE"])
@pytest.mark.parametrize("data_type", ["FLOAT", "INT", "INT8"])
def test_named_attributes_follow_their_elements(scene, domain, data_type):
    data = build.cube(None)
    layer = data.attributes.new("tag", data_type, domain)
    layer.data.foreach_set("value", range(len(layer.data)))
    key = AttributeKey(AttributeKind.NAMED, "tag")
    mesh = MeshSource(data, [key, AttributeKey(AttributeKind.NAMED, "absent")]).triangulated()
    expected = [
        {"POINT": t.vertices[:], "CORNER": t.loops[:], "FACE": [t.polygon_index] * 3}[domain]
        for t in data.loop_triangles
    ]
    (attribute,) = mesh.attributes.values()
    np.testing.assert_array_equal(
        per_corner(mesh, attribute.values, attribute.domain)[..., 0], expected
    )


def move_a_vertex(data):
    data.vertices[3].co.x += 1e-3


def change_a_slot(data):
    data.polygons[1].material_index = 1


def move_a_uv(data):
    data.uv_layers[0].uv[5].vector.x += 0.1


def sharpen_an_edge(data):
    data.edges[0].use_edge_sharp = True


@pytest.mark.parametrize(
    "edit",
    [move_a_vertex, change_a_slot, move_a_uv, sharpen_an_edge, some_flat_faces, custom_normals],
)
def test_every_visible_edit_changes_the_fingerprint(scene, edit):
    data = monkey()
    before = MeshSource(data, [UV]).fingerprint()
    assert MeshSource(data.copy(), [UV]).fingerprint() == before
    edit(data)
    assert MeshSource(data, [UV]).fingerprint() != before


@pytest.mark.parametrize(
    ("field", "dtype", "code"), [("loops", np.uint32, "I"), ("material_index", np.int32, "i")]
)
def test_integers_are_read_as_the_c_type_that_blender_copies_in_bulk(scene, field, dtype, code):
    triangles = build.plane(build.diffuse()).loop_triangles
    assert read(triangles, field, dtype, 3 if field == "loops" else 1).data.format == code


def test_terminator_offsets_are_exported_and_an_untouched_object_has_the_defaults(scene):
    build.place(build.plane(build.diffuse())).name = "Untouched"
    changed = build.place(build.plane(build.diffuse()))
    if hasattr(changed, "shadow_terminator_shading_offset"):
        changed.shadow_terminator_geometry_offset = 0.3
        changed.shadow_terminator_shading_offset = 0.7
    else:
        changed.cycles.shadow_terminator_geometry_offset = 0.3
        changed.cycles.shadow_terminator_offset = 0.7
    objects = SceneExporter().update(bpy.context.evaluated_depsgraph_get(), None).objects
    offsets = {o.name: (o.terminator_geometry_offset, o.terminator_shading_offset) for o in objects}
    assert offsets == {"Untouched": (0.1, 0.0), changed.name: (0.3, 0.7)}
