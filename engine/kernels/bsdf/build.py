"""From the shaders at a point to lobes."""

from ...compiler import Array, Vec3, inline, kernel, local, maximum, noinline
from ..closure import Closure, Distribution
from ..geometry.tables import ShadingPoint
from ..kinds import ClosureKind
from ..spectrum import BLACK, WHITE, Spectrum
from ..vector_math import ZERO, average, clamp, dot, normalize
from .lobes import Bsdf, clear_lobes
from .models.diffuse import add_diffuse
from .models.principled import add_covers, add_principled, has_covers, opacity_of
from .models.sheen import add_sheen, add_velvet
from .models.specular import (
    add_glass,
    add_metal,
    add_mirror,
    add_refraction,
    brushed_finish,
    principled_finish,
)
from .normals import shading_normal, specular_normal


@inline
def _place(bsdf: Bsdf, point: ShadingPoint) -> None:
    bsdf.outgoing = point.outgoing
    bsdf.smooth_normal = point.normal
    bsdf.geometric_normal = point.geometric_normal
    bsdf.side = 1.0
    bsdf.terminator_offset = 0.0
    bsdf.arriving_kind = point.history.kind
    bsdf.is_backfacing = point.is_backfacing


@inline
def build_bsdf(
    bsdf: Bsdf,
    shaders: Array[Closure],
    point: ShadingPoint,
    wavelength_nm: float,
    outside_ior: float,
) -> None:
    """`outside_ior` is the index in front of the face. A wavelength of 0 stands for the d line."""
    _place(bsdf, point)
    bsdf.shaders = shaders
    bsdf.wavelength_nm = wavelength_nm
    bsdf.outside_ior = outside_ior
    build_lobes(bsdf)


@kernel
def build_lobes(bsdf: Bsdf) -> None:
    """Fill in a BSDF whose inputs are set."""
    bsdf.emission = bsdf.transparency = bsdf.albedo = BLACK
    bsdf.holdout = bsdf.interior_ior = 0.0
    bsdf.is_dispersive = bsdf.is_sharp_part = False
    clear_lobes(bsdf)
    shaders = bsdf.shaders
    for index in range(len(shaders)):
        shader = shaders[index]
        if not shader.weight > 0:
            continue
        if shader.kind == ClosureKind.DIFFUSE:
            normal, colour = shading_normal(bsdf, shader.normal), maximum(shader.color, 0.0)
            add_diffuse(bsdf, normal, colour * shader.weight, colour, shader.roughness, False)
        elif shader.kind == ClosureKind.PRINCIPLED:
            add_principled(bsdf, shader)
        else:
            _add_other(bsdf, shader)
    bsdf.total_chance += average(bsdf.transparency)
    first = bsdf.lobes[0]
    is_alone = bsdf.lobe_count == 1 and first.chance == bsdf.total_chance
    bsdf.is_delta_glass = is_alone and first.refracts and not bsdf.has_non_delta_lobe
    bsdf.normal = _mean_normal(bsdf) if bsdf.has_tilted_lobe else bsdf.smooth_normal


@noinline
def _add_other(bsdf: Bsdf, shader: Closure) -> None:
    kind, colour = shader.kind, maximum(shader.color, 0.0)
    weight = colour * shader.weight
    if kind == ClosureKind.EMISSION:
        bsdf.emission += shader.emission_color * (shader.emission_strength * shader.weight)
    elif kind == ClosureKind.TRANSPARENT:
        bsdf.transparency += weight
    elif kind == ClosureKind.HOLDOUT:
        bsdf.holdout += shader.weight
    elif kind == ClosureKind.SHEEN and shader.distribution == Distribution.ASHIKHMIN:
        add_velvet(bsdf, shading_normal(bsdf, shader.normal), weight, shader.roughness)
    elif kind == ClosureKind.SHEEN:
        add_sheen(bsdf, shading_normal(bsdf, shader.normal), weight, shader.roughness)
    else:
        normal = specular_normal(bsdf, shading_normal(bsdf, shader.normal))
        if kind == ClosureKind.GLASS:
            add_glass(bsdf, shader, normal, Spectrum(shader.weight), WHITE, colour, colour)
        elif kind == ClosureKind.GLOSSY:
            anisotropy = clamp(shader.anisotropic, -0.99, 0.99)
            stretch = 1 - anisotropy if anisotropy >= 0 else 1 / (1 + anisotropy)
            add_mirror(bsdf, brushed_finish(shader, normal, stretch), weight, colour, False)
        elif kind == ClosureKind.METALLIC:
            finish = principled_finish(shader, normal)
            add_metal(bsdf, shader, finish, Spectrum(shader.weight), shader.fresnel_type)
        elif kind == ClosureKind.REFRACTION:
            add_refraction(bsdf, shader, normal, weight)
        else:
            add_diffuse(bsdf, normal, weight, colour, 0.0, True)


@noinline
def _mean_normal(bsdf: Bsdf) -> Vec3:
    total = ZERO
    for index in range(bsdf.lobe_count):
        lobe = bsdf.lobes[index]
        is_turned = dot(lobe.normal, bsdf.smooth_normal) < 0
        total += lobe.normal * (-lobe.chance if is_turned else lobe.chance)
    return normalize(total)


@noinline
def _through_covers(shader: Closure, point: ShadingPoint) -> Spectrum:
    bsdf = local(Bsdf)
    _place(bsdf, point)
    clear_lobes(bsdf)
    return add_covers(bsdf, shader, WHITE)


@kernel
def emission_of(shaders: Array[Closure], point: ShadingPoint) -> Spectrum:
    """What `build_bsdf` would give as `emission`, without the lobes."""
    total = BLACK
    for index in range(len(shaders)):
        shader = shaders[index]
        radiance = shader.emission_color * (shader.emission_strength * max(shader.weight, 0.0))
        if shader.kind == ClosureKind.EMISSION:
            total += radiance
        elif shader.kind == ClosureKind.PRINCIPLED and shader.emission_strength != 0:
            if has_covers(shader):
                radiance *= _through_covers(shader, point)
            total += radiance * opacity_of(shader)
    return total


@noinline
def _built_transparency(shaders: Array[Closure], point: ShadingPoint) -> Spectrum:
    bsdf = local(Bsdf)
    build_bsdf(bsdf, shaders, point, 0.0, 1.0)
    return bsdf.transparency


@kernel
def transparency_at(shaders: Array[Closure], point: ShadingPoint) -> Spectrum:
    """What `build_bsdf` would give as `transparency`, without the lobes."""
    total = BLACK
    for index in range(len(shaders)):
        shader = shaders[index]
        if shader.kind == ClosureKind.TRANSPARENT:
            total += maximum(shader.color, 0.0) * max(shader.weight, 0.0)
        elif shader.kind == ClosureKind.PRINCIPLED:
            if shader.thin_wall != 0 and shader.transmission_weight > 0:
                return _built_transparency(shaders, point)
            total += max(shader.weight, 0.0) * (1 - opacity_of(shader))
    return total
