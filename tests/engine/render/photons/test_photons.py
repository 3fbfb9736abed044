"""Caustics that need Blender's nodes, images or lens settings."""

import numpy as np
import pytest

pytest.importorskip("bpy")
from studio import build, render
from studio.noise import assert_same_picture


def ball_over_a_floor(material):
    build.place(build.plane(build.diffuse()), scale=4)
    ball = build.place(build.sphere(material), (0, 0, 0.8), 0.5)
    ball.visible_camera = False
    return build.camera((0, -1, 4), (0, 0, 0), lens=100).data


def test_glass_that_a_light_path_node_opens_to_shadow_rays_is_not_lit_twice(scene):
    glass = build.glass()
    nodes, mix = glass.node_tree.nodes, build.add_node(glass, "MixShader")
    sources = (
        build.add_node(glass, "LightPath").outputs["Is Shadow Ray"],
        nodes["Shader"].outputs[0],
        build.add_node(glass, "BsdfTransparent").outputs[0],
    )
    for source, socket in zip(sources, mix.inputs, strict=True):
        glass.node_tree.links.new(source, socket)
    build.set_inputs(nodes["Output"], Surface=mix.outputs[0])
    ball_over_a_floor(glass)
    build.light("POINT", 100, (0, 0, 3))
    render.assert_matches_cycles(32, ceiling=0.01)


@pytest.mark.parametrize("model", ["BLENDER", "LENS"])
def test_a_panorama_casts_the_caustic_that_paths_find_with_less_noise(scene, model):
    sky = np.full((32, 64, 3), 0.02)
    sky[29:32, :40] = 20
    texture = build.add_node(scene.world, "TexEnvironment")
    texture.image = build.image(sky)
    build.set_inputs(scene.world.node_tree.nodes["Background"], Color=texture.outputs[0])
    ball_over_a_floor(build.glass()).seidel.model = model
    reference = render.runs_like_defaults("SEIDEL", 4096, integrator="PATH")
    assert_same_picture(render.runs_like_defaults("SEIDEL", 128), reference)
    assert_same_picture(render.runs_with_defaults(), reference, bias=0.004)  # Photons blur.

    def noise(integrator):
        pair = [render.render(samples=32, integrator=integrator, seed=seed) for seed in (1, 2)]
        return np.median(np.abs(np.subtract(*pair))[18:30, 26:38, :3])

    assert noise("AUTO") < noise("PATH") / 2
