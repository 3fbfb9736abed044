"""What a render leaves in its EXR headers, and beside its frames."""

import json

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from calibration_rig import (
    DATA_SET_SCRIPT,
    LABELLING_SCRIPT,
    camera_with,
    centroids,
    exported,
    lamps_at,
    open_image_io,
    opencv,
    project,
    read_exr,
)
from mathutils import Vector

from seidel.engine.render import exr_header
from seidel.engine.render.farm import merge
from studio import render

NAME = 'Ünï "1" \\ {0} %s 50'
# OpenImageIO has names of its own for these.
OIIO_NAMES = {"aperture": "FNumber", "worldToCamera": "worldtocamera"}


@pytest.fixture
def scene(scene):
    render.configure("SEIDEL", 4, max_depth=0)
    scene.frame_end = 2
    return scene


def save_as(path, file_format, **options):
    scene = bpy.context.scene
    settings, scene.render.filepath = scene.render.image_settings, str(path)
    if bpy.app.version >= (5, 0):
        media = {"OPEN_EXR_MULTILAYER": "MULTI_LAYER_IMAGE", "FFMPEG": "VIDEO"}
        settings.media_type = media.get(file_format, "IMAGE")
    settings.file_format = file_format
    for name, value in options.items():
        setattr(settings, name, value)


def attribute(path, name):
    spec = read_exr(path)[1]
    return spec.getattribute(OIIO_NAMES.get(name, name))


def assert_standard_types(path):
    header = path.read_bytes()
    for name, kind in exr_header.TYPE_OF.items():
        assert name == "worldToNDC" or f"{name}\0{kind}\0".encode() in header, name


@pytest.mark.parametrize("file_format", ["OPEN_EXR", "OPEN_EXR_MULTILAYER"])
@pytest.mark.parametrize("is_animation", [False, True])
def test_a_saved_exr_has_the_standard_attributes(scene, tmp_path, file_format, is_animation):
    camera = camera_with("WIDE_22", f_number=5.6, shift_x=0.1, shift_y=0.05)
    camera.name, camera.data.seidel.lens_name = "12", NAME
    scene.view_layers[0].use_pass_z = True
    lamps_at([(0, 0, 0)], 0.5)
    save_as(tmp_path / "shot", file_format, color_depth="32")
    bpy.ops.render.render(write_still=not is_animation, animation=is_animation)
    path = tmp_path / ("shot0002.exr" if is_animation else "shot.exr")
    assert len(list(tmp_path.iterdir())) == 1 + is_animation

    assert_standard_types(path)
    assert (attribute(path, "lensModel"), attribute(path, "cameraLabel")) == (NAME, "12")
    for name, value in {
        "effectiveFocalLength": camera.data.seidel.focal_length,
        "aperture": 5.6,
        "focus": 2.0,
        "sensorOverallDimensions": (36, 27),
        "sensorCenterOffset": (3600, -1800),
        "sensorPhotositePitch": 36000 / 64,
    }.items():
        assert attribute(path, name) == pytest.approx(value, rel=1e-5), name
    calibration = exported(tmp_path)
    in_mm = calibration["camera_matrix"][0][0] * 36 / 64
    assert attribute(path, "pinholeFocalLength") == pytest.approx(in_mm, rel=0.005)
    y_up = np.diag([1, -1, 1, 1]) @ calibration["world_to_camera"]
    assert attribute(path, "worldToCamera") == pytest.approx(y_up.T.ravel(), abs=1e-6)
    if not is_animation:
        assert read_exr(path)[0][::-1, :, :3] == pytest.approx(render.result()[..., :3])


@pytest.mark.parametrize("codec", ["NONE", "ZIP", "PIZ", "DWAA"])
def test_a_new_header_leaves_every_part_as_it_was(scene, tmp_path, codec):
    camera_with("WIDE_22")
    scene.view_layers[0].use_pass_z = scene.view_layers[0].use_pass_normal = True
    lamps_at([(0, 0, 0)], 0.5)
    save_as(tmp_path / "unused", "OPEN_EXR_MULTILAYER", exr_codec=codec)
    bpy.ops.render.render()
    text, typed = tmp_path / "text.exr", tmp_path / "typed.exr"
    bpy.data.images["Render Result"].save_render(str(text))
    assert float(attribute(text, "focus")) == 2.0
    exr_header.copy_with_types(text, typed)
    assert attribute(typed, "focus") == 2.0
    oiio = open_image_io()
    for part in range(oiio.ImageBuf(str(text)).nsubimages):
        before, after = (oiio.ImageBuf(str(path), part, 0).get_pixels() for path in (text, typed))
        assert before.any() and np.array_equal(before, after)

    (tmp_path / "short.exr").write_bytes(text.read_bytes()[:300])
    with pytest.raises(OSError, match="incomplete"):
        exr_header.copy_with_types(tmp_path / "short.exr", tmp_path / "other.exr")


@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_world_to_ndc_gives_the_rendered_place(scene, tmp_path, kind):
    camera_with(type=kind, shift_x=0.1, shift_y=-0.05, ortho_scale=2)
    lamps_at([(0.1, 0.2, 0.2)], 0.06)
    render.configure("SEIDEL", 64, max_depth=0)
    save_as(tmp_path / "shot", "OPEN_EXR")
    bpy.ops.render.render(write_still=True)
    path = tmp_path / "shot.exr"
    x, y, z, w = (0.1, 0.2, 0.2, 1) @ np.reshape(attribute(path, "worldToNDC"), (4, 4))
    expected = np.array([[64 * x / w - 0.5, 48 * y / w - 0.5]])
    assert centroids(read_exr(path)[0][..., 1], expected) == pytest.approx(expected, abs=0.1)
    assert 0 < z / w < 1 and attribute(path, "aperture") is None


