"""Photons against closed forms and against long path-traced renders."""

import math

import numpy as np
import pytest
from plain_scenes import (
    Stage,
    ball,
    cube,
    diffuse,
    emission,
    glass,
    glossy,
    square,
)

from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.kernels.kinds import PixelFilter, RayKind
from seidel.engine.render.photons.maps import PhotonPlan
from seidel.engine.scene.description import LampKind
from studio.noise import Runs, assert_agree, assert_same_picture

BALL = ball()
SLAB_BIAS = 0.006  # The closed form leaves out what the slab reflects back to the card.


def ball_on_a_floor(floor=None, scale=1.0, floor_size=4.0, **ball_settings):
    stage = Stage(np.multiply((0, -4, 3), scale), np.multiply((0.5, 0, 0.3), scale))
    stage.add(square(), floor or diffuse(), scale=floor_size * scale)
    return stage.add(BALL, glass(), (0, 0, 0.8 * scale), 0.5 * scale, **ball_settings)


def lamp(stage, kind=LampKind.POINT, scale=1.0, **settings):
    strength = 2 if kind == LampKind.SUN else 200 * scale**2
    return stage.light(
        kind, strength, np.multiply((-2.5, 0, 3), scale), (0, 0, 0.8 * scale), **settings
    )


def caustics(stage, samples=32, **settings):
    return stage.passes(FilmPass.CAUSTICS, samples=samples, **settings)[FilmPass.CAUSTICS]


def brightness(stage, samples, **settings):
    return stage.runs(samples, **settings).map(np.mean)


def caustic_brightness(stage, samples=32, **settings):
    return brightness(stage, samples, kind=FilmPass.CAUSTICS, **settings)


def card_under_a_slab():
    """A stage, and the radiance that its camera sees."""
    height, thickness, index, albedo = 3.0, 0.6, 1.5, 0.05
    stage = Stage((0, -1.5, 5), focal_length_mm=1500).add(square(), diffuse(albedo), scale=5)
    stage.add(cube(), glass(index), (0, 0, 1), (5, 5, thickness / 2))
    stage.light(LampKind.POINT, 4 * math.pi, (0, 0, height))
    reflectance = ((index - 1) / (index + 1)) ** 2
    irradiance = sum(
        (1 - reflectance) ** 2 * reflectance ** (2 * k)
        / (height - thickness + (2 * k + 1) * thickness / index) ** 2
        for k in range(3)
    )  # fmt: skip
    expected = albedo / math.pi * irradiance * (1 - reflectance) / (1 + reflectance)
    return stage, expected


@pytest.mark.parametrize("integrator", ["AUTO", "PHOTON"])
def test_a_card_lit_and_seen_through_a_slab_matches_the_closed_form(integrator):
    stage, expected = card_under_a_slab()
    assert_agree(brightness(stage, 256, integrator=integrator), expected, bias=SLAB_BIAS)


def test_the_card_under_the_slab_is_right_with_default_settings():
    stage, expected = card_under_a_slab()
    assert_agree(stage.runs_with_defaults(4).map(np.mean), expected, bias=SLAB_BIAS)


@pytest.fixture(scope="module")
def under_a_softbox():
    stage = lamp(ball_on_a_floor(), LampKind.RECTANGLE, size=(1.2, 1.2))
    stage.add(square(), glossy(), (1.8, 1, 1), aim=(0, -1, 1)).add(
        square(), diffuse(), (0, 2, 1), 2, (0, 0, 1)
    )
    return stage, stage.runs(4096, integrator="PATH")


@pytest.mark.parametrize("integrator", ["AUTO", "PHOTON"])
def test_all_integrators_agree_with_a_mirror_in_view(under_a_softbox, integrator):
    stage, reference = under_a_softbox
    pictures = stage.runs(256, integrator=integrator)
    assert_agree(pictures.map(np.mean), reference.map(np.mean), ceiling=0.01)
    assert_same_picture(pictures, reference)


