"""Paths that start inside a medium, and absorbing volumes that overlap."""

import dataclasses
import math

import numpy as np
import pytest
from plain_scenes import Stage, cube, diffuse, emission, glass, glossy, material, square

from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.kernels.kinds import ClosureKind, Projection, RayKind
from seidel.engine.scene.description import LampKind
from studio.noise import assert_agree


def fog(absorption):
    return material(ClosureKind.TRANSPARENT, (absorption,) * 3, color=1.0)


def looking_down(floor=None, **camera):
    """From 3 m above a floor, along rays that are all but parallel."""
    stage = Stage((0, 0, 3), **{"focal_length_mm": 1e4} | camera)
    return stage.add(square(), floor or emission(1.0), scale=20)


def add_layer(stage, surface, bottom, top, width=10, **settings):
    half_sides = width, width, (top - bottom) / 2
    return stage.add(cube(), surface, (0, 0, (top + bottom) / 2), half_sides, **settings)


@pytest.mark.parametrize("flattens", [True, False])
@pytest.mark.parametrize(
    ("layers", "optical_depth"),
    [
        ([(0.5, -1, 4)], 1.5),
        ([(0.5, -1, 5), (0.2, 2, 4)], 1.7),  # The camera is in both.
        ([(0.5, 0.5, 2), (0.2, 1, 2.5)], 1.05),  # It is in neither.
        ([(0.5, 4, 5)], 0),
        ([(0.1, -1 - n, 4 + n) for n in range(6)], 1.8),
    ],
)
def test_a_camera_ray_is_dimmed_by_every_volume_that_it_is_in(layers, optical_depth, flattens):
    stage = looking_down()
    for index, (absorption, bottom, top) in enumerate(layers):
        add_layer(stage, fog(absorption), bottom, top, 10 + index)
    picture = stage.render(4, size=4, flattens=flattens)
    assert picture == pytest.approx(math.exp(-optical_depth), rel=1e-3)


def test_an_open_sheet_holds_the_camera_under_it():
    stage = looking_down().add(square(), fog(0.5), (0, 0, 4), 10)
    assert stage.render(4, size=4) == pytest.approx(math.exp(-1.5), rel=1e-3)


@pytest.mark.parametrize(("bottom", "top", "length"), [(2.5, 4, 0), (1, 2.5, 1), (1, 4, 1)])
def test_absorption_starts_at_the_near_clip_plane(bottom, top, length):
    stage = add_layer(looking_down(), fog(0.5), bottom, top)
    stage.camera = dataclasses.replace(stage.camera, clip_start=1.0)
    assert stage.render(4, size=4) == pytest.approx(math.exp(-0.5 * length), rel=1e-3)


def test_an_orthographic_camera_may_be_half_in_a_volume():
    stage = looking_down(projection=Projection.ORTHOGRAPHIC).add(cube(), fog(0.5), (5, 0, 0), 5)
    picture = stage.render(4, size=4)
    assert picture[:, :2] == pytest.approx(1)
    assert picture[:, 2:] == pytest.approx(math.exp(-1.5), rel=1e-3)


def test_a_panorama_in_a_box_of_fog_sees_the_world_through_it():
    stage = Stage((0, 0, 0), (0, 1, 0), world=1.0, projection=Projection.EQUIRECTANGULAR)
    picture = stage.add(cube(), fog(0.5), scale=2).render(4)
    assert picture.max() == pytest.approx(math.exp(-1), rel=0.02)
    assert picture.min() > math.exp(-math.sqrt(3)) * 0.999


def test_a_camera_under_water_sees_glass_refract_against_the_water():
    stage = add_layer(add_layer(looking_down(), glass(2.0), -1, 4), glass(1.2), 1, 2, 5)
    reflectance = (0.8 / 3.2) ** 2
    picture = stage.render(64, size=8, max_depth=2)
    assert picture.mean() == pytest.approx((1 - reflectance) ** 2, rel=0.005)


def test_things_in_the_cameras_own_water_look_no_nearer():
    stage = add_layer(looking_down(), glass(1.33), -1, 4)
    ranges = stage.passes(FilmPass.APPARENT_RANGE, samples=1, size=2)[FilmPass.APPARENT_RANGE]
    assert ranges == pytest.approx(3, abs=1e-3)


def test_glass_refracts_where_a_path_leaves_it_inside_fog():
    stage = add_layer(add_layer(looking_down(), glass(2.0), 1, 2.5), fog(0.1), 0.5, 2, 11)
    picture = stage.render(64, size=8, max_depth=2)
    assert picture.mean() == pytest.approx((8 / 9) ** 2 * math.exp(-0.15), rel=0.005)


def test_a_volume_hidden_from_shadow_rays_does_not_dim_them():
    stage = looking_down(diffuse(1.0)).light(LampKind.SUN, math.pi, (0, 0, 1))
    add_layer(stage, fog(0.5), -1, 1, visibility=RayKind.ALL & ~RayKind.SHADOW)
    assert stage.render(4, size=4, max_depth=1) == pytest.approx(math.exp(-0.5), rel=1e-3)


def test_a_shadow_ray_adds_up_the_volumes_between_a_floor_and_a_lamp():
    stage = looking_down(diffuse(1.0)).light(LampKind.POINT, 4 * math.pi**2, (0, 0, 2))
    for index, (absorption, bottom, top) in enumerate([(0.1, -1, 1), (0.2, -2, 5), (0.3, 1.5, 4)]):
        add_layer(stage, fog(absorption), bottom, top, 10 + index)
    to_lamp, to_camera = 0.1 + 0.4 + 0.15, 0.1 + 0.6 + 0.45
    expected = math.pi * math.exp(-to_lamp - to_camera) / (math.pi * 4)
    assert stage.render(4, size=4, max_depth=1) == pytest.approx(expected, rel=2e-3)


def test_photons_start_in_the_volumes_that_hold_their_lamp():
    stage = Stage((0, -0.001, 0.5), focal_length_mm=100).add(square(), diffuse(1.0), scale=5)
    stage.add(square(), glossy(), (0, 0, 3)).light(LampKind.POINT, 4 * math.pi**2, (0, 0, 2))
    add_layer(add_layer(stage, fog(0.2), 1, 4), fog(0.3), 1.5, 2.5, 11)
    expected = math.exp(-0.2 * 3 - 0.3 * 1.5) / 4**2
    caustics = stage.runs(128, kind=FilmPass.CAUSTICS, max_depth=2)
    assert_agree(caustics.map(np.mean), expected, bias=0.005)  # The corners are a little dimmer.


def test_a_lamp_under_water_shines_through_glass_as_paths_find_it():
    stage = Stage((0, -0.001, 0.5), focal_length_mm=30).add(square(), diffuse(), scale=3)
    add_layer(add_layer(stage, glass(1.5), -1, 4), glass(1.7), 1, 1.5, 1)
    stage.light(LampKind.RECTANGLE, 50, (0, 0, 2.5), size=(0.6, 0.6))
    expected = stage.runs(2048, integrator="PATH", max_depth=3).map(np.mean)
    assert_agree(stage.runs(128, max_depth=3).map(np.mean), expected)
