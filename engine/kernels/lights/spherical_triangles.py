"""Sampling a triangle evenly over the solid angle that it covers (Arvo 1995).

A triangle is given by its first corner, as seen from the origin, and the edges to the other two.
"""

import math

from ...compiler import Vec3, cos, inline, noinline, sin
from ..vector_math import clamp, cross, dot, length, normalize, safe_sqrt


@noinline
def solid_angle_of(corner: Vec3, edge1: Vec3, edge2: Vec3) -> float:
    """By the formula of Van Oosterom and Strackee 1983."""
    a, b, c = normalize(corner), normalize(corner + edge1), normalize(corner + edge2)
    return 2 * math.atan2(abs(dot(a, cross(b, c))), 1 + dot(a, b) + dot(b, c) + dot(c, a))


@inline
def _along_arc(start: Vec3, towards: Vec3, cosine: float) -> Vec3:
    """The direction at an angle from `start`, on the great circle through `towards`."""
    aside = normalize(towards - start * dot(towards, start))
    return start * cosine + aside * safe_sqrt(1 - cosine * cosine)


@noinline
def sample_by_solid_angle(
    corner: Vec3, edge1: Vec3, edge2: Vec3, u: float, v: float
) -> tuple[float, float]:
    """The barycentric weights of the second and third corners."""
    a, b, c = normalize(corner), normalize(corner + edge1), normalize(corner + edge2)
    pole_ab, pole_ac = normalize(cross(a, b)), normalize(cross(a, c))
    cos_at_a, sin_at_a = dot(pole_ab, pole_ac), length(cross(pole_ab, pole_ac))
    # `u` picks the point on the arc from a to c that cuts off that share of the solid angle.
    angle_rad = u * solid_angle_of(corner, edge1, edge2) - math.atan2(sin_at_a, cos_at_a)
    sine, cosine = sin(angle_rad), cos(angle_rad)
    p, q = cosine - cos_at_a, sine + sin_at_a * dot(a, b)
    cos_to_cut = ((q * cosine - p * sine) * cos_at_a - q) / ((q * sine + p * cosine) * sin_at_a)
    cut = _along_arc(a, c, clamp(cos_to_cut, -1.0, 1.0))
    direction = _along_arc(b, cut, 1 - v * (1 - dot(cut, b)))

    across = cross(direction, edge2)
    scale = 1 / dot(across, edge1)
    weight1 = clamp(-dot(corner, across) * scale, 0.0, 1.0)
    return weight1, clamp(dot(direction, cross(edge1, corner)) * scale, 0.0, 1 - weight1)
