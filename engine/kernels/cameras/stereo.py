"""Spherical stereo: the eyes circle the camera, so that every direction is seen in depth.

This is the omnidirectional stereo of Peleg et al. 2001.
"""

import math

from ...compiler import Struct, Vec3, inline, noinline
from ..vector_math import cos_sin_turns, cross, dot, length, normalize


class Eye(Struct):
    offset: float  # To the right of each ray. 0 without spherical stereo.
    inverse_convergence: float  # One over the distance where both eyes' rays meet.
    merge_from_rad: float  # Between these altitudes the offset fades to nothing.
    merge_to_rad: float


@inline
def _pole_fade(eye: Eye, altitude_rad: float) -> float:
    if altitude_rad > eye.merge_to_rad:
        return 0.0
    if altitude_rad <= eye.merge_from_rad:
        return 1.0
    progress = (altitude_rad - eye.merge_from_rad) / (eye.merge_to_rad - eye.merge_from_rad)
    return cos_sin_turns(progress / 4)[0]


@noinline
def ray_of_eye(eye: Eye, up: Vec3, origin: Vec3, direction: Vec3) -> tuple[Vec3, Vec3]:
    """The origin and unit direction that the eye has in place of the camera's."""
    right = cross(direction, up)
    altitude_rad = math.atan2(abs(dot(direction, up)), length(right))
    offset = right * (eye.offset * _pole_fade(eye, altitude_rad) / max(length(right), 1e-20))
    return origin + offset, normalize(direction - offset * eye.inverse_convergence)
