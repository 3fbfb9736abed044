"""The Light Path node against Cycles, and photons against camera paths where it matters."""

import numpy as np
import pytest

pytest.importorskip("bpy")
from studio import build, render

OUTPUTS = [
    ("Is Camera Ray", "Is Shadow Ray", "Is Diffuse Ray"),
    ("Is Glossy Ray", "Is Singular Ray", "Is Reflection Ray"),
    ("Is Transmission Ray", "Ray Depth", "Diffuse Depth"),
    ("Glossy Depth", "Transmission Depth", "Transparent Depth"),
]
LOBES = [
    ("BsdfDiffuse", {}),
    ("BsdfTranslucent", {}),
    ("BsdfTransparent", {}),
    ("BsdfSheen", {"Roughness": 1}),
    ("BsdfAnisotropic", {"Roughness": 0}),
    ("BsdfAnisotropic", {"Roughness": 0.3}),
    ("BsdfRefraction", {"Roughness": 0}),
    ("BsdfGlass", {"Roughness": 0.3}),
]


def path_output(owner, name):
    return build.add_node(owner, "LightPath").outputs[name]


def as_colour(owner, names):
    outputs = dict(zip("XYZ", (path_output(owner, name) for name in names), strict=True))
    return build.add_node(owner, "CombineXYZ", **outputs).outputs[0]


def mixed(material, factor, shader, **inputs):
    """Makes a material turn into another shader where `factor` is 1."""
    nodes, mix = material.node_tree.nodes, build.add_node(material, "MixShader")
    other = build.add_node(material, shader, **inputs)
    sources = path_output(material, factor), nodes["Shader"].outputs[0], other.outputs[0]
    for source, socket in zip(sources, mix.inputs, strict=True):
        material.node_tree.links.new(source, socket)
    build.set_inputs(nodes["Output"], Surface=mix.outputs[0])
    return material


def swatches(scene):
    """A square of each lobe, each filling one block of the picture."""
    scene.render.resolution_x, scene.render.resolution_y = 8 * len(LOBES), 8
    for index, (shader, inputs) in enumerate(LOBES):
        material = build.material(shader, Color=(1, 1, 1), **inputs)
        build.place(build.plane(material), (2 * index + 1 - len(LOBES), 0, 0))
    build.camera((0, 0, 3), type="ORTHO", ortho_scale=2 * len(LOBES)).rotation_euler = 0, 0, 0


def assert_blocks_match_cycles(tolerance=0.02, **settings):
    expected, got = (
        render.block_means(render.render(engine, 64, **settings)) for engine in ("CYCLES", "SEIDEL")
    )
    assert expected.any()
    np.testing.assert_allclose(got, expected, atol=tolerance)


@pytest.mark.parametrize("names", OUTPUTS)
def test_a_world_sees_each_lobe_as_in_cycles(scene, names):
    swatches(scene)
    background = scene.world.node_tree.nodes["Background"]
    build.set_inputs(background, Color=as_colour(scene.world, names))
    assert_blocks_match_cycles()


@pytest.mark.parametrize("names", OUTPUTS)
def test_a_surface_sees_each_lobe_as_in_cycles(scene, names):
    """Cycles and Seidel mostly find so large an emitter by the lobe's own ray."""
    swatches(scene)
    glow = build.emission()
    build.set_inputs(glow.node_tree.nodes["Shader"], Color=as_colour(glow, names))
    build.place(build.sphere(glow, 4), scale=50)
    assert_blocks_match_cycles(0.05)


@pytest.mark.parametrize("names", OUTPUTS)
@pytest.mark.parametrize("reader", ["lamp", "veil"])
def test_light_sampling_shows_the_history_that_it_does_in_cycles(scene, names, reader):
    """A floor, seen in a mirror through a clear sheet, under a tiny emitter."""
    scene.render.resolution_x = scene.render.resolution_y = 8
    build.place(build.plane(build.diffuse((1, 1, 1))), scale=0.2)
    build.place(build.plane(build.glossy()), (2, 0, 2), 0.2, aim=(0, 0, 0))
    clear = build.material("BsdfTransparent")
    build.place(build.plane(clear), (1.5, 0, 1.5), 0.2, aim=(0, 0, 0))
    build.camera((1, 0, 1), (2, 0, 2), lens=2000)
    glow, veil = build.emission(strength=30_000), build.material("BsdfTransparent")
    build.place(build.plane(glow), (0, 0, 2), 0.01)
    build.place(build.plane(veil), (0, 0, 1), 0.2)
    owner = glow if reader == "lamp" else veil
    halves = build.add_node(owner, "VectorMath")
    halves.operation = "MULTIPLY_ADD"
    owner.node_tree.links.new(as_colour(owner, names), halves.inputs[0])
    halves.inputs[1].default_value = halves.inputs[2].default_value = (0.2, 0.2, 0.2)
    build.set_inputs(owner.node_tree.nodes["Shader"], Color=halves.outputs[0])
    assert_blocks_match_cycles(max_depth=2)


