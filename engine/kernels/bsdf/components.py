"""A BSDF's diffuse, glossy and transmission components, as Cycles' light passes divide it."""

import enum
from typing import NamedTuple

from ...compiler import Vec3, inline, kernel, maximum, where
from ..kinds import RayKind
from ..spectrum import BLACK, WHITE, Spectrum
from ..vector_math import average, dot, max_component
from .lobes import Bsdf, Lobe, LobeKind
from .microfacet.fresnel import refracted_cosine
from .microfacet.scattering import split_light
from .scatter import evaluate_lobes

_HAIR_SHEEN = 1e-4  # Hair of any colour reflects, and light is divided by its component's colour.


class Component(enum.IntEnum):
    DIFFUSE = 0  # Translucency, sheen and subsurface scattering too.
    GLOSSY = 1  # Velvet and Principled Hair too.
    TRANSMISSION = 2
    GLASS = 3  # Glossy on the near side, and transmission on the far one.


class Components(NamedTuple):
    diffuse: Spectrum
    glossy: Spectrum
    transmission: Spectrum


@inline
def component_of(lobe: Lobe) -> int:
    if lobe.kind <= LobeKind.SHEEN or lobe.kind == LobeKind.SUBSURFACE:
        return Component.DIFFUSE
    if lobe.kind == LobeKind.CHIANG or lobe.kind == LobeKind.HUANG:
        return Component.GLOSSY
    if lobe.refracts:
        return Component.GLASS
    return Component.TRANSMISSION if lobe.ray_kind == RayKind.TRANSMISSION else Component.GLOSSY


@inline
def only(component: int) -> Components:
    return Components(
        WHITE if component == Component.DIFFUSE else BLACK,
        WHITE if component == Component.GLOSSY else BLACK,
        WHITE if component == Component.TRANSMISSION else BLACK,
    )


@inline
def _component_towards(lobe: Lobe, incoming: Vec3) -> int:
    component = component_of(lobe)
    if component != Component.GLASS:
        return component
    return Component.TRANSMISSION if dot(lobe.normal, incoming) < 0 else Component.GLOSSY


@kernel
def component_shares(bsdf: Bsdf, incoming: Vec3, kinds: int, total: Spectrum) -> Components:
    """Of the value that `evaluate_bsdf` gives. They add up to 1 in each channel.

    `total` is that value, which saves evaluating the glossy lobes again, or else black.
    """
    first, is_mixed = -1, False
    for index in range(bsdf.lobe_count):
        if bsdf.lobes[index].kind != LobeKind.DELTA:
            component = _component_towards(bsdf.lobes[index], incoming)
            is_mixed |= first >= 0 and component != first
            first = component
    if not is_mixed:
        return only(first)
    is_known = max_component(total) > 0 and not bsdf.has_hair
    diffuse, transmission, whole = BLACK, BLACK, BLACK
    for index in range(bsdf.lobe_count):
        component = _component_towards(bsdf.lobes[index], incoming)
        if component != Component.GLOSSY or not is_known:
            value = evaluate_lobes(bsdf, index, index + 1, incoming, kinds, True).value
            diffuse += value * only(component).diffuse
            transmission += value * only(component).transmission
            whole += value
    whole = maximum(whole, total) if is_known else whole
    scale = where(whole > 1e-30, 1 / whole, 0.0)
    return Components(
        diffuse * scale, (whole - diffuse - transmission) * scale, transmission * scale
    )


@inline
def _transmitted_albedo(lobe: Lobe) -> Spectrum:
    """A rough lobe's weights include multiple scattering, which its `chance` leaves out."""
    if not lobe.refracts:
        return lobe.weight * (lobe.chance / average(lobe.weight))
    if lobe.kind == LobeKind.DELTA:
        return lobe.transmitted
    reflected, refracted = split_light(lobe, lobe.cosine)
    if refracted_cosine(lobe.cosine, lobe.eta) == 0:  # Tilted facets still let some through.
        refracted = lobe.transmitted * 0.01
    return refracted * (lobe.chance / max(average(reflected + refracted), 1e-30))


@kernel
def component_colours(bsdf: Bsdf) -> Components:
    """The parts of `bsdf.albedo`."""
    diffuse, transmission, is_glossy = BLACK, BLACK, False
    for index in range(bsdf.lobe_count):
        lobe = bsdf.lobes[index]
        component = component_of(lobe)
        if component == Component.DIFFUSE:
            diffuse += lobe.weight
        elif component != Component.GLOSSY:
            transmission += _transmitted_albedo(lobe)
        is_glossy |= component == Component.GLOSSY or component == Component.GLASS
    glossy = maximum(bsdf.albedo - diffuse - transmission, _HAIR_SHEEN if bsdf.has_hair else 0.0)
    return Components(diffuse, glossy if is_glossy else BLACK, transmission)
