"""The Fresnel equations: how a flat boundary divides light between reflection and refraction."""

from typing import NamedTuple

from ....compiler import inline, kernel, maximum, noinline, sqrt
from ...spectrum import BLACK, Spectrum
from ...vector_math import safe_sqrt, saturate3

EDGE_COSINE = 1 / 7  # About 82°, where F82's edge tint acts most.


class ComplexSpectrum(NamedTuple):
    """A complex number for each colour channel."""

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
    """Schlick's curve with a dip towards the edge (Kutz et al. 2021, section 2.3)."""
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
def squared_modulus(z: ComplexSpectrum) -> Spectrum:
    return z.real * z.real + z.imaginary * z.imaginary


@inline
def complex_product(a: ComplexSpectrum, b: ComplexSpectrum) -> ComplexSpectrum:
    real = a.real * b.real - a.imaginary * b.imaginary
    return ComplexSpectrum(real, a.real * b.imaginary + a.imaginary * b.real)


@inline
def complex_scaled(z: ComplexSpectrum, factor: Spectrum) -> ComplexSpectrum:
    return ComplexSpectrum(z.real * factor, z.imaginary * factor)


@inline
def _contrast(a: ComplexSpectrum, b: ComplexSpectrum) -> ComplexSpectrum:
    """(a - b) / (a + b)"""
    conjugate_sum = ComplexSpectrum(a.real + b.real, -a.imaginary - b.imaginary)
    numerator = complex_product(
        ComplexSpectrum(a.real - b.real, a.imaginary - b.imaginary), conjugate_sum
    )
    return complex_scaled(numerator, 1 / maximum(squared_modulus(conjugate_sum), 1e-30))


@kernel
def reflected_amplitudes(
    cosine: float, ior: ComplexSpectrum
) -> tuple[ComplexSpectrum, ComplexSpectrum]:
    """The reflected amplitudes of s and p polarised light, for the relative ior n + ik."""
    squared = complex_product(ior, ior)
    radicand = ComplexSpectrum(squared.real - (1 - cosine * cosine), squared.imaginary)
    size = sqrt(squared_modulus(radicand))
    root = ComplexSpectrum(
        sqrt(maximum(0.5 * (size + radicand.real), 0.0)),
        sqrt(maximum(0.5 * (size - radicand.real), 0.0)),
    )
    s = _contrast(ComplexSpectrum(Spectrum(cosine), BLACK), root)
    return s, _contrast(complex_scaled(squared, Spectrum(cosine)), root)


@noinline
def conductor_reflectance(cosine: float, ior: Spectrum, extinction: Spectrum) -> Spectrum:
    s, p = reflected_amplitudes(cosine, ComplexSpectrum(ior, extinction))
    return 0.5 * (squared_modulus(s) + squared_modulus(p))
