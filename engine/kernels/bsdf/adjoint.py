"""Scattering photons, so that they light a scene exactly as camera paths find it lit.

The camera's BSDF is not symmetric: it has no η² factor, it uses shading normals (Veach 1997,
chapter 5), and its layering and energy compensation depend on the viewer's direction. So a photon
picks a direction as a camera path would, and is weighed by the BSDF as seen from that direction.
"""

from ...compiler import Vec3, inline, kernel, local, maximum, noinline, with_lane
from ..geometry.tables import is_on_curve
from ..kinds import RayKind
from ..sampling.distributions import sample_cosine
from ..spectrum import BLACK, Spectrum
from ..vector_math import BELOW_ONE, PI, around, average, dot, max_component
from .build import build_lobes
from .hair.fibre import adjoint_factor
from .lobes import (
    NEGLIGIBLE,
    SMALLEST_COSINE,
    Bsdf,
    BsdfSample,
    Lobe,
    LobeKind,
    clear_lobes,
    count_lobe,
    failed_sample,
)
from .scatter import SMALLEST_PDF, evaluate_bsdf, pick_lobe, sample_bsdf

# A camera may see a tilted lobe from below the lobe's own horizon, where sampling it never goes.
# Hair on a mesh is as lopsided. So this share of photons ignores the lobes, and is
# cosine-distributed about the geometric normal.
DEFENSIVE_CHANCE = 0.25
# Where light grazes a tilted normal the weight has no bound. Clamping it here loses very little.
LARGEST_WEIGHT = 100.0


@kernel
def keep_sharp_lobes(bsdf: Bsdf) -> None:
    """Scale each lobe by its sharpness, which leaves what makes caustics. Transparency stays."""
    bsdf.is_sharp_part = True
    if not bsdf.has_soft_part:
        return
    count = bsdf.lobe_count
    clear_lobes(bsdf)
    for index in range(count):
        if bsdf.lobes[index].sharpness * bsdf.lobes[index].chance > NEGLIGIBLE:
            if index != bsdf.lobe_count:
                bsdf.lobes[bsdf.lobe_count] = bsdf.lobes[index]
            lobe = bsdf.lobes[bsdf.lobe_count]
            lobe.weight *= lobe.sharpness
            if lobe.refracts:
                lobe.transmitted *= lobe.sharpness
            lobe.chance *= lobe.sharpness
            lobe.sharpness = 1.0
            count_lobe(bsdf, lobe)
    bsdf.total_chance += average(bsdf.transparency)


@inline
def _build_reverse(reverse: Bsdf, bsdf: Bsdf, direction: Vec3, is_transmitted: bool) -> None:
    """The same surface, as a camera path that comes back along `direction` would find it."""
    sign = -1.0 if is_transmitted else 1.0
    reverse.outgoing = direction
    reverse.smooth_normal = bsdf.smooth_normal * sign
    reverse.geometric_normal = bsdf.geometric_normal * sign
    reverse.side = sign
    reverse.terminator_offset = bsdf.terminator_offset
    reverse.arriving_kind = bsdf.arriving_kind
    reverse.is_backfacing = bsdf.is_backfacing != is_transmitted
    reverse.closures, reverse.point = bsdf.closures, bsdf.point
    reverse.seed = bsdf.seed
    reverse.wavelength_nm = bsdf.wavelength_nm
    reverse.outside_ior = bsdf.outside_ior
    build_lobes(reverse)


@inline
def _cosine_ratio(normal: Vec3, leaving: Vec3, arriving: Vec3) -> float:
    return abs(dot(normal, leaving)) / max(abs(dot(normal, arriving)), SMALLEST_COSINE)


@inline
def _reweighed(sample: BsdfSample, weight: Spectrum, sharp: Spectrum, pdf: float) -> BsdfSample:
    limit = LARGEST_WEIGHT / max(max_component(weight), LARGEST_WEIGHT)
    return BsdfSample(
        sample.direction,
        weight * limit,
        sharp * limit,
        pdf,
        sample.ray_kind,
        sample.is_delta,
        sample.is_transmitted,
        sample.is_transparent,
        sample.is_diffuse,
        sample.roughness,
    )


@inline
def _refracted_weight(bsdf: Bsdf, eta: float) -> Spectrum:
    total = BLACK
    for index in range(bsdf.lobe_count):
        lobe = bsdf.lobes[index]
        if lobe.kind == LobeKind.DELTA and lobe.refracts and abs(lobe.eta - eta) < 1e-5 * eta:
            total += lobe.transmitted
    return total