@pytest.mark.parametrize("output", ["Is Diffuse Ray", "Ray Length"])
@pytest.mark.parametrize("size", [1, 100])
def test_a_near_panel_is_shared_between_light_samples_and_rays_as_in_cycles(scene, output, size):
    scene.render.resolution_x = scene.render.resolution_y = 16
    glow = build.emission()
    build.set_inputs(glow.node_tree.nodes["Shader"], Strength=path_output(glow, output))
    build.place(build.plane(glow), scale=size)
    build.place(build.plane(build.material("BsdfTranslucent")), (0, 0, 1), 2)
    build.camera((0, 0, 3))
    expected, got = (render.render(engine, 128)[..., :3].mean() for engine in ("CYCLES", "SEIDEL"))
    assert got == pytest.approx(expected, rel=0.02, abs=0.02)


def caustic_stage(scene, caster=None, glow=None):
    scene.render.resolution_x = scene.render.resolution_y = 64
    build.place(build.plane(build.diffuse()), scale=3)
    build.place(build.sphere(caster or build.glass(), 3), (0, 0, 0.9), 0.6).visible_camera = False
    build.place(build.plane(glow or build.emission(strength=50)), (0, 0, 4), 0.5)
    build.camera((0, -0.01, 3), lens=100)


def assert_photons_change_nothing():
    expected = render.render(samples=256, integrator="PATH")[..., :3].mean()
    got = render.render(samples=128, integrator="AUTO")[..., :3].mean()
    assert got == pytest.approx(expected, rel=0.03)


def sends_photons():
    def noise(integrator):
        pair = [render.render(samples=8, integrator=integrator, seed=seed) for seed in (1, 2)]
        return np.std(np.subtract(*pair))

    return noise("AUTO") < noise("PATH") / 2


@pytest.mark.parametrize("output", ["Is Singular Ray", "Ray Length", "Transmission Depth"])
def test_an_emitter_that_reads_the_path_casts_the_caustic_that_paths_find(scene, output):
    glow = build.emission((20, 20, 20))
    build.set_inputs(glow.node_tree.nodes["Shader"], Strength=path_output(glow, output))
    caustic_stage(scene, glow=glow)
    assert_photons_change_nothing()


@pytest.mark.parametrize("output", ["Is Diffuse Ray", "Is Transmission Ray"])
def test_glass_that_reads_the_path_casts_the_caustic_that_paths_find(scene, output):
    caustic_stage(scene, mixed(build.glass(), output, "BsdfGlass", Color=(0.3, 0.3, 0.3)))
    assert_photons_change_nothing()


@pytest.mark.parametrize(
    ("hidden_from", "roughness"),
    [
        ("Is Shadow Ray", 0.1),
        ("Is Diffuse Ray", 0),
        ("Is Glossy Ray", 0),
        ("shadow", 0.1),
        ("transmission", 0),
        ("transmission", 0.1),
    ],
)
def test_photons_pass_a_screen_just_when_paths_do(scene, hidden_from, roughness):
    caustic_stage(scene, build.glass(roughness=roughness))
    screen = build.diffuse((0, 0, 0))
    placed = build.place(build.plane(screen), (1, 0, 3.5))
    if hidden_from.startswith("Is"):
        mixed(screen, hidden_from, "BsdfTransparent")
    else:
        setattr(placed, f"visible_{hidden_from}", False)
    assert_photons_change_nothing()


def test_is_camera_ray_costs_neither_an_emitter_nor_glass_its_photons(scene):
    glow = mixed(build.emission(strength=50), "Is Camera Ray", "BsdfTransparent")
    caustic_stage(scene, mixed(build.glass(), "Is Camera Ray", "BsdfTransparent"), glow)
    assert_photons_change_nothing()
    assert sends_photons()
