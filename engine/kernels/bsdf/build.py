"""From the closures at a point to lobes."""

from ...compiler import Array, Vec3, inline, kernel, local, maximum, noinline, reinterpret
from ..closure import Closure, Distribution
from ..geometry.tables import ShadingPoint
from ..kinds import ClosureKind, PrimitiveKind
from ..sampling.shading import ShadingSeed
from ..spectrum import BLACK, WHITE, Spectrum
from ..vector_math import ZERO, average, clamp, dot, normalize
from .hair.chiang import add_chiang_hair
from .hair.huang import add_huang_hair
from .hair.simple import add_simple_hair
from .lobes import Bsdf, clear_lobes
from .models.diffuse import add_diffuse
from .models.principled import add_principled, add_sheen_and_coat, has_sheen_or_coat, opacity_of
from .models.sheen import add_sheen, add_velvet
from .models.specular import (
    add_glass,
    add_metal,
    add_mirror,
    add_refraction,
    brushed_finish,
    principled_finish,
)
from .models.subsurface import add_subsurface
from .models.toon import add_toon
from .normals import shading_normal, specular_normal


@inline
def _place(bsdf: Bsdf, point: ShadingPoint) -> None:
    bsdf.outgoing = point.outgoing
    bsdf.smooth_normal = point.normal
    # A ribbon stands for a round curve, so its flatness must not limit where light goes.
    is_ribbon = point.primitive == PrimitiveKind.RIBBON
    bsdf.geometric_normal = point.normal if is_ribbon else point.geometric_normal
    bsdf.point = reinterpret(ShadingPoint, point)
    bsdf.side = 1.0
    bsdf.terminator_offset = 0.0
    bsdf.arriving_kind = point.history.kind
    bsdf.is_backfacing = point.is_backfacing


@inline
def build_bsdf(
    bsdf: Bsdf,
    closures: Array[Closure],
    point: ShadingPoint,
    wavelength_nm: float,
    outside_ior: float,
) -> None:
    """`outside_ior` is that in front of the face. A wavelength of 0 stands for the d line."""
    _place(bsdf, point)
    bsdf.closures = closures
    bsdf.wavelength_nm = wavelength_nm
    bsdf.outside_ior = outside_ior
    build_lobes(bsdf)


@kernel
def build_lobes(bsdf: Bsdf) -> None:
    """Fill in a BSDF whose inputs are set."""
    bsdf.emission = bsdf.transparency = bsdf.albedo = BLACK
    bsdf.holdout = bsdf.portal_chance = bsdf.interior_ior = 0.0
    bsdf.is_dispersive = bsdf.is_sharp_part = False
    clear_lobes(bsdf)
    closures = bsdf.closures
    for index in range(len(closures)):
        closure = closures[index]
        if not closure.weight > 0:
            continue
        if closure.kind == ClosureKind.DIFFUSE:
            normal, colour = shading_normal(bsdf, closure.normal), maximum(closure.color, 0.0)
            add_diffuse(bsdf, closure, normal, colour * closure.weight, closure.roughness, False)
        elif closure.kind == ClosureKind.PRINCIPLED:
            add_principled(bsdf, closure)
        else:
            _add_other(bsdf, closure)
    bsdf.total_chance += average(bsdf.transparency)
    first = bsdf.lobes[0]
    is_alone = bsdf.lobe_count == 1 and first.chance == bsdf.total_chance
    bsdf.is_delta_glass = is_alone and first.refracts and not bsdf.has_non_delta_lobe
    bsdf.normal = _mean_normal(bsdf) if bsdf.has_tilted_lobe else bsdf.smooth_normal


