"""OpenCV, given the exported file, puts points where they render."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from bpy_extras.object_utils import world_to_camera_view
from calibration_rig import (
    camera_with,
    centroids,
    exported,
    lamps_in_focus,
    opencv,
    photograph,
    project,
)
from mathutils import Euler, Vector

from seidel.engine.optics.presets import PRESETS
from studio import build

GRID = np.array([(x, y) for x in np.linspace(-1, 1, 5) for y in np.linspace(-1, 1, 3)])
SPOKES = np.exp(1j * np.array([0.1, 0.6, 2.7, 3.3, 3.8, 5.7]))


def fan(degrees):
    tangents = np.outer(np.tan(np.radians(degrees)), SPOKES).ravel()
    return np.column_stack([tangents.real, tangents.imag])


def misses_px(points, tmp_path):
    expected = project(points, tmp_path / "camera.json")
    return np.linalg.norm(centroids(photograph(), expected) - expected, axis=1)


@pytest.mark.parametrize(
    ("preset", "model", "tangents", "radius_rad"),
    [
        ("WIDE_22", "PINHOLE", GRID * (0.76, 0.48), 0.008),
        ("FISHEYE_10", "FISHEYE", fan([20, 45, 68]), 0.018),
    ],
)
def test_points_render_where_opencv_projects_them(
    scene, tmp_path, preset, model, tangents, radius_rad
):
    scene.render.resolution_x, scene.render.resolution_y = 384, 256
    camera = camera_with(preset)
    points = lamps_in_focus(camera, tangents, radius_rad, on_sphere=model == "FISHEYE")
    calibration = exported(tmp_path)
    assert calibration["model"] == model
    assert 0 < calibration["rms_px"] < calibration["max_px"] < 0.1
    assert misses_px(points, tmp_path).max() < 0.15


@pytest.mark.parametrize(
    ("preset", "f_number", "tangents"),
    [("DOUBLE_GAUSS_50", 0.1, (0.3, 0.15)), ("WIDE_22", 8, (0.7, 0.3))],
)
def test_the_fit_follows_the_centroid_of_coma_and_colour_fringes(
    scene, tmp_path, preset, f_number, tangents
):
    """In a crop of an 8K frame, where a point's image is tens of pixels wide."""
    settings = scene.render
    settings.resolution_x, settings.resolution_y = 8192, 5464
    camera = camera_with(preset, f_number, shift_x=0.05)
    points = lamps_in_focus(camera, [tangents], 0.0005)
    exported(tmp_path)
    x, y = project(points, tmp_path / "camera.json")[0] / (8192, 5464)
    settings.use_border = settings.use_crop_to_border = True
    settings.border_min_x, settings.border_max_x = x - 0.008, x + 0.008
    settings.border_min_y, settings.border_max_y = 1 - y - 0.012, 1 - y + 0.012
    calibration, picture = exported(tmp_path), photograph(128)
    assert picture.shape == (calibration["height"], calibration["width"])
    expected = project(points, tmp_path / "camera.json")
    assert np.linalg.norm(centroids(picture, expected, reach_px=64) - expected) < 0.3


@pytest.mark.parametrize("kind", ["EQUIDISTANT", "EQUISOLID", "LENS_POLYNOMIAL"])
def test_fisheye_panoramas_are_fitted(scene, tmp_path, kind):
    scene.render.resolution_x, scene.render.resolution_y = 192, 160
    camera = camera_with(type="PANO", panorama_type=f"FISHEYE_{kind}", shift_x=0.02, shift_y=-0.03)
    camera.data.fisheye_polynomial_k1, camera.data.fisheye_polynomial_k3 = -0.1, -2e-5
    camera.data.fisheye_polynomial_k2 = camera.data.fisheye_polynomial_k4 = 0.0
    points = lamps_in_focus(camera, fan([40, 70]), 0.03, on_sphere=True)
    assert exported(tmp_path)["model"] == "FISHEYE"
    assert misses_px(points, tmp_path).max() < 0.15


