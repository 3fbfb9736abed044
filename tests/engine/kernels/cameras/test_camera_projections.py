"""Pixels, rays and points agree for every camera, and its samplers draw what they should."""

from dataclasses import replace

import numpy as np
import pytest
from camera_rig import CLASSIC, OBSERVER, at_depth, built, chief, shoot, through
from hypothesis import given
from hypothesis import strategies as st

from seidel.engine.errors import SeidelError
from seidel.engine.kernels.cameras import axial_depth, generate_rays, pixel_footprint, to_window
from seidel.engine.kernels.kinds import PixelFilter, Projection
from seidel.engine.scene.camera.description import CameraDescription, Panorama, Rectangle

PANORAMA = Panorama(polynomial=(0.0, -0.06, 0.0, -1e-4, 0.0))
TURNED = np.array([[0, 0, 2, 1], [3, 0, 0, -2], [0, 0.5, 0, 3], [0, 0, 0, 1.0]])
CAMERAS = {
    **{
        kind.name: CameraDescription(projection=kind, panorama=PANORAMA, aperture_radius=0.02)
        for kind in Projection
        if kind is not Projection.LENS
    },
    **{preset: through(preset, 4.0, 3000.0) for preset in CLASSIC},
}


@pytest.mark.parametrize("name", CAMERAS)
@given(x=st.integers(24, 72), y=st.integers(12, 52), distance=st.floats(0.3, 1000))
def test_pixel_to_ray_to_pixel(name, x, y, distance):
    camera = built(replace(CAMERAS[name], to_world=TURNED, shift=(0.02, -0.01)))
    ray = chief(camera, x, y)
    assert ray.weight == 1
    assert np.linalg.norm(ray.direction) == pytest.approx(1, abs=1e-5)
    window = to_window(camera, ray.origin + distance * ray.direction)
    assert window[:2] * (96, 64) == pytest.approx((x + 0.5, y + 0.5), abs=0.01)


@pytest.mark.parametrize("name", CAMERAS)
def test_the_image_is_upright_and_the_footprint_is_a_pixel_wide(name):
    camera = built(replace(CAMERAS[name], panorama=replace(PANORAMA, latitude_rad=(-2.1, 2.1))))
    centre, right, above = (
        ray.origin + 50 * ray.direction
        for ray in (chief(camera, 48, 32), chief(camera, 49, 32), chief(camera, 48, 33))
    )
    width, height = (right - centre)[0], (above - centre)[1]
    assert centre[2] < -49 and width > 0 and height > 0
    assert pixel_footprint(camera, centre) == pytest.approx(np.sqrt(width * height), rel=0.12)


@pytest.mark.parametrize("name", CAMERAS)
def test_a_ray_does_not_depend_on_its_neighbours(name):
    camera = built(CAMERAS[name])
    rays = shoot(camera, np.arange(0, 96, 12), np.arange(0, 64, 8), samples=8).ravel()
    order = np.random.default_rng(0).permutation(len(rays))
    shuffled = rays[order]
    generate_rays(camera, OBSERVER, shuffled)
    for field in "origin", "direction", "tint", "weight":
        assert np.isfinite(shuffled[field]).all()
        assert np.array_equal(shuffled[field], rays[field][order])


@pytest.mark.parametrize("focus", [0.4, 3.0, 50.0])
def test_a_thin_lens_agrees_with_the_pinhole_on_its_plane_of_focus(focus):
    pinhole = CameraDescription(focus_distance=focus)
    sharp = shoot(built(pinhole), 90, 5)
    wide = shoot(built(replace(pinhole, aperture_radius=0.05)), 90, 5)
    assert at_depth(wide, focus) == pytest.approx(at_depth(sharp, focus), abs=1e-5 * focus)
    assert np.ptp(at_depth(wide, 0.0), axis=0) == pytest.approx(0.1, rel=0.05)


def test_clipping_and_depth_count_along_the_axis():
    camera = built(CameraDescription(focal_length_mm=18, clip_start=0.5, clip_end=7))
    ray = chief(camera, 0, 0)
    assert axial_depth(camera, ray.origin) == pytest.approx(0.5)
    assert axial_depth(camera, ray.origin + ray.max_distance * ray.direction) == pytest.approx(7)


