"""How a smooth boundary divides light between reflection and refraction."""

from typing import NamedTuple

from ....compiler import inline, kernel, maximum, minimum, noinline, sqrt
from ...spectrum import BLACK, WHITE, Spectrum
from ...vector_math import safe_sqrt, saturate3, smoothstep
from ..lobes import FresnelKind, Lobe
from ..tables import interference_colour

EDGE_COSINE = 1 / 7  # About 82°, where F82's edge tint acts most.
FILM_ORDERS = 3  # Round trips through a film whose interference is kept.


class Complex3(NamedTuple):
    real: Spectrum
    imaginary: Spectrum


@inline
def refracted_cosine(cosine: float, eta: float) -> float:
    """By Snell's law; 0 under total internal reflection."""
    return safe_sqrt(eta * eta - 1 + cosine * cosine) / eta


@inline
def normal_reflectance(eta: float) -> float:
    return ((eta - 1) / (eta + 1)) ** 2


@inline
def dielectric_reflectance(cosine: float, eta: float) -> float:
    """Exact, for unpolarised light. `cosine` must be positive."""
    root, scaled = safe_sqrt(eta * eta - 1 + cosine * cosine), eta * eta * cosine
    s, p = (cosine - root) / (cosine + root), (scaled - root) / (scaled + root)
    return 0.5 * (s * s + p * p)


@inline
def f82_reflectance(cosine: float, f0: Spectrum, edge_dip: Spectrum) -> Spectrum:
    """Schlick's curve with a dip towards the edge (Kutz et al., Adobe Standard Material)."""
    fifth = (1 - cosine) ** 5
    return saturate3(f0 + (1 - f0) * fifth - edge_dip * (cosine * (1 - cosine) * fifth))


@inline
def edge_dip_for(f0: Spectrum, edge: Spectrum) -> Spectrum:
    """The dip that gives `f82_reflectance` the value `edge` at `EDGE_COSINE`."""
    schlick = f82_reflectance(EDGE_COSINE, f0, BLACK)
    return (schlick - edge) * (1 / (EDGE_COSINE * (1 - EDGE_COSINE) ** 6))


@inline
def f82_mean(f0: Spectrum, edge_dip: Spectrum) -> Spectrum:
    """The cosine-weighted mean of `f82_reflectance`."""
    return saturate3(f0 + (1 - f0) * (1 / 21) - edge_dip * (1 / 126))


@inline
def _power(z: Complex3) -> Spectrum:
    return z.real * z.real + z.imaginary * z.imaginary


@inline
def _product(a: Complex3, b: Complex3) -> Complex3:
    real = a.real * b.real - a.imaginary * b.imaginary
    return Complex3(real, a.real * b.imaginary + a.imaginary * b.real)


@inline
def _scaled(z: Complex3, factor: Spectrum) -> Complex3:
    return Complex3(z.real * factor, z.imaginary * factor)


@inline
def _contrast(a: Complex3, b: Complex3) -> Complex3:
    """(a - b) / (a + b)"""
    conjugate_sum = Complex3(a.real + b.real, -a.imaginary - b.imaginary)
    numerator = _product(Complex3(a.real - b.real, a.imaginary - b.imaginary), conjugate_sum)
    return _scaled(numerator, 1 / maximum(_power(conjugate_sum), 1e-30))


@kernel
def _amplitudes(cosine: float, ior: Complex3) -> tuple[Complex3, Complex3]:
    """The reflected s and p waves at a boundary with the relative index n + ik."""
    squared = _product(ior, ior)
    radicand = Complex3(squared.real - (1 - cosine * cosine), squared.imaginary)
    size = sqrt(_power(radicand))
    root = Complex3(
        sqrt(maximum(0.5 * (size + radicand.real), 0.0)),
        sqrt(maximum(0.5 * (size - radicand.real), 0.0)),
    )
    s = _contrast(Complex3(Spectrum(cosine), BLACK), root)
    return s, _contrast(_scaled(squared, Spectrum(cosine)), root)


@noinline
def conductor_reflectance(cosine: float, ior: Spectrum, extinction: Spectrum) -> Spectrum:
    s, p = _amplitudes(cosine, Complex3(ior, extinction))
    return 0.5 * (_power(s) + _power(p))


