"""Shadow catchers, with their pass and without."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from pass_rig import coverage, rendered

from studio import build, render

SAMPLES = 128


@pytest.fixture
def floor(scene):
    """Under a yellow glass ball. The lamp has no size, so only photons find its caustic."""
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=(0.1, 0.1, 0.1))
    build.place(build.sphere(build.glass(color=(1, 0.9, 0.4)), 3), (0, 0, 0.8), 0.5)
    build.light("POINT", 300, (-3, 0, 4))
    build.camera((0.5, -3, 4), (0.5, 0, 0))
    return build.place(build.plane(build.diffuse((0.7, 0.6, 0.5))), scale=9)


def bare_and_plain(scene):
    ball = scene.objects["Sphere"]
    ball.hide_render = True
    bare = render.render(samples=SAMPLES)[..., :3]
    ball.hide_render = False
    plain = render.render(samples=SAMPLES)[..., :3]
    assert (plain / bare).max() > 3
    return bare, plain


@pytest.mark.parametrize("is_transparent", [False, True])
def test_the_pass_times_the_bare_floor_is_the_plain_render(scene, floor, is_transparent):
    bare, plain = bare_and_plain(scene)
    floor.is_shadow_catcher = scene.view_layers[0].cycles.use_pass_shadow_catcher = True
    scene.render.film_transparent = is_transparent
    passes = rendered(samples=SAMPLES)
    objects, alpha = np.split(passes["Combined"], [3], axis=2)
    composite = objects + (1 - alpha) * bare * passes["Shadow Catcher"]
    assert render.block_difference(composite, plain) < 0.01
    caustic = plain[..., 0] > 1.5 * bare[..., 0]
    assert composite[caustic].mean(axis=0) == pytest.approx(plain[caustic].mean(axis=0), rel=0.03)


def test_without_the_pass_a_white_page_gets_the_shadow_and_the_caustics_colour(scene, floor):
    bare, plain = bare_and_plain(scene)
    floor.is_shadow_catcher = scene.render.film_transparent = True
    scene.view_layers[0].use_pass_cryptomatte_object = True
    passes = rendered(samples=SAMPLES)
    page = passes["Combined"][..., :3] + 1 - passes["Combined"][..., 3:]
    is_floor, expected = coverage(passes, "CryptoObject", "Sphere") == 0, plain / bare
    for part in expected[..., 0] > 1.5, expected[..., 0] < 0.5:
        measured = page[part & is_floor].mean(axis=0)
        assert measured == pytest.approx(expected[part & is_floor].mean(axis=0), rel=0.03, abs=0.02)


@pytest.mark.parametrize("is_transparent", [False, True])
def test_the_pass_and_what_it_leaves_of_the_others_equal_cycles(scene, floor, is_transparent):
    scene.objects["Sphere"].data.materials[0] = build.diffuse((0.9, 0.2, 0.2))
    floor.scale, layer = (1.5, 1.5, 1), scene.view_layers[0]
    floor.is_shadow_catcher = layer.cycles.use_pass_shadow_catcher = True
    layer.use_pass_environment = layer.use_pass_diffuse_direct = True
    scene.render.film_transparent = is_transparent
    expected, measured = rendered("CYCLES", 64), rendered(samples=64)
    for name, pixels in expected.items():
        assert render.block_difference(measured[name], pixels) < 0.02, name
    assert np.abs(measured["Combined"][..., 3] - expected["Combined"][..., 3]).mean() < 0.003