@noinline
def _layering_ratio(bsdf: Bsdf, eta: float, direction: Vec3) -> Spectrum:
    """What a coat or a thin film transmits from the far side, over what it does from this one."""
    reverse = local(Bsdf)
    _build_reverse(reverse, bsdf, direction, True)
    return _refracted_weight(reverse, 1 / eta) / maximum(_refracted_weight(bsdf, eta), 1e-30)


@inline
def _delta_factor(bsdf: Bsdf, lobe: Lobe, sample: BsdfSample) -> Spectrum:
    """Turns a delta lobe's weight for radiance into its weight for flux."""
    factor = Spectrum(_cosine_ratio(bsdf.geometric_normal, sample.direction, bsdf.outgoing))
    if lobe.refracts and sample.is_transmitted:
        # Camera paths keep their radiance across the boundary, so photons must take the η².
        factor *= _cosine_ratio(lobe.normal, bsdf.outgoing, sample.direction) / lobe.eta**2
        closure = bsdf.closures[0]
        is_layered = closure.coat_weight + closure.sheen_weight + closure.thin_film_thickness > 0
        if is_layered or len(bsdf.closures) > 1:
            factor *= _layering_ratio(bsdf, lobe.eta, sample.direction)
    return factor


@inline
def _defensive_sample(bsdf: Bsdf, randoms: Vec3, is_transmitted: bool) -> BsdfSample:
    direction = around(bsdf.geometric_normal, sample_cosine(randoms))
    if is_transmitted:
        direction = -direction
    pdf = evaluate_bsdf(bsdf, direction, 0).pdf
    ray_kind = RayKind.TRANSMISSION if is_transmitted else RayKind.DIFFUSE
    return BsdfSample(
        direction, BLACK, BLACK, pdf, ray_kind, False, is_transmitted, False, True, 1.0
    )


@noinline
def _weigh_non_delta(bsdf: Bsdf, sample: BsdfSample, pdf: float) -> BsdfSample:
    reverse = local(Bsdf)
    _build_reverse(reverse, bsdf, sample.direction, sample.is_transmitted)
    value, sharp, _ = evaluate_bsdf(reverse, bsdf.outgoing, RayKind.ALL)
    scale = _cosine_ratio(bsdf.geometric_normal, sample.direction, bsdf.outgoing) / pdf
    return _reweighed(sample, (sharp if bsdf.is_sharp_part else value) * scale, sharp * scale, pdf)


@noinline
def _sample_fibre(bsdf: Bsdf, randoms: Vec3) -> BsdfSample:
    """Light leaves a fibre as a whole, so the adjoint of the one point that it hit is no use."""
    sample = sample_bsdf(bsdf, randoms)
    if sample.is_delta or sample.pdf == 0:
        return sample
    factor = adjoint_factor(bsdf.lobes[pick_lobe(bsdf, randoms.z)[0]], sample.direction)
    return _reweighed(sample, sample.weight * factor, sample.sharp * factor, sample.pdf)


@kernel
def sample_bsdf_adjoint(bsdf: Bsdf, randoms: Vec3) -> BsdfSample:
    """`sample_bsdf` for a photon: `outgoing` points to the light, and the weight scales flux.

    The closures that the BSDF was built from must still be in place.
    """
    if bsdf.has_hair and is_on_curve(bsdf.point[0]):
        return _sample_fibre(bsdf, randoms)
    is_tilted = bsdf.has_soft_part and dot(bsdf.normal, bsdf.geometric_normal) < 0.9999
    defensive = DEFENSIVE_CHANCE if is_tilted or bsdf.has_hair else 0.0
    sides = 2 if bsdf.has_non_delta_transmission else 1
    if randoms.z < defensive:
        sample = _defensive_sample(bsdf, randoms, randoms.z * sides >= defensive)
    else:
        randoms = with_lane(randoms, 2, min((randoms.z - defensive) / (1 - defensive), BELOW_ONE))
        sample = sample_bsdf(bsdf, randoms)
        if sample.pdf == 0:
            return sample
    pdf = sample.pdf * (1 - defensive)
    if sample.is_delta:
        factor = Spectrum(1 / (1 - defensive))
        if not sample.is_transparent:
            factor *= _delta_factor(bsdf, bsdf.lobes[pick_lobe(bsdf, randoms.z)[0]], sample)
        return _reweighed(sample, sample.weight * factor, sample.sharp * factor, pdf)
    pdf += defensive * abs(dot(sample.direction, bsdf.geometric_normal)) / (PI * sides)
    return _weigh_non_delta(bsdf, sample, pdf) if pdf > SMALLEST_PDF else failed_sample(bsdf)
