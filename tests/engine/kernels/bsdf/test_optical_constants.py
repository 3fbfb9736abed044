"""Iors, Snell's law, Fresnel's equations and thin films, against closed forms."""

import json
import math

import numpy as np
import pytest
from bsdf_rig import Surface, closure, direction
from hypothesis import given
from hypothesis import strategies as st

from seidel.engine.kernels import bsdf as kernels
from seidel.engine.kernels.bsdf.dispersion import C_LINE_NM, D_LINE_NM, F_LINE_NM
from seidel.engine.kernels.closure import MetalFresnel
from seidel.engine.kernels.geometry.ray import RayHistory
from seidel.engine.kernels.kinds import RayKind
from seidel.engine.scene.observer import XYZ_TO_REC709, observer_xyz

MEDIA = {  # By their numbers in `material.seidel.medium`.
    1: "diamond",
    2: "moissanite",
    3: "cubic zirconia",
    4: "sapphire",
    5: "N-BK7",
    6: "F2",
    7: "SF11",
    8: "fused silica",
    9: "water",
}


def indices(kind="GLASS", **sockets):
    """At the F, d and C lines."""
    closures = [closure(kind, transmission_weight=1, **sockets)]
    lines = (F_LINE_NM, D_LINE_NM, C_LINE_NM)
    return [Surface(closures, direction(0), wavelength_nm=nm).bsdf.interior_ior for nm in lines]


def reflectance(degrees, *indices, phase=0.0):
    """Of one boundary, or of a thin film between two, from the textbook's amplitudes."""
    sine = indices[0] * math.sin(math.radians(degrees))
    normals = [np.sqrt(complex(n * n - sine * sine)) for n in indices]
    total = 0
    for waves in (normals, [w / n**2 for w, n in zip(normals, indices, strict=True)]):
        top = (waves[0] - waves[1]) / (waves[0] + waves[1])
        bottom = (waves[1] - waves[-1]) / (waves[1] + waves[-1])
        delayed = bottom * np.exp(1j * phase * normals[1])
        total += abs((top + delayed) / (1 + top * delayed)) ** 2 / 2
    return total


@pytest.mark.parametrize("number", MEDIA)
def test_measured_media_have_their_published_iors(shared, number):
    known = json.loads((shared / "lenses/dispersion.json").read_text())["materials"][MEDIA[number]]
    expected = [known["n_F"], known["n_d"], known["n_C"]]
    assert indices(medium=number, ior=1.1, abbe_number=10) == pytest.approx(expected, abs=2e-6)


@given(st.sampled_from(["GLASS", "REFRACTION", "PRINCIPLED"]), st.floats(1.2, 3), st.floats(5, 100))
def test_an_abbe_number_means_what_it_says(kind, ior, abbe_number):
    blue, yellow, red = indices(kind, ior=ior, abbe_number=abbe_number)
    assert yellow == pytest.approx(ior)
    assert (yellow - 1) / (blue - red) == pytest.approx(abbe_number, rel=1e-3)


@pytest.mark.parametrize("abbe_number", [0, 1e7, math.inf])
def test_dispersion_fades_into_none(abbe_number):
    assert indices(abbe_number=abbe_number) == pytest.approx([1.5] * 3, abs=1e-6)


@given(st.floats(1, 85) | st.floats(95, 179), st.floats(1, 3), st.sampled_from([1, 1.33]))
def test_delta_glass_obeys_snell_and_fresnel_in_any_medium(degrees, ior, outside_ior):
    outgoing = direction(degrees)
    surface = Surface([closure("GLASS", ior=ior)], outgoing, outside_ior=outside_ior)
    reflected, refracted = kernels.delta_glass_branches(surface.bsdf)
    near, far = (outside_ior, ior) if degrees < 90 else (ior, outside_ior)
    assert reflected.direction == pytest.approx(outgoing * (-1, -1, 1), abs=1e-6)
    assert reflected.weight == pytest.approx([reflectance(degrees, near, far)] * 3, abs=1e-3)
    if refracted.weight.any():
        assert refracted.direction[:2] * far == pytest.approx(-outgoing[:2] * near, abs=1e-5)
    strongest = kernels.strongest_delta(surface.bsdf)
    assert strongest.weight[0] == max(reflected.weight[0], refracted.weight[0])
    assert strongest.is_transmitted == (refracted.weight[0] > reflected.weight[0])


def test_a_thin_wall_sums_both_faces_bends_nothing_and_passes_shadow_rays():
    outgoing = direction(60)
    surface = Surface([closure("PRINCIPLED", transmission_weight=1, thin_wall=1)], outgoing)
    through, face = kernels.strongest_delta(surface.bsdf), reflectance(60, 1, 1.5)
    assert through.direction == pytest.approx(-outgoing, abs=1e-6)
    assert through.weight == pytest.approx([(1 - face) / (1 + face)] * 3, rel=1e-5)
    surface.point.history = RayHistory(kind=RayKind.SHADOW)
    assert kernels.transparency_at(surface.closures, surface.point) == pytest.approx(through.weight)


def metal(ior, **sockets):
    conductor = {"conductor_ior": [ior.real] * 3, "extinction": [ior.imag] * 3}
    return closure("METALLIC", fresnel_type=MetalFresnel.PHYSICAL_CONDUCTOR, **conductor, **sockets)


@given(st.floats(0, 89), st.floats(0.1, 4), st.floats(0, 8))
def test_conductors_obey_fresnel(degrees, n, k):
    mirror = kernels.strongest_delta(Surface([metal(complex(n, k))], direction(degrees)).bsdf)
    assert mirror.weight[0] == pytest.approx(reflectance(degrees, 1, complex(n, k)), abs=2e-3)


@pytest.mark.parametrize("substrate", [1.0, 2.4, 2.9 + 3j], ids=["soap", "diamond", "iron"])
@pytest.mark.parametrize("thickness_nm", [100, 300, 700])
def test_a_thin_film_has_the_colour_of_its_spectrum(substrate, thickness_nm):
    thin_film = {"thin_film_thickness": thickness_nm, "thin_film_ior": 1.4}
    node = (
        metal(substrate, **thin_film)
        if substrate.imag
        else closure("GLASS", ior=substrate, **thin_film)
    )
    surface = Surface([node], direction(35))
    wavelengths_nm = np.arange(380, 780)
    rgb = observer_xyz(wavelengths_nm) @ XYZ_TO_REC709.T
    spectrum = reflectance(35, 1, 1.4, substrate, phase=4 * np.pi * thickness_nm / wavelengths_nm)
    expected = np.maximum(spectrum @ rgb / rgb.sum(axis=0), 0)
    reflected = kernels.delta_glass_branches(surface.bsdf)[0]
    assert reflected.weight == pytest.approx(expected, abs=0.003)