def test_a_film_distance_gives_the_focus(scene, tmp_path):
    camera = camera_with("DOUBLE_GAUSS_50", f_number=4).data
    camera.seidel.refocus()
    camera.seidel.focus_mode, camera.dof.focus_distance = "FILM", 9
    save_as(tmp_path / "shot", "OPEN_EXR")
    bpy.ops.render.render(write_still=True)
    assert attribute(tmp_path / "shot.exr", "focus") == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize("is_saved_by_hand", [False, True])
def test_merged_ranges_keep_the_attributes(scene, tmp_path, is_saved_by_hand):
    open_image_io()
    camera_with("WIDE_22", f_number=4)
    parts = [tmp_path / "a.exr", tmp_path / "b.exr"]
    for scene.seidel.sample_offset, path in zip((0, 4), parts, strict=True):
        save_as(path, "OPEN_EXR_MULTILAYER")
        bpy.ops.render.render(write_still=not is_saved_by_hand)
        if is_saved_by_hand:
            bpy.data.images["Render Result"].save_render(str(path))
    merge.merge(parts, tmp_path / "merged.exr")
    assert_standard_types(merged := tmp_path / "merged.exr")
    exr_header.copy_with_types(parts[0], typed := tmp_path / "typed.exr")
    for name in exr_header.TYPE_OF:
        assert attribute(merged, name) == attribute(typed, name), name
    assert attribute(merged, "aperture") == 4


@pytest.mark.parametrize("is_animation", [False, True])
def test_each_stereo_view_has_its_own_calibration_and_matrix(scene, tmp_path, is_animation):
    camera_with().data.stereo.interocular_distance = 0.4
    lamps_at([(0, 0, 0.3)], 0.06)
    render.configure("SEIDEL", 64, max_depth=0, use_calibration_files=True)
    scene.render.use_multiview = True
    save_as(tmp_path / "shot", "OPEN_EXR", views_format="INDIVIDUAL")
    bpy.ops.render.render(write_still=not is_animation, animation=is_animation)
    eyes = []
    for suffix in "_L", "_R":
        path = tmp_path / f"shot{'0002' * is_animation}{suffix}.exr"
        expected = project([(0, 0, 0.3)], path.with_suffix(".json"))
        assert centroids(read_exr(path)[0][..., 1], expected) == pytest.approx(expected, abs=0.1)
        eyes.append(np.linalg.inv(np.reshape(attribute(path, "worldToCamera"), (4, 4)))[3, :3])
    assert Vector(eyes[1] - eyes[0]).length == pytest.approx(0.4, abs=1e-5)


@pytest.mark.parametrize(
    ("file_format", "views_format", "stems"),
    [
        ("OPEN_EXR_MULTILAYER", "MULTIVIEW", ["s0001_L", "s0001_R", "s0002_L", "s0002_R"]),
        ("PNG", "STEREO_3D", ["s0001_L", "s0001_R", "s0002_L", "s0002_R"]),
        ("FFMPEG", None, ["s0001-0002_0001", "s0001-0002_0002"]),
    ],
)
def test_views_and_frames_that_share_a_file_get_one_each(
    scene, tmp_path, file_format, views_format, stems
):
    camera_with()
    scene.seidel.use_calibration_files, scene.render.use_multiview = True, bool(views_format)
    save_as(tmp_path / "s", file_format, **{"views_format": views_format} if views_format else {})
    bpy.ops.render.render(animation=True)
    assert sorted(path.stem for path in tmp_path.glob("*.json")) == stems
    if views_format == "MULTIVIEW":
        assert attribute(tmp_path / "s0001.exr", "right/pinholeFocalLength") == 50


def test_each_frame_has_its_own_zoom(scene, tmp_path):
    camera = camera_with("ZOOM_70_210", f_number=8).data
    for frame, camera.seidel.zoom in (1, 0.0), (2, 1.0):
        camera.keyframe_insert("seidel.zoom", frame=frame)
    scene.seidel.use_calibration_files = True
    save_as(tmp_path / "s", "PNG")
    bpy.ops.render.render(animation=True)
    for frame in 1, 2:
        scene.frame_set(frame)
        assert json.loads((tmp_path / f"s{frame:04}.json").read_text()) == exported(tmp_path)


def test_what_would_fail_later_stops_the_render_before_it_starts(scene, tmp_path):
    camera = camera_with().data
    scene.seidel.use_calibration_files = True
    (tmp_path / "file").touch()
    save_as(tmp_path / "file" / "s", "PNG")
    with pytest.raises(RuntimeError, match="Cannot write to the folder"):
        bpy.ops.render.render(animation=True)
    save_as(tmp_path / "new" / "s", "PNG")
    bpy.ops.render.render()
    camera.type = "ORTHO"
    with pytest.raises(RuntimeError, match=r"Camera 'Camera'.* no calibration.* turn off"):
        bpy.ops.render.render(animation=True)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_manuals_data_set_is_labelled_where_it_renders(scene, tmp_path, monkeypatch):
    cv2 = opencv()
    scene.render.resolution_x, scene.render.resolution_y = 120, 80
    scene.view_settings.view_transform, scene.render.dither_intensity = "Raw", 0
    camera_with()
    lamps_at([(1.0, 1.5, 0.0)], 0.08)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    monkeypatch.chdir(tmp_path)
    exec(DATA_SET_SCRIPT, {})
    exec(LABELLING_SCRIPT, names := {})
    assert len(names["labels"]) == 6
    for stem, label in names["labels"].items():
        picture = cv2.imread(f"data/{stem}.png", cv2.IMREAD_GRAYSCALE) / 255
        assert centroids(picture, label) == pytest.approx(label, abs=0.3)
