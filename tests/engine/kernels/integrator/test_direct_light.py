"""Every kind of emitter against a closed form, and light sampling against its own density."""

import dataclasses
import math

import numpy as np
import pytest
from plain_scenes import (
    DEFAULTS,
    Stage,
    ball,
    cube,
    diffuse,
    emission,
    glossy,
    material,
    mesh,
    square,
)

from seidel.engine.compiler import Array, Int32, Vec3, entry
from seidel.engine.kernels.kinds import ClosureKind
from seidel.engine.kernels.lights.tree import choice_probability, choose_light
from seidel.engine.kernels.lights.world_map import sample_world_map, world_map_pdf
from seidel.engine.kernels.scene import Scene
from seidel.engine.render.settings import RenderSettings
from seidel.engine.scene.build import SceneBuilder
from seidel.engine.scene.description import LampKind
from seidel.engine.scene.lights import tables
from studio.noise import Runs, assert_agree


def spot_on_a_card(surface=None):
    """A view of a tiny part of a white floor, at the origin."""
    return Stage((0, -1, 0.3), focal_length_mm=1e5).add(square(), surface or diffuse(1.0), scale=50)


def irradiance(stage, **settings):
    return math.pi * stage.render(16, size=16, max_depth=1, **settings).mean()


def irradiances(stage, **settings):
    return stage.runs(64, size=16, max_depth=1, **settings).map(lambda run: math.pi * run.mean())


def rectangle_form_factor(half_x, half_y, height):
    a, b = half_x / math.hypot(half_x, height), half_y / math.hypot(half_y, height)
    terms = a * math.atan(half_y / math.hypot(half_x, height)) + b * math.atan(
        half_x / math.hypot(half_y, height)
    )
    return 2 / math.pi * terms


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        (LampKind.POINT, {}, 1 / (16 * math.pi)),
        (LampKind.POINT, {"radius": 1.0, "soft_falloff": False}, 1 / (16 * math.pi)),
        (LampKind.POINT, {"radius": 1.0}, 1 / (20 * math.pi)),
        (LampKind.SPOT, {"radius": 0.1, "soft_falloff": False}, 1 / (16 * math.pi)),
        (LampKind.SUN, {}, 1),
        (LampKind.SUN, {"angle_rad": 1.0}, 1),
        (LampKind.RECTANGLE, {"size": (3, 1)}, rectangle_form_factor(1.5, 0.5, 2) / 3),
        (LampKind.ELLIPSE, {"size": (2, 2)}, 1 / (5 * math.pi)),
        (LampKind.RECTANGLE, {"size": (3, 2), "spread_rad": 0.3}, 1 / 6),
        (LampKind.ELLIPSE, {"size": (2, 2), "spread_rad": 0.0}, 1 / math.pi),
    ],
)
@pytest.mark.parametrize("light_samples", [1, 3])
def test_a_lamp_overhead_gives_its_closed_form(kind, settings, expected, light_samples):
    stage = spot_on_a_card().light(kind, 1, (0, 0, 2), **settings)
    assert_agree(irradiances(stage, light_samples=light_samples), expected, ceiling=0.005)


def test_lamps_and_an_emissive_mesh_give_their_closed_forms_with_default_settings():
    stage = spot_on_a_card().light(LampKind.ELLIPSE, 10, (0, 0, 2), size=(2, 2))
    stage.light(LampKind.POINT, 100, (0, 0, 1))
    stage.add(square(), emission(3.0), (0, 0, 4), 0.5)
    from_mesh = 3 * math.pi * rectangle_form_factor(0.5, 0.5, 4)
    expected = 10 / (5 * math.pi) + 100 / (4 * math.pi) + from_mesh
    assert_agree(Runs.of_rows(stage.render(size=16, **DEFAULTS)).map(np.mean), expected / math.pi)


@pytest.mark.parametrize("degrees", [5, 22, 26, 29, 31])
@pytest.mark.parametrize("blend", [0.0, 0.6])
def test_a_linear_spot_edge_is_linear_in_the_cosine(degrees, blend):
    angle, cone = math.radians(degrees), math.cos(math.radians(30))
    stage = spot_on_a_card().light(
        LampKind.SPOT, 4 * math.pi, (0, 0, 1), (math.tan(angle), 0, 0),
        spot_size_rad=math.radians(60), spot_blend=blend, linear_edge=True,
    )  # fmt: skip
    expected = np.clip((math.cos(angle) - cone) / max((1 - cone) * blend, 1e-9), 0, 1)
    assert irradiance(stage) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("most_lights", [1 << 19, 100])
def test_an_emissive_mesh_lights_like_the_sphere_it_is(most_lights, monkeypatch):
    monkeypatch.setattr(tables, "_MAX_TRIANGLE_LIGHTS", most_lights)
    stage = spot_on_a_card().add(ball(48), emission(1.0), (0, 0, 2))
    # The ball's flat faces lie inside the sphere.
    assert_agree(irradiances(stage, threads=1), math.pi / 4, bias=0.003)


def test_a_closed_emitter_lights_its_own_inside():
    stage = spot_on_a_card().add(ball(12), emission(1.0), scale=5)
    assert_agree(irradiances(stage), math.pi, ceiling=0.01)


def test_a_mirror_shows_a_lamp_that_the_camera_does_not_see():
    stage = spot_on_a_card(glossy()).light(LampKind.RECTANGLE, math.pi, (0, 10, 3), (0, 0, 0))
    assert irradiance(stage) == pytest.approx(math.pi, rel=1e-3)


