"""Terminator offsets, Transparent Glass, the alpha threshold and the edges of shadow catchers."""

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from studio import build, render


def both(samples=64, **settings):
    return (render.render(engine, samples, **settings) for engine in ("CYCLES", "SEIDEL"))


@pytest.mark.parametrize(("geometry", "shading"), [(0, 0), (0.1, 0), (0.8, 0), (0, 0.4)])
def test_the_terminator_of_a_coarse_ball_matches_cycles(scene, geometry, shading):
    ball = build.place(build.sphere(build.diffuse(), 2), scale=1.3)
    ball.shadow_terminator_geometry_offset = geometry
    ball.shadow_terminator_shading_offset = shading
    build.light("SUN", 3, (3, 0.5, 0), (0, 0, 0), angle=0)
    build.camera((0, -0.01, 4), lens=100)
    expected, got = both(max_depth=1)
    assert np.abs(got - expected)[..., :3].mean() < 0.01 * expected[..., :3].mean()


@pytest.mark.parametrize(("geometry", "shading"), [(0.5, 0), (0, 0.6)])
def test_either_offset_hides_the_shadows_of_a_coarse_ball_s_facets(scene, geometry, shading):
    ball = build.place(build.sphere(build.diffuse(), 2), scale=1.3)
    build.light("SUN", 3, (3, 0.5, 0), (0, 0, 0), angle=0)
    build.camera((0, -0.01, 4), lens=100)

    def light_lost_to_facets(*offsets):
        ball.shadow_terminator_geometry_offset, ball.shadow_terminator_shading_offset = offsets
        pictures = [render.render(max_depth=1)[..., :3].sum() for ball.visible_shadow in (0, 1)]
        return pictures[0] - pictures[1]

    assert light_lost_to_facets(geometry, shading) < 0.05 * light_lost_to_facets(0, 0)


@pytest.mark.parametrize("roughness", [0, 0.2, 0.4])
def test_transparent_glass_shows_the_film_up_to_its_roughness(scene, roughness):
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = 1, 1, 1, 1
    scene.render.film_transparent = scene.cycles.film_transparent_glass = True
    scene.cycles.film_transparent_roughness = 0.3
    build.place(build.sphere(build.glass(color=(1, 0.8, 0.6), roughness=roughness)))
    build.place(build.plane(build.diffuse()), (1, 0, -1.5)).is_holdout = True
    build.place(build.plane(build.diffuse()), (-1, 1, -1.5)).is_shadow_catcher = roughness == 0
    build.camera((0, -0.01, 4))
    if roughness == 0:  # A caught caustic keeps its colour, so only its brightness is Cycles'.
        on_white = [(each[..., :3] + 1 - each[..., 3:])[16:32, 24:40].mean() for each in both()]
        assert on_white[1] == pytest.approx(on_white[0], abs=0.015)
        scene.view_layers[0].cycles.use_pass_shadow_catcher = True
    expected, got = (pixels[16:32, 24:40].mean(axis=(0, 1)) for pixels in both())
    assert got == pytest.approx(expected, abs=0.015)
    assert (got[3] < 0.9) == (roughness < 0.3)


@pytest.mark.parametrize(("threshold", "depth"), [(0, 2), (0.25, 2), (0.5, 3), (1, 3)])
def test_data_passes_show_the_first_surface_as_opaque_as_the_threshold(scene, threshold, depth):
    layer = bpy.context.view_layer
    layer.use_pass_z = layer.use_pass_normal = True
    layer.pass_alpha_threshold = threshold
    build.place(build.plane(build.diffuse()), scale=4)
    build.place(
        build.plane(build.material("BsdfPrincipled", Alpha=0.3)), (0, 0, 1), 4, (0.01, 0, 0)
    )
    build.camera((0, 0, 3))
    render.render()
    passes = render.passes()
    assert passes["Depth"].mean() == pytest.approx(depth, abs=1e-3)
    # Only the light that passes the sheet brings the floor's normal.
    expected = (0, -0.01, 1) if depth == 2 else (0, 0, 0.7)
    assert passes["Normal"].mean(axis=(0, 1)) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("is_transparent", [False, True])
def test_an_objects_edge_over_a_shadow_catcher_matches_cycles(scene, is_transparent):
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = 1, 1, 1, 1
    scene.render.film_transparent = is_transparent
    build.place(build.plane(build.diffuse()), scale=1.2).is_shadow_catcher = True
    build.place(build.sphere(build.diffuse((0.1, 0.1, 0.1))), (0, 0, 0.5), 0.5)
    build.camera((0, -0.01, 4))
    expected, got = both(256)
    assert np.abs(got - expected).max() < 0.06
