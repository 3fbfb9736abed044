"""`camera.seidel` and the lens operators, in a real Blender."""

import json
import math

import pytest

bpy = pytest.importorskip("bpy")

from seidel.engine.blender.camera.lens_view import lens_view
from seidel.engine.optics.errors import LensError
from seidel.engine.optics.presets import PRESETS, load_preset
from seidel.ui_panels.lens_editor import cross_section
from studio import build, render


@pytest.fixture
def camera(scene):
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    return scene.camera.data


@pytest.fixture
def settings(camera):
    camera.seidel.model = "LENS"
    return camera.seidel


def test_choosing_the_lens_model_gives_the_double_gauss(settings):
    assert len(settings.surfaces) == 11
    figures = settings.focal_length, settings.back_focal_distance, settings.widest_f_number
    assert figures == pytest.approx((50.3582, 36.1059, 2.0302), abs=1e-4)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_stored_exported_and_imported_without_loss(settings, preset, tmp_path):
    settings.lens_preset = preset
    stored = settings.whole_prescription()
    for ours, original in zip(stored.surfaces, load_preset(preset).surfaces, strict=True):
        assert ours.radius_mm == original.radius_mm
        assert ours.glass == original.glass
        assert ours.aspheric == pytest.approx(original.aspheric, rel=1e-6, abs=0)
    path = str(tmp_path / "mine.lens")
    bpy.ops.seidel.export_lens(filepath=path)
    settings.lens_preset = "WIDE_22"
    bpy.ops.seidel.import_lens(filepath=path)
    assert settings.whole_prescription() == stored
    assert (settings.lens_preset, settings.lens_name) == ("CUSTOM", PRESETS[preset].label)


def test_every_real_file_imports_and_exports(camera, shared, tmp_path):
    for name, expected in json.loads((shared / "lenses" / "expected.json").read_text()).items():
        assert bpy.ops.seidel.import_lens(filepath=str(shared / "lenses" / name)) == {"FINISHED"}
        settings = camera.seidel
        assert settings.model == "LENS"
        assert (settings.focal_length, settings.back_focal_distance) == pytest.approx(
            (expected["efl_mm"], expected["bfd_mm"]), abs=1e-4 * expected["efl_mm"]
        ), name
        imported = settings.whole_prescription()
        bpy.ops.seidel.export_lens(filepath=str(tmp_path / "out.lens"))
        bpy.ops.seidel.import_lens(filepath=str(tmp_path / "out.lens"))
        assert settings.whole_prescription() == imported, name


def test_a_path_beside_the_blend_file_works_without_a_warning(settings, tmp_path, recwarn):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.seidel.export_lens(filepath="//mine.lens")
    assert (tmp_path / "mine.lens").exists()
    assert bpy.ops.seidel.import_lens(filepath="//mine.lens") == {"FINISHED"}
    assert not recwarn


def test_a_failed_import_leaves_the_lens_as_it_was(settings, tmp_path):
    path = tmp_path / "bad.dat"
    path.write_text("50 5 1.5 20\n-50 oops 1 20\n")
    before = settings.rows(), settings.lens_preset, settings.film_distance
    with pytest.raises(RuntimeError, match=r"bad.dat. Line 2: .*'oops'"):
        bpy.ops.seidel.import_lens(filepath=str(path))
    assert (settings.rows(), settings.lens_preset, settings.film_distance) == before


def test_a_script_can_build_a_lens_row_by_row(settings):
    settings.surfaces.clear()
    for radius, thickness, ior in ((50.0, 0.0, 1.5), (-50.0, 0.0, 1.0)):
        row = settings.surfaces.add()
        row.radius, row.thickness, row.ior, row.diameter = radius, thickness, ior, 10.0
    assert (settings.focal_length, settings.widest_f_number) == pytest.approx((50.0, 5.0))
    settings.surfaces[0].glass = "sf11"
    assert settings.surfaces[0].glass == "SF11 (Schott)"
    assert settings.focal_length == pytest.approx(25 / 0.78472, rel=1e-5)


@pytest.mark.parametrize("unit_m", [1.0, 0.001])
def test_changing_the_lens_or_the_zoom_keeps_the_subject_in_focus(scene, camera, settings, unit_m):
    scene.unit_settings.scale_length = unit_m
    camera.dof.focus_distance, camera.dof.aperture_fstop = 3.0 / unit_m, 1.0
    settings.focus_mode = "FILM"
    settings.lens_preset = "TELEPHOTO_250"
    assert settings.film_distance == pytest.approx(129.57, abs=0.01)
    settings.lens_preset = "ZOOM_70_210"
    for zoom in (0.0, 0.3, 1.0):
        settings.zoom = zoom
        assert lens_view(camera, scene).subject_mm == pytest.approx(3000.0, rel=0.05)
    assert settings.focal_length == pytest.approx(205.3, abs=0.1)


def test_the_frame_follows_the_lens_and_the_users_focal_length_comes_back(scene, camera):
    camera.lens = 35.0
    camera.seidel.model = "LENS"
    camera.dof.focus_distance = 1000.0
    for preset, focal_length in (("TELEPHOTO_250", 250), ("WIDE_22", 22), ("PLANAR_50", 50)):
        camera.seidel.lens_preset = preset
        assert camera.lens == pytest.approx(focal_length, rel=0.03)
    camera.seidel.model = "BLENDER"
    assert camera.lens == 35.0

    camera.seidel.model = "LENS"
    camera.lens = 85.0
    camera.seidel.lens_preset = "WIDE_22"
    camera.seidel.model = "SPHERICAL"
    assert camera.lens == 85.0


