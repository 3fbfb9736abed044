"""Adaptive sampling saves samples where it can, and leaves no light out."""

import numpy as np
import pytest
from plain_scenes import Stage, ball, cube, diffuse, emission, glass, square

from seidel.engine.kernels.film.passes import FilmPass
from seidel.engine.render import adaptive
from seidel.engine.scene.description import Lamp, LampKind

GOOD = {"samples": 256, "adaptive_threshold": 0.01}


def render_good(stage, **settings):
    """The picture, and each pixel's sample count."""
    job, pictures = stage.finished_job(**GOOD | settings)
    picture = pictures[FilmPass.COMBINED][..., :3]
    return picture, job.film.sample_counts.reshape(picture.shape[:2])


def room_lit_by_a_patch_of_ceiling(spot_rad, glow):
    """Few paths find the patch. `glow` is a noiseless light that hides how black the rest are."""
    stage = Stage((0, -1, 0), (0, 2, -1)).add(cube(), diffuse(0.6), scale=2)
    stage.materials[1].closures.append(emission(glow).closures[0])
    power = 750 / spot_rad**2
    return stage.light(LampKind.SPOT, power, (0, -1.5, 1), (0, -1.5, 2), spot_size_rad=spot_rad)


@pytest.mark.parametrize("glow", [0.0, 0.02])
@pytest.mark.parametrize("spot_rad", [0.25, 0.05])
def test_pixels_wait_for_light_that_few_paths_find(spot_rad, glow):
    stage = room_lit_by_a_patch_of_ceiling(spot_rad, glow)
    # One seed draws the same samples, so any difference is light that was left out.
    whole = stage.render(256, size=48, max_depth=2)
    picture, _ = render_good(stage, size=48, max_depth=2)
    assert whole.mean() > 1.5 * glow
    assert picture.mean() == pytest.approx(whole.mean(), rel=0.005)


def test_stars_far_smaller_than_a_pixel_are_all_found():
    stage, star = Stage((0, 0, 0), (0, 1, 0)), square()
    for x, z in np.random.default_rng(1).uniform(-3, 3, (60, 2)):
        stage.add(star, emission(100.0), (x, 10, z), 0.008, aim=(x, 0, z))
    whole, (picture, _) = stage.render(256, size=64), render_good(stage, size=64)
    assert picture.mean() == pytest.approx(whole.mean(), rel=0.02)


def floor_under_lamps(colours):
    stage = Stage((0, 0, 3), (0, 0, 0)).add(square(), diffuse(), scale=20)
    for number, colour in enumerate(colours):
        to_world = np.eye(4)
        to_world[:3, 3] = 0.01 * number, 0, 30
        stage.lamps.append(Lamp("Lamp", LampKind.POINT, to_world, tuple(np.multiply(colour, 3e4))))
    return stage


def test_noise_in_colour_alone_keeps_pixels_going():
    """Each sample picks one of many equally bright lamps, so the sum of channels has no noise."""
    colours = np.random.default_rng(2).dirichlet((0.3, 0.3, 0.3), 64)
    _, coloured = render_good(floor_under_lamps(colours), adaptive_threshold=0.005)
    _, white = render_good(floor_under_lamps(np.full((64, 3), 1 / 3)), adaptive_threshold=0.005)
    assert white.max() == 32
    assert coloured.min() >= 128


def test_a_faint_channel_that_few_samples_bring_is_not_left_at_zero():
    stage = floor_under_lamps([(1, 1, 0), (0, 0, 0.02)])
    assert stage.render(256).min() > 0
    assert stage.render(32).min() == 0
    assert render_good(stage)[0].min() > 0


def test_plain_pixels_stop_and_sparkle_and_caustics_are_kept():
    stage = Stage((0, -6, 3), world=0.1).add(square(), diffuse(), scale=20)
    stage.add(ball(3, smooth=False), glass(2.4), (0, 0, 0.6), 0.5, aim=(1, 2, 3))
    stage.light(LampKind.POINT, 200, (-2, 0, 4), radius=0.4)
    kinds = frozenset([FilmPass.CAUSTICS])
    job, pictures = stage.finished_job(512, 64, adaptive_threshold=0.01, passes=kinds)
    whole = stage.passes(FilmPass.CAUSTICS, samples=512, size=64)
    counts = job.film.sample_counts.reshape(64, 64)
    assert counts.mean() < 150
    assert counts[38, 32] >= 256  # In the gem.
    assert np.abs(pictures[FilmPass.COMBINED] - whole[FilmPass.COMBINED]).mean() < 0.001
    assert pictures[FilmPass.CAUSTICS].mean() == pytest.approx(
        whole[FilmPass.CAUSTICS].mean(), rel=0.03
    )


def test_empty_background_stops_at_the_first_chance():
    stage = Stage((0, -6, 0)).add(ball(8), diffuse(), scale=0.5)
    _, counts = render_good(stage.light(LampKind.POINT, 500, (0, -6, 0), radius=0.5), size=96)
    assert np.median(counts) == 32


def test_a_dim_picture_is_as_clean_as_a_brighter_one():
    def counts(world):
        stage = Stage(world=world).add(square(), diffuse(), scale=20).add(ball(6), diffuse())
        return render_good(stage)[1]

    assert counts(2.0**-12).mean() == pytest.approx(counts(0.5).mean(), rel=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (5, 9), (16, 3)])
def test_windows_agree_with_plain_sums(shape):
    values = np.random.default_rng(3).normal(-0.5, 1, shape).astype(np.float32)
    expected = [
        any(
            values[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1].sum() > 0
            for reach in (1, 2, 4, 8, 16)
        )
        for y, x in np.ndindex(shape)
    ]
    assert adaptive._in_a_positive_window(values).ravel().tolist() == expected
