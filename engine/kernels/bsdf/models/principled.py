"""The Principled BSDF: a stack of layers, each lit by what those above it let through."""

from ....compiler import Vec3, any_lane, inline, maximum, noinline, sqrt
from ...closure import Closure, Distribution, MetalFresnel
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
    film_of,
    isotropic_finish,
    principled_finish,
)


@inline
def opacity_of(shader: Closure) -> float:
    return clamp(shader.alpha, 0.0, 1.0)


@inline
def has_covers(shader: Closure) -> bool:
    return (shader.sheen_weight > NEGLIGIBLE) | (shader.coat_weight > NEGLIGIBLE)


@noinline
def add_covers(bsdf: Bsdf, shader: Closure, weight: Spectrum) -> Spectrum:
    """Adds the sheen and the coat, and returns the weight that is left beneath them."""
    coat_normal, coat = shading_normal(bsdf, shader.coat_normal), max(shader.coat_weight, 0.0)
    if shader.sheen_weight > NEGLIGIBLE:
        normal = shading_normal(bsdf, shader.normal)
        if coat > 0:
            normal = normalize(lerp3(normal, coat_normal, min(coat, 1.0)))
        tint = maximum(shader.sheen_tint, 0.0) * shader.sheen_weight
        albedo = add_sheen(bsdf, normal, weight * tint, shader.sheen_roughness)
        weight *= max(1 - albedo * max_component(tint), 0.0)
    if coat > NEGLIGIBLE:
        normal, ior = specular_normal(bsdf, coat_normal), clamp(shader.coat_ior, 1.0, HIGHEST_IOR)
        finish = isotropic_finish(normal, shader.coat_roughness, Distribution.MULTI_GGX)
        albedo = add_layer(bsdf, finish, weight * coat, ior, WHITE, ThinFilm(0.0, 1.0))
        weight *= max(1 - albedo * coat, 0.0)
        if any_lane(shader.coat_tint != 1):  # The tint is that of the shortest way through.
            cosine = max(refracted_cosine(dot(normal, bsdf.outgoing), ior), SMALLEST_COSINE)
            tint = maximum(shader.coat_tint, 0.0) ** (1 / cosine)
            weight *= maximum(lerp3(WHITE, tint, coat), 0.0)
    return weight


@inline
def _specular_ior(shader: Closure) -> float:
    """The index whose reflectance is the IOR's times twice the specular level."""
    ior = clamp(shader.ior, LOWEST_IOR, HIGHEST_IOR)
    if shader.specular_ior_level == 0.5:
        return ior
    root = sqrt(clamp(2 * shader.specular_ior_level * normal_reflectance(ior), 0.0, 0.99))
    return (1 + root) / (1 - root) if ior >= 1 else (1 - root) / (1 + root)


@noinline
def _add_thin_subsurface(bsdf: Bsdf, shader: Closure, normal: Vec3, weight: Spectrum) -> None:
    colour, roughness = saturate3(shader.color), shader.diffuse_roughness
    forward = clamp(0.5 + 0.5 * shader.subsurface_anisotropy, 0.0, 1.0)
    add_diffuse(bsdf, normal, weight * colour * (1 - forward), colour, roughness, False)
    add_diffuse(bsdf, normal, weight * colour * forward, colour, roughness, True)


@noinline
def add_principled(bsdf: Bsdf, shader: Closure) -> None:
    opacity = opacity_of(shader)
    bsdf.transparency += shader.weight * (1 - opacity)
    weight = Spectrum(shader.weight * opacity)
    if has_covers(shader):
        weight = add_covers(bsdf, shader, weight)
    bsdf.emission += shader.emission_color * shader.emission_strength * weight

    normal = shading_normal(bsdf, shader.normal)
    finish = principled_finish(shader, specular_normal(bsdf, normal))
    tint = maximum(shader.specular_tint, 0.0)
    if shader.metallic > NEGLIGIBLE:
        add_metal(bsdf, shader, finish, weight * min(shader.metallic, 1.0), MetalFresnel.F82)
        if shader.metallic >= 1:
            return
        weight *= 1 - shader.metallic
    if shader.transmission_weight > NEGLIGIBLE:
        clear = weight * min(shader.transmission_weight, 1.0)
        if shader.thin_wall != 0:
            add_pane(bsdf, shader, finish.normal, clear)
        else:  # Light that enters and leaves takes the base colour once.
            add_glass(
                bsdf, shader, finish.normal, clear, tint, WHITE, sqrt(saturate3(shader.color))
            )
        if shader.transmission_weight >= 1:
            return
        weight -= clear

    ior, thin_film = _specular_ior(shader), film_of(shader, 1.0)
    if ior != 1 or thin_film.thickness_nm > 0:
        weight *= max(1 - add_layer(bsdf, finish, weight, ior, tint, thin_film), 0.0)
    if shader.thin_wall != 0 and shader.subsurface_weight > NEGLIGIBLE:
        scattered = weight * min(shader.subsurface_weight, 1.0)
        _add_thin_subsurface(bsdf, shader, normal, scattered)
        weight -= scattered
    colour = maximum(shader.color, 0.0)
    add_diffuse(bsdf, normal, weight * colour, colour, shader.diffuse_roughness, False)
