"""The pilot's record of the rays that reached the world, from which portals are placed."""

from ...compiler import Array, Int32, Struct, Vec3, entry
from .portals import Portals, portal_pdf


class Escape(Struct):
    origin: Vec3
    normal: Vec3
    direction: Vec3
    pdf: float
    brightness: float
    depth: Int32


@entry
def measure_portals(portals: Portals, escapes: Array[Escape]) -> float:
    """The share of these rays' variance that would be left with the portals sampled too."""
    left = 0.0
    for index in range(len(escapes)):
        ray = escapes[index]
        left += ray.pdf / (ray.pdf + portal_pdf(portals, ray.origin, ray.normal, ray.direction))
    return left / len(escapes)
