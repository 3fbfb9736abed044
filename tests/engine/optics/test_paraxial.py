"""First-order figures and the meridional trace, against closed forms and independent programs."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seidel.engine.optics import field
from seidel.engine.optics.apertures import crossings
from seidel.engine.optics.errors import LensError
from seidel.engine.optics.glass import Glass
from seidel.engine.optics.meridional import sharpest_film_distance_mm, trace
from seidel.engine.optics.paraxial import first_order, with_stop
from seidel.engine.optics.prescription import Prescription, Surface
from seidel.engine.optics.presets import load_preset

CLASSICS = {
    "DOUBLE_GAUSS_50": "dgauss.50mm.dat",
    "TELEPHOTO_250": "telephoto.250mm.dat",
    "WIDE_22": "wide.22mm.dat",
    "FISHEYE_10": "fisheye.10mm.dat",
}


def singlet(front=50.0, back=-50.0, thickness=5.0, index=1.5, **rear):
    return Prescription(
        (
            Surface(front, thickness, 20.0, Glass(index), is_stop=True),
            Surface(back, 0, 20.0, **rear),
        )
    )


@pytest.fixture(params=CLASSICS)
def classic(request, shared):
    reference = json.loads((shared / "lenses" / "rays.json").read_text())
    return load_preset(request.param), reference["lenses"][CLASSICS[request.param]]


@given(st.floats(20, 500), st.floats(-500, -20), st.floats(0.5, 10), st.floats(1.3, 2.0))
def test_a_singlet_follows_the_lensmakers_equation(front, back, thickness, n):
    power = (n - 1) * (1 / front - 1 / back + (n - 1) * thickness / (n * front * back))
    figures = first_order(singlet(front, back, thickness, n))
    assert figures.focal_length_mm == pytest.approx(1 / power)
    assert figures.back_focal_distance_mm == pytest.approx(
        (1 - (n - 1) * thickness / (n * front)) / power
    )
    assert figures.f_number == pytest.approx(1 / power / 20)


@given(st.sampled_from(list(CLASSICS)), st.floats(1.001, 1e4))
def test_film_and_object_distances_are_inverses(preset, multiple):
    figures = first_order(load_preset(preset))
    distance = multiple * figures.closest_focus_mm
    assert figures.object_distance_mm(figures.film_distance_mm(distance)) == pytest.approx(distance)


def test_the_classic_presets_focus_as_the_reference_does(classic):
    lens, reference = classic
    figures = first_order(lens)
    assert figures.closest_focus_mm == pytest.approx(
        reference["closest_object_from_film_mm"], abs=0.01
    )
    for case in [{"object_from_film_mm": math.inf, **reference}, *reference["focus"]]:
        distance = case["object_from_film_mm"]
        if case["film_distance_mm"] is None:
            with pytest.raises(LensError, match="closest focus is 1040 mm"):
                figures.film_distance_mm(distance)
            continue
        assert figures.film_distance_mm(distance) == pytest.approx(
            case["film_distance_mm"], abs=1e-4
        )
        assert sharpest_film_distance_mm(lens, distance) == pytest.approx(
            case["min_rms_film_distance_mm"], abs=0.012
        )


def test_meridional_rays_retrace_the_reference_rays(classic):
    lens, reference = classic
    from_the_axis = [
        ray for ray in reference["rays"] if not ray["blocked"] and not any(ray["film_point"])
    ]
    assert from_the_axis
    for ray in from_the_axis:
        *point, z = ray["exit_point"]
        *direction, along = ray["exit_direction"]
        height = math.hypot(*point)
        across = np.dot(point, direction) / height
        front_z = lens.length_mm + reference["film_distance_mm"]
        traced = trace(lens, front_z - z, height, math.atan2(-across, along))
        assert traced.passes
        assert traced.height_at(front_z) == pytest.approx(0.0, abs=1e-4)


def test_a_hyperboloid_and_its_series_focus_without_spherical_aberration():
    conic = singlet(0.0, -25.0, conic=-2.25)
    c, stretch = -1 / 25, -1.25
    terms = (c / 2, stretch * c**3 / 8, stretch**2 * c**5 / 16, 5 * stretch**3 * c**7 / 128)
    for lens in (conic, singlet(0.0, 0.0, aspheric=terms)):
        assert first_order(lens).focal_length_mm == pytest.approx(50.0)
        rays = trace(lens, 0.0, np.linspace(-5, 5, 11), 0.0)
        assert rays.passes.all()
        assert abs(rays.height_at(55.0)).max() < 1e-4


def test_a_cassegrain_focuses_perfectly_around_its_obscuration():
    lens = Prescription(
        (
            Surface(0.0, 80.0, 60.0, obscuration_mm=16.0),
            Surface(-200.0, -75.0, 50.0, is_stop=True, is_mirror=True, conic=-1.0),
            Surface(-200 / 3, 100.0, 16.0, is_mirror=True, conic=-25 / 9),
        )
    )
    assert first_order(lens).focal_length_mm == pytest.approx(400.0)
    rays = trace(lens, 0.0, [0.0, 7.0, 9.0, 24.0, 26.0], 0.0)
    assert rays.passes.tolist() == [False, False, True, True, False]
    assert abs(rays.height_at(105.0)).max() < 1e-9


@pytest.mark.parametrize("preset", ["DOUBLE_GAUSS_50", "TELEPHOTO_250", "WIDE_22"])
def test_a_point_at_either_limit_of_the_depth_of_field_blurs_to_the_given_size(preset):
    lens = load_preset(preset)
    figures = first_order(lens)
    film = figures.film_distance_mm(20 * figures.focal_length_mm)
    pupil_radius = figures.focal_length_mm / 2 / 64
    for distance in figures.depth_of_field_mm(film, 64.0, 0.01):
        to_pupil = distance - film - lens.length_mm + figures.entrance_pupil_mm
        ray = trace(lens, figures.entrance_pupil_mm, pupil_radius, pupil_radius / to_pupil)
        assert 2 * abs(ray.height_at(lens.length_mm + film)) == pytest.approx(0.01, rel=0.05)


def test_the_fisheye_has_the_field_that_its_source_states():
    lens = load_preset("FISHEYE_10")
    film = first_order(lens).infinity_film_distance_mm
    edge = field.image_circle_mm(lens) / 2
    assert math.degrees(2 * field.half_angle_of_view(lens, film, edge)) == pytest.approx(156, abs=8)
    assert field.half_angle_of_view(lens, film, 1.2 * edge) is None
    assert field.half_angle_of_view(lens, film, 0.5) == pytest.approx(0.05, rel=0.02)


@given(st.floats(0.1, 10))
def test_scaling_keeps_the_shape_of_an_aspheric_lens(factor):
    lens = load_preset("ASPHERIC_50")
    rays = trace(lens, 0.0, 10.0, 0.1)
    scaled = trace(lens.scaled(factor), 0.0, 10.0 * factor, 0.1)
    assert scaled.height_mm == pytest.approx(factor * rays.height_mm, abs=1e-5)


def test_an_unmarked_stop_is_the_bare_aperture():
    lens = load_preset("DOUBLE_GAUSS_50")
    unmarked = lens.with_surface(5, replace(lens.surfaces[5], is_stop=False))
    assert with_stop(unmarked) == lens


@pytest.mark.parametrize(
    ("index", "change", "words"),
    [
        (2, {"radius_mm": 5.0}, "cannot span"),
        (2, {"radius_mm": math.nan}, "finite"),
        (2, {"thickness_mm": -1.0}, "inside out"),
        (4, {"thickness_mm": -9.0}, "in front of it"),
        (3, {"diameter_mm": 0.0}, "no light"),
        (3, {"obscuration_mm": 30.0}, "obscuration"),
        (0, {"glass": Glass(0.5)}, "no glass"),
        (0, {"glass": Glass(1.5, 0.1)}, "Abbe"),
        (8, {"is_stop": True}, "stop already"),
        (10, {"glass": Glass(1.5)}, "ends inside glass"),
        (10, {"radius_mm": 11.0}, "forms no image"),
        (6, {"is_mirror": True}, "mirror"),
    ],
)
def test_an_impossible_lens_names_the_surface_at_fault(index, change, words):
    lens = load_preset("DOUBLE_GAUSS_50")
    with pytest.raises(LensError, match=f"Surface {index + 1}: .*{words}") as caught:
        first_order(lens.with_surface(index, replace(lens.surfaces[index], **change)))
    assert caught.value.surface_index == index


def test_the_limit_is_128_surfaces():
    dummies = (Surface(thickness_mm=0.01),) * 126
    assert first_order(Prescription(dummies + singlet().surfaces).at_zoom()) == first_order(
        singlet()
    )
    with pytest.raises(LensError, match="129 surfaces"):
        Prescription((Surface(), *dummies, *singlet().surfaces))


def test_faces_that_cut_through_each_other_are_found():
    assert not crossings(singlet())
    assert crossings(singlet(thickness=1.0)) == {
        0: pytest.approx(math.sqrt(50**2 - 49.5**2), abs=0.1)
    }
