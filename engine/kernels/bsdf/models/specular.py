"""Setting up microfacet lobes: mirrors, metals, glossy layers and glass."""

from typing import NamedTuple

from ....compiler import Vec3, inline, kernel, maximum, minimum, noinline, sqrt
from ...closure import Closure, Distribution, MetalFresnel
from ...kinds import RayKind
from ...spectrum import BLACK, WHITE, Spectrum
from ...vector_math import (
    ZERO,
    clamp,
    cos_sin_turns,
    cross,
    dot,
    max_component,
    saturate3,
    smoothstep,
)
from ..dispersion import HIGHEST_IOR, LOWEST_IOR, ior_at, is_dispersive
from ..lobes import (
    SMALLEST_COSINE,
    Bsdf,
    FresnelKind,
    Lobe,
    LobeKind,
    ThinFilm,
    add_lobe,
    begin_lobe,
    set_frame,
    turn_to_far_side,
)
from ..microfacet.distributions import prepare_facets
from ..microfacet.fresnel import (
    EDGE_COSINE,
    conductor_reflectance,
    edge_dip_for,
    f82_mean,
    f82_reflectance,
    normal_reflectance,
    refracted_cosine,
)
from ..microfacet.scattering import reflectance, split_light
from ..tables import glass_albedo, layer_albedo, mirror_albedo

# A lobe is all sharp up to the first roughness, and all soft from the second. Photons make
# caustics through its sharp part.
SHARP_ROUGHNESS = 0.1
SOFT_ROUGHNESS = 0.25
DELTA_ROUGHNESS = 2e-10**0.25  # Cycles' limit, about 0.004.
MIN_THIN_FILM_NM = 0.1
UP = Vec3(0.0, 0.0, 1.0)


class Finish(NamedTuple):
    """The microscopic shape of a boundary, whatever the materials on its two sides."""

    normal: Vec3
    tangent: Vec3  # Zero if it is isotropic.
    roughness: float
    stretch: float  # The two widths are roughness² times this, and roughness² over it.
    distribution: Distribution


@inline
def isotropic_finish(normal: Vec3, roughness: float, distribution: Distribution) -> Finish:
    return Finish(normal, ZERO, clamp(roughness, 0.0, 1.0), 1.0, distribution)


@noinline
def _brushed_tangent(closure: Closure, normal: Vec3) -> Vec3:
    tangent = closure.tangent if dot(closure.tangent, closure.tangent) > 0 else cross(UP, normal)
    cosine, sine = cos_sin_turns(closure.anisotropic_rotation)
    return tangent * cosine + cross(normal, tangent) * sine


@inline
def brushed_finish(closure: Closure, normal: Vec3, stretch: float) -> Finish:
    tangent = ZERO if stretch == 1 else _brushed_tangent(closure, normal)
    return Finish(
        normal, tangent, clamp(closure.roughness, 0.0, 1.0), stretch, closure.distribution
    )


@inline
def principled_finish(closure: Closure, normal: Vec3) -> Finish:
    """The Principled and Metallic nodes' meaning of anisotropy."""
    stretch = 1 / sqrt(1 - 0.9 * min(closure.anisotropic, 1.0)) if closure.anisotropic > 0 else 1.0
    return brushed_finish(closure, normal, stretch)


@inline
def thin_film_of(closure: Closure, near_ior: float) -> ThinFilm:
    """`near_ior` is the ior on the outgoing side."""
    if not closure.thin_film_thickness > MIN_THIN_FILM_NM:
        return ThinFilm(0.0, 1.0)
    ior = clamp(closure.thin_film_ior, LOWEST_IOR, HIGHEST_IOR)
    return ThinFilm(closure.thin_film_thickness, ior / near_ior)


@inline
def _begin(bsdf: Bsdf, finish: Finish, weight: Spectrum, refracts: bool) -> tuple[Lobe, float]:
    """A lobe with no Fresnel factor yet, and its roughness once its widths are limited to 1."""
    lobe = begin_lobe(bsdf, LobeKind.DELTA, RayKind.GLOSSY, finish.normal, weight)
    lobe.refracts = refracts
    lobe.fresnel = FresnelKind.NONE
    lobe.sharpness = 1.0
    roughness = finish.roughness
    if roughness <= DELTA_ROUGHNESS:
        return lobe, 0.0
    lobe.kind = LobeKind.MICROFACET
    lobe.distribution = finish.distribution
    alpha = roughness * roughness
    lobe.alpha = Vec3(alpha, alpha, 1.0)
    if finish.stretch != 1:
        lobe.alpha = minimum(Vec3(alpha * finish.stretch, alpha / finish.stretch, 1.0), 1.0)
        roughness = sqrt(sqrt(lobe.alpha.x * lobe.alpha.y))
    lobe.roughness = roughness
    softness = (roughness - SHARP_ROUGHNESS) * (1 / (SOFT_ROUGHNESS - SHARP_ROUGHNESS))
    lobe.sharpness = 1 - smoothstep(softness)
    set_frame(bsdf, lobe, finish.tangent)
    prepare_facets(lobe)
    return lobe, roughness