@pytest.mark.parametrize("factor", [0.3, 3.0, 17.0])
def test_the_spherical_camera_follows_its_formula(factor):
    description = CameraDescription(projection=Projection.SPHERICAL, panorama=Panorama(factor))
    camera = built(description, (15, 9))
    assert list(chief(camera, 7, 4).direction) == pytest.approx([0, 0, -1], abs=1e-5)
    for x, y in (0, 0), (14, 3), (9, 8), (6, 4):
        side = np.array([((x + 0.5) / 15 * 2 - 1) * 15 / 9, (y + 0.5) / 9 * 2 - 1])
        angle = factor * np.hypot(*side) % (2 * np.pi) / 2
        expected = [*(np.sin(angle) * side / np.hypot(*side)), -np.cos(angle)]
        assert list(chief(camera, x, y).direction) == pytest.approx(expected, abs=2e-5)


def assert_chi_square(counts, shares):
    expected = counts.sum() * shares / shares.sum()
    assert counts[expected == 0].sum() == 0
    kept = expected > 10
    statistic = ((counts - expected)[kept] ** 2 / expected[kept]).sum()
    assert statistic < kept.sum() + 4 * np.sqrt(2 * kept.sum())


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (PixelFilter.BOX, lambda x: abs(x) < 0.5),
        (PixelFilter.GAUSSIAN, lambda x: np.exp(-2 * (2 * x / 1.5) ** 2)),
        (
            PixelFilter.BLACKMAN_HARRIS,
            lambda x: (
                (abs(x) < 1.5)
                * np.polynomial.chebyshev.chebval(
                    np.cos(np.pi * x / 1.5), [0.35875, 0.48829, 0.14128, 0.01168]
                )
            ),
        ),
    ],
)
def test_pixel_filters_have_their_shapes(kind, shape):
    description = CameraDescription(projection=Projection.ORTHOGRAPHIC, orthographic_scale=1)
    offsets = shoot(built(description, (1, 1), kind), 0, 0, 40_000)["origin"][:, :2]
    shares = shape((np.arange(4000) + 0.5) / 800 - 2.5).reshape(40, 100).sum(axis=1)
    for axis in offsets.T:
        assert_chi_square(np.histogram(axis, 40, (-2.5, 2.5))[0], shares)


@pytest.mark.parametrize("blades", [0, 3, 7])
def test_the_aperture_is_sampled_evenly(blades):
    description = CameraDescription(aperture_radius=1, blades=blades, blade_rotation_rad=0.3)
    points = at_depth(shoot(built(description), 48, 32, 40_000), 0.0)
    fine = (np.arange(600) + 0.5) / 300 - 1
    grid = fine[:, None] + 1j * fine
    inside = abs(grid) < 1
    for blade in range(blades):
        normal = np.exp(1j * (0.3 + 2 * np.pi * blade / blades))
        inside &= (grid / normal).real < np.cos(np.pi / blades)
    counts = np.histogram2d(*points.T, 10, [(-1, 1)] * 2)[0]
    assert_chi_square(counts, inside.reshape(10, 60, 10, 60).sum(axis=(1, 3)))


def test_a_turning_camera_sweeps_at_an_even_rate():
    quarter_turn = np.array([[0, 0, 1, 4], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1.0]])
    description = CameraDescription(focal_length_mm=1e6, motion=[np.eye(4), quarter_turn])
    camera = built(replace(description, clip_start=0.0))
    for time in 0.0, 0.21, 0.5, 1.0:
        ray = shoot(camera, 48, 32, 8, time)[0]
        angle = time * np.pi / 2
        assert ray["direction"][:3] == pytest.approx([-np.sin(angle), 0, -np.cos(angle)], abs=1e-4)
        assert ray["origin"][0] == pytest.approx(4 * time)


@pytest.mark.parametrize("name", ["PERSPECTIVE", "WIDE_22", "EQUIRECTANGULAR"])
def test_a_window_shows_that_part_of_the_frame(name):
    part = replace(CAMERAS[name], frame_aspect=1.5, window=Rectangle(0.5, 0.25, 0.25, 0.5))
    expected = chief(built(CAMERAS[name]), 48 + 7, 16 + 20).direction
    assert chief(built(part, (24, 32)), 7, 20).direction == pytest.approx(expected, abs=1e-5)


def test_a_camera_of_zero_scale_is_refused():
    with pytest.raises(SeidelError, match="scale of zero"):
        built(CameraDescription(to_world=np.diag([1, 0, 1, 1])))
