"""The Toon BSDF: an even cone of light with a linear rim, about the normal or the mirror ray."""

import math

from ....compiler import Struct, Vec3, inline, noinline, reinterpret, sin
from ...closure import Closure
from ...kinds import ClosureKind, RayKind
from ...sampling.distributions import sample_cone
from ...spectrum import BLACK, Spectrum
from ...vector_math import PI, TAU, ZERO, clamp, dot, length, reflect
from ..lobes import Bsdf, Lobe, LobeKind, add_lobe, begin_lobe, spare_room

_SMALLEST_SIZE = 1e-3  # Directions in a narrower cone are too few floats apart.


class _Cone(Struct):
    axis: Vec3
    core_rad: float
    rim_rad: float
    outer_rad: float
    versine: float  # 1 - cos of `outer_rad`.


@inline
def _cone_of(lobe: Lobe) -> _Cone:
    return reinterpret(_Cone, spare_room(lobe))[0]


@noinline
def add_toon(bsdf: Bsdf, closure: Closure, normal: Vec3, weight: Spectrum) -> None:
    lobe = begin_lobe(bsdf, LobeKind.DIFFUSE_TOON, RayKind.DIFFUSE, normal, weight)
    cone = _cone_of(lobe)
    cone.axis = normal
    if closure.kind == ClosureKind.GLOSSY_TOON:
        if not dot(normal, bsdf.outgoing) > 0:
            return
        lobe.kind, lobe.ray_kind = LobeKind.GLOSSY_TOON, RayKind.GLOSSY
        cone.axis = reflect(bsdf.outgoing, normal)
    cone.core_rad = clamp(closure.size, _SMALLEST_SIZE, 1.0) * (PI / 2)
    cone.rim_rad = clamp(closure.smooth, 0.0, 1.0) * (PI / 2)
    cone.outer_rad = min(cone.core_rad + cone.rim_rad, PI / 2)
    cone.versine = 2 * sin(cone.outer_rad / 2) ** 2
    add_lobe(bsdf, lobe, weight)


@noinline
def evaluate_toon(lobe: Lobe, incoming: Vec3) -> tuple[Spectrum, float]:
    cone = _cone_of(lobe)
    angle_rad = 2 * math.asin(min(length(incoming - cone.axis) / 2, 1.0))
    if not (angle_rad < cone.outer_rad and dot(lobe.normal, incoming) > 0):
        return BLACK, 0.0
    pdf = 1 / (TAU * cone.versine)
    fade = max(angle_rad - cone.core_rad, 0.0) / max(cone.rim_rad, 1e-30)
    return lobe.weight * (pdf * max(1 - fade, 0.0)), pdf


@noinline
def sample_toon(lobe: Lobe, randoms: Vec3) -> Vec3:
    """Zero on failure."""
    cone = _cone_of(lobe)
    direction = sample_cone(cone.axis, cone.versine, randoms.x, randoms.y)
    return direction if dot(lobe.normal, direction) > 0 else ZERO