@noinline
def _add_other(bsdf: Bsdf, closure: Closure) -> None:
    """The rarer kinds of closure. They are kept out of line so that `build_lobes` stays small."""
    kind, colour = closure.kind, maximum(closure.color, 0.0)
    weight = colour * closure.weight
    if kind == ClosureKind.EMISSION:
        bsdf.emission += closure.emission_color * (closure.emission_strength * closure.weight)
    elif kind == ClosureKind.TRANSPARENT:
        bsdf.transparency += weight
    elif kind == ClosureKind.HOLDOUT:
        bsdf.holdout += closure.weight
    elif kind == ClosureKind.SURFACE_NORMAL:
        bsdf.smooth_normal = shading_normal(bsdf, closure.normal)
    elif kind == ClosureKind.RAY_PORTAL:
        bsdf.portal_chance += average(weight)
    elif ClosureKind.CHIANG_HAIR <= kind <= ClosureKind.HAIR_TRANSMISSION:
        _add_hair(bsdf, closure, weight)
    elif kind == ClosureKind.DIFFUSE_TOON or kind == ClosureKind.GLOSSY_TOON:
        add_toon(bsdf, closure, shading_normal(bsdf, closure.normal), weight)
    elif kind == ClosureKind.SHEEN and closure.distribution == Distribution.ASHIKHMIN:
        add_velvet(bsdf, shading_normal(bsdf, closure.normal), weight, closure.roughness)
    elif kind == ClosureKind.SHEEN:
        add_sheen(bsdf, shading_normal(bsdf, closure.normal), weight, closure.roughness)
    else:
        normal = specular_normal(bsdf, shading_normal(bsdf, closure.normal))
        if kind == ClosureKind.GLASS:
            add_glass(bsdf, closure, normal, Spectrum(closure.weight), WHITE, colour, colour)
        elif kind == ClosureKind.GLOSSY:
            anisotropy = clamp(closure.anisotropic, -0.99, 0.99)
            stretch = 1 - anisotropy if anisotropy >= 0 else 1 / (1 + anisotropy)
            add_mirror(bsdf, brushed_finish(closure, normal, stretch), weight, colour, False)
        elif kind == ClosureKind.METALLIC:
            finish = principled_finish(closure, normal)
            add_metal(bsdf, closure, finish, Spectrum(closure.weight), closure.fresnel_type)
        elif kind == ClosureKind.REFRACTION:
            add_refraction(bsdf, closure, normal, weight)
        elif kind == ClosureKind.SUBSURFACE:
            ior, alpha = closure.subsurface_ior, closure.roughness
            add_subsurface(bsdf, closure, normal, Spectrum(closure.weight), ior, alpha)
        elif kind == ClosureKind.TRANSLUCENT:
            add_diffuse(bsdf, closure, normal, weight, 0.0, True)


@noinline
def _add_hair(bsdf: Bsdf, closure: Closure, weight: Spectrum) -> None:
    albedo = bsdf.albedo
    if closure.kind == ClosureKind.CHIANG_HAIR:
        add_chiang_hair(bsdf, closure)
    elif closure.kind == ClosureKind.HUANG_HAIR:
        add_huang_hair(bsdf, closure)
    else:
        add_simple_hair(bsdf, closure, weight)
    # One fibre is nearly clear. Passes show the colour that many of them have together.
    bsdf.albedo, bsdf.has_hair = albedo + weight, True


@noinline
def _mean_normal(bsdf: Bsdf) -> Vec3:
    total = ZERO
    for index in range(bsdf.lobe_count):
        lobe = bsdf.lobes[index]
        is_turned = dot(lobe.normal, bsdf.smooth_normal) < 0
        total += lobe.normal * (-lobe.chance if is_turned else lobe.chance)
    return normalize(total)


@noinline
def _through_sheen_and_coat(closure: Closure, point: ShadingPoint) -> Spectrum:
    """The share of a Principled BSDF's emission that gets through its coat and sheen."""
    bsdf = local(Bsdf)
    _place(bsdf, point)
    clear_lobes(bsdf)
    return add_sheen_and_coat(bsdf, closure, WHITE)


@kernel
def emission_of(closures: Array[Closure], point: ShadingPoint) -> Spectrum:
    """What `build_bsdf` would give as `emission`, without the lobes."""
    total = BLACK
    for index in range(len(closures)):
        closure = closures[index]
        radiance = closure.emission_color * (closure.emission_strength * max(closure.weight, 0.0))
        if closure.kind == ClosureKind.EMISSION:
            total += radiance
        elif closure.kind == ClosureKind.PRINCIPLED and closure.emission_strength != 0:
            if has_sheen_or_coat(closure):
                radiance *= _through_sheen_and_coat(closure, point)
            total += radiance * opacity_of(closure)
    return total


@noinline
def _built_transparency(closures: Array[Closure], point: ShadingPoint) -> Spectrum:
    bsdf = local(Bsdf)
    bsdf.seed = ShadingSeed(0, 0, 0)
    build_bsdf(bsdf, closures, point, 0.0, 1.0)
    return bsdf.transparency


@kernel
def transparency_at(closures: Array[Closure], point: ShadingPoint) -> Spectrum:
    """What `build_bsdf` would give as `transparency`, without the lobes."""
    total = BLACK
    for index in range(len(closures)):
        closure = closures[index]
        if closure.kind == ClosureKind.TRANSPARENT:
            total += maximum(closure.color, 0.0) * max(closure.weight, 0.0)
        elif closure.kind == ClosureKind.PRINCIPLED:
            if closure.thin_wall != 0 and closure.transmission_weight > 0:
                return _built_transparency(closures, point)
            total += max(closure.weight, 0.0) * (1 - opacity_of(closure))
    return total
