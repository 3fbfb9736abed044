"""`seidel.autofocus()` and its bake, on scenes whose distances are known."""

import json

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.optics.presets import PRESETS
from seidel.engine.render.autofocus.sharpness import sharpness
from studio import build, render

METHODS = ["AUTO", "CONTRAST"]


def camera_with(preset="DOUBLE_GAUSS_50", method="AUTO"):
    """At the origin, looking down -Z, and focused on nothing in particular."""
    camera = build.camera((0, 0, 0), (0, 0, -20), clip_start=0.05)
    camera.rotation_euler = 0, 0, 0
    camera.data.dof.aperture_fstop = 1.0
    camera.data.seidel.af_method = method
    if preset:
        camera.data.seidel.lens_preset, camera.data.seidel.model = preset, "LENS"
    return camera.data


def chart(at, half_size=None, squares=100):
    """A glowing chequered card that faces +Z."""
    material = build.emission()
    checks = build.add_node(material, "TexChecker", Scale=squares, Color2=(0.05, 0.05, 0.05))
    uv = build.add_node(material, "TexCoord").outputs["UV"]
    lifted = build.add_node(material, "Mapping", Vector=uv, Location=(0, 0, 0.5 / squares))
    build.set_inputs(checks, Vector=lifted.outputs[0])
    build.set_inputs(material.node_tree.nodes["Shader"], Color=checks.outputs[0])
    return build.place(build.plane(material), at, half_size or abs(at[2]) / 2)


def add_zone(camera, x, weight=1.0):
    zone = camera.seidel.af_zones.add()
    zone.x, zone.weight = x, weight


def state(camera):
    settings, dof = camera.seidel, camera.dof
    return settings.focus_mode, settings.film_distance, dof.focus_distance, dof.use_dof


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("case", range(3))
def test_the_double_gauss_lands_on_its_best_film_distance(scene, shared, method, case):
    facts = json.loads((shared / "lenses" / "rays.json").read_text())["lenses"]["dgauss.50mm.dat"]
    distance = facts["focus"][case]["object_from_film_mm"] / 1000
    camera = camera_with(method=method)
    chart((0, 0, -distance))
    assert bpy.ops.seidel.autofocus() == {"FINISHED"}
    best_mm = facts["focus"][case]["min_rms_film_distance_mm"]
    assert camera.seidel.film_distance == pytest.approx(best_mm, abs=0.1)
    assert camera.seidel.focus_mode == "FILM"
    assert 1 / camera.dof.focus_distance == pytest.approx(1 / distance, abs=0.04)


@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "ANAMORPHIC_40"])
def test_contrast_focuses_every_preset(scene, preset):
    """An anamorphic lens is left out: up close, it has one focus for each direction of detail."""
    camera = camera_with(preset, "CONTRAST")
    camera.dof.aperture_fstop = 4.0  # Wide open, the crispest core is not the smallest spot.
    focal_mm = camera.seidel.focal_length
    camera.sensor_width, distance = min(36, 1.3 * focal_mm), 0.03 * focal_mm
    chart((0, 0, -distance), distance * camera.sensor_width / focal_mm, 150)
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(distance, rel=0.12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["PERSP", "ORTHO", "PANO"])
def test_a_thin_lens_gets_a_distance_and_loses_its_focus_object(scene, method, kind):
    camera = camera_with(None, method)
    camera.type, camera.ortho_scale = kind, 2
    camera.dof.focus_object = build.place(None, (0, 0, -9))
    chart((0, 0, -2.5), squares=30)
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(2.5, rel=0.03)
    assert camera.dof.use_dof and camera.dof.focus_object is None
    assert camera.seidel.focus_mode == "DISTANCE"


@pytest.mark.parametrize("method", METHODS)
def test_a_small_stop_and_a_near_subject(scene, method):
    camera = camera_with("WIDE_22", method)
    camera.dof.aperture_fstop = 12.0
    chart((0, 0, -0.2), 0.2)
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(0.2, rel=0.06)


@pytest.mark.parametrize("method", METHODS)
def test_millimetre_units_give_the_same_film_distance(scene, method):
    scene.unit_settings.scale_length = 0.001
    camera = camera_with(method=method)  # Its focus distance, now 20 mm, is out of reach.
    camera.clip_end = 1e5
    chart((0, 0, -1000))
    bpy.ops.seidel.autofocus()
    assert camera.seidel.film_distance == pytest.approx(38.905, abs=0.1)
    assert camera.dof.focus_distance == pytest.approx(1000, rel=0.04)


