"""Cloth: microfibre sheen (Zeltner et al. 2022) and velvet (Ashikhmin et al. 2000)."""

from ....compiler import Vec3, exp, noinline
from ...kinds import RayKind
from ...sampling.distributions import sample_cosine
from ...spectrum import BLACK, Spectrum
from ...vector_math import PI, TAU, ZERO, clamp, cos_sin_turns, dot, normalize, safe_sqrt
from ..lobes import Bsdf, Lobe, LobeKind, add_lobe, begin_lobe, set_frame, to_local, to_world
from ..tables import sheen_fit


@noinline
def add_sheen(bsdf: Bsdf, normal: Vec3, weight: Spectrum, roughness: float) -> float:
    """Returns the fraction of light that white fibres would reflect."""
    lobe = begin_lobe(bsdf, LobeKind.SHEEN, RayKind.DIFFUSE, normal, weight)
    set_frame(bsdf, lobe, bsdf.outgoing)
    lobe.scale, lobe.shear, albedo = sheen_fit(roughness, lobe.cosine)
    lobe.weight *= albedo
    add_lobe(bsdf, lobe, lobe.weight)
    return albedo


@noinline
def add_velvet(bsdf: Bsdf, normal: Vec3, weight: Spectrum, roughness: float) -> None:
    lobe = begin_lobe(bsdf, LobeKind.VELVET, RayKind.DIFFUSE, normal, weight)
    set_frame(bsdf, lobe, ZERO)
    lobe.roughness = clamp(roughness, 0.01, 1.0)
    if dot(normal, bsdf.outgoing) > 0:
        add_lobe(bsdf, lobe, weight)


@noinline
def evaluate_cloth(lobe: Lobe, world_incoming: Vec3) -> tuple[Spectrum, float]:
    incoming, outgoing = to_local(lobe, world_incoming), lobe.outgoing
    if incoming.z <= 0:
        return BLACK, 0.0
    if lobe.kind == LobeKind.SHEEN:
        scale = lobe.scale  # The lobe is a linearly transformed cosine, which this undoes.
        straight = incoming * Vec3(scale, scale, 1.0) + Vec3(lobe.shear * incoming.z, 0.0, 0.0)
        pdf = incoming.z * (scale / dot(straight, straight)) ** 2 / PI
        return lobe.weight * pdf, pdf
    facet = normalize(incoming + outgoing)
    sine_squared, spread = max(facet.x**2 + facet.y**2, 1e-6), lobe.roughness**2
    density = exp(-(facet.z**2) / (sine_squared * spread)) / (PI * spread * sine_squared**2)
    unhidden = min(2 * facet.z * min(incoming.z, outgoing.z) / abs(dot(facet, outgoing)), 1.0)
    return lobe.weight * (0.25 * density * unhidden / outgoing.z), 1 / TAU


@noinline
def sample_cloth(lobe: Lobe, randoms: Vec3) -> Vec3:
    if lobe.kind == LobeKind.SHEEN:
        v = sample_cosine(randoms)
        return to_world(lobe, normalize(Vec3(v.x - lobe.shear * v.z, v.y, lobe.scale * v.z)))
    cosine, sine = cos_sin_turns(randoms.y)
    radius = safe_sqrt(randoms.x * (2 - randoms.x))
    return to_world(lobe, Vec3(radius * cosine, radius * sine, 1 - randoms.x))