@inline
def _add_reflector(bsdf: Bsdf, lobe: Lobe, albedo: Spectrum) -> None:
    if lobe.kind == LobeKind.DELTA:
        lobe.weight *= reflectance(lobe, lobe.cosine)
        albedo = lobe.weight
    add_lobe(bsdf, lobe, albedo)


@inline
def set_dielectric(lobe: Lobe, eta: float, tint: Spectrum, thin_film: ThinFilm) -> None:
    bare_f0 = normal_reflectance(eta)
    lobe.fresnel = FresnelKind.DIELECTRIC
    lobe.eta = eta
    lobe.f0 = saturate3(tint * bare_f0)
    lobe.fresnel_scale = 1 / max(1 - bare_f0, 1e-6)
    lobe.thin_film = thin_film


@inline
def _multiple_scattering(albedo: float, mean_albedo: float, colour: Spectrum) -> Spectrum:
    """The factor that restores light that bounces between facets, tinted by `colour` each time.

    It scales the single bounce (Turquin 2019), with the tint of Kulla and Conty 2017.
    """
    return 1 + colour * (mean_albedo * (1 - albedo)) / ((1 - colour * (1 - mean_albedo)) * albedo)


@kernel
def add_mirror(
    bsdf: Bsdf, finish: Finish, weight: Spectrum, colour: Spectrum, transmits: bool
) -> None:
    """`weight` already includes `colour`. It is needed apart to tint multiple scattering."""
    lobe, roughness = _begin(bsdf, finish, weight, False)
    if roughness > 0 and finish.distribution == Distribution.MULTI_GGX:
        albedo, mean_albedo, _ = mirror_albedo(roughness, lobe.cosine)
        lobe.weight *= _multiple_scattering(albedo, mean_albedo, saturate3(colour))
    if transmits:
        turn_to_far_side(lobe)
    add_lobe(bsdf, lobe, weight)


@noinline
def add_metal(
    bsdf: Bsdf, closure: Closure, finish: Finish, weight: Spectrum, fresnel_type: int
) -> None:
    lobe, roughness = _begin(bsdf, finish, weight, False)
    lobe.thin_film = thin_film_of(closure, 1.0)
    if fresnel_type == MetalFresnel.F82:
        lobe.fresnel = FresnelKind.F82
        lobe.f0 = saturate3(closure.color)
        edge = f82_reflectance(EDGE_COSINE, lobe.f0, BLACK) * saturate3(closure.specular_tint)
    else:
        lobe.fresnel = FresnelKind.CONDUCTOR
        lobe.conductor_ior = minimum(maximum(closure.conductor_ior, LOWEST_IOR), 1e3)
        lobe.extinction = minimum(maximum(closure.extinction, 0.0), 1e3)
        lobe.f0 = conductor_reflectance(1.0, lobe.conductor_ior, lobe.extinction)
        edge = conductor_reflectance(EDGE_COSINE, lobe.conductor_ior, lobe.extinction)
    lobe.edge_dip = edge_dip_for(lobe.f0, edge)
    albedo, mean_albedo, whitening = mirror_albedo(roughness, lobe.cosine)
    if finish.distribution == Distribution.MULTI_GGX:
        lobe.weight *= _multiple_scattering(albedo, mean_albedo, f82_mean(lobe.f0, lobe.edge_dip))
    # Even a black metal shines at its edges or under a thin film, so it must be sampled.
    _add_reflector(bsdf, lobe, weight * (lobe.f0 + (1 - lobe.f0) * max(whitening, 0.01)))


@inline
def add_layer(
    bsdf: Bsdf, finish: Finish, weight: Spectrum, eta: float, tint: Spectrum, thin_film: ThinFilm
) -> float:
    """A clear layer's reflection. Returns the share of light that the layers below lose."""
    lobe, roughness = _begin(bsdf, finish, weight, False)
    set_dielectric(lobe, eta, tint, thin_film)
    cell = layer_albedo(eta, roughness, lobe.cosine)
    albedo, mean_albedo, whitening, mean_whitening = cell.x, cell.y, cell.z, cell.w
    reflected = lobe.f0 + (1 - lobe.f0) * whitening
    if thin_film.thickness_nm > 0:
        reflected = reflectance(lobe, lobe.cosine)
    if finish.distribution == Distribution.MULTI_GGX:
        if eta < 1:  # The table is for 1 / eta; reciprocity relates the two means.
            mean_whitening = 1 - (1 - mean_whitening) * eta * eta
        gain = _multiple_scattering(albedo, mean_albedo, lobe.f0 + (1 - lobe.f0) * mean_whitening)
        lobe.weight *= gain
        reflected *= gain * albedo
    _add_reflector(bsdf, lobe, weight * maximum(reflected, 1e-4))
    return max_component(reflected)


