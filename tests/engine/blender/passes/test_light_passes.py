"""The passes of one scene beside Cycles', and where photons, beams and bokeh put their light."""

import re

import numpy as np
import pytest

bpy = pytest.importorskip("bpy")
from pass_rig import (
    assert_light_adds_up,
    assert_same_passes,
    component,
    coverage,
    last_passes,
    rendered,
)

from seidel.engine.blender import denoise, result_writer
from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.render import job
from studio import ROOT, build, every_pass, render
from studio.noise import block_means

# These come from one ray a pixel, or are ids. Other tests compare them.
NOT_AVERAGED = re.compile("Depth|Position|UV|.* Index|Crypto.*|Denoising Depth")


def with_every_pass(size=(32, 24)):
    scene = every_pass.scene(size)
    every_pass.switch_on(scene.view_layers[0])
    return scene


def test_each_pass_is_within_5_per_cent_of_cycles():
    with_every_pass((48, 32))
    expected, measured = rendered("CYCLES", 512), rendered("SEIDEL", 512)
    assert measured.keys() == expected.keys()
    differences = {}
    for name in (name for name in expected if not NOT_AVERAGED.fullmatch(name)):
        assert measured[name].shape == expected[name].shape, name
        ours, theirs = (
            each[name].reshape(2, 16, 3, 16, -1).mean(axis=(1, 3)) for each in (measured, expected)
        )
        differences[name] = np.abs(ours - theirs).mean() / np.abs(theirs).mean()
    assert {name: each for name, each in differences.items() if not each < 0.05} == {}


def test_denoising_depth_follows_reflections_as_cycles_does(scene):
    build.place(build.plane(build.glossy()), scale=50)
    build.place(build.plane(build.diffuse()), (0, 0, 5), 50)
    build.camera((0, -1, 3))
    scene.view_layers[0].cycles.denoising_store_passes = True
    expected = rendered("CYCLES", 16)["Denoising Depth"]
    np.testing.assert_allclose(rendered(samples=16)["Denoising Depth"], expected, rtol=0.01)


@pytest.mark.parametrize("integrator", ["AUTO", "PATH"])
def test_light_adds_up_through_a_lens_and_passes_leave_the_picture_alone(integrator):
    scene = every_pass.scene((32, 24))
    camera = scene.camera.data
    camera.seidel.model, camera.seidel.lens_preset = "LENS", "DOUBLE_GAUSS_50"
    scene.cycles.film_exposure = 0.7
    plain = render.render(samples=8, integrator=integrator)
    every_pass.switch_on(scene.view_layers[0])
    passes = rendered(integrator=integrator)
    assert_light_adds_up(passes)
    np.testing.assert_array_equal(passes["Combined"], plain)


def test_light_adds_up_with_default_settings_and_sample_count_shows_adaptive_sampling():
    with_every_pass()
    render.with_defaults()
    passes = last_passes()
    assert_light_adds_up(passes | {"Combined": passes.get("Noisy Image", passes["Combined"])})
    counts = passes["Debug Sample Count"]
    assert counts.max() == 1 and 0 < counts.min() < 1


def test_no_pass_depends_on_the_threads():
    scene = with_every_pass()
    scene.render.threads_mode, scene.render.threads = "FIXED", 1
    alone = rendered()
    scene.render.threads = 3
    assert_same_passes(rendered(), alone, rtol=0)


@pytest.mark.parametrize("shader", ["BsdfHairPrincipled", "BsdfHair", "BsdfSheen", "BsdfToon"])
def test_rarer_shaders_go_in_cycles_passes(shader):
    scene = with_every_pass((16, 16))
    scene.objects["Floor"].data.materials[0] = build.material(shader)
    expected, measured = rendered("CYCLES", 16), rendered(samples=16)
    assert_light_adds_up(measured)
    for name in every_pass.COMPONENTS:
        ours, theirs = (each[f"{name} Color"][:3].mean() for each in (measured, expected))
        assert (ours > 0.001) == (theirs > 0.001), name


