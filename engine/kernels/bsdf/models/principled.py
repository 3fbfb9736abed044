"""The Principled BSDF: a stack of layers, each lit by what those above it let through."""

from ....compiler import Vec3, any_lane, inline, maximum, noinline, sqrt
from ...closure import Closure, Distribution, MetalFresnel, SubsurfaceMethod
from ...spectrum import WHITE, Spectrum
from ...vector_math import clamp, dot, lerp3, max_component, normalize, saturate3
from ..dispersion import HIGHEST_IOR, LOWEST_IOR
from ..lobes import NEGLIGIBLE, SMALLEST_COSINE, Bsdf, ThinFilm
from ..microfacet.fresnel import normal_reflectance, refracted_cosine
from ..normals import shading_normal, specular_normal
from .diffuse import add_diffuse
from .sheen import add_sheen
from .specular import (
    add_glass,
    add_layer,
    add_metal,
    add_pane,
    isotropic_finish,
    principled_finish,
    thin_film_of,
)
from .subsurface import add_subsurface


@inline
def opacity_of(closure: Closure) -> float:
    return clamp(closure.alpha, 0.0, 1.0)


@inline
def has_sheen_or_coat(closure: Closure) -> bool:
    return (closure.sheen_weight > NEGLIGIBLE) | (closure.coat_weight > NEGLIGIBLE)


@noinline
def add_sheen_and_coat(bsdf: Bsdf, closure: Closure, weight: Spectrum) -> Spectrum:
    """Adds the sheen and the coat, and returns the weight that is left beneath them."""
    coat_normal, coat = shading_normal(bsdf, closure.coat_normal), max(closure.coat_weight, 0.0)
    if closure.sheen_weight > NEGLIGIBLE:
        normal = shading_normal(bsdf, closure.normal)
        if coat > 0:
            normal = normalize(lerp3(normal, coat_normal, min(coat, 1.0)))
        tint = maximum(closure.sheen_tint, 0.0) * closure.sheen_weight
        albedo = add_sheen(bsdf, normal, weight * tint, closure.sheen_roughness)
        weight *= max(1 - albedo * max_component(tint), 0.0)
    if coat > NEGLIGIBLE:
        normal, ior = specular_normal(bsdf, coat_normal), clamp(closure.coat_ior, 1.0, HIGHEST_IOR)
        finish = isotropic_finish(normal, closure.coat_roughness, Distribution.MULTI_GGX)
        albedo = add_layer(bsdf, finish, weight * coat, ior, WHITE, ThinFilm(0.0, 1.0))
        weight *= max(1 - albedo * coat, 0.0)
        if any_lane(closure.coat_tint != 1):  # The tint is given for normal incidence.
            cosine = max(refracted_cosine(dot(normal, bsdf.outgoing), ior), SMALLEST_COSINE)
            tint = maximum(closure.coat_tint, 0.0) ** (1 / cosine)
            weight *= maximum(lerp3(WHITE, tint, coat), 0.0)
    return weight


@inline
def _specular_ior(closure: Closure) -> float:
    """The ior whose reflectance is that of the IOR socket, times twice the specular level."""
    ior = clamp(closure.ior, LOWEST_IOR, HIGHEST_IOR)
    if closure.specular_ior_level == 0.5:
        return ior
    root = sqrt(clamp(2 * closure.specular_ior_level * normal_reflectance(ior), 0.0, 0.99))
    return (1 + root) / (1 - root) if ior >= 1 else (1 - root) / (1 + root)


@noinline
def _add_thin_subsurface(bsdf: Bsdf, closure: Closure, normal: Vec3, weight: Spectrum) -> None:
    colour, roughness = saturate3(closure.color), closure.diffuse_roughness
    forward = clamp(0.5 + 0.5 * closure.subsurface_anisotropy, 0.0, 1.0)
    add_diffuse(bsdf, closure, normal, weight * colour * (1 - forward), roughness, False)
    add_diffuse(bsdf, closure, normal, weight * colour * forward, roughness, True)


@noinline
def add_principled(bsdf: Bsdf, closure: Closure) -> None:
    opacity = opacity_of(closure)
    bsdf.transparency += closure.weight * (1 - opacity)
    weight = Spectrum(closure.weight * opacity)
    if has_sheen_or_coat(closure):
        weight = add_sheen_and_coat(bsdf, closure, weight)
    bsdf.emission += closure.emission_color * closure.emission_strength * weight

    normal = shading_normal(bsdf, closure.normal)
    finish = principled_finish(closure, specular_normal(bsdf, normal))
    tint = maximum(closure.specular_tint, 0.0)
    if closure.metallic > NEGLIGIBLE:
        add_metal(bsdf, closure, finish, weight * min(closure.metallic, 1.0), MetalFresnel.F82)
        if closure.metallic >= 1:
            return
        weight *= 1 - closure.metallic
    if closure.transmission_weight > NEGLIGIBLE:
        clear = weight * min(closure.transmission_weight, 1.0)
        if closure.thin_wall != 0:
            add_pane(bsdf, closure, finish.normal, clear)
        else:  # Each face takes the square root, so a ray through both takes the colour once.
            add_glass(
                bsdf, closure, finish.normal, clear, tint, WHITE, sqrt(saturate3(closure.color))
            )
        if closure.transmission_weight >= 1:
            return
        weight -= clear

    ior, thin_film = _specular_ior(closure), thin_film_of(closure, 1.0)
    if ior != 1 or thin_film.thickness_nm > 0:
        weight *= max(1 - add_layer(bsdf, finish, weight, ior, tint, thin_film), 0.0)
    if closure.subsurface_weight > NEGLIGIBLE:
        scattered = weight * min(closure.subsurface_weight, 1.0)
        if closure.thin_wall != 0:
            _add_thin_subsurface(bsdf, closure, normal, scattered)
        else:
            if closure.subsurface_method == SubsurfaceMethod.RANDOM_WALK_SKIN:
                ior = closure.subsurface_ior
            add_subsurface(bsdf, closure, finish.normal, scattered, ior, closure.roughness**2)
        weight -= scattered
    colour = maximum(closure.color, 0.0)
    add_diffuse(bsdf, closure, normal, weight * colour, closure.diffuse_roughness, False)
