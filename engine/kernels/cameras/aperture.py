"""A round or bladed opening."""

import math

from ...compiler import Int32, Struct, Vec3, inline, sqrt
from ..vector_math import cos_sin_turns, lerp3


class Aperture(Struct):
    radius_x: float  # To the blades' corners.
    radius_y: float
    blades: Int32  # 0 is round.
    rotation_turns: float  # Of the middle of the first blade.


@inline
def _on_circle(turns: float) -> Vec3:
    cosine, sine = cos_sin_turns(turns)
    return Vec3(cosine, sine, 0.0)


@inline
def sample_aperture(aperture: Aperture, around: float, outward: float) -> Vec3:
    """A uniform point on the disc or polygon. An `outward` of 0 is the centre."""
    if aperture.blades == 0:
        rim = _on_circle(around)
    else:
        position = around * aperture.blades
        blade = math.floor(position)
        corner = aperture.rotation_turns + (blade - 0.5) / aperture.blades
        rim = lerp3(_on_circle(corner), _on_circle(corner + 1 / aperture.blades), position - blade)
    return rim * Vec3(aperture.radius_x, aperture.radius_y, 0.0) * sqrt(outward)