def two_caustics(scene):
    """Point lamps with no size, whose caustics only photons find."""
    every_pass.switch_on(scene.view_layers[0])
    build.place(build.plane(build.diffuse()), scale=4)
    build.place(build.sphere(build.glass(), 3), (0, 0, 1), 0.6)
    for x, colour, group in (-0.3, (1, 0, 0), "Key"), (0.3, (0, 0, 1), "Glow"):
        build.light("POINT", 200, (x, 0, 4), color=colour).lightgroup = group
    build.camera((0, -4, 1.5), (0, 0, 0.3))


def test_photons_are_diffuse_indirect_and_keep_their_lamps_groups(scene):
    two_caustics(scene)
    scene.view_layers[0].seidel.use_pass_caustics = True
    passes = rendered()
    assert_light_adds_up(passes)
    red, blue, caustics = passes["Combined_Key"], passes["Combined_Glow"], passes["Caustics"]
    assert not red[..., 1:].any() and not blue[..., :2].any()
    on_floor = (passes["Glossy Color"] == 0) & (caustics > 0.5)
    assert on_floor.sum() > 10
    indirect = component(passes, "Diffuse", "Indirect")
    assert (indirect[on_floor] >= caustics[on_floor] * 0.9999).all()


def test_beams_are_volume_indirect_and_keep_their_lamps_groups(scene):
    two_caustics(scene)
    scene.objects["Plane"].hide_render = scene.view_layers[0].seidel.use_pass_caustics = True
    build.place(build.cube(every_pass.fog(0.2)), (0, 0, -0.3), 0.65)
    passes = rendered()
    assert_light_adds_up(passes)
    assert not passes["Combined_Key"][..., 1:].any() and not passes["Combined_Glow"][..., :2].any()
    caustics = np.where(passes["Glossy Color"] == 0, passes["Caustics"], 0)
    assert caustics.max() > 0.05
    assert (passes["Volume Indirect"] >= caustics * 0.9999).all()


def test_bokeh_is_emission_in_its_emitters_group(scene, monkeypatch):
    every_pass.switch_on(scene.view_layers[0])
    build.place(build.sphere(build.emission(strength=500), 2), scale=0.02).lightgroup = "Glow"
    camera = build.camera((0, -6, 0)).data
    camera.dof.use_dof, camera.dof.focus_distance, camera.dof.aperture_fstop = True, 0.5, 0.8
    films, make_film = [], job.Film
    monkeypatch.setattr(job, "Film", lambda *a, **k: films.append(make_film(*a, **k)) or films[-1])
    passes = rendered()
    assert films[0].sums_of(FilmPass.SPLATS)[:, :3].any()
    assert_light_adds_up(passes)
    for name in "Emission", "Combined_Glow":
        np.testing.assert_allclose(passes[name], passes["Combined"][..., :3], rtol=1e-5)


def test_glowing_volumes_and_lamps_with_shadow_links_keep_their_groups():
    scene = with_every_pass()
    fog = scene.objects["Fog"]
    fog.lightgroup, material = "Glow", fog.data.materials[0]
    glow = build.add_node(material, "Emission").outputs[0]
    build.set_inputs(material.node_tree.nodes["Output"], Volume=glow)
    blockers = bpy.data.collections.new("Blockers")
    blockers.objects.link(scene.objects["Wax"])
    scene.objects["Area"].light_linking.blocker_collection = blockers
    expected, measured = rendered("CYCLES", 64), rendered(samples=64)
    assert_light_adds_up(measured)
    for name in "Combined_Glow", "Combined_Key", "Emission":
        assert measured[name].mean() == pytest.approx(expected[name].mean(), rel=0.05), name


def test_environment_shows_the_world_behind_a_transparent_film():
    with_every_pass().render.film_transparent = True
    expected, measured = rendered("CYCLES", 64), rendered(samples=64)
    assert render.block_difference(measured["Environment"], expected["Environment"]) < 0.03