def test_default_settings_give_the_picture_that_paths_converge_to(under_a_softbox):
    stage, _ = under_a_softbox
    reference = stage.runs(2048, integrator="PATH", pixel_filter=PixelFilter.BLACKMAN_HARRIS)
    assert_same_picture(stage.runs_with_defaults(2), reference)


def with_source(name):
    """The ball under a source of some kind, wide enough for paths to find."""
    stage = ball_on_a_floor()
    if name == "mesh":
        return stage.add(ball(6), emission(20.0), (-2.5, 0, 3), 0.5)
    kind, settings = {
        "sphere": (LampKind.POINT, {"radius": 0.5, "soft_falloff": False}),
        "soft point": (LampKind.POINT, {"radius": 0.9}),
        "spot": (LampKind.SPOT, {"radius": 0.4, "spot_size_rad": 0.4, "spot_blend": 0.8}),
        "linear spot": (
            LampKind.SPOT,
            {"radius": 0.4, "spot_size_rad": 0.4, "spot_blend": 0.8, "linear_edge": True},
        ),
        "disc": (LampKind.ELLIPSE, {"spread_rad": 1.0}),
        "sun": (LampKind.SUN, {"angle_rad": 0.25}),
    }[name]
    return lamp(stage, kind, **settings)


@pytest.mark.parametrize(
    "source", ["sphere", "soft point", "spot", "linear spot", "disc", "sun", "mesh"]
)
def test_every_source_casts_the_caustic_that_paths_find_with_far_less_noise(source):
    stage = with_source(source)
    reference = caustic_brightness(stage, 4096, integrator="PATH")
    assert_agree(caustic_brightness(stage, 16, size=128), reference, ceiling=0.04)
    by_paths, by_both = (
        stage.runs(128, 2, FilmPass.CAUSTICS, integrator=name) for name in ("PATH", "AUTO")
    )
    assert by_both.variance_of_mean.mean() < by_paths.variance_of_mean.mean() / 4


@pytest.mark.parametrize(
    ("kind", "small"),
    [
        (LampKind.POINT, {"radius": 0.05}),
        (LampKind.SPOT, {"radius": 0.05}),
        (LampKind.SUN, {"angle_rad": 0.02}),
    ],
)
def test_a_lamp_with_no_size_casts_the_caustic_of_a_small_one(kind, small):
    expected = caustic_brightness(lamp(ball_on_a_floor(), kind, **small))
    assert expected.mean > 0.005
    assert_agree(caustic_brightness(lamp(ball_on_a_floor(), kind)), expected, ceiling=0.03)


@pytest.mark.parametrize("roughness", [0.17, 0.35])
def test_brushed_metal_throws_the_light_that_paths_find_with_less_noise(roughness):
    stage = (
        Stage((0, -4, 3)).add(square(), diffuse(), scale=4).add(BALL, glass(), (-1, -1, 0.4), 0.4)
    )
    lamp(stage.add(BALL, glossy(roughness), (0, 0, 0.8), 0.7), LampKind.SUN, angle_rad=0.2)
    by_paths, by_both = (
        stage.runs(512, kind=FilmPass.CAUSTICS, size=64, integrator=name)
        for name in ("PATH", "AUTO")
    )
    assert_agree(by_both.map(np.mean), by_paths.map(np.mean), ceiling=0.03)
    assert by_both.variance_of_mean.mean() < by_paths.variance_of_mean.mean() / 4


def test_a_narrow_beam_on_a_wide_mirror_keeps_its_power():
    stage = Stage((2, 0, 0.05), (2, 0, 2), focal_length_mm=36).add(square(), glossy(), scale=20)
    stage.add(square(), diffuse(1.0), (2, 0, 2))
    stage.light(LampKind.ELLIPSE, 1, (-1, 0, 1), (0, 0, 0), size=(0.1, 0.1), spread_rad=0.01)
    assert_agree(caustic_brightness(stage, max_depth=2), 1 / (math.pi * 1.95**2))