def noisy_wall():
    """Blank, and lit so that every pixel is very noisy."""
    build.place(build.plane(build.diffuse()), (0, 0, -1), 2)
    build.place(build.plane(build.diffuse()), (0, 0, 0.5), 2)
    build.light("SPOT", 50, (0.5, 0, -0.3), aim=(0.5, 0, 1), spot_size=1.8)


@pytest.mark.parametrize("is_lit", [False, True])
def test_a_blank_wall_is_found_by_rays_and_noise_is_not_detail(scene, is_lit):
    camera = camera_with(method="CONTRAST")
    noisy_wall()
    bpy.data.lights[0].energy *= is_lit
    before = state(camera)
    with pytest.raises(RuntimeError, match="Nothing to focus on"):
        bpy.ops.seidel.autofocus()
    assert state(camera) == before
    camera.seidel.af_method = "AUTO"
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(1.0, rel=1e-3)


def test_contrast_finds_detail_under_noisy_light(scene):
    camera = camera_with(method="CONTRAST")
    noisy_wall()
    build.place(build.plane(build.diffuse((0.1, 0.1, 0.1))), (0.1, 0.11, -0.999), 0.105)
    bpy.ops.seidel.autofocus()
    assert camera.seidel.film_distance == pytest.approx(38.905, abs=0.15)


def test_noise_scores_nothing_on_average_and_its_error_is_honest():
    rng = np.random.default_rng(0)
    measured = [sharpness(*rng.exponential(size=(2, 32, 48))) for _ in range(200)]
    deviations = np.array([item.score / item.noise for item in measured])
    assert abs(deviations.mean()) < 0.5  # Skewed noise leaves a trace.
    assert 0.7 < deviations.std() < 1.3


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_scene_leaves_the_camera_alone(scene, method):
    camera = camera_with(method=method)
    before = state(camera)
    with pytest.raises(RuntimeError, match="Nothing to focus on"):
        bpy.ops.seidel.autofocus()
    assert state(camera) == before


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("distance", [0.3, 0.6, 0.97])
def test_a_subject_that_is_too_close_leaves_the_camera_alone(scene, method, distance):
    camera = camera_with("TELEPHOTO_250", method)
    chart((0, 0, -distance), 0.1)
    before = state(camera)
    with pytest.raises(RuntimeError, match=r"too close.*closest focus is 1040 mm"):
        bpy.ops.seidel.autofocus()
    assert state(camera) == before


@pytest.mark.parametrize("method", METHODS)
def test_it_focuses_on_what_a_mirror_shows(scene, method):
    camera = camera_with(method=method)
    build.place(build.plane(build.glossy()), (0, 0, -0.8), 0.3)
    chart((0, 0, 0.4), 1.0)
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(2.0, rel=0.06)


def test_things_look_nearer_through_glass_even_in_the_dark(scene):
    camera = camera_with()
    build.place(build.cube(build.glass(1.5)), (0, 0, -0.6), 0.15)
    build.place(build.plane(build.diffuse()), (0, 0, -1))
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(0.9, rel=0.01)


def test_contrast_overrules_rays_in_a_curved_mirror(scene):
    camera = camera_with()
    build.place(build.sphere(build.glossy(), 6), (0, 0, -0.8), 0.2)
    chart((0, 0, 3), 6.0, 12)
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(0.6 + 1 / (1 / 0.1 + 1 / 3.6), rel=0.04)


@pytest.mark.parametrize(
    ("mode", "distance"), [("NEAREST", 1), ("FARTHEST", 4), ("AVERAGE", 1 / 0.4375)]
)
def test_several_zones(scene, mode, distance):
    camera = camera_with(None)
    camera.seidel.af_mode = mode
    chart((-0.18, 0, -1), 0.1)
    chart((0.72, 0, -4), 0.4)
    add_zone(camera, 0.25)
    add_zone(camera, 0.75, weight=3)
    add_zone(camera, 1.0)  # It sees nothing, and half of it is outside the frame.
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(distance, rel=1e-3)


def test_a_small_subject_wins_over_the_wall_behind_it(scene):
    camera = camera_with(None)
    chart((0, 0, -1), 0.01)
    chart((0, 0, -3))
    bpy.ops.seidel.autofocus()
    assert camera.dof.focus_distance == pytest.approx(1.0, rel=1e-3)


def test_it_sees_what_a_render_sees(scene):
    camera = camera_with(None)
    chart((0, 0, -1)).hide_render = True
    cube = build.place(build.cube(build.diffuse()), (0, 0, -10))
    subdivision = cube.modifiers.new("Subdivision", "SUBSURF")
    subdivision.show_viewport, subdivision.render_levels, cube.hide_viewport = False, 3, True
    bpy.ops.seidel.autofocus()
    assert 9.14 < camera.dof.focus_distance < 9.22


