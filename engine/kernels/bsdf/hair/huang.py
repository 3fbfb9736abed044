"""The hair model of Huang et al. 2022: an elliptical rod of rough glass, covered in tilted scales.

Its value is an integral over the facets that light meets inside the rod. A few ways through are
drawn when the BSDF is built. Wherever one meets the surface, light leaves by an ordinary microfacet
lobe, which has an exact density. On average that is the whole model.
"""

from typing import NamedTuple

from ....compiler import Vec3, floor, inline, maximum, noinline, sqrt
from ...closure import Closure, Distribution
from ...geometry.tables import is_on_curve
from ...kinds import RayKind
from ...lane_math import attenuation
from ...sampling.shading import ShadingPurpose, shading_randoms
from ...spectrum import BLACK, WHITE, Spectrum
from ...vector_math import (
    PI,
    TAU,
    ZERO,
    clamp,
    cos_sin_turns,
    cross,
    dot,
    length,
    lerp,
    normalize,
    orthonormal_basis,
    reflect,
    safe_sqrt,
)
from ..dispersion import HIGHEST_IOR
from ..lobes import (
    NEGLIGIBLE,
    SMALLEST_COSINE,
    Bsdf,
    Lobe,
    LobeKind,
    ThinFilm,
    add_lobe,
    begin_lobe,
    set_frame,
    to_local,
    to_world,
)
from ..microfacet.distributions import prepare_facets, sample_facet
from ..microfacet.fresnel import dielectric_reflectance
from ..microfacet.scattering import refract
from ..models.specular import set_dielectric
from ..tables import glass_albedo
from .chiang import LOWEST_ROUGHNESS, add_last_lobe
from .fibre import begin_fibre_lobe, fibre_axis, is_width_unseen

_LOWEST_IOR = 1.01  # At 1 a rough boundary would bend nothing, and so have no density.
_WAYS = 4  # With fewer, light that is trapped inside makes fireflies.
_FLATTEST = 0.01
_GRAZING_COSINE = 0.045  # Divisors are kept above this.
_FACETS_TRIED = 4
_LATTICE_STEP = Vec3(1 / _FACETS_TRIED, 0.618034, 0.0)  # Spreads their random numbers evenly.
_DEFAULT_MAJOR_AXIS = Vec3(1.0, 1.0, 1.0)  # Cycles' choice, for curves that have no normals.


class _Rod(NamedTuple):
    """A unit cylinder, squashed along one direction. Points are kept on the cylinder."""

    axis: Vec3
    minor_axis: Vec3
    aspect_ratio: float


@inline
def _stretched(rod: _Rod, v: Vec3, factor: float) -> Vec3:
    """The part of a vector in the cross-section, scaled along the minor axis."""
    v -= rod.axis * dot(v, rod.axis)
    return v + rod.minor_axis * (dot(v, rod.minor_axis) * (factor - 1))


@inline
def _unsquashed(rod: _Rod, v: Vec3) -> Vec3:
    """Takes a direction to the cylinder, and also a point of the cylinder to the rod's normal."""
    return _stretched(rod, v, 1 / rod.aspect_ratio)


@inline
def _rod_of(bsdf: Bsdf, closure: Closure) -> _Rod:
    axis, ratio = fibre_axis(bsdf), clamp(closure.aspect_ratio, _FLATTEST, 1 / _FLATTEST)
    major = cross(axis, bsdf.outgoing)  # On a mesh the rod turns its broad side to the ray.
    if is_on_curve(bsdf.point[0]):
        major = (
            closure.tangent if dot(closure.tangent, closure.tangent) > 0 else _DEFAULT_MAJOR_AXIS
        )
        ratio = min(ratio, 1 / ratio)
    minor = cross(axis, major)
    minor = normalize(minor) if dot(minor, minor) > 1e-12 else orthonormal_basis(axis)[0]
    return _Rod(axis, minor, ratio)