def scattered_lamps(count):
    rng, stage = np.random.default_rng(0), spot_on_a_card()
    for number in range(count):
        kind = [*LampKind][number % 5 if number < 20 else number % 4]
        at, aim = rng.normal(size=(2, 3)) * 2 + [(0, 0, 2), (0, 0, 0)]
        settings = {
            "radius": 0.2 * (number % 3),
            "spot_size_rad": 1.5,
            "spread_rad": 1 + number % 3,
        }
        stage.light(
            kind, rng.uniform(0.1, 1) * (0.01 if kind == LampKind.SUN else 1), at, aim, **settings
        )
    return stage


def test_many_lamps_together_give_the_sum_of_each_alone():
    stage = scattered_lamps(60)
    lamps, total = stage.lamps, irradiances(stage, light_samples=64)
    parts = []
    for lamp in lamps:
        stage.lamps = [lamp]
        parts.append(irradiance(stage, threads=1))
    assert_agree(total, sum(parts), ceiling=0.01)


@entry
def tally_choices(
    scene: Scene, position: Vec3, counts: Array[Int32], expected: Array[float]
) -> None:
    normal, tree = Vec3(0.0, 0.6, 0.8), scene.lights.tree
    for index in range(100_000):
        number, probability = choose_light(tree, position, normal, (index + 0.5) / 100_000)
        counts[number] += probability > 0
    for number in range(len(counts)):
        expected[number] = 100_000 * choice_probability(
            tree, scene.lights.lights[number], position, normal
        )


def test_lights_are_chosen_as_often_as_their_probability_says():
    stage = scattered_lamps(200).add(ball(6), emission(1.0), (1, 1, 1), 0.2)
    scene = SceneBuilder().build(stage.description()).tables
    counts, expected = (
        np.zeros(len(scene.lights.lights), dtype) for dtype in (np.int32, np.float32)
    )
    tally_choices(scene, (0.3, 0.2, 0.1), counts, expected)
    assert expected.sum() > 80_000
    assert np.abs(counts - expected).max() < 1.5  # The numbers are stratified.


@entry
def sample_directions(
    scene: Scene, randoms: Array[float], directions: Array[Vec3], pdfs: Array[float]
) -> None:
    world_map = scene.lights.world_map
    for i in range(len(directions)):
        directions[i], pdfs[2 * i] = sample_world_map(world_map, randoms[2 * i], randoms[2 * i + 1])
        pdfs[2 * i + 1] = world_map_pdf(world_map, directions[i])


def test_world_samples_follow_their_density():
    rng, built = np.random.default_rng(0), SceneBuilder().build(Stage(world=1.0).description())
    world = dataclasses.replace(
        built.world, radiance=rng.uniform(0.2, 3, built.world.radiance.shape)
    )
    scene = built.tables.replace(
        lights=tables.with_world_sampled(built.lights, world, world.radiance)
    )
    count = 200_000
    directions, pdfs = np.empty((count, 3), np.float32), np.empty((count, 2), np.float32)
    sample_directions(scene, rng.random(2 * count, np.float32), directions, pdfs)
    assert np.isclose(*pdfs.T, rtol=1e-3).mean() > 0.999
    # Weighed by their inverse density, the samples cover equal solid angles equally.
    where = directions[:, 2], np.arctan2(directions[:, 1], directions[:, 0])
    weights = 1 / pdfs[:, 0].astype(float)
    sums, squares = (
        np.histogram2d(*where, 10, [(-1, 1), (-np.pi, np.pi)], weights=w)[0]
        for w in (weights, weights**2)
    )
    chi_square = ((sums - count * 4 * np.pi / 100) ** 2 / squares).sum()
    assert chi_square < 100 + 4 * math.sqrt(200)


@pytest.mark.parametrize("flattens", [True, False])
@pytest.mark.parametrize("absorption", [0.0, 2.0])
def test_a_shadow_is_dimmed_once_by_every_veil_whatever_the_order(absorption, flattens):
    """Several sheets share a leaf of the tree, and an absorbing block needs its faces in order."""
    sheet, heights = square(), np.linspace(-0.2, 0.2, 7)
    sheaf = mesh(
        np.concatenate([sheet.positions + np.array([0, 0, height]) for height in heights]),
        np.concatenate([sheet.triangles + 4 * index for index in range(len(heights))]),
    )
    stage = Stage((0, 0, 0.5), focal_length_mm=100).add(square(), diffuse(1.0))
    stage.light(LampKind.SUN, math.pi, (0.1, 0.2, 9), (0, 0, 0), angle_rad=0.0)
    for height in 1, 2, 4:
        stage.add(sheaf, material(ClosureKind.TRANSPARENT, color=0.95), (0, 0, height))
    block = material(ClosureKind.TRANSPARENT, (absorption,) * 3, color=1.0)
    stage.add(cube(), block, (0, 0, 3), (1, 1, 0.25))
    expected = 0.95**21 * math.exp(-0.5 * absorption)
    assert stage.render(4, flattens=flattens) == pytest.approx(expected, rel=0.002)


def test_the_defaults_of_plain_scenes_are_those_of_a_new_blender_scene(scene):
    from seidel.engine.blender.export.render_settings import final_settings

    settings = final_settings(scene, scene.view_layers[0], 8, 8)
    assert settings.adaptive_threshold == pytest.approx(DEFAULTS["adaptive_threshold"])
    rounded = dataclasses.replace(settings, adaptive_threshold=DEFAULTS["adaptive_threshold"])
    assert rounded == RenderSettings(8, 8, threads=settings.threads, **DEFAULTS)
