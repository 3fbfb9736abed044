"""Shading normals that disagree with the geometry, treated as in Cycles."""

import math

from ...compiler import Vec3, cos, inline, noinline, sqrt
from ..kinds import RayKind
from ..vector_math import FAR, dot, normalize, safe_sqrt
from .lobes import SMALLEST_COSINE, Bsdf, Lobe, LobeKind, is_hair

LOWEST_REFLECTION = 0.01  # The least cosine between a mirror ray and the geometric normal.


@inline
def shading_normal(bsdf: Bsdf, given: Vec3) -> Vec3:
    """A closure's normal at unit length, or the surface's own if it has no usable one."""
    squared = dot(given, given)
    if 1 / FAR < squared < FAR:
        return given * (bsdf.side / sqrt(squared))
    return bsdf.smooth_normal


@inline
def specular_normal(bsdf: Bsdf, normal: Vec3) -> Vec3:
    """The normal, raised until the mirror direction is above the geometric surface."""
    up = bsdf.geometric_normal
    cosine, height = dot(normal, bsdf.outgoing), dot(up, bsdf.outgoing)
    lowest = min(0.9 * height, LOWEST_REFLECTION)
    if cosine > 0 and 2 * cosine * dot(normal, up) - height >= lowest:
        return normal
    return _raised(normal, up, bsdf.outgoing, lowest)


@noinline
def _raised(normal: Vec3, up: Vec3, outgoing: Vec3, height: float) -> Vec3:
    # A normal that leans by θ towards `sideways` sends the ray to x sin 2θ + z cos 2θ above ground.
    sideways = normalize(normal - up * dot(normal, up))
    x, z = dot(outgoing, sideways), max(dot(outgoing, up), SMALLEST_COSINE)
    radius_squared = x * x + z * z
    cos_double = (z * height - x * safe_sqrt(radius_squared - height * height)) / radius_squared
    return normalize(up * sqrt(max(1 + cos_double, 1e-12)) + sideways * safe_sqrt(1 - cos_double))


@noinline
def terminator_shading(bsdf: Bsdf, lobe: Lobe, incoming: Vec3) -> float:
    """The factor by which the Shading Offset dims reflected light.

    It widens the angle in Lambert's cosine, so light fades out before facets shadow each other.
    """
    cosine = dot(lobe.normal, incoming)
    if cosine <= 0 or lobe.ray_kind == RayKind.TRANSMISSION or is_hair(lobe):
        return 1.0
    angle_rad = math.acos(min(cosine, 1.0)) / (1 - bsdf.terminator_offset / 2)
    return max(cos(angle_rad), 0.0) / cosine


@noinline
def bump_shadowing(bsdf: Bsdf, lobe: Lobe, incoming: Vec3) -> float:
    """How much light reaches a lobe whose normal is tilted by a bump or normal map.

    None comes from behind the smooth normal, and diffuse lobes fade towards its horizon as if they
    lay on GGX facets (Conty Estevez et al. 2019).
    """
    cos_smooth = dot(bsdf.smooth_normal, incoming)
    cos_tilt = dot(bsdf.smooth_normal, lobe.normal)
    expected_side = cos_tilt * dot(lobe.normal, incoming)
    is_behind = expected_side * cos_smooth < 0
    if lobe.kind > LobeKind.SHEEN:
        # Light is blocked only if the geometric normal agrees, or glass would darken at its edge.
        is_blocked = is_behind and expected_side * dot(bsdf.geometric_normal, incoming) < 0
        return 0.0 if is_blocked else 1.0
    if is_behind or abs(cos_smooth) < SMALLEST_COSINE:
        return 0.0
    alpha_squared = min(0.125 * (1 / cos_tilt**2 - 1), 1.0)
    return 2 / (1 + sqrt(1 + max(alpha_squared * (1 / cos_smooth**2 - 1), 0.0)))
