"""Blender's own cameras: a pinhole, or an ideal lens around it."""

from ...compiler import Vec3, inline
from ..kinds import Projection
from ..spectrum import WHITE
from ..vector_math import ZERO, cross, normalize
from .aperture import sample_aperture
from .model import Camera, CameraRay
from .panoramas import panorama_direction

FORWARD = Vec3(0.0, 0.0, 1.0)
UP = Vec3(0.0, 1.0, 0.0)


@inline
def thin_lens_ray(camera: Camera, ray: CameraRay, film_x: float, film_y: float) -> None:
    """Fills in the ray, in camera space."""
    is_panorama = camera.projection >= Projection.SPHERICAL
    origin, direction = ZERO, Vec3(film_x, film_y, 1.0)
    ray.weight = 1.0
    if camera.projection == Projection.ORTHOGRAPHIC:
        origin, direction = Vec3(film_x, film_y, 0.0), FORWARD
    elif is_panorama:
        direction, ray.weight = panorama_direction(camera, film_x, film_y)

    if camera.aperture.radius_y > 0:
        offset = sample_aperture(camera.aperture, ray.randoms.z, ray.randoms.w)
        if is_panorama:  # Each ray has a lens of its own, square to it.
            right = normalize(cross(UP, direction))
            offset = right * offset.x + cross(direction, right) * offset.y
        origin += offset
        direction -= offset / camera.focus_distance

    # Clipping measures depth, or distance in a panorama. `direction` is one unit of that long.
    ray.origin = origin + direction * camera.clip_start
    ray.direction = direction
    ray.max_distance = camera.clip_end - camera.clip_start
    ray.tint = WHITE