@inline
def _begin_boundary(
    bsdf: Bsdf, normal: Vec3, back: Vec3, eta: float, alpha: float, axis: Vec3
) -> Lobe:
    """Rough glass that gives nothing yet, seen from `back` in place of the BSDF's `outgoing`."""
    lobe = begin_lobe(bsdf, LobeKind.HUANG, RayKind.GLOSSY, normal, BLACK)
    lobe.is_tilted, lobe.refracts, lobe.transmitted = False, True, BLACK
    lobe.distribution, lobe.alpha = Distribution.GGX, Vec3(alpha, alpha, 1.0)
    set_frame(bsdf, lobe, axis)
    lobe.outgoing = to_local(lobe, back)
    lobe.cosine = lobe.outgoing.z
    set_dielectric(lobe, eta, WHITE, ThinFilm(0.0, 1.0))
    prepare_facets(lobe)
    return lobe


@inline
def _unshadowed(lobe: Lobe, direction: Vec3) -> float:
    """The share of the visible facets that can be seen from a second direction too."""
    height = abs(direction.z)
    hidden = lobe.outgoing_width * height + length(direction * lobe.alpha) * lobe.cosine
    return (lobe.outgoing_width + lobe.cosine) * height / max(hidden, 1e-30)


@inline
def _go_on(lobe: Lobe, randoms: Vec3, is_inside: bool) -> tuple[Vec3, float, float]:
    """A direction into the rod, the share of light that goes on, and its facet's reflectance.

    Inside, some facets reflect everything and the rest next to nothing. Trying several, and keeping
    one in proportion to its light, makes the share far steadier.
    """
    count, total, u = _FACETS_TRIED if is_inside else 1, 0.0, randoms.z
    kept, kept_reflectance = ZERO, 1.0
    for _ in range(count):
        randoms += _LATTICE_STEP
        facet = sample_facet(lobe, randoms - floor(randoms))
        cosine = max(dot(facet, lobe.outgoing), SMALLEST_COSINE)
        share = reflectance = dielectric_reflectance(cosine, lobe.eta)
        onward = reflect(lobe.outgoing, facet)
        if not is_inside:
            share, onward = 1 - reflectance, refract(lobe.outgoing, facet, lobe.eta)
        share *= _unshadowed(lobe, onward)
        total += share
        chance = share / max(total, 1e-30)
        if u < chance:
            kept, kept_reflectance, u = onward, reflectance, u / chance
        else:
            u = (u - chance) / max(1 - chance, 1e-30)
    return to_world(lobe, kept), total / count, kept_reflectance


@inline
def _add_exit(bsdf: Bsdf, lobe: Lobe, weight: Spectrum, is_inside: bool) -> None:
    reflected = dielectric_reflectance(lobe.cosine, lobe.eta)
    if is_inside:
        # Some facets let light out even where a smooth boundary would reflect it all.
        lobe.transmitted = weight
        add_lobe(bsdf, lobe, weight * lerp(1 - reflected, 0.5, max(lobe.alpha.x, 0.05)))
    else:
        lobe.weight = weight
        add_lobe(bsdf, lobe, weight * reflected)


@inline
def _later_exits(surviving: Spectrum, reflected: float) -> Spectrum:
    """What leaves in the end, if all later crossings are alike. That is a geometric series."""
    escaping = max(1 - reflected, 1e-5)
    return surviving * escaping / (1 - surviving * (1 - escaping))


@inline
def _add_remainder(
    bsdf: Bsdf, axis: Vec3, roughness: float, sampled: Spectrum, for_lamps: Spectrum
) -> None:
    """What is still inside after TRT leaves as the last lobe of Chiang's model does."""
    lobe = begin_fibre_lobe(bsdf, LobeKind.CHIANG, axis, BLACK)
    for_lamps /= max(safe_sqrt(1 - lobe.cosine**2), _GRAZING_COSINE)
    sampled = maximum(sampled, 10 * NEGLIGIBLE)  # Or lamps would lose the lobe too.
    add_last_lobe(bsdf, lobe, 4 * roughness, sampled, for_lamps)


