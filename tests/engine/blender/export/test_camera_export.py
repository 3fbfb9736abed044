"""Blender's camera settings give the rays that they give in Cycles."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from camera_rig import built, chief, shoot, trace_card
from mathutils import Matrix

from seidel.engine.blender.export.cameras import export_camera
from seidel.engine.blender.viewport.view_camera import export_view
from seidel.engine.errors import SeidelError
from seidel.engine.kernels.cameras import to_window
from studio import build, render
from studio.noise import RUNS_OF_A_PICTURE, Runs, assert_agree

PANORAMAS = [
    {"panorama_type": "EQUIRECTANGULAR"},
    {"panorama_type": "EQUIRECTANGULAR", "longitude_min": -1, "latitude_max": 0.4, "shift_x": 0.1},
    {"panorama_type": "FISHEYE_EQUIDISTANT", "fisheye_fov": 4.0, "shift_y": 0.1},
    {"panorama_type": "FISHEYE_EQUISOLID"},
    {"panorama_type": "FISHEYE_EQUISOLID", "fisheye_lens": 7, "sensor_fit": "VERTICAL"},
    {"panorama_type": "FISHEYE_LENS_POLYNOMIAL", "fisheye_polynomial_k1": -0.1},
    {"panorama_type": "MIRRORBALL"},
    {"panorama_type": "EQUIANGULAR_CUBEMAP_FACE"},
    {"panorama_type": "CENTRAL_CYLINDRICAL"},
]


def unmoved_camera(**settings):
    camera = build.camera((0, 0, 0), (0, 0, -1), **settings)
    camera.rotation_euler = 0, 0, 0
    return camera


def exported(scene):
    size = scene.render.resolution_x, scene.render.resolution_y
    camera = scene.camera.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return export_camera(camera, scene, *size)


def card_images(scene, centre, half_size, depth, samples, count=RUNS_OF_A_PICTURE):
    """A glowing card as Cycles draws it, and as our rays find it."""
    build.place(build.plane(build.emission()), (*centre, -depth), half_size)
    size = scene.render.resolution_x, scene.render.resolution_y
    low, high = np.subtract(centre, half_size), np.add(centre, half_size)
    card = built(exported(scene), size), size, low, high, depth, samples // count
    ours = Runs.of(lambda seed: trace_card(*card, seed=seed)[..., 1], count)
    return render.runs("CYCLES", samples, count).map(lambda pixels: pixels[..., 1]), ours


def centroid(image):
    return np.array([(image * index).sum() for index in np.indices(image.shape)]) / image.sum()


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
@pytest.mark.parametrize(("size", "pixel_aspect"), [((47, 31), 1), ((29, 45), 1), ((31, 40), 2)])
def test_framing_matches_cycles(scene, kind, fit, size, pixel_aspect):
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.render.pixel_aspect_x = pixel_aspect
    unmoved_camera(type=kind, sensor_fit=fit, shift_x=0.07, shift_y=-0.04, lens=30, ortho_scale=4)
    cycles, ours = card_images(scene, (0.5, -0.4), 0.25, 3.0, 256, count=4)
    assert centroid(ours.mean) == pytest.approx(centroid(cycles.mean), abs=0.05)
    assert_agree(ours.map(np.sum), cycles.map(np.sum))


@pytest.mark.parametrize(
    ("kind", "f_number", "blades", "ratio"),
    [("PERSP", 0.06, 0, 1), ("PERSP", 0.06, 3, 1), ("PERSP", 0.05, 5, 2), ("ORTHO", 0.8, 3, 1)],
)
def test_bokeh_matches_cycles(scene, kind, f_number, blades, ratio):
    scene.render.resolution_x = scene.render.resolution_y = 32
    dof = unmoved_camera(type=kind, ortho_scale=5).data.dof
    dof.use_dof, dof.aperture_fstop, dof.aperture_ratio = True, f_number, ratio
    dof.aperture_blades, dof.aperture_rotation = blades, 0.3
    dof.focus_object = build.place(None, (5, 1, -1.3))
    cycles, ours = card_images(scene, (0.1, 0.0), 0.35, 4.0, 2048)
    assert_agree(ours, cycles, ceiling=0.05)


@pytest.mark.parametrize("settings", PANORAMAS, ids=lambda settings: settings["panorama_type"])
def test_panoramas_match_cycles(scene, settings):
    if settings["panorama_type"] == "CENTRAL_CYLINDRICAL" and bpy.app.version < (4, 3):
        pytest.skip("this Blender has no such panorama")
    build.camera((0, 0, 0), (1, 2, 0.5), type="PANO", **settings)
    direction = build.add_node(scene.world, "TexCoord").outputs["Generated"]
    shifted = build.add_node(scene.world, "Mapping", Vector=direction, Location=(1, 1, 1))
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=shifted.outputs[0])
    rays = shoot(built(exported(scene), (64, 48)), *np.meshgrid(range(64), range(48)), 32)
    ours = (rays["weight"][..., None] * (rays["direction"][..., :3] + 1)).mean(axis=2)
    assert abs(ours - render.render("CYCLES", 32)[..., :3]).mean() < 0.005


def test_a_real_lens_ignores_units_scale_and_the_depth_of_field_switch(scene):
    camera = unmoved_camera()
    camera.data.seidel.model = "LENS"
    camera.data.dof.focus_distance = 1.0
    in_metres = exported(scene)
    assert in_metres.lens.film_distance_mm == pytest.approx(38.9, abs=0.1)
    scene.unit_settings.scale_length = 0.001
    camera.data.dof.focus_distance, camera.data.dof.use_dof, camera.scale = 1000.0, True, (2, 3, 4)
    near, far = chief(built(in_metres), 5, 9), chief(built(exported(scene)), 5, 9)
    assert far.direction == pytest.approx(near.direction, abs=1e-5)
    assert far.origin == pytest.approx(1000 * near.origin, abs=1e-3)


def test_a_distance_that_the_lens_cannot_reach_is_named(scene):
    camera = unmoved_camera()
    camera.data.seidel.lens_preset, camera.data.seidel.model = "TELEPHOTO_250", "LENS"
    camera.data.dof.focus_distance = 0.5
    with pytest.raises(SeidelError, match=r"'Camera'.*closest focus"):
        exported(scene)


def viewport(scene, window_matrix, perspective, view_matrix=None):
    """The fields of a 3D view, which does not update its matrices without a window."""
    view = SimpleNamespace(
        window_matrix=window_matrix,
        view_matrix=view_matrix,
        view_perspective=perspective,
        is_perspective=perspective != "ORTHO",
    )
    space = SimpleNamespace(use_local_camera=False, clip_start=0.01, clip_end=100.0)
    return export_view(view, space, bpy.context.evaluated_depsgraph_get())


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("through_camera", [False, True])
def test_a_viewport_shows_points_where_blender_draws_them(scene, kind, through_camera):
    camera = build.camera((3, -4, 2), type=kind, shift_x=0.1 * through_camera)
    depsgraph = bpy.context.evaluated_depsgraph_get()
    to_clip = camera.calc_matrix_camera(depsgraph, x=96, y=64)
    if through_camera:
        to_clip = Matrix.Translation((0.2, -0.1, 0)) @ Matrix.Diagonal((0.6, 0.6, 1, 1)) @ to_clip
    to_view = camera.matrix_world.inverted()
    view = built(viewport(scene, to_clip, "CAMERA" if through_camera else kind, to_view))
    ray = chief(view, 70, 11)
    point = ray.origin + ray.direction * (0.5 * ray.max_distance + math.pi)
    x, y, _, w = np.array(to_clip @ to_view) @ [*point, 1]
    assert ((x / w + 1) * 48, (y / w + 1) * 32) == pytest.approx((70.5, 11.5), abs=0.01)
    assert np.isfinite(to_window(view, point)).all()
