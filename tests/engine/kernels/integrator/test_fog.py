"""Volumes that scatter and emit, against closed forms."""

import numpy as np
import pytest
from fog_rig import POSITION, fog, varied
from plain_scenes import Stage, ball, cube, emission, glass

from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.kernels.kinds import Projection, RayKind
from seidel.engine.scene.description import LampKind
from seidel.engine.scene.materials.expressions import sin
from studio.noise import assert_agree, mean_colour

EVEN_OR_NOT = pytest.mark.parametrize("form", [lambda value: value, varied], ids=["even", "varied"])
RIPPLES = 1 + sin(POSITION.y * 2 * np.pi)  # Its mean over whole metres is 1.


def looking_along_y(width=1.0, **more):
    return Stage((0, -5, 0), projection=Projection.ORTHOGRAPHIC, orthographic_scale=width, **more)


@pytest.mark.parametrize(
    "scattering",
    [1.5, (0.2, 1.0, 3.0), RIPPLES * (0.5, 1.0, 2.0)],
    ids=["grey", "coloured", "rippled"],
)
@pytest.mark.parametrize("g", [0.0, 0.7])
def test_fog_that_absorbs_nothing_vanishes_in_a_white_furnace(scattering, g):
    stage = looking_along_y(world=1.0).add(ball(8), fog(scattering, g=g))
    stage.add(cube(), fog(0.5), at=(0.5, 0, 0), scale=0.7)
    assert_agree(stage.runs(128, size=16, max_depth=256).map(mean_colour), 1.0, ceiling=0.01)


def test_the_furnace_holds_with_default_settings():
    stage = looking_along_y(world=1.0).add(cube(), fog(RIPPLES * 0.5))
    assert_agree(stage.runs_with_defaults(4, size=8).map(mean_colour), 1.0, ceiling=0.01)


@pytest.mark.parametrize("density", [1.0, RIPPLES], ids=["even", "rippled"])
def test_light_is_dimmed_by_the_integral_of_extinction(density):
    coefficient = np.array([0.1, 0.5, 1.0])
    stage = looking_along_y(world=1.0).add(cube(), fog(absorption=varied(density) * coefficient))
    assert_agree(stage.runs(64, size=16).map(mean_colour), np.exp(-2 * coefficient))


@EVEN_OR_NOT
def test_a_glowing_slab_shows_its_source_function(form):
    absorption = np.array([0.0, 0.5, 4.0])
    stage = looking_along_y().add(cube(), fog(absorption=absorption, emission=form(3.0)))
    expected = [6.0, *(3 / absorption[1:] * (1 - np.exp(-2 * absorption[1:])))]
    assert_agree(stage.runs(64, size=16).map(mean_colour), expected)


@EVEN_OR_NOT
def test_inside_a_deep_glowing_world_radiance_is_emission_over_absorption(form):
    stage = looking_along_y()
    stage.materials[0] = fog(form(0.5), 0.25, emission=1.0, g=0.3, surface=emission(7.0))
    assert_agree(stage.runs(64, size=16).map(mean_colour), 4.0)


@EVEN_OR_NOT
def test_fog_is_as_opaque_on_a_transparent_film_as_its_extinction_makes_it(form):
    stage = looking_along_y(world=1.0).add(cube(), fog(form(0.3), 0.2))
    picture = stage.passes(samples=64, size=16, transparent_film=True)[FilmPass.COMBINED]
    assert picture[..., 3].mean() == pytest.approx(1 - np.exp(-1.0), abs=0.01)


def single_scattering(lamp_at, extinction, lights=lambda leaving: 1.0):
    """From a lamp of unit intensity, along the y axis through the cube from -1 to 1."""
    y = np.linspace(-1, 1, 200_001)
    leaving = np.outer(y, (0, 1, 0)) - lamp_at
    distance = np.linalg.norm(leaving, axis=1)
    light = np.exp(-extinction * (y + 1 + distance)) / distance**2
    return 2 * (light * lights(leaving / distance[:, None])).mean() / (4 * np.pi)


@EVEN_OR_NOT
@pytest.mark.parametrize("height", [0.02, 0.5])
def test_a_bulb_in_fog_gives_the_single_scattering_integral(form, height):
    stage = looking_along_y(1e-4).add(cube(), fog(form(0.4), 0.1))
    stage.light(LampKind.POINT, 4 * np.pi, (0, 0.2, height))
    expected = 0.4 * single_scattering((0, 0.2, height), 0.5)
    assert_agree(stage.runs(32, size=16, max_depth=1).map(mean_colour), expected, ceiling=0.01)


