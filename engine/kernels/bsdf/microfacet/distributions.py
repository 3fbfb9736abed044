"""GGX, Beckmann and Phong distributions of facet normals. Directions are in the lobe's frame."""

import math

from ....compiler import Vec3, exp, inline, log, noinline, sqrt
from ...closure import Distribution
from ...vector_math import BELOW_ONE, PI, TAU, cos_sin_turns, dot, length, normalize, safe_sqrt
from ..lobes import SMALLEST_COSINE, Lobe


@inline
def _is_ggx(lobe: Lobe) -> bool:
    return lobe.distribution <= Distribution.GGX


@inline
def prepare_facets(lobe: Lobe) -> None:
    """Work out what depends only on the widths and the outgoing direction."""
    alpha, cosine = lobe.alpha, lobe.cosine
    inverse = lobe.inverse_alpha = 1 / alpha
    lobe.peak = inverse.x * inverse.y * (1 / PI)
    lobe.outgoing_width = length(lobe.outgoing * alpha)
    lobe.cap_depth = 1.0
    if not lobe.refracts:
        # Skip most facets that would reflect below the surface (Eto and Tokuyoshi 2023, eq. 5).
        narrow = min(alpha.x, alpha.y) ** 2
        reach = (1 + safe_sqrt(1 - cosine * cosine)) ** 2
        lobe.cap_depth = (1 - narrow) * reach / (reach + narrow * cosine * cosine)
    lobe.visible_scale = 2 / (lobe.cap_depth * cosine + lobe.outgoing_width)


@inline
def facet_terms(lobe: Lobe, facet: Vec3, incoming: Vec3) -> tuple[float, float]:
    """D G / cos θ_out, and the density of `sample_facet` divided by dot(facet, outgoing).

    Times the Jacobian of reflection or refraction, they are a lobe's value and its density.
    `facet` need not be of unit length.
    """
    if not _is_ggx(lobe):
        return _other_terms(lobe, facet, incoming)
    slopes = facet * lobe.inverse_alpha
    density = lobe.peak * (dot(facet, facet) / dot(slopes, slopes)) ** 2
    # Smith's height-correlated masking and shadowing (Heitz 2014).
    height = abs(incoming.z)
    hidden = lobe.outgoing_width * height + length(incoming * lobe.alpha) * lobe.cosine
    return density * (2 * height / hidden), density * lobe.visible_scale


@inline
def sample_facet(lobe: Lobe, randoms: Vec3) -> Vec3:
    cosine, sine = cos_sin_turns(randoms.y)
    if not _is_ggx(lobe):
        return _sample_whole_distribution(lobe, min(randoms.x, BELOW_ONE), cosine, sine)
    # Stretched to unit width, visible normals bisect the view and a point on a spherical cap
    # (Dupuy and Benyoub 2023).
    view = lobe.outgoing * lobe.alpha * (1 / lobe.outgoing_width)
    drop = randoms.x * (1 + lobe.cap_depth * view.z)
    radius = safe_sqrt(drop * (2 - drop))
    return normalize((view + Vec3(radius * cosine, radius * sine, 1 - drop)) * lobe.alpha)


@inline
def _beckmann_lambda(lobe: Lobe, direction: Vec3) -> float:
    """Smith's Λ for Beckmann facets, by the rational fit of Walter et al. 2007."""
    stretched = direction * lobe.alpha
    a = max(abs(direction.z), SMALLEST_COSINE) / sqrt(stretched.x**2 + stretched.y**2)
    return (1 - 1.259 * a + 0.396 * a * a) / (3.535 * a + 2.181 * a * a) if a < 1.6 else 0.0


@inline
def _beckmann_terms(lobe: Lobe, facet: Vec3, cosine: float, incoming: Vec3) -> tuple[float, float]:
    height = max(facet.z, SMALLEST_COSINE)
    slopes = facet * lobe.inverse_alpha / height
    density = lobe.peak * exp(-(slopes.x**2) - slopes.y**2) / height**4
    hidden = 1 + _beckmann_lambda(lobe, lobe.outgoing) + _beckmann_lambda(lobe, incoming)
    return density / (hidden * lobe.cosine), density * height / cosine


@inline
def _phong_powers(lobe: Lobe) -> Vec3:
    """The Phong exponent along each tangent, plus 1."""
    return 2 * lobe.inverse_alpha * lobe.inverse_alpha - 1


@inline
def _phong_terms(lobe: Lobe, facet: Vec3, cosine: float, incoming: Vec3) -> tuple[float, float]:
    """Ashikhmin and Shirley 2000, without the Fresnel factor."""
    powers, squares = _phong_powers(lobe), facet * facet
    sine_squared = min(max(squares.x + squares.y, 1e-30), BELOW_ONE)
    exponent = ((powers.x - 1) * squares.x + (powers.y - 1) * squares.y) / sine_squared
    falloff = exp(0.5 * exponent * math.log1p(-sine_squared))
    pdf = sqrt(powers.x * powers.y) * falloff / (TAU * cosine)
    return pdf * incoming.z / max(incoming.z, lobe.cosine), pdf


@noinline
def _other_terms(lobe: Lobe, facet: Vec3, incoming: Vec3) -> tuple[float, float]:
    facet = normalize(facet)
    cosine = max(dot(facet, lobe.outgoing), SMALLEST_COSINE)
    if lobe.distribution == Distribution.ASHIKHMIN_SHIRLEY:
        return _phong_terms(lobe, facet, cosine, incoming)
    return _beckmann_terms(lobe, facet, cosine, incoming)


@noinline
def _sample_whole_distribution(lobe: Lobe, u: float, cosine: float, sine: float) -> Vec3:
    """A Beckmann or Phong facet, whether it is visible or not."""
    if lobe.distribution == Distribution.BECKMANN:
        slope = sqrt(-log(1 - u))
        return normalize(Vec3(slope * cosine, slope * sine, 1.0) * lobe.alpha)
    powers = _phong_powers(lobe)
    azimuth = normalize(Vec3(cosine, sine, 0.0) / sqrt(powers))
    sine_squared = -math.expm1(2 * log(1 - u) / dot(powers, azimuth * azimuth))
    return azimuth * safe_sqrt(sine_squared) + Vec3(0.0, 0.0, safe_sqrt(1 - sine_squared))
