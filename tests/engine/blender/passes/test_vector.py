"""The Vector pass, beside Cycles' and beside where things really render in other frames."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from pass_rig import rendered

from studio import build


def animate(owner, name, before, now, after):
    for frame, value in (0, before), (2, after), (1, now):
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def turn_camera(scene, wall):
    animate(scene.camera, "rotation_euler", (0.02, 0, 0), (0, 0, 0), (0, 0.03, 0.05))


def zoom(scene, wall):
    animate(scene.camera.data, "lens", 45, 50, 60)


def spin_instance(scene, wall):
    kit = bpy.data.collections.new("Kit")
    kit.objects.link(wall)
    scene.collection.objects.unlink(wall)
    instancer = build.place(None)
    instancer.instance_type, instancer.instance_collection = "COLLECTION", kit
    animate(instancer, "rotation_euler", (0, 0, -0.1), (0, 0, 0), (0.1, 0, 0.2))


def deform(scene, wall):
    wall.shape_key_add()
    key = wall.shape_key_add()
    key.data[0].co.x -= 0.2
    key.data[3].co.y += 0.1
    animate(key, "value", 0, 0.3, 1)


def wave_hair(scene, wall):
    """One strand, so thick that it fills the frame."""
    hair = bpy.data.hair_curves.new("Hair")
    hair.add_curves([4])
    hair.position_data.foreach_set("vector", [each for x in (-6, -2, 2, 6) for each in (x, 0, 0)])
    hair.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [2] * 4)
    hair.attributes.new("velocity", "FLOAT_VECTOR", "POINT").data[1].vector = (2, 1, 0)
    wall.hide_render = True
    animate(build.place(hair), "location", (0, -0.1, 0), (0, 0, 0), (0.1, 0, 0))


def slide_orthographic(scene, wall):
    scene.camera.data.type = "ORTHO"
    animate(scene.camera, "location", (-0.2, 0, 4), (0, 0, 4), (0.1, 0.2, 4))


def pan_panorama(scene, wall):
    scene.camera.data.type, scene.camera.data.panorama_type = "PANO", "FISHEYE_EQUIDISTANT"
    scene.camera.data.fisheye_fov, scene.render.resolution_x = 1, 48
    animate(scene.camera, "location", (-0.2, 0, 4), (0, 0, 4), (0.1, 0.2, 4))


@pytest.mark.parametrize(
    "move", [turn_camera, zoom, spin_instance, deform, wave_hair, slide_orthographic, pan_panorama]
)
def test_vectors_equal_cycles(scene, move):
    scene.view_layers[0].use_pass_vector = True
    wall = build.place(build.plane(build.diffuse()), scale=4)
    build.camera((0, 0, 4))
    move(scene, wall)
    scene.frame_set(1)
    expected, measured = rendered("CYCLES", 16)["Vector"], rendered(samples=1)["Vector"]
    assert np.abs(expected).mean() > 0.2
    assert np.abs(measured - expected).mean() < 0.05 * np.abs(expected).mean()
    assert np.median(np.abs(measured - expected)) < 0.01


def test_under_a_turning_camera_the_sky_moves_as_everything_else_does(scene):
    scene.view_layers[0].use_pass_vector = True
    wall = build.place(build.plane(build.diffuse()), scale=4)
    build.camera((0, 0, 4))
    turn_camera(scene, wall)
    of_wall = rendered(samples=1)["Vector"]
    wall.hide_render = True
    np.testing.assert_allclose(rendered(samples=1)["Vector"], of_wall, atol=1e-3)


@pytest.mark.parametrize("is_blurred", [False, True])
def test_vectors_follow_a_fisheyes_distortion(scene, is_blurred):
    """A point's Position, found again in the neighbouring frames, is where its vector says."""
    layer, scene.render.use_motion_blur = scene.view_layers[0], is_blurred
    layer.use_pass_vector = layer.use_pass_position = True
    build.place(build.plane(build.diffuse()), scale=90)
    camera = build.camera((0, 0, 2), sensor_width=14)
    camera.data.seidel.model, camera.data.seidel.lens_preset = "LENS", "FISHEYE_10"
    animate(camera, "location", (-0.3, 0, 2), (0, 0, 2), (0.1, 0.2, 2))
    frames = []
    for frame in range(3):
        scene.frame_set(frame)
        frames.append(rendered(samples=1))
    vectors, lengths = frames[1]["Vector"], []
    for row, column in (24, 32), (12, 12), (36, 52):
        shifts = vectors[row, column, :2], -vectors[row, column, 2:]
        for other, (right, up) in zip(frames[::2], shifts, strict=True):
            x, y = column + right, row + up
            corners = other["Position"][int(y) : int(y) + 2, int(x) : int(x) + 2]
            found = np.einsum("i,j,ijk", (1 - y % 1, y % 1), (1 - x % 1, x % 1), corners)
            assert found == pytest.approx(frames[1]["Position"][row, column], abs=0.004)
        lengths.append(abs(shifts[0][0]))
    assert lengths[0] > 1.1 * lengths[1]  # A pinhole's would be the same everywhere.
