"""The lens trace and its pupils, against other programs, closed forms and brute force."""

import json
from dataclasses import replace

import numpy as np
import pytest
from camera_rig import (
    CLASSIC,
    OBSERVER,
    at_depth,
    built,
    chief,
    even_randoms,
    shoot,
    splat_card,
    through,
    trace_card,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from seidel.engine.kernels.kinds import PixelFilter
from seidel.engine.optics import meridional
from seidel.engine.optics.errors import LensError
from seidel.engine.optics.formats.files import read_lens
from seidel.engine.optics.glass import C_LINE_NM, F_LINE_NM, Glass
from seidel.engine.optics.paraxial import first_order
from seidel.engine.optics.prescription import Prescription, Surface
from seidel.engine.optics.presets import PRESETS, load_preset
from seidel.engine.scene.camera.description import CameraDescription, RealLens, Rectangle
from seidel.engine.scene.camera.surfaces import (
    Iris,
    chroma_of,
    surface_table,
    trace,
    trace_from_film,
)
from studio.noise import Runs, assert_agree, mean_colour

FILES = ("dgauss.50mm.dat", "telephoto.250mm.dat", "wide.22mm.dat", "fisheye.10mm.dat")
CROWN = Glass(1.5168, 64.17)
SINGLET = Prescription(
    (Surface(51.68, 3.0, 14.0, CROWN, is_stop=True), Surface(0.0, 0.0, 14.0)),
)
CASSEGRAIN = Prescription(
    (
        Surface(0.0, 100.0, 60.0, is_stop=True, obscuration_mm=24.0),
        Surface(-300.0, -100.0, 64.0, is_mirror=True, conic=-1.0),
        Surface(-150.0, 0.0, 24.0, is_mirror=True, conic=-4.0),
    )
)


def table_of(lens, film_distance_mm=None, **options):
    figures = first_order(lens)
    film_distance_mm = film_distance_mm or figures.infinity_film_distance_mm
    return surface_table(lens, film_distance_mm, Iris(figures.widest_stop_radius_mm), **options)


def reference(shared, name):
    facts = json.loads((shared / "lenses" / "rays.json").read_text())["lenses"][name]
    return read_lens(shared / "lenses" / name).lens.at_zoom(), facts


def one_point(description, x_mm, y_mm=0.0):
    """A camera whose only pixel is a speck of a 36 x 24 mm film."""
    speck = Rectangle(0.5 + x_mm / 36, 0.5 + y_mm / 24, 1e-6, 1e-6)
    return built(replace(description, frame_aspect=1.5, window=speck), (1, 1))


@pytest.mark.parametrize("name", FILES)
def test_rays_match_an_independent_tracer(shared, name):
    lens, facts = reference(shared, name)
    table = table_of(lens, facts["film_distance_mm"])
    for ray in facts["rays"]:
        traced = trace(table, ray["film_point"], ray["direction"])
        assert traced.is_inside == (not ray["blocked"])
        if ray["blocked"]:
            cleared = len(table) - ray["blocked_at_row"]
            assert trace(table[:cleared], ray["film_point"], ray["direction"]).is_inside
            assert not trace(table[: cleared + 1], ray["film_point"], ray["direction"]).is_inside
        else:
            assert traced.position == pytest.approx(ray["exit_point"], abs=2e-4)
            assert traced.direction == pytest.approx(ray["exit_direction"], abs=1e-5)


@pytest.mark.parametrize("name", FILES)
def test_illumination_matches_an_independent_tracer(shared, name):
    lens, facts = reference(shared, name)
    camera = built(through(lens), (3600, 2400))
    axial = facts["illumination"][0]["projected_solid_angle_sr"]
    assert 1 / camera.lens.exposure[0] == pytest.approx(axial, rel=0.005)
    for point in facts["illumination"]:
        height = round(100 * point["image_height_mm"])
        rays = shoot(camera, 1800 - 4 * height // 5, 1200 + 3 * height // 5, 16384)
        assert rays["weight"].mean() == pytest.approx(point["relative"], rel=0.006)


@pytest.mark.parametrize("preset", CLASSIC)
@pytest.mark.parametrize(("f_number", "blades"), [(0.0, 0), (8.0, 6), (32.0, 5)])
def test_most_rays_survive_on_the_lit_film(preset, f_number, blades):
    camera = built(through(preset, f_number, blades=blades), (720, 480))
    rays = shoot(camera, *np.meshgrid(np.arange(5, 720, 20), np.arange(5, 480, 20)), 64)
    survival = (rays["weight"] > 0).mean(axis=-1)
    assert survival[survival > 0].mean() > 0.85


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("f_number", "blades"), [(0.0, 0), (11.0, 5)])
def test_the_pupil_bounds_lose_no_light(preset, f_number, blades):
    """Light that gets through when the bounds are widened would have been lost."""
    camera = built(through(preset, f_number, blades=blades), (721, 481))
    pupils = camera.lens.pupils.copy()
    pupils["outline"] *= 1.5
    widened = type(camera)(**{name: getattr(camera, name) for name in camera.layout().fields})
    lens = {name: getattr(camera.lens, name) for name in camera.lens.layout().fields}
    widened.lens = type(camera.lens)(**lens | {"pupils": pupils})
    rays = shoot(widened, *np.meshgrid(np.arange(0, 721, 9), np.arange(0, 481, 24)), 128)
    lost = rays["weight"] * (rays["randoms"][..., 3] > 1 / 1.5**2)
    assert lost.sum() < 0.003 * rays["weight"].sum()


def test_a_flat_field_has_no_rings():
    description = through("DOUBLE_GAUSS_50")
    steps = np.arange(0, 600, 7)
    rays = shoot(built(description, (3600, 2400)), 1800 + 3 * steps, 1200 + 2 * steps, 8192)
    sampled = rays["weight"].mean(axis=-1)

    randoms = even_randoms(20_000, 2)
    film_mm = (3 * steps + 0.5 + 1j * (2 * steps + 0.5))[:, None] / 100
    disc = 0.3 * np.sqrt(randoms[:, 0]) * np.exp(2j * np.pi * randoms[:, 1])
    sines = disc - film_mm / np.hypot(abs(film_mm), 45)
    brute = trace_from_film(table_of(description.lens.prescription), film_mm, sines).is_inside
    assert sampled == pytest.approx(brute.mean(axis=1) / brute[0].mean(), abs=0.004)
    assert abs(np.diff(sampled, 2)).max() < 0.006


@pytest.mark.parametrize("lens", ["DOUBLE_GAUSS_50", "FISHEYE_10", CASSEGRAIN])
@pytest.mark.parametrize(("f_number", "blades"), [(0.0, 0), (11.0, 3)])
def test_auto_exposure_makes_the_centre_as_bright_as_a_pinhole(lens, f_number, blades):
    camera = built(through(lens, f_number, 5000.0, blades=blades), (721, 481))
    rays = shoot(camera, 360, 240, 16384)
    colour = (rays["weight"][:, None] * rays["tint"][:, :3]).mean(axis=0)
    assert colour == pytest.approx(1.0, abs=0.01)


def test_half_the_stop_gives_a_quarter_of_the_light():
    wide_open, f8, f16 = (
        shoot(one_point(through("DOUBLE_GAUSS_50", n, auto_exposure=False), 0), 0, 0, 8192)[
            "weight"
        ]
        for n in (0.0, 8.0, 16.0)
    )
    assert wide_open.mean() == pytest.approx(1.0, abs=0.005)
    assert f16.mean() / f8.mean() == pytest.approx(0.25, rel=0.005)


def test_units_only_scale_the_origins():
    metres, millimetres = (
        shoot(built(through("WIDE_22", unit_mm=unit)), 70, 20) for unit in (1000.0, 1.0)
    )
    assert np.array_equal(metres["weight"], millimetres["weight"])
    assert 1000 * metres["origin"][:, :3] == pytest.approx(millimetres["origin"][:, :3], abs=1e-4)


@pytest.mark.parametrize("rotation", [0.0, 0.4])
def test_the_stop_has_the_thin_lens_s_blades(rotation):
    def third_moment(description):
        rays = shoot(built(replace(description, blades=3, blade_rotation_rad=rotation)), 48, 32)
        points = (at_depth(rays, 0.06) @ [1, 1j])[rays["weight"] > 0]
        return np.mean(((points - points.mean()) / points.std()) ** 3)

    thin = CameraDescription(aperture_radius=0.01)
    assert abs(third_moment(through("DOUBLE_GAUSS_50", 4.0)) - third_moment(thin)) < 0.1


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("section", ["X", "Y"])
def test_every_kind_of_surface_agrees_with_the_meridional_trace(preset, section):
    lens = load_preset(preset).at_zoom()
    figures = first_order(lens, section)
    heights_mm = np.linspace(-1, 1, 9)[:, None] * figures.entrance_pupil_radius_mm
    angles = np.array([0.0, 0.01, 0.05, 0.2, 0.5])
    expected = meridional.trace(
        lens, figures.entrance_pupil_mm, heights_mm, angles, np.inf, section
    )
    front_mm = 10.0 + lens.length_mm
    across = np.eye(3)["XY".index(section)]
    position = heights_mm[..., None] * across + [0, 0, front_mm - figures.entrance_pupil_mm]
    direction = np.outer(np.sin(angles), across) - np.outer(np.cos(angles), [0, 0, 1])
    traced = trace(table_of(lens, 10.0, towards_film=True), position, direction)

    passes = expected.passes
    assert passes.sum() > 3
    assert traced.position[passes] @ across == pytest.approx(
        expected.height_mm[-1][passes], abs=1e-3
    )
    slopes = traced.direction[passes] @ across / -traced.direction[passes][:, 2]
    assert slopes == pytest.approx(np.tan(expected.exit_angle[passes]), abs=1e-4)
    outward = trace(table_of(lens, 10.0), traced.position[passes], -traced.direction[passes])
    assert -outward.direction == pytest.approx(
        np.broadcast_to(direction, (9, 5, 3))[passes], abs=1e-4
    )


def test_a_classical_cassegrain_is_perfect_on_its_axis_and_has_ring_bokeh():
    rays = shoot(one_point(through(CASSEGRAIN), 0.0), 0, 0)
    passed = rays[rays["weight"] > 0]
    assert passed["direction"][:, :2] == pytest.approx(0, abs=2e-6)
    radii_mm = 1000 * np.hypot(*passed["origin"][:, :2].T)
    assert (radii_mm.min(), radii_mm.max()) == pytest.approx((12, 30), abs=0.1)
    assert chief(built(through(CASSEGRAIN)), 48, 32).weight == 1


def test_blue_focuses_nearer_than_red_by_the_focal_length_over_the_abbe_number():
    table = table_of(SINGLET, towards_film=True)
    rays = trace(table, [[0.5, 0, 200]] * 2, [0, 0, -1], chroma_of([F_LINE_NM, C_LINE_NM]))
    blue_z, red_z = (
        rays.position[:, 2] - rays.position[:, 0] * rays.direction[:, 2] / rays.direction[:, 0]
    )
    assert blue_z - red_z == pytest.approx(100 / 64.17, rel=0.02)


@pytest.mark.parametrize("pixel_filter", [PixelFilter.BOX, PixelFilter.BLACKMAN_HARRIS])
@pytest.mark.parametrize(("lens", "x"), [(SINGLET, 700), ("WIDE_22", 1100), ("TELEPHOTO_250", 900)])
def test_tints_give_the_same_fringe_as_single_wavelengths_with_less_noise(lens, x, pixel_filter):
    camera = built(through(lens), (1200, 800), pixel_filter)
    rays = shoot(camera, np.arange(x - 4, x + 5), 500, 32768)
    edge = np.median(at_depth(rays[4][rays[4]["weight"] > 0], 1e4)[:, 0])
    seen = (rays["weight"] * (at_depth(rays, 1e4)[..., 0] > edge))[..., None]
    knots_nm = np.linspace(390, 710, len(OBSERVER.curves))
    curves = np.stack(
        [np.interp(rays["wavelength_nm"], knots_nm, c) for c in OBSERVER.curves.T], -1
    )
    single, tinted = seen * curves[..., :3] / curves[..., 3:], seen * rays["tint"][..., :3]

    level = float(rays["weight"].mean())
    assert np.ptp(single.mean(axis=1), axis=-1).max() > 0.08 * level  # There is a fringe to find.
    assert tinted.mean(axis=1) == pytest.approx(single.mean(axis=1), abs=0.02 * level)
    assert tinted[-1].var() < 0.85 * single[-1].var()


def traced_and_splatted(camera, card, rays_per_pixel, count=8):
    traced = Runs.of(lambda seed: trace_card(camera, *card, rays_per_pixel // count, seed), count)
    return traced, Runs.of(lambda seed: splat_card(camera, *card, 200_000 // count, seed), count)


@pytest.mark.parametrize("pixel_filter", list(PixelFilter))
@pytest.mark.parametrize(
    "description",
    [
        CameraDescription(aperture_radius=0.03, focus_distance=2.0, blades=5),
        through("DOUBLE_GAUSS_50", focus_mm=300.0, blades=5),
        through("FISHEYE_10", 8.0),
        through("WIDE_22", 22.0, auto_exposure=False),
    ],
    ids=["thin lens", "double Gauss", "fisheye", "wide"],
)
def test_connections_draw_the_same_picture_as_camera_rays(description, pixel_filter):
    camera = built(description, (24, 16), pixel_filter)
    card = (24, 16), (0.03, -0.12), (0.3, 0.05), 0.7
    traced, splatted = traced_and_splatted(camera, card, 512)
    assert_agree(splatted.map(mean_colour), traced.map(mean_colour), ceiling=0.015)
    assert_agree(splatted, traced, ceiling=0.04)


@pytest.mark.parametrize("preset", PRESETS)
def test_connections_find_all_the_light_of_every_preset(preset):
    lens = load_preset(preset).at_zoom()
    focal_mm = first_order(lens).focal_length_mm
    camera = built(through(lens, sensor_width_mm=min(36.0, 4 * focal_mm)), (12, 8))
    half = 5 * min(18 / focal_mm, 1.5)
    card = (12, 8), (-half, -half), (half, half), 5.0
    traced, splatted = traced_and_splatted(camera, card, 2048)
    assert_agree(splatted.map(np.sum), traced.map(np.sum))


def test_a_film_on_the_lens_is_refused():
    description = through("WIDE_22")
    with pytest.raises(LensError, match="film distance"):
        built(replace(description, lens=replace(description.lens, film_distance_mm=0.0)))


def test_a_flat_field_has_no_coloured_lines_between_the_cells_of_the_grid():
    camera = built(through("DOUBLE_GAUSS_50"), (3841, 2561))
    rays = shoot(camera, np.arange(1915, 2040), 1280, 4096)
    colours = (rays["weight"][..., None] * rays["tint"][..., :3]).mean(axis=1)
    assert abs(np.diff(colours, axis=0)).max() < 0.004


@given(
    preset=st.sampled_from(list(PRESETS)),
    zoom=st.floats(0, 1),
    film_mm=st.floats(-3, 6).map(lambda power: 10**power),
    f_number=st.floats(-1, 30).map(lambda power: 10**power),
    sensor_mm=st.floats(0, 4).map(lambda power: 10**power),
    shift=st.floats(-10, 10),
    blades=st.integers(0, 16),
)
@settings(max_examples=25)
def test_any_settings_give_sound_rays_or_a_clear_error(
    preset, zoom, film_mm, f_number, sensor_mm, shift, blades
):
    description = through(preset, sensor_width_mm=sensor_mm, shift=(shift, 0), blades=blades)
    lens = RealLens(load_preset(preset).at_zoom(zoom), film_mm, f_number)
    try:
        camera = built(replace(description, lens=lens), (9, 7), PixelFilter.GAUSSIAN)
    except LensError as error:
        assert "obstruction" in str(error)
        return
    rays = shoot(camera, *np.meshgrid(range(9), range(7)), 16)
    for field in "origin", "direction", "tint", "weight":
        assert np.isfinite(rays[field]).all()
    assert rays["weight"].min() >= 0 and rays["tint"][..., :3].min() >= 0
    assert np.isfinite(chief(camera, 4, 3).direction).all()
    assert np.isfinite(splat_card(camera, (9, 7), (-1, -1), (1, 1), 2.0, 64)).all()


@pytest.mark.parametrize("f_number", [64.0, 1e6])
@pytest.mark.parametrize("preset", ["DOUBLE_GAUSS_50", "WIDE_22", "RETROFOCUS_35", "ZOOM_14_30"])
def test_a_pinhole_of_a_stop_lights_the_frame_as_a_small_one_does(preset, f_number):
    small, tiny = (
        shoot(built(through(preset, n)), np.arange(48, 90, 3), 45, 4096)["weight"].mean(axis=-1)
        for n in (32.0, f_number)
    )
    assert tiny == pytest.approx(small, abs=0.01)


def test_a_lens_of_128_surfaces_is_traced():
    plates = (Surface(0.0, 0.1, 14.0, CROWN), Surface(0.0, 0.1, 14.0)) * 63
    camera = built(through(Prescription(plates + SINGLET.surfaces)))
    assert shoot(camera, 48, 32)["weight"].mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("preset", ["FISHEYE_10", "ANAMORPHIC_40"])
def test_camera_rays_do_not_depend_on_how_many_threads_found_the_pupils(preset):
    pixels = np.mgrid[0:96:5, 0:64:5]
    alone, shared = (shoot(built(through(preset), threads=n), *pixels, 16) for n in (1, 5))
    assert alone["weight"].any()
    for field in "origin", "direction", "weight":
        np.testing.assert_array_equal(alone[field], shared[field])