@pytest.mark.parametrize(("scale", "floor_size"), [(0.006, 4), (6.0, 4), (0.006, 50 / 0.006)])
def test_scale_changes_neither_the_picture_nor_its_noise(scale, floor_size):
    def pictures(scale, floor_size):
        stage = lamp(ball_on_a_floor(None, scale, floor_size), scale=scale, radius=0.1 * scale)
        return stage.runs(128, 4, FilmPass.CAUSTICS)

    reference, scaled = pictures(0.6, 4), pictures(scale, floor_size)
    assert_same_picture(scaled, reference, ceiling=0.05)
    assert scaled.values.std(axis=0).mean() < 1.5 * reference.values.std(axis=0).mean()


@pytest.mark.parametrize("roughness", [0.05, 0.15, 0.22, 0.5])
def test_a_caustic_survives_on_a_floor_of_any_roughness(roughness):
    def view(radius):
        stage = Stage((3.2, 0, 2.2), (0.8, 0, 0), focal_length_mm=120)
        stage.add(square(), glossy(roughness), scale=4).add(BALL, glass(), (0, 0, 0.8), 0.5)
        return lamp(stage, radius=radius, soft_falloff=False)

    reference = brightness(view(0.1), 4096, size=16, integrator="PATH")
    assert_agree(brightness(view(0.1), 128), reference, ceiling=0.04)
    assert_agree(brightness(view(0.0), 256, size=64), reference, ceiling=0.1)


@pytest.mark.parametrize("kind", [LampKind.POINT, LampKind.SUN])
def test_a_lamp_with_no_size_sparkles_at_its_own_energy(kind):
    stage = Stage((0, -1, 1), focal_length_mm=600).add(square(), glossy())
    stage.light(kind, 1, (0, 2, 2), (0, 0, 0))
    irradiance = 1 if kind == LampKind.SUN else 1 / (4 * math.pi * 18)
    assert_agree(brightness(stage, 128), irradiance / (36 / 600) ** 2, ceiling=0.01)


def test_photons_obey_the_depth_limit():
    stage = lamp(ball_on_a_floor(), radius=0.5, soft_falloff=False)
    whole = caustics(stage).mean()
    by_paths, by_both = (
        {depth: caustic_brightness(stage, max_depth=depth, **settings) for depth in (2, 3)}
        for settings in ({"samples": 2048, "integrator": "PATH"}, {})
    )
    assert_agree(by_both[3], by_paths[3], ceiling=0.04)
    # Only the ball's faint reflection is two deep, so this compares what the limit takes away.
    assert_agree(Runs(whole - by_both[2].values), Runs(whole - by_paths[2].values))


@pytest.mark.parametrize(
    "settings",
    [
        {"visibility": RayKind.ALL & ~RayKind.DIFFUSE},
        {"visibility": RayKind.ALL & ~RayKind.SHADOW},
        {"lit_by": 1},
    ],
)
def test_no_caustic_comes_from_glass_that_is_hidden_shadowless_or_unlinked(settings):
    assert not caustics(lamp(ball_on_a_floor(**settings), link_set=1)).any()


def test_a_lamp_hidden_from_transmission_sends_nothing_through_glass():
    stage = lamp(ball_on_a_floor(), visibility=RayKind.DIFFUSE | RayKind.GLOSSY, radius=1.2)
    expected = caustic_brightness(stage, 512, size=128, integrator="PATH")
    assert_agree(caustic_brightness(stage, 256, size=128), expected, ceiling=0.1)
    assert expected.mean < 0.15 * caustics(lamp(ball_on_a_floor())).mean()


def test_the_radius_follows_the_progressive_recurrence():
    plan, squared = PhotonPlan(None, None, 0, None, 1, 0, alpha=0.6), 1.0
    for i in range(1, 200):
        assert plan.radius_scale(i - 1) ** 2 == pytest.approx(squared)
        squared *= (i + 0.6) / (i + 1)