def test_it_keeps_the_render_result_and_the_settings(scene):
    camera_with()
    chart((0, 0, -1))
    scene.render.use_border = True
    picture = render.render(samples=1)
    for _ in range(2):
        bpy.ops.seidel.autofocus()
        assert np.array_equal(render.result(), picture)
    assert scene.render.use_border and scene.render.use_compositing
    assert not np.array_equal(render.render(samples=1), picture)


def test_it_acts_on_the_camera_in_the_context(scene):
    other, main = camera_with(None), camera_with(None)
    chart((0, 0, -2))
    with bpy.context.temp_override(camera=other):
        bpy.ops.seidel.autofocus()
    assert (other.dof.focus_distance, main.dof.focus_distance) == pytest.approx((2, 20))


def focus_over(scene, camera, frames):
    distances = []
    for frame in frames:
        scene.frame_set(frame)
        distances.append(camera.dof.focus_distance)
    return np.array(distances)


@pytest.mark.parametrize("preset", [None, "DOUBLE_GAUSS_50"])
def test_baking_follows_a_moving_subject(scene, preset):
    camera = camera_with(preset)
    card = build.place(build.plane(build.diffuse()))
    for frame in range(1, 5):
        card.location.z = -frame
        card.keyframe_insert("location", frame=frame)
    scene.frame_end = 4
    scene.frame_set(3)
    camera.keyframe_insert("dof.focus_distance", frame=2.5)
    camera.keyframe_insert("dof.focus_distance", frame=9)
    bpy.ops.seidel.bake_autofocus(smoothing=0)
    assert scene.frame_current == 3
    assert focus_over(scene, camera, [1, 2, 3, 4, 9]) == pytest.approx([1, 2, 3, 4, 20], rel=1e-3)
    scene.frame_set(2, subframe=0.5)
    assert camera.dof.focus_distance < 3
    if preset:
        scene.frame_set(1)
        assert camera.seidel.film_distance == pytest.approx(38.905, abs=0.02)


def film_over(scene, camera, frames):
    distances_mm = []
    for frame in frames:
        scene.frame_set(frame)
        distances_mm.append(camera.seidel.film_distance)
    return distances_mm


@pytest.mark.parametrize(
    ("preset", "setting", "value"),
    [("DOUBLE_GAUSS_50", "lens_preset", "PORTRAIT_85"), ("ZOOM_70_210", "zoom", 0.5)],
)
def test_a_baked_pull_keeps_its_subjects_when_the_lens_changes(scene, preset, setting, value):
    camera = camera_with(preset)
    card = build.place(build.plane(build.diffuse()))
    for frame in 1, 2:
        card.location.z = -3 * frame
        card.keyframe_insert("location", frame=frame)
    bpy.ops.seidel.bake_autofocus(frame_start=1, frame_end=2, smoothing=0)
    setattr(camera.seidel, setting, value)
    kept = film_over(scene, camera, [1, 2])
    bpy.ops.seidel.bake_autofocus(frame_start=1, frame_end=2, smoothing=0)
    assert kept == pytest.approx(film_over(scene, camera, [1, 2]), abs=0.01)


def test_film_keys_without_distance_keys_outlast_a_change_of_lens(scene):
    camera = camera_with()
    for frame in 1, 2:
        camera.seidel.film_distance = 40 + frame
        camera.keyframe_insert("seidel.film_distance", frame=frame)
    camera.seidel.lens_preset = "TESSAR_50"
    assert film_over(scene, camera, [1, 2]) == [41, 42]


def test_smoothing_turns_a_cut_into_a_pull(scene):
    camera = camera_with(None)
    chart((0, 0, -4))
    card = chart((0, 0, -1))
    for frame in 6, 7:
        card.hide_render = frame == 7
        card.keyframe_insert("hide_render", frame=frame)
    bpy.ops.seidel.bake_autofocus(frame_start=1, frame_end=12, smoothing=1.5)
    nearness = 1 / focus_over(scene, camera, range(1, 13))
    assert (nearness[0], nearness[-1]) == pytest.approx((1, 0.25), abs=0.01)
    assert np.all((np.diff(nearness) <= 0) & (np.diff(nearness) > -0.25))


def test_a_bake_that_finds_nothing_writes_nothing(scene):
    camera = camera_with()
    with pytest.raises(RuntimeError, match="Nothing to focus on"):
        bpy.ops.seidel.bake_autofocus(frame_start=1, frame_end=2)
    assert camera.animation_data is None
