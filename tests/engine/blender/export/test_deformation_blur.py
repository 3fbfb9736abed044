"""Motion blur of what changes shape, side by side with Cycles."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from object_rig import animate, geometry_nodes, hair_curves, particle_hair, point_cloud

from seidel.engine.blender import unsupported
from studio import build, render


@pytest.fixture
def stage(scene):
    scene.render.resolution_x, scene.render.resolution_y = 48, 32
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 1.0
    build.camera((0, -4.5, 2.5), (0, 0, 0.5))
    build.place(build.plane(build.diffuse((0.3, 0.3, 0.3))), (0, 0, -0.3), 2.5)
    build.light("SUN", 3, (-1, -0.5, 1.5), (0, 0, 0), angle=0.1)
    return scene


def ball(material):
    return build.place(build.sphere(material, 2), (0, 0, 0.5), 0.5)


def swing(obj):
    """Turns its points through a wide arc, by nodes."""
    geometry_nodes(obj, ("Transform", {"Translation": (0, 0, 0.1)}))
    inputs = obj.modifiers[-1].node_group.nodes["Transform Geometry"].inputs
    animate(inputs["Rotation"], "default_value", (0, -1.2, 0), (0, 1.2, 0))
    animate(inputs["Translation"], "default_value", (-1.5, 0, 0), (1.5, 0, 0))
    return obj


def assert_blurs_as_in_cycles(stage, notes=0):
    stage.frame_set(1)
    render.assert_matches_cycles(128, max_depth=1)
    assert len(unsupported.in_scene(stage)) == notes


@pytest.mark.parametrize("make", [ball, hair_curves, point_cloud])
@pytest.mark.parametrize("steps", [1, 3])
def test_points_that_nodes_move(stage, make, steps):
    swing(make(build.diffuse((0.9, 0.5, 0.1)))).cycles.motion_steps = steps
    assert_blurs_as_in_cycles(stage)


@pytest.mark.parametrize("position", ["START", "END"])
def test_a_shape_key_on_a_moving_emitter(stage, position):
    stage.render.motion_blur_position = position
    obj = ball(build.emission((3, 1, 0)))
    obj.cycles.motion_steps = 2  # Seidel never follows an object itself in fewer.
    obj.shape_key_add()
    key = obj.shape_key_add()
    for point in key.data:
        point.co.x *= 3
    animate(key, "value", 0, 1)
    animate(obj, "location", (0, -1, 0.5), (0, 1, 1))
    assert_blurs_as_in_cycles(stage)


def test_particle_hair_on_a_bending_emitter(stage):
    emitter = particle_hair(build.diffuse((0.9, 0.5, 0.1)))
    twist = emitter.modifiers.new("Twist", "SIMPLE_DEFORM")
    emitter.modifiers.move(1, 0)
    animate(twist, "angle", -2.5, 2.5)
    assert_blurs_as_in_cycles(stage)


@pytest.mark.parametrize("make", [ball, hair_curves])
def test_the_velocity_attribute(stage, make):
    data = make(build.diffuse((0.9, 0.5, 0.1))).data
    values = data.attributes.new("velocity", "FLOAT_VECTOR", "POINT").data
    values.foreach_set(
        "vector", np.random.default_rng(0).normal((30, 0, 0), 3, (len(values), 3)).ravel()
    )
    assert_blurs_as_in_cycles(stage)


def test_the_deformation_switch(stage):
    swing(ball(build.emission())).cycles.use_deform_motion = False
    assert_blurs_as_in_cycles(stage)


def test_a_mesh_that_gains_faces_keeps_the_frame_s_shape_then_and_says_so(stage):
    obj = swing(ball(build.emission()))
    subdivision = obj.modifiers.new("Subdivision", "SUBSURF")
    for frame, levels in (0, 0), (1, 0), (1.4, 1):
        subdivision.render_levels = levels
        subdivision.keyframe_insert("render_levels", frame=frame)
    assert_blurs_as_in_cycles(stage, notes=1)


def test_strands_that_gain_points(stage):
    obj = swing(hair_curves(build.emission()))
    geometry_nodes(obj, ("ResampleCurve", {}))
    count = obj.modifiers[-1].node_group.nodes["Resample Curve"].inputs["Count"]
    animate(count, "default_value", 3, 11)
    assert_blurs_as_in_cycles(stage)


def test_with_default_settings(stage):
    swing(ball(build.material("BsdfPrincipled")))
    stage.frame_set(1)
    render.assert_defaults_match_cycles(128)
