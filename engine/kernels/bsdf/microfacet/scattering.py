"""Reflection and refraction at a rough boundary (Walter et al. 2007)."""

from ....compiler import Vec3, copysign, inline, kernel, noinline, sqrt
from ...spectrum import BLACK, WHITE, Spectrum
from ...vector_math import ZERO, average, dot, reflect
from ..lobes import SMALLEST_COSINE, FresnelKind, Lobe, to_local, to_world
from .distributions import facet_terms, sample_facet
from .fresnel import (
    conductor_reflectance,
    dielectric_reflectance,
    f82_reflectance,
    refracted_cosine,
)
from .thin_film import thin_film_reflectance


@inline
def reflectance(lobe: Lobe, cosine: float) -> Spectrum:
    """The Fresnel factor of a microfacet lobe, for light at `cosine` to a facet."""
    if lobe.fresnel == FresnelKind.NONE:
        return WHITE
    if lobe.thin_film.thickness_nm > 0:
        return thin_film_reflectance(lobe, cosine)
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


@inline
def refract(outgoing: Vec3, normal: Vec3, eta: float) -> Vec3:
    cosine = dot(outgoing, normal)
    return (normal * cosine - outgoing) * (1 / eta) - normal * refracted_cosine(cosine, eta)


@inline
def reflection_chance(reflected: Spectrum, refracted: Spectrum) -> float:
    return average(reflected) / max(average(reflected + refracted), 1e-30)


@inline
def evaluate_reflector(lobe: Lobe, world_incoming: Vec3) -> tuple[Spectrum, float]:
    """The value and the density of a microfacet lobe that does not refract."""
    incoming = to_local(lobe, world_incoming)
    if incoming.z <= 0:
        return BLACK, 0.0
    between = incoming + lobe.outgoing
    cosine = min(0.5 * sqrt(dot(between, between)), 1.0)
    value, pdf = facet_terms(lobe, between, incoming)
    return lobe.weight * reflectance(lobe, cosine) * (0.25 * value), 0.25 * pdf


@noinline
def evaluate_refractor(lobe: Lobe, world_incoming: Vec3) -> tuple[Spectrum, float]:
    """The value and the density of a microfacet lobe that refracts, on either side."""
    incoming = to_local(lobe, world_incoming)
    is_refracted = incoming.z < 0
    between = lobe.outgoing + incoming * (lobe.eta if is_refracted else 1.0)
    squared = max(dot(between, between), 1e-30)
    facet = between * copysign(1 / sqrt(squared), between.z)
    cos_out, cos_in = dot(facet, lobe.outgoing), dot(facet, incoming)
    if cos_out < SMALLEST_COSINE or cos_in * incoming.z <= 0:
        return BLACK, 0.0
    value, pdf = facet_terms(lobe, facet, incoming)
    reflected, refracted = split_light(lobe, cos_out)
    chance = reflection_chance(reflected, refracted)
    if not is_refracted:
        return reflected * (0.25 * value), 0.25 * pdf * chance
    jacobian = -cos_out * cos_in * lobe.eta**2 / squared
    return refracted * (value * jacobian), pdf * jacobian * (1 - chance)


@inline
def sample_microfacet(lobe: Lobe, randoms: Vec3) -> tuple[Vec3, bool]:
    """A direction, zero on failure, and whether it was refracted."""
    facet = sample_facet(lobe, randoms)
    cosine = dot(facet, lobe.outgoing)
    if cosine < SMALLEST_COSINE:
        return ZERO, False
    if lobe.refracts:
        reflected, refracted = split_light(lobe, cosine)
        if randoms.z >= reflection_chance(reflected, refracted):
            incoming = refract(lobe.outgoing, facet, lobe.eta)
            is_valid = incoming.z < 0 and average(refracted) > 0
            return to_world(lobe, incoming) if is_valid else ZERO, True
    incoming = reflect(lobe.outgoing, facet)
    return to_world(lobe, incoming) if incoming.z > 0 else ZERO, False
