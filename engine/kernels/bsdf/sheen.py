"""Cloth: the microfibre sheen of Zeltner, Burley and Chiang 2022, and Ashikhmin's velvet."""

from ..backend import Vec3, exp, inline, outline, sqrt
from ..kinds import RayKind
from ..vector_math import PI, TAU, ZERO, clamp, cos_sin_turns, dot, normalize, safe_sqrt
from .diffuse import sample_cosine
from .lobes import Bsdf, Lobe, LobeKind, add_lobe, begin_lobe, set_frame, to_local, to_world


@inline
def _fibre_fit(cosine: float, roughness: float) -> tuple[float, float, float]:
    """The scale and the shear of the transformed cosine, and its albedo, as MaterialX fits them."""
    c, r = min(cosine, 1.0), roughness
    scale = (2.58126 * c + 0.813703 * r) * r / (1 + 0.310327 * c * c + 2.60994 * c * r)
    shear = sqrt(1 - c) * (r - 1) * r**3
    shear /= 0.0000254053 + 1.71228 * c - 1.71506 * c * r + 1.34174 * r * r
    width = r * (0.0206607 + 1.58491 * r) / (0.0379424 + r * (1.32227 + r))
    centre = r * (-0.193854 + r * (-1.14885 + r * (1.7932 - 0.95943 * r * r))) / (0.046391 + r)
    floor = r * (0.000654023 + (-0.0207818 + 0.119681 * r) * r) / (1.26264 + r * (r - 1.92021))
    albedo = exp(-0.5 * ((c - centre) / width) ** 2) / (width * sqrt(TAU)) + floor
    return scale, shear, clamp(albedo, 0.0, 1.0)


@outline
def add_sheen(bsdf: Bsdf, normal: Vec3, weight: Vec3, roughness: float) -> float:
    """Returns the fraction of light that white fibres would reflect."""
    lobe = begin_lobe(bsdf, LobeKind.SHEEN, RayKind.DIFFUSE, normal, weight)
    set_frame(bsdf, lobe, bsdf.outgoing)
    lobe.roughness, lobe.shear, albedo = _fibre_fit(lobe.outgoing.z, clamp(roughness, 0.01, 1.0))
    lobe.weight *= albedo
    add_lobe(bsdf, lobe, lobe.weight)
    return albedo


@outline
def add_velvet(bsdf: Bsdf, normal: Vec3, weight: Vec3, roughness: float) -> None:
    lobe = begin_lobe(bsdf, LobeKind.VELVET, RayKind.DIFFUSE, normal, weight)
    set_frame(bsdf, lobe, ZERO)
    lobe.roughness = clamp(roughness, 0.01, 1.0)
    if dot(normal, bsdf.outgoing) > 0:
        add_lobe(bsdf, lobe, weight)


@outline
def evaluate_cloth(lobe: Lobe, world_incoming: Vec3) -> tuple[Vec3, float]:
    incoming, outgoing = to_local(lobe, world_incoming), lobe.outgoing
    if incoming.z <= 0:
        return ZERO, 0.0
    if lobe.kind == LobeKind.SHEEN:
        scale = lobe.roughness
        straight = incoming * Vec3(scale, scale, 1.0) + Vec3(lobe.shear * incoming.z, 0.0, 0.0)
        pdf = incoming.z * (scale / dot(straight, straight)) ** 2 / PI
        return lobe.weight * pdf, pdf
    facet = normalize(incoming + outgoing)
    sine_squared, spread = max(facet.x**2 + facet.y**2, 1e-6), lobe.roughness**2
    density = exp(-(facet.z**2) / (sine_squared * spread)) / (PI * spread * sine_squared**2)
    unhidden = min(2 * facet.z * min(incoming.z, outgoing.z) / abs(dot(facet, outgoing)), 1.0)
    return lobe.weight * (0.25 * density * unhidden / outgoing.z), 1 / TAU


@outline
def sample_cloth(lobe: Lobe, randoms: Vec3) -> Vec3:
    if lobe.kind == LobeKind.SHEEN:
        v = sample_cosine(randoms)
        return to_world(lobe, normalize(Vec3(v.x - lobe.shear * v.z, v.y, lobe.roughness * v.z)))
    cosine, sine = cos_sin_turns(randoms.y)
    radius = safe_sqrt(randoms.x * (2 - randoms.x))
    return to_world(lobe, Vec3(radius * cosine, radius * sine, 1 - randoms.x))