@kernel
def _airy_sum(top: Complex3, bottom: Complex3, path_difference_nm: float) -> Spectrum:
    """One polarisation's reflectance, summed over white light (Belcour and Barla 2017)."""
    top_power, bottom_power = _power(top), _power(bottom)
    entering = 1 - top_power
    returning = entering * entering * bottom_power / maximum(1 - top_power * bottom_power, 1e-12)
    round_trip = _scaled(_product(top, bottom), -WHITE)
    trips, fringes = round_trip, BLACK
    for order in range(1, FILM_ORDERS + 1):
        cosine, sine = interference_colour(order * path_difference_nm)
        fringes += trips.real * cosine - trips.imaginary * sine
        trips = _product(trips, round_trip)
    return top_power + returning + 2 * (returning - entering) * fringes


@inline
def _substrate_ior(lobe: Lobe) -> Complex3:
    if lobe.fresnel == FresnelKind.DIELECTRIC:
        return Complex3(Spectrum(lobe.eta), BLACK)
    if lobe.fresnel == FresnelKind.CONDUCTOR:
        return Complex3(lobe.conductor_ior, lobe.extinction)
    # A metal of about the same two colours (Gulbrandsen 2014).
    f0 = minimum(lobe.f0, 0.999)
    highest, lowest = (1 + sqrt(f0)) / (1 - sqrt(f0)), (1 - f0) / (1 + f0)
    n = highest + (lowest - highest) * f82_reflectance(EDGE_COSINE, lobe.f0, lobe.edge_dip)
    return Complex3(n, sqrt(maximum((f0 * (n + 1) ** 2 - (n - 1) ** 2) / (1 - f0), 0.0)))


@inline
def _with_power(amplitude: Complex3, power: Spectrum) -> Complex3:
    return _scaled(amplitude, sqrt(power / maximum(_power(amplitude), 1e-30)))


@noinline
def _filmed_reflectance(lobe: Lobe, cosine: float) -> Spectrum:
    thickness_nm = lobe.thin_film.thickness_nm
    film_ior = 1 + (lobe.thin_film.ior - 1) * smoothstep(thickness_nm)  # It fades out below 1 nm.
    inner_cosine = refracted_cosine(cosine, film_ior)
    if inner_cosine == 0:
        return WHITE
    top_s, top_p = _amplitudes(cosine, Complex3(Spectrum(film_ior), BLACK))
    substrate = _scaled(_substrate_ior(lobe), Spectrum(1 / film_ior))
    bottom_s, bottom_p = _amplitudes(inner_cosine, substrate)
    if lobe.fresnel == FresnelKind.F82:
        # The stand-in metal gives only the phases; the strength still follows the F82 curve.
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


@inline
def reflectance(lobe: Lobe, cosine: float) -> Spectrum:
    """The Fresnel factor of a microfacet lobe, for light at `cosine` to a facet."""
    if lobe.fresnel == FresnelKind.NONE:
        return WHITE
    if lobe.thin_film.thickness_nm > 0:
        return _filmed_reflectance(lobe, cosine)
    if lobe.fresnel == FresnelKind.DIELECTRIC:
        # The exact curve, stretched to start at the tinted `f0`.
        passing = (1 - dielectric_reflectance(cosine, lobe.eta)) * lobe.fresnel_scale
        return 1 - (1 - lobe.f0) * min(passing, 1.0)
    if lobe.fresnel == FresnelKind.F82:
        return f82_reflectance(cosine, lobe.f0, lobe.edge_dip)
    return conductor_reflectance(cosine, lobe.conductor_ior, lobe.extinction)


@kernel
def split_light(lobe: Lobe, cosine: float) -> tuple[Spectrum, Spectrum]:
    """The weights that one facet of a refracting lobe reflects and refracts."""
    if lobe.fresnel == FresnelKind.NONE:
        return BLACK, lobe.transmitted if refracted_cosine(cosine, lobe.eta) > 0 else BLACK
    reflected = reflectance(lobe, cosine)
    return lobe.weight * reflected, lobe.transmitted * (1 - reflected)