@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
@pytest.mark.parametrize(("size", "aspect"), [((640, 400), (1, 1.5)), ((300, 500), (1.25, 1))])
def test_a_perspective_camera_is_exactly_blenders(scene, tmp_path, fit, size, aspect):
    settings = scene.render
    settings.resolution_x, settings.resolution_y, settings.resolution_percentage = *size, 50
    settings.pixel_aspect_x, settings.pixel_aspect_y = aspect
    camera = camera_with(lens=31, sensor_fit=fit, shift_x=0.1, shift_y=-0.2)
    camera.scale = 2, 2, 2
    calibration = exported(tmp_path)
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (8, 3))
    fractions = np.array([world_to_camera_view(scene, camera, Vector(p))[:2] for p in points])
    expected = (fractions * (1, -1) + (0, 1)) * size / 2 - 0.5
    assert (calibration["width"], calibration["height"]) == (size[0] // 2, size[1] // 2)
    assert calibration["distortion"] == [0] * 8 and calibration["max_px"] == 0
    assert project(points, tmp_path / "camera.json") == pytest.approx(expected, abs=1e-3)


def test_chessboards_give_the_same_focal_length(scene, tmp_path):
    cv2, size, corners = opencv(), (400, 300), (9, 6)
    scene.render.resolution_x, scene.render.resolution_y = size
    camera = camera_with("WIDE_22", f_number=8)
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=(1, 1, 1))
    square = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    black = [(x - 5, y - 3.5, 0) for x in range(10) for y in range(7) if (x + y) % 2]
    vertices = np.concatenate([square + corner for corner in black])
    faces = np.arange(len(vertices)).reshape(-1, 4).tolist()
    board = build.place(build.mesh(build.emission(strength=0), vertices, faces), scale=0.17)
    board.parent = camera

    found = []
    for turn in np.arange(8) * np.pi / 4:
        across, up = np.cos(turn), np.sin(turn)
        board.location = 0.3 * across, 0.25 * up, -1.7
        board.rotation_euler = Euler((0.7 * up, -0.7 * across, 0.1 * across))
        picture = photograph(16, pixel_filter_type="GAUSSIAN").astype(np.float32)
        is_found, pixels = cv2.findChessboardCornersSB(np.uint8(255 * picture.clip(0, 1)), corners)
        assert is_found
        until = cv2.TERM_CRITERIA_COUNT, 50, 0
        found.append(cv2.cornerSubPix(picture, pixels, (4, 4), (-1, -1), until))
    on_board = np.array([(x, y, 0) for y in range(6) for x in range(9)], np.float32)
    rms_px, matrix, *_ = cv2.calibrateCamera([on_board] * len(found), found, size, None, None)
    ours = np.array(exported(tmp_path)["camera_matrix"])
    assert rms_px < 0.15
    assert matrix.diagonal() == pytest.approx(ours.diagonal(), rel=0.002)
    assert matrix[:2, 2] == pytest.approx(ours[:2, 2], abs=0.5)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_round_lens_is_fitted_well(scene, tmp_path, preset):
    scene.render.resolution_x, scene.render.resolution_y = 1920, 1280
    camera = camera_with(preset, f_number=5.6).data
    camera.dof.focus_distance = 30
    calibration = exported(tmp_path)
    assert calibration["model"] == ("FISHEYE" if "FISHEYE" in preset else "PINHOLE")
    assert calibration["rms_px"] < (20 if camera.seidel.prescription().is_anamorphic else 0.3)


def test_focus_zoom_and_unit_scale_change_the_calibration(scene, tmp_path):
    camera = camera_with("ZOOM_70_210", f_number=8)
    camera.data.dof.focus_distance = 100

    def focal_px():
        return exported(tmp_path)["camera_matrix"][0][0]

    def pupil():
        return np.linalg.inv(exported(tmp_path)["world_to_camera"])[:3, 3] - camera.location

    for camera.data.seidel.zoom in 0.0, 1.0:
        assert focal_px() == pytest.approx(camera.data.seidel.focal_length * 64 / 36, rel=0.01)
    far_px, in_metres = focal_px(), pupil()
    scene.unit_settings.scale_length, camera.data.dof.focus_distance = 0.1, 1000
    assert pupil() == pytest.approx(10 * in_metres, rel=1e-3, abs=1e-5)
    camera.data.dof.focus_distance = 20
    assert focal_px() > 1.05 * far_px


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"type": "ORTHO"}, "Orthographic projection has no calibration"),
        ({"type": "PANO", "panorama_type": "EQUIRECTANGULAR"}, "Equirectangular projection"),
        ({"preset": "FISHEYE_10", "shift_x": 2.0}, "outside the lens's image circle"),
    ],
)
def test_a_camera_without_a_model_is_refused(scene, tmp_path, settings, message):
    camera_with(**settings)
    with pytest.raises(RuntimeError, match=message):
        exported(tmp_path)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.seidel.export_st_maps(directory=str(tmp_path))
    assert list(tmp_path.iterdir()) == []


def test_a_picture_of_one_pixel_can_be_exported(scene, tmp_path):
    scene.render.resolution_percentage = 1
    focal_length_mm = camera_with("WIDE_22").data.seidel.focal_length
    assert exported(tmp_path)["camera_matrix"][0][0] == pytest.approx(
        focal_length_mm / 36, rel=0.02
    )
    assert bpy.ops.seidel.export_st_maps(directory=str(tmp_path)) == {"FINISHED"}


def test_a_place_that_cannot_be_written_is_named(scene, tmp_path):
    camera_with()
    (tmp_path / "file").touch()
    with pytest.raises(RuntimeError, match=r"Cannot write to the folder .*file"):
        exported(tmp_path / "file" / "below")
    with pytest.raises(RuntimeError, match=r"Cannot write to the folder .*file"):
        bpy.ops.seidel.export_st_maps(directory=str(tmp_path / "file"))
    with pytest.raises(RuntimeError, match="Cannot write"):
        bpy.ops.seidel.export_calibration(filepath=str(tmp_path))
    with pytest.raises(RuntimeError, match="No file"):
        bpy.ops.seidel.export_calibration()
    assert exported(tmp_path / "new" / "folder")["width"] == 64
