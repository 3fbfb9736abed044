"""Absorption, and refraction where media nest, overlap or touch."""

import math

import numpy as np
import pytest
from plain_scenes import DEFAULTS, Stage, cube, diffuse, emission, glass, square

from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.scene.description import LampKind
from studio.noise import Runs, assert_agree, mean_colour


def slabs(*layers, eye=(0, -0.001, 5)):
    """Wide slabs, given as (material, bottom, top), over a white emitter."""
    stage = Stage(eye, focal_length_mm=1e5).add(square(), emission(1.0), scale=50)
    for surface, bottom, top in layers:
        stage.add(cube(), surface, (0, 0, (top + bottom) / 2), (20, 20, (top - bottom) / 2))
    return stage


def transmittance_of_stack(indices):
    """Stokes: for lossless interfaces, R / T adds up."""
    pairs = zip([1, *indices], [*indices, 1], strict=True)
    return 1 / (1 + sum((a - b) ** 2 / (4 * a * b) for a, b in pairs))


@pytest.mark.parametrize("flattens", [True, False])
@pytest.mark.parametrize(
    ("layers", "indices"),
    [
        ([(2.0, 1, 3), (1.3, 1.5, 2.5)], [2.0, 1.3, 2.0]),  # Nested.
        ([(2.0, 1, 3), (1.0, 1.5, 2.5)], [2.0, 1.0, 2.0]),  # A bubble.
        ([(2.0, 1, 2.1), (1.7, 1.9, 3)], [1.7, 2.0]),  # Overlapping.
        ([(2.0, 1, 2), (1.7, 2, 3)], [1.7, 2.0]),  # Touching.
        ([(1.7, 2, 3), (2.0, 1, 2)], [1.7, 2.0]),
        ([(2.0, 1, 1.99), (1.7, 2, 3)], [1.7, 1.0, 2.0]),  # Apart.
    ],
)
def test_each_interface_refracts_between_the_media_on_its_two_sides(layers, indices, flattens):
    stage = slabs(*[(glass(index), bottom, top) for index, bottom, top in layers])
    expected = transmittance_of_stack(indices)
    assert_agree(stage.runs(256, size=16, flattens=flattens).map(np.mean), expected, ceiling=0.005)


def test_nested_and_absorbing_media_are_right_with_default_settings():
    stage = slabs((glass(2.0), 1, 3), (glass(1.3), 1.5, 2.5))
    stage.add(cube(), glass(1.0, absorption=(0.5,) * 3), (0, 0, 4), (20, 20, 0.5))
    expected = transmittance_of_stack([2.0, 1.3, 2.0]) * math.exp(-0.5)
    assert_agree(Runs.of_rows(stage.render(size=16, **DEFAULTS)).map(np.mean), expected)


def test_a_coloured_gem_absorbs_by_beers_law():
    absorption = np.array([0.1, 0.5, 2.0])
    pictures = slabs((glass(1.0, absorption=tuple(absorption)), 1, 2.5)).runs(64, size=16)
    shares = pictures.map(lambda picture: mean_colour(picture) / np.exp(-1.5 * absorption))
    assert_agree(shares, 1, ceiling=0.003)


def test_a_floor_under_water_is_lit_and_dimmed_both_ways():
    index, depth, absorption, albedo = 1.33, 1.0, 0.4, 0.02
    stage = Stage((0, -0.4, 5), focal_length_mm=400).add(square(), diffuse(albedo), scale=5)
    stage.add(cube(), glass(index, absorption=(absorption,) * 3), (0, 0, 0), (4, 4, depth))
    stage.light(LampKind.SUN, 1, (0, 0, 1))
    through = (1 - ((index - 1) / (index + 1)) ** 2) * math.exp(-absorption * depth)
    expected = albedo / math.pi * through**2 / index**2
    # The closed form leaves out what the water's surface reflects back to the floor.
    assert_agree(stage.runs(128).map(np.mean), expected, bias=0.005)


def test_things_under_a_slab_look_nearer():
    ranges = slabs((glass(1.5), 1, 2.5)).passes(
        FilmPass.APPARENT_RANGE, FilmPass.RANGE, samples=1, size=2
    )
    assert ranges[FilmPass.RANGE] == pytest.approx(2.5, abs=1e-3)
    assert ranges[FilmPass.APPARENT_RANGE] == pytest.approx(4.5, abs=1e-3)
