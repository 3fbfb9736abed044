"""Adaptive subdivision gives Cycles' surface, as finely as the camera and the settings ask."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from surface_rig import displace, noise_of, share_that_differs, showing_geometry

from seidel.engine.blender.export.exporter import SceneExporter
from seidel.engine.errors import SeidelError
from seidel.engine.scene.camera.description import CameraDescription
from studio import build, render

needs_blender_5 = pytest.mark.skipif(
    bpy.app.version < (5, 0), reason="older Cycles neither smooths UVs nor dices in object space"
)


def adaptive(obj, **settings):
    modifier = obj.modifiers.new("Subdivision", "SUBSURF")
    if bpy.app.version >= (5, 0):
        modifier.use_adaptive_subdivision = True
    else:
        bpy.context.scene.cycles.feature_set = "EXPERIMENTAL"
        obj.cycles.use_adaptive_subdivision = True
    for name, value in settings.items():
        setattr(modifier, name, value)
    return obj


def exported(exporter=None):
    bpy.context.scene.update_tag()
    depsgraph = bpy.context.evaluated_depsgraph_get()
    description = (exporter or SceneExporter()).export_still(depsgraph, CameraDescription())
    return description.objects[0].mesh


def house(material):
    """An open cage of quads, triangles and a pentagon, with an uneven UV map that has seams."""
    points = [(x, y, z) for z in (-1, 0.4) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    points += [(0.2, -1, 1.3), (0, 0.6, 1.1)]
    faces = [(0, 1, 5, 8, 4), (1, 2, 6, 5), (2, 3, 7, 6), (5, 6, 9, 8), (6, 7, 9), (7, 4, 8, 9)]
    mesh = build.mesh(material, points, faces)
    uv_map = mesh.uv_layers.new()
    for face in mesh.polygons:
        for corner in face.loop_indices:
            x, y, z = mesh.vertices[mesh.loops[corner].vertex_index].co
            uv_map.uv[corner].vector = x + y * y / 2 + (face.index == 2), z * z + y / 3
    mesh.shade_smooth()
    return mesh


def creased(mesh, domain, weights):
    stored = mesh.attributes.new(
        f"crease_{domain[:4].lower()}", "FLOAT", domain.replace("VERT", "POINT")
    )
    stored.data.foreach_set("value", np.resize(np.float32(weights), len(stored.data)))


CASES = {
    "plain": {},
    "simple": {"subdivision_type": "SIMPLE"},
    "corners": {"boundary_smooth": "PRESERVE_CORNERS", "uv_smooth": "PRESERVE_CORNERS"},
    "flat UVs": {"uv_smooth": "NONE"},
    "smooth UVs": {"uv_smooth": "SMOOTH_ALL"},
    "creases": {"EDGE": (1, 0, 0.25, 0.06, 0)},
    "vertex creases": {"VERT": (0, 0.15, 1)},
    "creases off": {"EDGE": (1,), "use_creases": False},
}


@needs_blender_5
@pytest.mark.parametrize("case", CASES)
def test_the_surface_and_its_coordinates_match_cycles(scene, case):
    build.camera((3, -3, 2.5))
    material, show = showing_geometry()
    mesh, settings = house(material), dict(CASES[case])
    for domain in {"EDGE", "VERT"} & {*settings}:
        creased(mesh, domain, settings.pop(domain))
    adaptive(build.place(mesh), **settings)
    scene.cycles.dicing_rate = 0.5
    for output, share in {"Position": 0.03, "UV": 0.03, "Generated": 0.03, "Normal": 0.1}.items():
        show(output)
        assert share_that_differs(0.03) < share, output


def test_the_cage_is_what_the_other_modifiers_make(scene):
    if bpy.app.version < (4, 5):
        pytest.skip("Blender gives out that cage from 4.5 on")
    build.camera((3, -4, 2.5))
    material, show = showing_geometry()
    cube = build.place(build.cube(material))
    cube.modifiers.new("Twist", "SIMPLE_DEFORM").angle = 1.2
    adaptive(cube)
    for output in ("Position", "Generated"):
        show(output)
        assert share_that_differs(0.03) < 0.05, output


@needs_blender_5
@pytest.mark.parametrize("kind", ["SIMPLE", "CATMULL_CLARK"])
@pytest.mark.parametrize("flat_faces", [(True,), (True, False, False)])
def test_flat_faces_are_displaced_as_in_cycles(scene, kind, flat_faces):
    build.camera((3, -4, 2.5))
    material, show = showing_geometry()
    show("Position")
    displace(material, Height=1, Scale=0.5)
    cube = adaptive(build.place(build.cube(material)), subdivision_type=kind)
    cube.data.polygons.foreach_set("use_smooth", ~np.resize(flat_faces, 6))
    assert share_that_differs(0.03) < 0.05


def test_a_cage_that_bends_is_blurred_as_in_cycles():
    scene = build.new_scene((32, 24))
    build.camera((3, -4, 2.5))
    cube = build.place(build.cube(build.emission()))
    bend = cube.modifiers.new("Bend", "SIMPLE_DEFORM")
    bend.deform_method = "STRETCH"
    for frame, factor in ((0, -0.5), (2, 1.5)):
        bend.factor = factor
        bend.keyframe_insert("factor", frame=frame)
    adaptive(cube)
    scene.frame_set(1)
    still = render.render(samples=16)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1
    assert abs(render.render(samples=16) - still).max() > 0.2
    render.assert_matches_cycles(128, bias=0.015)


def sides_px(mesh, eye, pixel_rad):
    a, b, c = mesh.positions[mesh.triangles.T]
    distances = np.linalg.norm((a + b + c) / 3 - eye, axis=1)
    return np.sqrt(np.linalg.norm(np.cross(b - a, c - a), axis=1)) / (distances * pixel_rad)


@pytest.mark.parametrize("rate", [1, 4])
def test_edges_are_about_as_long_as_the_dicing_rate_near_and_far(scene, rate):
    build.camera((0, -9, 1), lens=36)
    adaptive(build.place(build.plane(build.diffuse())), subdivision_type="SIMPLE").data.transform(
        np.diag([10, 10, 1, 1]).tolist()
    )
    scene.cycles.dicing_rate, scene.cycles.offscreen_dicing_scale = rate, 1
    low, high = np.percentile(sides_px(exported(), (0, -9, 1), 1 / 64), (10, 100)) / rate
    assert low > 0.6 and high < 1.5


def test_the_settings_that_coarsen_it(scene):
    build.camera((0, 0, 1.5))
    adaptive(build.place(build.plane(build.diffuse()), scale=4), subdivision_type="SIMPLE")
    scene.cycles.dicing_rate, scene.cycles.offscreen_dicing_scale = 2, 1
    counts = [len(exported().triangles)]
    scene.cycles.offscreen_dicing_scale = 10
    counts.append(len(exported().triangles))
    scene.cycles.dicing_camera = build.place(bpy.data.cameras.new("Far"), (0, 0, 30))
    counts.append(len(exported().triangles))
    scene.cycles.max_subdivisions = 2
    assert counts[0] > 2 * counts[1] > 4 * counts[2] and len(exported().triangles) == 2 * 4 * 4


@needs_blender_5
def test_object_space_ignores_the_camera(scene):
    camera, exporter = build.camera((0, 0, 5)), SceneExporter()
    plane = build.place(build.plane(build.diffuse()), scale=3)
    settings = {"adaptive_space": "OBJECT", "adaptive_object_edge_length": 0.125}
    adaptive(plane, subdivision_type="SIMPLE", **settings)
    first = exported(exporter)
    camera.location.z = 50
    assert len(first.triangles) == 2 * 16 * 16 and exported(exporter) is first


def test_a_real_lens_dices_as_a_pinhole_of_its_focal_length_does(scene):
    camera = build.camera((0, 0, 9), lens=85)
    adaptive(build.place(build.plane(build.diffuse(), 3)), subdivision_type="SIMPLE")
    pinhole = len(exported().triangles)
    camera.data.lens = 10
    camera.data.seidel.model, camera.data.seidel.lens_preset = "LENS", "PORTRAIT_85"
    assert len(exported().triangles) == pytest.approx(pinhole, rel=0.1)


def test_subdivision_that_would_not_fit_is_refused_by_name(scene):
    build.camera((0, 0, 3))
    adaptive(build.place(build.plane(build.diffuse(), 8))).name = "Ground"
    scene.render.resolution_x = scene.render.resolution_y = 30_000
    scene.cycles.dicing_rate, scene.cycles.max_subdivisions = 0.1, 16
    with pytest.raises(SeidelError, match=r'GB for the adaptive subdivision of "Ground"'):
        exported()


@pytest.mark.parametrize("method", ["DISPLACEMENT", "BOTH"])
def test_displaced_ground_matches_cycles(method):
    scene = build.new_scene((48, 32), world=(0.2, 0.2, 0.3))
    build.camera((0, -1.5, 0.8))
    build.light("SUN", 3, (3, 1, 2), aim=(0, 0, 0), angle=0.2)
    material = build.diffuse((0.6, 0.4, 0.3))
    displace(material, method, Height=noise_of(material, "Object"), Scale=0.4)
    adaptive(build.place(build.plane(material)), subdivision_type="SIMPLE").data.shade_smooth()
    render.assert_matches_cycles(128, bias=0.01)
    assert scene.cycles.dicing_rate == 1
