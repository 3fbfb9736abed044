"""A Ray Portal carries rays on from another place, and brings all the light that lies there."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")

from studio import build, render
from studio.noise import Runs, assert_agree, assert_same_picture

pytestmark = pytest.mark.usefixtures("scene")
AWAY = (100, 0, 0)


def portal(color=(1, 1, 1), shift=None, direction=None):
    material = build.material("BsdfRayPortal", Color=color)
    shader = material.node_tree.nodes["Shader"]
    if shift:
        position = build.add_node(material, "NewGeometry").outputs["Position"]
        moved = build.add_node(material, "Mapping", Vector=position, Location=shift)
        build.set_inputs(shader, Position=moved.outputs[0])
    if direction:
        vector = build.add_node(material, "CombineXYZ", **dict(zip("XYZ", direction, strict=True)))
        build.set_inputs(shader, Direction=vector.outputs[0])
    return material


def add_shader(material, kind, **inputs):
    output, added = material.node_tree.nodes["Output"], build.add_node(material, "AddShader")
    links = material.node_tree.links
    links.new(output.inputs["Surface"].links[0].from_socket, added.inputs[0])
    links.new(build.add_node(material, kind, **inputs).outputs[0], added.inputs[1])
    build.set_inputs(output, Surface=added.outputs[0])


def test_portals_and_other_shaders_add_up_in_a_white_furnace():
    build.new_scene((16, 16), world=(1, 1, 1))
    material = portal((0.5, 0.1, 0.2), AWAY)
    add_shader(material, "BsdfRayPortal", Color=(0.2, 0.4, 0.1))
    add_shader(material, "BsdfDiffuse", Color=(0.2, 0.3, 0.4))
    add_shader(material, "BsdfTransparent", Color=(0.1, 0.2, 0.3))
    build.place(build.plane(material), scale=10)
    build.camera((0, 0, 1))
    assert_agree(Runs.of_rows(render.render("SEIDEL", 64)), 1)


def still_life(at=(0, 0, 0)):
    build.place(build.plane(build.diffuse()), at, 8)
    build.place(build.sphere(build.diffuse((0.8, 0.2, 0.1)), 3), np.add(at, (0, 0, 1)))
    build.light("AREA", 300, np.add(at, (2, 0, 5)), size=2)


def test_a_portal_shows_a_far_scene_as_a_camera_there_would():
    still_life(AWAY)
    camera = build.camera((100, -6, 3), aim=AWAY)
    direct = render.runs("SEIDEL", 32)
    camera.location.x = 0
    build.place(build.plane(portal(shift=AWAY)), (0, -5, 2.5), rotation=camera.rotation_euler)
    assert_same_picture(render.runs("SEIDEL", 32), direct)


@pytest.mark.parametrize(
    "settings", [{}, {"direction": (0, 2, -1)}, {"color": (1, 0.5, 0.2), "shift": (1, 0.5, 0)}]
)
def test_a_portal_and_its_shadow_match_cycles_with_default_settings(settings):
    still_life()
    build.place(build.plane(portal(**settings)), (0.5, -1, 2.5), 1.5, (0.6, 0, 0))
    build.camera((0, -7, 6), aim=(0, 0, 1))
    render.assert_defaults_match_cycles(256)


def test_photons_take_no_light_from_a_caustic_that_comes_through_a_portal():
    """One lamp lights the floor both ways, so photons and camera paths share only a part."""
    build.place(build.plane(build.diffuse()), scale=3)
    build.place(build.sphere(build.glass(), 3), (0, 0, 1), 0.7)
    build.place(build.plane(portal(shift=(0, 0, 0.1))), (1, 0, 2.5))
    build.light("AREA", 100, (0, 0, 3), size=2)
    build.camera((0, -3, 2), aim=(0, 0, 0))
    assert_same_picture(
        render.runs("SEIDEL", 128), render.runs("SEIDEL", 128, integrator="PATH"), ceiling=0.03
    )


@pytest.mark.parametrize("engine", ["SEIDEL", "CYCLES"])
def test_portal_depth_counts_portals_and_not_transparent_surfaces(engine):
    glow = build.emission()
    outputs = build.add_node(glow, "LightPath").outputs
    if "Portal Depth" not in outputs:
        pytest.skip("Portal Depth came with Blender 5")
    build.set_inputs(glow.node_tree.nodes["Shader"], Strength=outputs["Portal Depth"])
    for height, material in enumerate(
        [glow, portal(), build.material("BsdfTransparent"), portal()]
    ):
        build.place(build.plane(material), (0, 0, height), 10)
    build.camera((0, 0, 4))
    # Cycles may count a plane twice along its diagonal.
    assert np.mean(abs(render.render(engine, 1)[..., :3] - 2) < 1e-5) > 0.98


def test_depth_is_that_of_what_a_portal_shows(scene):
    scene.view_layers[0].use_pass_z = True
    build.place(build.plane(portal(shift=(0, 0, -5))), scale=10)
    for height in (-2, -7):
        build.place(build.plane(build.diffuse()), (0, 0, height), 10)
    build.camera((0, 0, 1))
    render.render("SEIDEL", 1)
    assert render.passes()["Depth"] == pytest.approx(8, abs=1e-3)