@pytest.mark.parametrize("aim", [(0, 0.2, 0), (0, 0.9, 0), (0, 100, -1), (0, -100, -1)])
@pytest.mark.parametrize("size_rad", [0.04, 1.0, 3.0])
def test_a_spot_lights_only_the_fog_in_its_cone(aim, size_rad):
    at = np.array([0, 0.2, 0.3 if abs(aim[1]) < 1 else 0.01])
    stage = looking_along_y(1e-5).add(cube(), fog(0.4))
    stage.light(LampKind.SPOT, 4 * np.pi, at, aim, spot_size_rad=size_rad, spot_blend=0.0)
    axis = (aim - at) / np.linalg.norm(aim - at)
    expected = 0.4 * single_scattering(at, 0.4, lambda way: way @ axis > np.cos(size_rad / 2))
    assert_agree(stage.runs(16, size=16, max_depth=1).map(mean_colour), expected, bias=0.004)


def test_a_thin_beam_clears_in_a_few_samples():
    stage = looking_along_y(0.002).add(cube(), fog(0.1))
    laser = {"size": (0.004, 0.004), "spread_rad": 0.002}
    stage.light(LampKind.ELLIPSE, 1.0, (0, 0, 0.9), **laser)
    stage.light(LampKind.POINT, 1.0, (0.5, 0.5, 0.5))
    runs = stage.runs(8 * 32, size=4, max_depth=1)
    assert (runs.values.std(axis=0) / runs.mean).mean() < 0.2
    across = 1 / (np.pi * 0.002**2) * 2 * 0.002  # Its power over its area, times its width.
    assert runs.mean.mean() == pytest.approx(across * 0.1 / (4 * np.pi) * np.exp(-0.19), rel=0.2)


def test_each_of_many_thin_beams_is_as_clear_as_one_alone():
    def crossed_by(offsets):
        stage = looking_along_y(0.002).add(cube(), fog(0.1))
        for x in offsets:
            stage.light(LampKind.ELLIPSE, 1.0, (x, 0, 0.9), size=(0.004, 0.004), spread_rad=0.002)
        return stage.runs(8 * 32, size=4, max_depth=1)

    alone, among_others = crossed_by([0]), crossed_by(np.arange(-8, 9) / 10)
    assert_agree(among_others.map(mean_colour), alone.map(mean_colour), ceiling=0.05)
    assert among_others.variance_of_mean.mean() < 2 * alone.variance_of_mean.mean()


def test_a_lamp_that_is_hidden_from_volumes_lights_none():
    stage = looking_along_y().add(cube(), fog(0.4))
    visibility = RayKind.ALL & ~RayKind.VOLUME_SCATTER & ~RayKind.CAMERA
    stage.light(LampKind.POINT, 10, (0, 0, 0.5), radius=0.3, visibility=visibility)
    assert not stage.render(4, size=8).any()


def ball_in_haze(scattering, lamp_radius, ball_radius=0.4, **glass_settings):
    stage = Stage((0, -4, 0.3), focal_length_mm=60)
    stage.add(cube(), fog(scattering, g=0.3), scale=1.5)
    stage.add(ball(12), glass(1.4, **glass_settings), (-0.6, 0, 0.3), ball_radius)
    spot = {"spot_size_rad": 0.35, "radius": lamp_radius}
    return stage.light(LampKind.SPOT, 300, (-2.8, 0, 1.5), (-0.6, 0, 0.3), **spot)


@pytest.mark.parametrize("scattering", [0.2, RIPPLES * 0.2], ids=["even", "rippled"])
def test_photon_beams_bring_the_light_that_paths_find(scattering):
    stage = ball_in_haze(scattering, lamp_radius=0.0, ball_radius=0.8)
    stage.lamps.clear()
    stage.light(LampKind.RECTANGLE, 300, (-1.55, 0, 0.3), (0, 0, 0.3), size=(1.5, 1.5))
    by_paths, by_beams = (
        stage.runs(samples, 8, FilmPass.CAUSTICS, size=24, integrator=integrator, max_depth=4)
        for integrator, samples in (("PATH", 512), ("AUTO", 64))
    )
    assert 64 * by_beams.variance_of_mean.mean() < 512 * by_paths.variance_of_mean.mean()
    assert_agree(by_beams.map(mean_colour), by_paths.map(mean_colour), bias=0.01, ceiling=0.03)


def test_a_small_lamps_focus_shows_in_haze_in_its_colours():
    stage = ball_in_haze(0.2, lamp_radius=0.0, abbe_number=10.0)
    caustic = stage.runs(64, 2, FilmPass.CAUSTICS, size=48, max_depth=3).mean  # One scattering.
    columns = np.arange(48)
    red, _, blue = [np.average(columns, weights=caustic[..., c].max(axis=0) ** 4) for c in range(3)]
    assert red > blue + 0.5  # Blue is bent more, so its focus lies nearer to the ball.
    assert not stage.passes(FilmPass.CAUSTICS, size=8, integrator="PATH")[FilmPass.CAUSTICS].any()


def test_beams_depend_on_neither_threads_nor_sample_ranges():
    stage = ball_in_haze(RIPPLES * 0.2, lamp_radius=0.1)
    whole = stage.render(8, size=16, threads=1)
    np.testing.assert_allclose(stage.runs(8, 4, size=16, threads=3).mean, whole, rtol=1e-4)
