"""Panoramic projections, from the film to a direction and back."""

import math

from ...compiler import Vec3, noinline, sqrt
from ..kinds import Projection
from ..vector_math import PI, TAU, clamp, cos_sin_turns, normalize
from .model import Camera


@noinline
def _fisheye_angle(camera: Camera, radius: float) -> float:
    """The angle from the axis at a distance from the film's centre."""
    if camera.projection == Projection.SPHERICAL:
        return 0.5 * (radius % TAU)
    if camera.projection == Projection.FISHEYE_EQUIDISTANT:
        return radius
    if camera.projection == Projection.FISHEYE_LENS_POLYNOMIAL:
        angle = 0.0
        for power in range(5):
            angle = angle * radius + camera.fisheye_polynomial[4 - power]
        return angle
    return 2 * math.asin(min(radius, 1.0))  # A mirror ball is equisolid too.


@noinline
def _fisheye_radius(camera: Camera, angle: float) -> float:
    if camera.projection == Projection.SPHERICAL:
        return 2 * angle
    if camera.projection == Projection.FISHEYE_EQUIDISTANT:
        return angle
    if camera.projection == Projection.FISHEYE_LENS_POLYNOMIAL:
        low, high = 0.0, camera.film_radius
        for _ in range(24):
            middle = 0.5 * (low + high)
            if _fisheye_angle(camera, middle) < angle:
                low = middle
            else:
                high = middle
        return low
    return math.sin(0.5 * angle)


@noinline
def panorama_direction(camera: Camera, x: float, y: float) -> tuple[Vec3, float]:
    """A unit direction, and a weight that is 0 outside a fisheye's circle."""
    if camera.projection == Projection.EQUIANGULAR_CUBEMAP_FACE:
        return normalize(Vec3(math.tan(x), math.tan(y), 1.0)), 1.0
    if camera.projection == Projection.EQUIRECTANGULAR:
        ahead, right = cos_sin_turns(x / TAU)
        level, up = cos_sin_turns(y / TAU)
        return Vec3(right * level, up, ahead * level), 1.0
    if camera.projection == Projection.CENTRAL_CYLINDRICAL:
        ahead, right = cos_sin_turns(x / TAU)
        return normalize(Vec3(right, y, ahead)), 1.0
    radius = sqrt(x * x + y * y)
    ahead, aside = cos_sin_turns(_fisheye_angle(camera, radius) / TAU)
    aside /= max(radius, 1e-30)
    return Vec3(x * aside, y * aside, ahead), 1.0 if radius <= camera.film_radius else 0.0


@noinline
def panorama_film_point(camera: Camera, point: Vec3) -> tuple[float, float]:
    """Where a point in camera space appears. SPHERICAL gives its innermost image."""
    longitude = math.atan2(point.x, point.z)
    if camera.projection == Projection.EQUIANGULAR_CUBEMAP_FACE:
        return longitude, math.atan2(point.y, point.z)
    level = max(sqrt(point.x * point.x + point.z * point.z), 1e-30)
    if camera.projection == Projection.EQUIRECTANGULAR:
        return longitude, math.atan2(point.y, level)
    if camera.projection == Projection.CENTRAL_CYLINDRICAL:
        return longitude, point.y / level
    aside = max(sqrt(point.x * point.x + point.y * point.y), 1e-30)
    radius = _fisheye_radius(camera, clamp(math.atan2(aside, point.z), 0.0, PI))
    return radius * (point.x / aside), radius * (point.y / aside)
