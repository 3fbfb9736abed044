"""Evaluating and sampling the mixture of a BSDF's lobes, for paths that start at the camera."""

from ...compiler import Vec3, inline, kernel, noinline, with_lane
from ..kinds import RayKind
from ..sampling.distributions import sample_cosine
from ..spectrum import BLACK, Spectrum
from ..vector_math import BELOW_ONE, PI, around, average, dot, normalize, reflect
from .hair.chiang import evaluate_chiang, sample_chiang
from .hair.fibre import takes_lamp_light
from .hair.simple import evaluate_simple_hair, sample_simple_hair
from .lobes import Bsdf, BsdfSample, BsdfValue, Lobe, LobeKind, failed_sample, is_hair
from .microfacet.scattering import (
    evaluate_reflector,
    evaluate_refractor,
    reflection_chance,
    refract,
    sample_microfacet,
)
from .models.diffuse import evaluate_oren_nayar
from .models.sheen import evaluate_cloth, sample_cloth
from .models.toon import evaluate_toon, sample_toon
from .normals import bump_shadowing, terminator_shading

SMALLEST_PDF = 1e-20


@inline
def evaluate_bsdf(bsdf: Bsdf, incoming: Vec3, kinds: int) -> BsdfValue:
    """The lobes that send rays of the given `RayKind`s, and the density of all of them.

    As in Cycles, the geometric normal is ignored here, so that a smooth-shaded mesh is lit past the
    horizon of each triangle. `sample_bsdf` does reject a direction on the wrong side of it.
    """
    return evaluate_lobes(bsdf, 0, bsdf.lobe_count, incoming, kinds, False)


@inline
def evaluate_lobes(
    bsdf: Bsdf, first: int, end: int, incoming: Vec3, kinds: int, is_sampled: bool
) -> BsdfValue:
    """`is_sampled` says that the BSDF chose the direction. Some hair is then brighter."""
    total, sharp, total_pdf = BLACK, BLACK, 0.0
    for index in range(first, end):
        lobe = bsdf.lobes[index]
        ray_kind: int = lobe.ray_kind
        if lobe.kind == LobeKind.LAMBERT:
            pdf = max(dot(lobe.normal, incoming), 0.0) * (1 / PI)
            value = lobe.weight * pdf
        elif lobe.kind == LobeKind.MICROFACET:
            if lobe.refracts:
                value, pdf = evaluate_refractor(lobe, incoming)
                if dot(lobe.normal, incoming) < 0:
                    ray_kind = RayKind.TRANSMISSION
            else:
                value, pdf = evaluate_reflector(lobe, incoming)
        elif lobe.kind == LobeKind.DELTA or lobe.kind == LobeKind.SUBSURFACE:
            continue
        else:
            value, pdf = _evaluate_other(bsdf, lobe, incoming, is_sampled)
        total_pdf += pdf * lobe.chance
        if ray_kind & kinds:
            if lobe.is_tilted:
                value *= bump_shadowing(bsdf, lobe, incoming)
            if bsdf.terminator_offset > 0:
                value *= terminator_shading(bsdf, lobe, incoming)
            total += value
            sharp += value * lobe.sharpness
    return BsdfValue(total, sharp, total_pdf / max(bsdf.total_chance, SMALLEST_PDF))


@noinline
def _evaluate_other(
    bsdf: Bsdf, lobe: Lobe, incoming: Vec3, is_sampled: bool
) -> tuple[Spectrum, float]:
    """The rarer kinds. They are kept out of line so that the loop over lobes stays small."""
    if lobe.kind == LobeKind.CHIANG or lobe.kind == LobeKind.HUANG:
        if lobe.kind == LobeKind.CHIANG:
            value, pdf = evaluate_chiang(lobe, incoming, is_sampled)
        else:
            value, pdf = evaluate_refractor(lobe, incoming)
        return value if is_sampled or takes_lamp_light(bsdf, incoming) else BLACK, pdf
    if lobe.kind == LobeKind.OREN_NAYAR:
        return evaluate_oren_nayar(lobe, incoming)
    if lobe.kind == LobeKind.SIMPLE_HAIR:
        return evaluate_simple_hair(lobe, incoming, is_sampled)
    if lobe.kind == LobeKind.SHEEN or lobe.kind == LobeKind.VELVET:
        return evaluate_cloth(lobe, incoming)
    return evaluate_toon(lobe, incoming)


@noinline
def _sample_other(lobe: Lobe, randoms: Vec3) -> Vec3:
    """Zero on failure."""
    if lobe.kind == LobeKind.CHIANG:
        return sample_chiang(lobe, randoms)
    if lobe.kind == LobeKind.HUANG:
        return sample_microfacet(lobe, randoms)[0]
    if lobe.kind == LobeKind.SIMPLE_HAIR:
        return sample_simple_hair(lobe, randoms)
    if lobe.kind == LobeKind.SHEEN or lobe.kind == LobeKind.VELVET:
        return sample_cloth(lobe, randoms)
    return sample_toon(lobe, randoms)


@inline
def pick_lobe(bsdf: Bsdf, u: float) -> tuple[int, float]:
    """A lobe's index, or `lobe_count` for transparency, and what is left of the random number."""
    remaining = u * bsdf.total_chance
    last = bsdf.lobe_count if average(bsdf.transparency) > 0 else bsdf.lobe_count - 1
    index = 0
    while index < last and remaining >= bsdf.lobes[index].chance:
        remaining -= bsdf.lobes[index].chance
        index += 1
    return index, remaining