def test_a_dispersive_caustic_has_no_colour_cast_on_the_first_pass():
    stage = Stage((0, -4, 3), (0.5, 0, 0.3)).add(square(), diffuse(), scale=4)
    stage.add(
        BALL, glass(abbe_number=20.0), (0, 0, 0.8), 0.5, visibility=RayKind.ALL & ~RayKind.CAMERA
    )
    lamp(stage)
    first_passes = Runs.of(lambda seed: caustics(stage, 1, size=128, max_depth=3, seed=seed), 4)
    casts = first_passes.map(lambda picture: picture.mean(axis=(0, 1)) / picture.mean())
    assert_agree(casts, 1)
    assert casts.values.std(axis=0).max() < 0.025  # Nor does any one seed give it a cast.


@pytest.mark.parametrize("integrator", ["AUTO", "PHOTON"])
@pytest.mark.parametrize("source", ["mesh", LampKind.RECTANGLE, LampKind.ELLIPSE])
def test_a_panel_just_behind_glass_throws_no_bright_dots(source, integrator):
    stage = Stage((0, -3, 1)).add(square(), diffuse(), scale=4)
    stage.add(cube(), glass(), (0, 0, 1.996), (0.6, 0.6, 0.002))
    if source == "mesh":
        stage.add(square(), emission(20.0), (0, 0, 2), 0.5)
    else:
        stage.light(source, 20 * math.pi, (0, 0, 2), size=(1, 1))
    reference = stage.runs(2048, integrator="PATH")
    pictures = stage.runs(128, size=64, integrator=integrator)
    assert_agree(pictures.map(np.mean), reference.map(np.mean))
    assert pictures.mean.max() < 1.6 * reference.mean.max()


def test_photons_add_no_noise_to_reflections_in_a_glossy_floor():
    stage = Stage((0, -5, 1.5), (0, 0, 0.2)).add(square(), glossy(0.25), scale=4)
    lamp(stage.add(BALL, glossy(), (0, 0, 0.6), 0.5), LampKind.RECTANGLE, size=(2, 2))
    by_paths, by_both = (stage.runs(256, 4, size=64, integrator=name) for name in ("PATH", "AUTO"))
    assert_agree(by_both.map(np.mean), by_paths.map(np.mean))
    assert by_both.variance_of_mean.mean() < 1.1**2 * by_paths.variance_of_mean.mean()


def test_a_polished_floor_shows_a_small_lamp_through_glass_with_far_less_noise():
    stage = Stage((3, 0, 2), focal_length_mm=60).add(square(), glossy(0.09), scale=4)
    stage.add(cube(), glass(), (-1.5, 0, 1), (0.01, 1, 0.9))
    stage.light(LampKind.SUN, 1, (-3, 0, 2), (0, 0, 0), angle_rad=0.002)
    clear = Stage((3, 0, 2), focal_length_mm=60).add(square(), glossy(0.09), scale=4)
    clear.lamps = stage.lamps
    # Two faces at 34° let through (1 - R) / (1 + R), where R is 0.0427.
    expected = brightness(clear, 256).map(lambda mean: 0.918 * mean)
    means = brightness(stage, 512, count=4)
    assert_agree(means, expected, ceiling=0.03)
    assert means.values.std(ddof=1) < 0.025 * expected.mean


def test_a_bulb_just_above_a_glass_table_lights_the_floor_as_it_should():
    stage = Stage((0, -3, 1)).add(square(), diffuse(), scale=4)
    stage.light(LampKind.POINT, 50, (0.3, 0.2, 2.02))
    unveiled = stage.runs(16, 2, size=64)
    stage.add(cube(), glass(1.001), (0, 0, 2), (1, 1, 0.005))
    assert_same_picture(stage.runs(64, 2, size=64), unveiled, ceiling=0.03)
