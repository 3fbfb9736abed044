"""A pinhole's picture, read through the map, is the lens's; and the other way round."""

import json

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from calibration_rig import (
    LUMINANCE,
    camera_with,
    centroids,
    lamps_in_focus,
    opencv,
    photograph,
    project,
    read_exr,
)

from studio import build, render

GRID = np.array([(x, y) for x in np.linspace(-1, 1, 5) for y in np.linspace(-1, 1, 3)])


def export(folder, **options):
    bpy.ops.seidel.export_st_maps(directory=str(folder), **options)
    (distort, spec), (undistort, _) = (read_exr(folder / f"{n}distort.exr") for n in ("", "un"))
    assert str(spec.format) == "float"
    return distort, undistort, json.loads((folder / "pinhole.json").read_text())


def pixels_read(st_map, source):
    height, width = source.shape[:2]
    return st_map[..., 0] * width - 0.5, (1 - st_map[..., 1]) * height - 0.5


def through(st_map, source):
    cv2 = opencv()
    return cv2.remap(source.astype(np.float32), *pixels_read(st_map, source), cv2.INTER_LINEAR)


def switch_to_pinhole(scene, pinhole):
    scene.camera = bpy.data.objects["Camera Pinhole"]
    scene.render.resolution_x, scene.render.resolution_y = pinhole["width"], pinhole["height"]


@pytest.mark.parametrize(
    ("preset", "extent", "radius_rad"),
    [
        ("WIDE_22", (0.72, 0.42), 0.01),
        ("FISHEYE_10", (1.7, 0.9), 0.03),
        ("ANAMORPHIC_40", (0.38, 0.22), 0.006),
    ],
)
def test_maps_turn_each_picture_into_the_other(scene, tmp_path, preset, extent, radius_rad):
    scene.render.resolution_x, scene.render.resolution_y = 288, 192
    camera = camera_with(preset, f_number=8, shift_x=0.02, shift_y=-0.01)
    points = lamps_in_focus(camera, GRID * extent, radius_rad, on_sphere="FISHEYE" in preset)
    real = photograph()
    distort, undistort, pinhole = export(tmp_path, use_add_camera=True)
    switch_to_pinhole(scene, pinhole)
    ideal = photograph(16)
    assert (distort.shape[:2], undistort.shape[:2]) == (real.shape, ideal.shape)

    in_ideal = project(points, tmp_path / "pinhole.json")
    in_real = np.column_stack(pixels_read(undistort[*in_ideal.round().astype(int).T[::-1]], real))
    distorted = centroids(through(distort, ideal), in_real, 7) - centroids(real, in_real, 7)
    undistorted = centroids(through(undistort, real), in_ideal, 18) - centroids(ideal, in_ideal, 18)
    assert np.linalg.norm(distorted, axis=1).max() < 0.2
    assert np.linalg.norm(undistorted, axis=1).max() < 0.3


@pytest.mark.parametrize("preset", ["WIDE_22", "ANAMORPHIC_40"])
def test_large_maps_are_inverses_with_just_enough_overscan(scene, tmp_path, preset):
    scene.render.resolution_x, scene.render.resolution_y = 1200, 700
    camera_with(preset, f_number=8)
    distort, undistort, pinhole = export(tmp_path)
    assert distort[..., 2].all() and max(pinhole["overscan_px"]) > 0
    for axis, side in enumerate((pinhole["width"], pinhole["height"])):
        assert distort[..., axis].min() * side < 2 or not pinhole["overscan_px"][axis]
    xs, ys = pixels_read(through(distort, undistort)[2:-2, 2:-2], distort)
    expected_ys, expected_xs = np.indices(xs.shape) + 2
    assert np.hypot(xs - expected_xs, ys - expected_ys).max() < 0.05
    assert 0.7 < undistort[..., 2].mean() < 1


def test_a_perspective_camera_has_identity_maps(scene, tmp_path):
    scene.render.pixel_aspect_y = 1.5
    camera_with(lens=12, shift_x=0.2, shift_y=0.1, sensor_fit="VERTICAL")
    distort, undistort, pinhole = export(tmp_path)
    ys, xs = np.indices((48, 64))
    expected = np.dstack([(xs + 0.5) / 64, (47.5 - ys) / 48, np.ones((48, 64))])
    assert pinhole["overscan_px"] == [0, 0]
    assert abs(distort - expected).max() < 1e-5 and abs(undistort - expected).max() < 1e-5


def test_overscan_is_limited_and_what_is_missed_is_marked(scene, tmp_path):
    scene.render.resolution_y = 64
    camera_with(type="PANO", panorama_type="FISHEYE_EQUIDISTANT", fisheye_fov=np.radians(240))
    distort, _, pinhole = export(tmp_path, largest_scale=1.5)
    assert (pinhole["width"], pinhole["height"]) == (96, 96)
    degrees = abs(np.arange(64) - 31.5) * 240 / 64
    widest = np.degrees(np.arctan(48 / pinhole["camera_matrix"][0][0]))
    assert np.isfinite(distort).all()
    assert (distort[32, :, 2] == (degrees < widest)).all()


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="the compositor's API is Blender 5's")
def test_blenders_map_uv_node_takes_the_map(scene, tmp_path):
    scene.render.resolution_x, scene.render.resolution_y = 192, 128
    points = lamps_in_focus(camera_with("WIDE_22", f_number=8), GRID * (0.72, 0.42), 0.016)
    real = photograph()
    bpy.ops.seidel.export_calibration(filepath=str(tmp_path / "camera.json"))
    switch_to_pinhole(scene, export(tmp_path, use_add_camera=True)[2])
    ideal = build.image(render.render(max_depth=0))

    scene.render.resolution_x, scene.render.resolution_y = 192, 128
    tree = scene.compositing_node_group = bpy.data.node_groups.new("Distort", "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    node = tree.nodes.new("CompositorNodeMapUV")
    for name, image in ("Image", ideal), ("UV", bpy.data.images.load(f"{tmp_path}/distort.exr")):
        source = tree.nodes.new("CompositorNodeImage")
        source.image = image
        tree.links.new(source.outputs["Image"], node.inputs[name])
    tree.links.new(node.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    scene.render.compositor_device = "CPU"
    bpy.ops.render.render()
    near = project(points, tmp_path / "camera.json")
    misses = centroids(render.result()[::-1, :, :3] @ LUMINANCE, near) - centroids(real, near)
    assert np.linalg.norm(misses, axis=1).max() < 0.2