@kernel
def sample_bsdf(bsdf: Bsdf, randoms: Vec3) -> BsdfSample:
    """x and y give the direction; z picks the lobe, then reflection or refraction."""
    if not bsdf.total_chance > 0:
        return failed_sample(bsdf)
    index, remaining = pick_lobe(bsdf, randoms.z)
    if index == bsdf.lobe_count:
        return _passing_through(bsdf, average(bsdf.transparency) / bsdf.total_chance)
    lobe = bsdf.lobes[index]
    is_refracted = False
    if lobe.kind <= LobeKind.OREN_NAYAR:
        direction = around(lobe.normal, sample_cosine(randoms))
    elif lobe.kind == LobeKind.MICROFACET:
        randoms = with_lane(randoms, 2, min(remaining / lobe.chance, BELOW_ONE))
        direction, is_refracted = sample_microfacet(lobe, randoms)
    elif lobe.kind == LobeKind.DELTA:
        return _sample_delta(bsdf, lobe, min(remaining / lobe.chance, BELOW_ONE))
    else:
        randoms = with_lane(randoms, 2, min(remaining / lobe.chance, BELOW_ONE))
        direction = _sample_other(lobe, randoms)

    ray_kind = RayKind.TRANSMISSION if is_refracted else lobe.ray_kind
    height = dot(direction, bsdf.geometric_normal)
    is_transmitted = height < 0 if is_hair(lobe) else ray_kind == RayKind.TRANSMISSION
    if not (height < 0 if is_transmitted else height > 0):
        return failed_sample(bsdf)
    is_plain = not lobe.is_tilted and bsdf.terminator_offset == 0
    if lobe.kind == LobeKind.LAMBERT and lobe.chance == bsdf.total_chance and is_plain:
        # For a lone Lambert lobe the value over the density is just its weight.
        weight, sharp, pdf = lobe.weight, BLACK, dot(direction, lobe.normal) * (1 / PI)
    else:
        value, sharp_value, pdf = evaluate_lobes(
            bsdf, 0, bsdf.lobe_count, direction, RayKind.ALL, True
        )
        weight, sharp = value * (1 / pdf), sharp_value * (1 / pdf)
    if not pdf > SMALLEST_PDF:
        return failed_sample(bsdf)
    is_diffuse = lobe.kind <= LobeKind.VELVET
    roughness = lobe.roughness if lobe.kind == LobeKind.MICROFACET else 1.0
    return BsdfSample(
        direction, weight, sharp, pdf, ray_kind, False, is_transmitted, False, is_diffuse, roughness
    )


@inline
def _passing_through(bsdf: Bsdf, chance: float) -> BsdfSample:
    weight = bsdf.transparency / chance
    return BsdfSample(
        -bsdf.outgoing, weight, BLACK, chance, bsdf.arriving_kind, True, True, True, False, 0.0
    )


@inline
def _sample_delta(bsdf: Bsdf, lobe: Lobe, u: float) -> BsdfSample:
    chance = lobe.chance / bsdf.total_chance
    if not lobe.refracts:
        return _delta(bsdf, lobe, False, chance)
    reflects = reflection_chance(lobe.weight, lobe.transmitted)
    is_refracted = u >= reflects
    return _delta(bsdf, lobe, is_refracted, chance * (1 - reflects if is_refracted else reflects))


@inline
def _delta(bsdf: Bsdf, lobe: Lobe, is_refracted: bool, chance: float) -> BsdfSample:
    weight, ray_kind = lobe.weight, lobe.ray_kind
    if is_refracted:
        weight, ray_kind = lobe.transmitted, RayKind.TRANSMISSION
        direction = refract(bsdf.outgoing, lobe.normal, lobe.eta)
        height = dot(direction, bsdf.geometric_normal)
        # A tilted normal can leave it on the near side. Mirroring it across keeps its energy.
        if height > 0:
            direction -= bsdf.geometric_normal * (2 * height)
    elif ray_kind == RayKind.TRANSMISSION:
        direction = -bsdf.outgoing
    else:
        direction = reflect(bsdf.outgoing, lobe.normal)
        if bsdf.terminator_offset > 0:
            weight *= terminator_shading(bsdf, lobe, direction)
    weight /= chance
    is_transmitted = ray_kind == RayKind.TRANSMISSION
    # Normalised, or rounding errors would grow over the many bounces inside a gem.
    direction = normalize(direction)
    return BsdfSample(
        direction, weight, weight, chance, ray_kind, True, is_transmitted, False, False, 0.0
    )


@kernel
def delta_glass_branches(bsdf: Bsdf) -> tuple[BsdfSample, BsdfSample]:
    """What a BSDF that `is_delta_glass` reflects and refracts. Either weight may be zero."""
    return _delta(bsdf, bsdf.lobes[0], False, 1.0), _delta(bsdf, bsdf.lobes[0], True, 1.0)


@noinline
def strongest_delta(bsdf: Bsdf) -> BsdfSample:
    """The delta or transparent direction with the greatest weight, or a failed sample."""
    best, most = failed_sample(bsdf), average(bsdf.transparency)
    if most > 0:
        best = _passing_through(bsdf, 1.0)
    for index in range(bsdf.lobe_count):
        lobe = bsdf.lobes[index]
        if lobe.kind != LobeKind.DELTA:
            continue
        is_refracted = lobe.refracts and average(lobe.transmitted) > average(lobe.weight)
        sample = _delta(bsdf, lobe, is_refracted, 1.0)
        if average(sample.weight) > most:
            best, most = sample, average(sample.weight)
    return best