@inline
def _follow_way(
    bsdf: Bsdf, closure: Closure, rod: _Rod, alpha: float, offset: float, way: int
) -> tuple[Spectrum, Spectrum]:
    """Adds its lobes, and returns what remains after them: for samples, and for lamps."""
    back = bsdf.outgoing
    front, depth = normalize(_unsquashed(rod, back)), sqrt(1 - offset * offset)
    position = cross(rod.axis, front) * offset + front * depth

    ior, absorption = clamp(closure.ior, _LOWEST_IOR, HIGHEST_IOR), maximum(closure.extinction, 0.0)
    cos_tilt, sin_tilt = cos_sin_turns(clamp(closure.tilt_rad, -PI / 2, PI / 2) * (1 / TAU))
    weight, surviving, reflected = Spectrum(closure.weight / _WAYS), WHITE, 0.0
    remainder = remainder_for_lamps = BLACK
    for meeting in range(3):
        is_inside = meeting > 0
        outward = normalize(_unsquashed(rod, position))
        scale_normal = outward * cos_tilt - rod.axis * sin_tilt
        normal, eta = -scale_normal if is_inside else scale_normal, 1 / ior if is_inside else ior
        if not dot(normal, back) > SMALLEST_COSINE:
            break
        lobe = _begin_boundary(bsdf, normal, back, eta, alpha, rod.axis)
        weight /= glass_albedo(eta, sqrt(alpha), lobe.cosine)[0]  # For bounces among facets.
        randoms = shading_randoms(bsdf.seed, ShadingPurpose.HAIR_FACETS + meeting, _WAYS, way)
        reflected_before = reflected
        onward, staying, reflected = _go_on(lobe, Vec3(randoms), is_inside)
        _add_exit(bsdf, lobe, weight * max(closure.specular_tint[meeting], 0.0), is_inside)
        weight *= staying
        if meeting == 2:
            remainder = weight * _later_exits(sqrt(surviving), (reflected_before + reflected) / 2)
            break
        if meeting == 1:
            # For lamps Cycles guesses the remainder a meeting sooner, and averages it over the
            # angle round the rod in place of its width. That shows in fair hair.
            remainder_for_lamps = weight * surviving * _later_exits(surviving, reflected)
            remainder_for_lamps *= reflected * (2 / PI) / max(depth, _GRAZING_COSINE)

        heading = _unsquashed(rod, onward)
        chord = -2 * dot(position, heading) / max(dot(heading, heading), 1e-12)
        if not chord > 0:
            break
        crossed = attenuation(absorption * chord)
        position, back = position + heading * chord, -onward
        weight, surviving = weight * crossed, surviving * crossed
    return remainder, remainder_for_lamps


@noinline
def add_huang_hair(bsdf: Bsdf, closure: Closure) -> None:
    rod, point = _rod_of(bsdf, closure), bsdf.point[0]
    across = normalize(cross(rod.axis, bsdf.outgoing))
    half_width = max(length(_stretched(rod, across, rod.aspect_ratio)), _FLATTEST)
    offset = clamp(dot(bsdf.smooth_normal, across), -1.0, 1.0) / half_width
    if not is_on_curve(point):  # A mesh shows the mean over the rod's width.
        offset = 2 * shading_randoms(bsdf.seed, ShadingPurpose.HAIR_OFFSET, 1, 0).x - 1
    if abs(offset) > 1:  # The ray has met the round curve, but passes the rod inside it.
        bsdf.transparency += closure.weight
        return
    spacing = 2 / _WAYS if is_width_unseen(point) or not is_on_curve(point) else 0.0
    alpha, sampled, for_lamps = clamp(closure.roughness, LOWEST_ROUGHNESS, 1.0), BLACK, BLACK
    for way in range(_WAYS):
        remainders = _follow_way(bsdf, closure, rod, alpha, offset, way)
        sampled, for_lamps = sampled + remainders[0], for_lamps + remainders[1]
        offset += spacing if offset + spacing <= 1 else spacing - 2
    _add_remainder(bsdf, rod.axis, alpha, sampled, for_lamps)
