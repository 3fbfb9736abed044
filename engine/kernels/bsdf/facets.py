"""Distributions of microfacet normals. All directions are in the lobe's frame."""

import math

from ..backend import Vec3, exp, inline, log, outline, sqrt
from ..shader import Distribution
from ..vector_math import BELOW_ONE, PI, TAU, cos_sin_turns, dot, length, normalize, safe_sqrt
from .lobes import SMALLEST_COSINE, Lobe


@inline
def _is_ggx(lobe: Lobe) -> bool:
    return lobe.distribution <= Distribution.GGX


@inline
def prepare_facets(lobe: Lobe) -> None:
    """Work out what depends only on the widths and the outgoing direction."""
    alpha, outgoing = lobe.alpha, lobe.outgoing
    lobe.inverse_alpha = 1 / alpha
    if not _is_ggx(lobe):
        lobe.masking = 1 + _beckmann_lambda(lobe, outgoing)
        return
    stretched = length(outgoing * alpha)
    lobe.masking = 0.5 + 0.5 * stretched / outgoing.z
    lobe.cap_depth = 1.0
    if not lobe.refracts:
        # Leave out most facets that would reflect into the ground (Eto and Tokuyoshi 2023).
        narrow = min(alpha.x, alpha.y) ** 2
        reach = (1 + safe_sqrt(1 - outgoing.z**2)) ** 2
        lobe.cap_depth = (1 - narrow) * reach / (reach + narrow * outgoing.z**2)
    lobe.visible_scale = 2 / (lobe.cap_depth * outgoing.z + stretched)


@inline
def facet_terms(lobe: Lobe, facet: Vec3, cosine: float, incoming: Vec3) -> tuple[float, float]:
    """D G / cos θ_out, and the density of `sample_facet` over the facet's `cosine` to outgoing.

    Times the Jacobian of reflection or refraction, they are a lobe's value and its density.
    """
    if lobe.distribution == Distribution.BECKMANN:
        return _beckmann_terms(lobe, facet, cosine, incoming)
    if lobe.distribution == Distribution.ASHIKHMIN_SHIRLEY:
        return _phong_terms(lobe, facet, cosine, incoming)
    slopes = facet * lobe.inverse_alpha
    density = 1 / (PI * lobe.alpha.x * lobe.alpha.y * dot(slopes, slopes) ** 2)
    height = abs(incoming.z)
    # Smith's height-correlated 1 + Λ_out + Λ_in, times `height` (Heitz 2014).
    hidden = (lobe.masking - 0.5) * height + 0.5 * length(incoming * lobe.alpha)
    return density * height / (hidden * lobe.outgoing.z), density * lobe.visible_scale


@inline
def sample_facet(lobe: Lobe, randoms: Vec3) -> Vec3:
    cosine, sine = cos_sin_turns(randoms.y)
    if not _is_ggx(lobe):
        return _sample_whole_distribution(lobe, min(randoms.x, BELOW_ONE), cosine, sine)
    # Stretched to unit width, visible normals bisect the view and a point on a spherical cap
    # (Dupuy and Benyoub 2023).
    view = normalize(lobe.outgoing * lobe.alpha)
    drop = randoms.x * (1 + lobe.cap_depth * view.z)
    radius = safe_sqrt(drop * (2 - drop))
    return normalize((view + Vec3(radius * cosine, radius * sine, 1 - drop)) * lobe.alpha)


@outline
def _beckmann_lambda(lobe: Lobe, direction: Vec3) -> float:
    """The rational fit of Walter et al. 2007."""
    stretched = direction * lobe.alpha
    a = max(abs(direction.z), SMALLEST_COSINE) / sqrt(stretched.x**2 + stretched.y**2)
    return (1 - 1.259 * a + 0.396 * a * a) / (3.535 * a + 2.181 * a * a) if a < 1.6 else 0.0


@outline
def _beckmann_terms(lobe: Lobe, facet: Vec3, cosine: float, incoming: Vec3) -> tuple[float, float]:
    height = max(facet.z, SMALLEST_COSINE)
    slopes = facet * lobe.inverse_alpha / height
    density = exp(-(slopes.x**2) - slopes.y**2) / (PI * lobe.alpha.x * lobe.alpha.y) / height**4
    hidden = lobe.masking + _beckmann_lambda(lobe, incoming)
    return density / (hidden * lobe.outgoing.z), density * height / cosine


@inline
def _phong_powers(lobe: Lobe) -> Vec3:
    """Each tangent's exponent, plus 1."""
    return 2 * lobe.inverse_alpha * lobe.inverse_alpha - 1


@outline
def _phong_terms(lobe: Lobe, facet: Vec3, cosine: float, incoming: Vec3) -> tuple[float, float]:
    """Ashikhmin and Shirley 2000, without the Fresnel factor."""
    powers, squares = _phong_powers(lobe), facet * facet
    sine_squared = min(max(squares.x + squares.y, 1e-30), BELOW_ONE)
    exponent = ((powers.x - 1) * squares.x + (powers.y - 1) * squares.y) / sine_squared
    falloff = exp(0.5 * exponent * math.log1p(-sine_squared))
    pdf = sqrt(powers.x * powers.y) * falloff / (TAU * cosine)
    return pdf * incoming.z / max(incoming.z, lobe.outgoing.z), pdf


@outline
def _sample_whole_distribution(lobe: Lobe, u: float, cosine: float, sine: float) -> Vec3:
    """A Beckmann or Phong facet, whether it is visible or not."""
    if lobe.distribution == Distribution.BECKMANN:
        slope = sqrt(-log(1 - u))
        return normalize(Vec3(slope * cosine, slope * sine, 1.0) * lobe.alpha)
    powers = _phong_powers(lobe)
    azimuth = normalize(Vec3(cosine, sine, 0.0) / sqrt(powers))
    sine_squared = -math.expm1(2 * log(1 - u) / dot(powers, azimuth * azimuth))
    return azimuth * safe_sqrt(sine_squared) + Vec3(0.0, 0.0, safe_sqrt(1 - sine_squared))