@pytest.mark.parametrize("preset", ["TELEPHOTO_250", "ZOOM_14_30", "MIRROR_1000", "ANAMORPHIC_40"])
def test_the_viewports_frame_is_as_wide_as_the_render(scene, camera, settings, preset):
    distance = camera.dof.focus_distance = 8.0
    settings.lens_preset = preset
    half_width = distance * math.tan(camera.angle_x / 2)
    card = build.plane(build.emission())
    build.place(card, (0, 0, -distance), (0.95 * half_width, 2 * half_width, 1))
    scene.render.resolution_x, scene.render.resolution_y = 200, 4
    row = render.render(samples=8, max_depth=0)[2, :, 1]
    assert (row > 0.02).mean() == pytest.approx(0.95, abs=0.03)


def test_the_fitted_sensor_lies_inside_the_image_circle(scene, camera, settings):
    settings.lens_preset = "PHONE_5"
    assert lens_view(camera, scene).coverage < 0.1
    bpy.ops.seidel.fit_sensor()
    assert 1.0 < lens_view(camera, scene).coverage < 1.15
    assert camera.sensor_width == pytest.approx(3.0, abs=0.3)


def test_adding_then_removing_a_surface_leaves_the_optics_alone(settings):
    settings.lens_preset = "ZOOM_70_210"
    settings.zoom = 0.7
    before = settings.focal_length
    for index in (0, 4):
        settings.surface_index = index
        bpy.ops.seidel.add_surface()
        assert (len(settings.surfaces), settings.focal_length) == (23, pytest.approx(before))
        bpy.ops.seidel.remove_surface()
        assert (len(settings.surfaces), settings.focal_length) == (22, pytest.approx(before))
    assert settings.lens_preset == "CUSTOM"


def test_surfaces_move_and_the_lens_scales(settings):
    bpy.ops.seidel.move_surface(direction="UP")
    bpy.ops.seidel.move_surface(direction="DOWN")
    assert [row.radius_mm for row in settings.rows()[:2]] == [84.83, 29.475]
    bpy.ops.seidel.move_surface(direction="UP")
    bpy.ops.seidel.scale_lens(focal_length=100.0)
    assert (settings.focal_length, settings.widest_f_number) == pytest.approx((100, 2.0302), 1e-4)


def test_marking_a_stop_unmarks_the_old_one(settings):
    settings.surfaces[2].is_stop = True
    assert settings.prescription().stop_index == 2


def test_an_impossible_lens_is_drawn_with_its_fault_in_red(scene, camera, settings):
    def has_red():
        pixels = cross_section(camera, scene, 200).astype(int)
        return ((pixels[..., 0] > 240) & (pixels[..., 1] < 70)).any()

    assert not has_red()
    settings.surfaces[2].radius = 5.0
    with pytest.raises(LensError, match="Surface 3"):
        settings.prescription()
    assert settings.focal_length == 0.0
    assert has_red()
    settings.surfaces.clear()
    assert not has_red()


def test_rows_zoom_and_preset_can_be_keyed(scene, camera, settings):
    def evaluated(frame):
        scene.frame_set(frame)
        return camera.evaluated_get(bpy.context.evaluated_depsgraph_get()).seidel

    for frame, preset in ((1, "WIDE_22"), (2, "ZOOM_70_210")):
        settings.lens_preset = preset
        settings.keyframe_insert("lens_preset", frame=frame)
    for frame, zoom in ((2, 0.0), (3, 1.0)):
        settings.zoom = zoom
        settings.keyframe_insert("zoom", frame=frame)
    lengths = [evaluated(frame).focal_length for frame in (1, 2, 3)]
    assert lengths == pytest.approx([22.02, 70.55, 205.26], abs=0.01)

    camera.animation_data_clear()
    for frame, radius in ((1, 140.0), (2, 150.0)):
        settings.surfaces[0].radius = radius
        settings.surfaces[0].keyframe_insert("radius", frame=frame)
    assert [evaluated(frame).rows()[0].radius_mm for frame in (1, 2)] == [140.0, 150.0]


def test_an_edited_lens_is_saved_in_the_blend_file(camera, settings, tmp_path):
    settings.lens_preset = "ZOOM_14_30"
    settings.surfaces[0].radius += 1.0
    lens = settings.whole_prescription()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    camera = bpy.context.scene.camera.data
    assert camera.seidel.whole_prescription() == lens
    camera.seidel.model = "BLENDER"
    assert camera.lens == 50.0


def test_an_anamorphic_preset_is_desqueezed(scene, camera, settings):
    settings.lens_preset = "ANAMORPHIC_40"
    view = lens_view(camera, scene)
    across = math.tan(view.angle_of_view(view.film_width_mm, "X") / 2)
    up = math.tan(view.angle_of_view(view.film_height_mm, "Y") / 2)
    assert settings.desqueeze == pytest.approx(1.37, abs=0.005)
    assert across / up == pytest.approx(scene.render.resolution_x / scene.render.resolution_y, 0.1)