def test_aovs_come_from_groups_and_the_world_too():
    scene = with_every_pass()
    direction = build.add_node(scene.world, "TexCoord").outputs["Generated"]
    build.add_node(scene.world, "OutputAOV", Color=direction).aov_name = "Pattern"
    group = bpy.data.node_groups.new("Tag", "ShaderNodeTree")
    group.interface.new_socket("Amount", socket_type="NodeSocketFloat")
    output = group.nodes.new("ShaderNodeOutputAOV")
    output.aov_name = "Facing"
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0], output.inputs["Value"])
    user = build.add_node(scene.objects["Metal"].data.materials[0], "Group")
    user.node_tree = group
    user.inputs[0].default_value = 7
    expected, measured = rendered("CYCLES", 64), rendered(samples=64)
    for name in "Pattern", "Facing":
        ours, theirs = block_means(measured[name]), block_means(expected[name])
        np.testing.assert_allclose(ours, theirs, atol=0.02)
    assert measured["Facing"].max() == pytest.approx(7)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="the example is for Blender 5's compositor")
def test_the_manuals_example_repaints_one_object():
    every_pass.scene()
    plain = render.render(samples=16)[..., :3]
    page = (ROOT / "docs" / "passes.md").read_text(encoding="utf-8")
    (script,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(script, {})
    repainted, passes = render.result()[..., :3], last_passes()
    wax = coverage(passes, "CryptoObject", "Wax")
    assert (wax == 1).sum() > 20
    np.testing.assert_allclose(repainted[wax == 0], plain[wax == 0], atol=1e-5)
    light = passes["Diffuse Direct"] + passes["Diffuse Indirect"]
    np.testing.assert_allclose(repainted[wax == 1], light[wax == 1] * (0.1, 0.3, 0.8), atol=1e-4)


def test_passes_reach_blender_whole_in_strips_of_a_render_region(monkeypatch):
    scene = with_every_pass()
    scene.render.use_border, scene.render.border_min_y, scene.render.border_max_x = True, 0.3, 0.8
    whole = rendered(samples=2)
    monkeypatch.setattr(result_writer, "STRIP_FLOATS", 16_000)
    assert_same_passes(rendered(samples=2), whole, rtol=0)


def test_denoising_replaces_only_the_picture_and_the_shadow_catcher(monkeypatch):
    """A stand-in for the denoiser, which not every Blender has, shows what it is given."""
    scene = with_every_pass()
    scene.objects["Floor"].is_shadow_catcher = True
    plain = rendered(samples=2)
    monkeypatch.setattr(denoise, "is_available", lambda: True)
    monkeypatch.setattr(denoise, "denoised", lambda picture, *_: picture / 2)
    twins = {"Combined": "Noisy Image", "Shadow Catcher": "Noisy Shadow Catcher"}
    expected = plain | {twin: plain[name] for name, twin in twins.items()}
    expected |= {name: plain[name] / 2 for name in twins}
    assert_same_passes(rendered(samples=2, use_denoising=True), expected, rtol=0)


def test_light_adds_up_on_strands_of_hair_and_of_plastic():
    with_every_pass()
    for x, shader in (-0.6, "BsdfHairPrincipled"), (0.6, "BsdfPrincipled"):
        hair = bpy.data.hair_curves.new("Hair")
        hair.add_curves([3])
        hair.position_data.foreach_set("vector", [0, 0, 0, 0, 0, 1, 0.2, 0, 2])
        hair.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.2] * 3)
        hair.materials.append(build.material(shader))
        build.place(hair, (x, -2, 0))
    passes = rendered()
    assert_light_adds_up(passes)
    on_hair = coverage(passes, "CryptoMaterial", "BsdfHairPrincipled") == 1
    assert on_hair.sum() > 5
    glossy = component(passes, "Glossy")[on_hair]
    np.testing.assert_allclose(glossy, passes["Combined"][on_hair][:, :3], rtol=1e-4)
