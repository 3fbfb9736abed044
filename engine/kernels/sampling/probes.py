"""Finding the surface near a point, by rays through a ball around it (King et al. 2013).

A probe runs along the normal or along one of two tangents, so that it finds faces at any angle.
"""

from ...compiler import Vec3, inline
from ..vector_math import cos_sin_turns, dot, orthonormal_basis, safe_sqrt

_AXIS_CHANCES = Vec3(0.5, 0.25, 0.25)


@inline
def probe_across(
    normal: Vec3, radius: float, aside: float, u_axis: float, turns: float
) -> tuple[Vec3, Vec3, float]:
    """A chord that passes `aside` from the centre: its start from there, direction and length."""
    first, second = orthonormal_basis(normal)
    if u_axis >= _AXIS_CHANCES.x + _AXIS_CHANCES.y:
        normal, second = second, normal
    elif u_axis >= _AXIS_CHANCES.x:
        normal, first = first, normal
    half_length, (x, y) = safe_sqrt(radius * radius - aside * aside), cos_sin_turns(turns)
    return (first * x + second * y) * aside + normal * half_length, -normal, 2 * half_length


@inline
def probe_weight(normal: Vec3, probe: Vec3, face: Vec3) -> float:
    """The area of a face for each unit of a probe's disc, shared by the power heuristic."""
    first, second = orthonormal_basis(normal)
    densities = Vec3(dot(normal, face), dot(first, face), dot(second, face)) * _AXIS_CHANCES
    chance = _AXIS_CHANCES.x if abs(dot(probe, normal)) > 0.5 else _AXIS_CHANCES.y
    return abs(dot(probe, face)) * chance / max(dot(densities, densities), 1e-30)