@inline
def _begin_boundary(
    bsdf: Bsdf, closure: Closure, normal: Vec3, weight: Spectrum
) -> tuple[Lobe, float]:
    """A refracting lobe between the closure's medium and the one outside it."""
    ior = ior_at(closure, bsdf.wavelength_nm)
    bsdf.interior_ior = ior
    bsdf.is_dispersive |= is_dispersive(closure)
    eta = bsdf.outside_ior / ior if bsdf.is_backfacing else ior / bsdf.outside_ior
    # Between equal iors no facet bends a ray.
    finish = isotropic_finish(
        normal, closure.roughness if abs(eta - 1) >= 1e-4 else 0.0, closure.distribution
    )
    lobe, roughness = _begin(bsdf, finish, weight, True)
    lobe.eta = eta
    return lobe, roughness


@inline
def _add_refractor(bsdf: Bsdf, lobe: Lobe, albedo: Spectrum) -> None:
    if lobe.kind == LobeKind.DELTA:
        lobe.weight, lobe.transmitted = split_light(lobe, lobe.cosine)
        albedo = lobe.weight + lobe.transmitted
    add_lobe(bsdf, lobe, albedo)


@noinline
def add_refraction(bsdf: Bsdf, closure: Closure, normal: Vec3, weight: Spectrum) -> None:
    """Refracts all that it can, and reflects nothing."""
    lobe, _ = _begin_boundary(bsdf, closure, normal, BLACK)
    lobe.transmitted = weight
    _add_refractor(bsdf, lobe, weight)


@noinline
def add_glass(
    bsdf: Bsdf,
    closure: Closure,
    normal: Vec3,
    weight: Spectrum,
    specular_tint: Spectrum,
    reflected: Spectrum,
    refracted: Spectrum,
) -> None:
    """`specular_tint` tints the Fresnel factor. The last two tint each side's share of light."""
    lobe, roughness = _begin_boundary(bsdf, closure, normal, weight * reflected)
    near_ior = bsdf.interior_ior if bsdf.is_backfacing else bsdf.outside_ior
    set_dielectric(lobe, lobe.eta, specular_tint, thin_film_of(closure, near_ior))
    lobe.transmitted = weight * refracted
    estimate = BLACK
    if roughness > 0:
        flat = reflectance(lobe, lobe.cosine)
        # Tilted facets reflect and refract even where a flat face would not.
        estimate = lobe.transmitted + (lobe.weight - lobe.transmitted) * (0.01 + 0.98 * flat)
        if closure.distribution == Distribution.MULTI_GGX:
            albedo, mean_albedo = glass_albedo(lobe.eta, roughness, lobe.cosine)
            gain = _multiple_scattering(albedo, mean_albedo, saturate3(refracted))
            lobe.weight *= gain
            lobe.transmitted *= gain
    _add_refractor(bsdf, lobe, estimate)


@noinline
def add_pane(bsdf: Bsdf, closure: Closure, normal: Vec3, weight: Spectrum) -> None:
    """A thin glass sheet, with all the bounces between its faces (Andersson et al. 2024)."""
    ior = ior_at(closure, 0.0)
    tint = maximum(closure.specular_tint, 0.0)
    cosine = max(dot(normal, bsdf.outgoing), SMALLEST_COSINE)
    inner_cosine = max(refracted_cosine(cosine, ior), SMALLEST_COSINE)
    face = bsdf.lobes[bsdf.lobe_count]  # A free lobe, used only to find Fresnel factors.
    set_dielectric(face, ior, tint, thin_film_of(closure, 1.0))
    front = reflectance(face, cosine)
    set_dielectric(face, 1 / ior, tint, thin_film_of(closure, ior))
    back = reflectance(face, inner_cosine)
    crossing = saturate3(closure.color) ** (1 / inner_cosine)
    through = crossing * (1 - front) * (1 - back) / maximum(1 - (back * crossing) ** 2, 1e-6)

    finish = isotropic_finish(normal, closure.roughness, Distribution.MULTI_GGX)
    add_mirror(bsdf, finish, weight * (front + through * back * crossing), tint, False)
    # Two rough refractions blur about as much as this one reflection (Kulla and Conty 2017).
    blur = sqrt(max(3.4 * (ior - 1) * (ior - 0.5) ** 2 / ior**3, 0.0))
    if closure.follows_cycles_5_3 == 0:  # Earlier Cycles scales alpha by it, not the roughness.
        blur = sqrt(blur)
    finish = isotropic_finish(normal, blur * finish.roughness, Distribution.MULTI_GGX)
    if finish.roughness <= DELTA_ROUGHNESS and not bsdf.arriving_kind & RayKind.CAMERA:
        bsdf.transparency += weight * through  # It bends nothing, so shadow rays may pass too.
    else:
        add_mirror(bsdf, finish, weight * through, WHITE, True)
