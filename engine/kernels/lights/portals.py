"""Openings through which the world lights an interior, sampled as if they were area lamps."""

from ...compiler import Array, Float4, Int32, Struct, Vec3, kernel, local_array
from .lamps import hit_lamp, sample_lamp
from .tables import Light, LightNode
from .tree import choice_probability, choose_light, lamps_on_ray

MAX_PORTALS = 8


class Portals(Struct):
    openings: Array[Light]  # Rectangles that face inwards.
    tree: Array[LightNode]


@kernel
def portal_pdf(portals: Portals, origin: Vec3, normal: Vec3, direction: Vec3) -> float:
    found, total = local_array(Int32, MAX_PORTALS), 0.0
    if len(portals.openings) > 0:
        for index in range(lamps_on_ray(portals.tree, origin, direction, found)):
            opening = portals.openings[found[index]]
            pdf = hit_lamp(opening, origin, normal, direction).pdf
            if pdf > 0:
                total += pdf * choice_probability(portals.tree, opening, origin, normal)
    return total


@kernel
def sample_portals(
    portals: Portals, origin: Vec3, normal: Vec3, randoms: Float4
) -> tuple[Vec3, float]:
    """A direction and its density, which is 0 if there is none."""
    number, probability = choose_light(portals.tree, origin, normal, randoms.z)
    if not probability > 0:
        return normal, 0.0
    sample = sample_lamp(portals.openings[number], origin, normal, randoms.x, randoms.y)
    if len(portals.openings) == 1 or sample.pdf == 0:
        return sample.direction, sample.pdf
    return sample.direction, portal_pdf(portals, origin, normal, sample.direction)
