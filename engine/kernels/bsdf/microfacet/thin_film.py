"""Iridescence: interference in a thin film over a dielectric or metal (Belcour and Barla 2017)."""

from ....compiler import inline, kernel, maximum, minimum, noinline, sqrt
from ...spectrum import BLACK, WHITE, Spectrum
from ...vector_math import saturate3, smoothstep
from ..lobes import FresnelKind, Lobe
from ..tables import interference_colour
from .fresnel import (
    EDGE_COSINE,
    ComplexSpectrum,
    complex_product,
    complex_scaled,
    conductor_reflectance,
    edge_dip_for,
    f82_reflectance,
    normal_reflectance,
    reflected_amplitudes,
    refracted_cosine,
    squared_modulus,
)

ROUND_TRIPS = 3  # Light that crosses the thin film more often is added without interference.


@kernel
def _airy_sum(top: ComplexSpectrum, bottom: ComplexSpectrum, path_difference_nm: float) -> Spectrum:
    """One polarisation's reflectance, summed over white light."""
    top_power, bottom_power = squared_modulus(top), squared_modulus(bottom)
    entering = 1 - top_power
    returning = entering * entering * bottom_power / maximum(1 - top_power * bottom_power, 1e-12)
    round_trip = complex_scaled(complex_product(top, bottom), -WHITE)
    trips, fringes = round_trip, BLACK
    for order in range(1, ROUND_TRIPS + 1):
        cosine, sine = interference_colour(order * path_difference_nm)
        fringes += trips.real * cosine - trips.imaginary * sine
        trips = complex_product(trips, round_trip)
    return top_power + returning + 2 * (returning - entering) * fringes


@inline
def _substrate_ior(lobe: Lobe) -> ComplexSpectrum:
    if lobe.fresnel == FresnelKind.DIELECTRIC:
        return ComplexSpectrum(Spectrum(lobe.eta), BLACK)
    if lobe.fresnel == FresnelKind.CONDUCTOR:
        return ComplexSpectrum(lobe.conductor_ior, lobe.extinction)
    # F82 has no ior, so find that of a metal with about the same two colours (Gulbrandsen 2014).
    f0 = minimum(lobe.f0, 0.999)
    highest, lowest = (1 + sqrt(f0)) / (1 - sqrt(f0)), (1 - f0) / (1 + f0)
    n = highest + (lowest - highest) * f82_reflectance(EDGE_COSINE, lobe.f0, lobe.edge_dip)
    return ComplexSpectrum(n, sqrt(maximum((f0 * (n + 1) ** 2 - (n - 1) ** 2) / (1 - f0), 0.0)))


@inline
def _with_power(amplitude: ComplexSpectrum, power: Spectrum) -> ComplexSpectrum:
    return complex_scaled(amplitude, sqrt(power / maximum(squared_modulus(amplitude), 1e-30)))


@noinline
def thin_film_reflectance(lobe: Lobe, cosine: float) -> Spectrum:
    thickness_nm = lobe.thin_film.thickness_nm
    film_ior = 1 + (lobe.thin_film.ior - 1) * smoothstep(thickness_nm)  # It fades out below 1 nm.
    inner_cosine = refracted_cosine(cosine, film_ior)
    if inner_cosine == 0:
        return WHITE
    top_s, top_p = reflected_amplitudes(cosine, ComplexSpectrum(Spectrum(film_ior), BLACK))
    substrate = complex_scaled(_substrate_ior(lobe), Spectrum(1 / film_ior))
    bottom_s, bottom_p = reflected_amplitudes(inner_cosine, substrate)
    if lobe.fresnel == FresnelKind.F82:
        # That ior gives only the phases. The reflected power still follows the F82 curve.
        f0 = conductor_reflectance(1.0, substrate.real, substrate.imaginary)
        edge = f82_reflectance(EDGE_COSINE, lobe.f0, lobe.edge_dip)
        power = f82_reflectance(inner_cosine, f0, edge_dip_for(f0, edge))
        bottom_s, bottom_p = _with_power(bottom_s, power), _with_power(bottom_p, power)
    path_nm = 2 * film_ior * thickness_nm * inner_cosine
    total = _airy_sum(top_s, bottom_s, path_nm) + _airy_sum(top_p, bottom_p, path_nm)
    reflectance = saturate3(0.5 * total)
    if lobe.fresnel != FresnelKind.DIELECTRIC:
        return reflectance
    if refracted_cosine(cosine, lobe.eta) == 0:
        return WHITE
    bare_f0 = normal_reflectance(lobe.eta)
    if bare_f0 > 1e-5:  # The specular tint, which fades out towards full reflection.
        reflectance *= 1 + (lobe.f0 / bare_f0 - 1) * saturate3((1 - reflectance) / (1 - bare_f0))
    return saturate3(reflectance)
