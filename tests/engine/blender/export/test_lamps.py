"""Each kind of light, beside Cycles."""

import math

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from studio import build, render

needs_light_exposure = pytest.mark.skipif(
    bpy.app.version < (4, 5), reason="lights gained exposure and temperature in Blender 4.5"
)
LAMPS = {
    "point": ("POINT", 60, {"shadow_soft_size": 0}),
    "soft point": ("POINT", 60, {"shadow_soft_size": 0.5}),
    "sphere": ("POINT", 60, {"shadow_soft_size": 0.5, "use_soft_falloff": False}),
    "spot": ("SPOT", 60, {"spot_size": 1.2, "spot_blend": 0.4, "shadow_soft_size": 0}),
    "wide soft spot": ("SPOT", 60, {"spot_size": 1.6, "spot_blend": 0.1, "shadow_soft_size": 0.3}),
    "sphere spot": ("SPOT", 60, {"shadow_soft_size": 0.3, "use_soft_falloff": False}),
    "square": ("AREA", 30, {"size": 1}),
    "rectangle": ("AREA", 30, {"shape": "RECTANGLE", "size": 1.5, "size_y": 0.3}),
    "disk": ("AREA", 30, {"shape": "DISK", "size": 1}),
    "ellipse": ("AREA", 30, {"shape": "ELLIPSE", "size": 1.5, "size_y": 0.3}),
    "narrow spread": ("AREA", 30, {"size": 0.6, "spread": 1.0}),
    "sun": ("SUN", 3, {"angle": 0}),
    "wide sun": ("SUN", 3, {"angle": 0.6}),
}


@pytest.fixture
def stage(scene):
    """A box that casts a shadow on a floor."""
    build.place(build.plane(build.diffuse()), scale=4)
    build.place(build.cube(build.diffuse((0.7, 0.3, 0.2))), (0, 0, 0.31), 0.3, (0, 0, 0.5))
    build.camera((0, -3, 3.5))
    return scene


def add_lamp(name, **extra):
    kind, energy, settings = LAMPS[name]
    settings = {"color": (1, 0.8, 0.5), **settings, **extra}
    return build.light(kind, energy, (-1, 0.3, 2), (0, 0, 0), **settings)


@pytest.mark.parametrize("name", LAMPS)
def test_a_lamp_matches_cycles(stage, name):
    add_lamp(name)
    render.assert_matches_cycles(16, max_depth=2)


@pytest.mark.parametrize("name", ["soft point", "spot", "rectangle", "sun"])
def test_a_scaled_lamp_matches_cycles(stage, name):
    add_lamp(name).scale = (0.6, -1.4, 1.2)
    render.assert_matches_cycles(16, max_depth=1)


@needs_light_exposure
@pytest.mark.parametrize("name", ["point", "soft point", "sphere spot", "ellipse", "wide sun"])
def test_exposure_temperature_and_normalize_match_cycles(stage, name):
    lamp = add_lamp(name, exposure=1.5, use_temperature=True, temperature=3000, normalize=False)
    lamp.scale = (0.8, 1.3, 1)
    render.assert_matches_cycles(16, max_depth=1)


@pytest.mark.parametrize("name", ["sphere", "disk"])
def test_a_lamp_shown_to_the_camera_matches_cycles(stage, name):
    lamp = add_lamp(name)
    lamp.location, lamp.rotation_euler = (0.8, 0, 0.6), (2.2, 0, math.pi)
    lamp.visible_camera = True
    render.assert_matches_cycles(16, max_depth=1)


def test_a_lamp_without_shadows_matches_cycles(stage):
    add_lamp("point", use_shadow=False)
    render.assert_matches_cycles(8, max_depth=1)


def test_a_lamps_nodes_tint_it(stage):
    nodes = build.node_tree(add_lamp("point").data).nodes
    build.set_inputs(nodes["Emission"], Color=(0.2, 0.5, 1), Strength=3)
    render.assert_matches_cycles(8, max_depth=1)


def test_an_emissive_mesh_and_the_world_match_cycles(stage):
    build.place(build.sphere(build.emission((1, 0.6, 0.3), 12), 2), (-1, 0.3, 1), (0.2, 0.3, -0.1))
    build.set_inputs(stage.world.node_tree.nodes["Background"], Color=(0.1, 0.2, 0.3))
    render.assert_matches_cycles(32, max_depth=2)


def test_a_portal_emits_nothing(stage):
    add_lamp("square").data.cycles.is_portal = True
    assert render.render(samples=1)[..., :3].max() == 0


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="working spaces came with Blender 5")
def test_colours_are_in_the_files_working_space(stage):
    add_lamp("point", use_temperature=True, temperature=2500)
    bpy.ops.wm.set_working_color_space(working_space="ACEScg")
    render.assert_matches_cycles(8, max_depth=2)


@pytest.mark.parametrize("start_degrees", [30, 70])
def test_a_linear_spot_fades_linearly_in_the_cosine(scene, start_degrees):
    build.place(build.plane(build.diffuse((1, 1, 1))), scale=3)
    spot = build.light("SPOT", 4 * math.pi**2, (0, 0, 1), spot_size=math.radians(70)).data
    spot.shadow_soft_size = 0
    spot.seidel.falloff = "LINEAR"
    spot.seidel.falloff_start = math.radians(start_degrees)
    assert spot.seidel.falloff_start == pytest.approx(math.radians(start_degrees), abs=1e-4)
    build.camera((0, 0, 3), type="ORTHO", ortho_scale=2)

    y, x = (np.mgrid[:48, :64] + 0.5 - [[[24]], [[32]]]) / 32
    cosine = 1 / np.sqrt(1 + x**2 + y**2)
    outer, inner = np.cos(np.radians([35, start_degrees / 2]))
    fade = np.clip((cosine - outer) / max(inner - outer, 1e-9), 0, 1)
    away_from_the_rim = np.abs(cosine - outer) > 0.012
    pixels = render.render(samples=8, max_depth=1)[..., 1]
    assert np.abs(pixels - fade * cosine**3)[away_from_the_rim].max() < 0.02


def test_every_kind_of_lamp_matches_cycles_with_default_settings(stage):
    for x, name in enumerate(["point", "sphere spot", "rectangle", "wide sun"]):
        add_lamp(name).location.x = x - 1.5
    render.assert_defaults_match_cycles(64)
