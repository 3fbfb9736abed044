"""Blender's own cameras: a pinhole, or an ideal lens around it."""

import math

from ..backend import Vec3, inline, sqrt
from ..kinds import Projection
from ..vector_math import ONE, ZERO, cos_sin_turns, cross, lerp3, normalize
from .model import Camera, CameraRay, ThinLens
from .panoramas import panorama_direction

FORWARD = Vec3(0.0, 0.0, 1.0)
UP = Vec3(0.0, 1.0, 0.0)


@inline
def _on_circle(turns: float) -> Vec3:
    cosine, sine = cos_sin_turns(turns)
    return Vec3(cosine, sine, 0.0)


@inline
def sample_aperture(lens: ThinLens, around: float, outward: float) -> Vec3:
    """A uniform point on the disc or polygon. An `outward` of 0 is the centre."""
    if lens.blades == 0:
        rim = _on_circle(around)
    else:
        position = around * lens.blades
        blade = math.floor(position)
        corner = lens.rotation_turns + (blade - 0.5) / lens.blades
        rim = lerp3(_on_circle(corner), _on_circle(corner + 1 / lens.blades), position - blade)
    return rim * Vec3(lens.radius_x, lens.radius_y, 0.0) * sqrt(outward)


@inline
def thin_lens_ray(camera: Camera, ray: CameraRay, film_x: float, film_y: float) -> None:
    """Fills in the ray, in camera space."""
    lens = camera.thin_lens
    is_panorama = camera.projection >= Projection.SPHERICAL
    origin, direction = ZERO, Vec3(film_x, film_y, 1.0)
    ray.weight = 1.0
    if camera.projection == Projection.ORTHOGRAPHIC:
        origin, direction = Vec3(film_x, film_y, 0.0), FORWARD
    elif is_panorama:
        direction, ray.weight = panorama_direction(camera, film_x, film_y)

    if lens.radius_y > 0:
        offset = sample_aperture(lens, ray.randoms.z, ray.randoms.w)
        if is_panorama:  # Each ray has a lens of its own, square to it.
            right = normalize(cross(UP, direction))
            offset = right * offset.x + cross(direction, right) * offset.y
        origin += offset
        direction -= offset / lens.focus_distance

    # The direction is one unit deep here, or one unit long in a panorama, as clipping counts.
    ray.origin = origin + direction * camera.clip_start
    ray.direction = direction
    ray.max_distance = camera.clip_end - camera.clip_start
    ray.tint = ONE
