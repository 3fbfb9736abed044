"""From pixels to rays in the world, and from points in the world back to the frame."""

from ...compiler import Array, Float4, Vec3, inline, kernel, local, noinline, view
from ..kinds import Projection
from ..sampling.wavelengths import Observer
from ..vector_math import (
    Transform,
    interpolate_motion,
    length,
    lerp,
    locate,
    transform_direction,
    transform_point,
    transform_transposed,
)
from .lens.inward import lens_film_point
from .lens.trace import LANES
from .model import Camera, CameraRay, film_point
from .panoramas import panorama_film_point
from .pixel_filter import sample_filter
from .real_lens import lens_chief_ray, lens_rays
from .shutter import sample_time
from .stereo import ray_of_eye
from .thin_lens import thin_lens_ray

WORLD_UP = Vec3(0.0, 0.0, 1.0)


@inline
def _move_to_world(camera: Camera, pose: Transform, ray: CameraRay) -> None:
    direction = transform_direction(pose, ray.direction)
    stretch = length(direction)
    ray.origin = transform_point(pose, ray.origin)
    ray.direction = direction * (1 / stretch)
    ray.max_distance *= stretch
    if camera.eye.offset != 0:
        # As in Cycles, a panorama's eyes circle its own vertical, and any other's the world's.
        up = pose.y_axis if camera.projection >= Projection.SPHERICAL else WORLD_UP
        clipped = 0.0 if camera.projection == Projection.LENS else camera.clip_start * stretch
        start = ray.origin - ray.direction * clipped
        start, ray.direction = ray_of_eye(camera.eye, up, start, ray.direction)
        ray.origin = start + ray.direction * clipped


@inline
def _film_scale(camera: Camera, time: float) -> float:
    if len(camera.zoom) == 0:
        return 1.0
    step, fraction = locate(time, len(camera.zoom) - 1)
    return lerp(camera.zoom[step], camera.zoom[step + 1], fraction)


@noinline
def generate_rays(camera: Camera, observer: Observer, rays: Array[CameraRay]) -> None:
    """Fills in rays, whose number must be a multiple of 8."""
    if len(camera.shutter.cdf) > 0 or camera.shutter.rolling_delay > 0:
        for index in range(len(rays)):
            rays[index].time = sample_time(camera.shutter, rays[index].pixel_y, rays[index].time)
    if camera.projection == Projection.LENS:
        for start in range(0, len(rays), LANES):
            lens_rays(camera, observer, view(rays, start, LANES))
    else:
        for index in range(len(rays)):
            ray = rays[index]
            x = ray.pixel_x + 0.5 + sample_filter(camera.filter, ray.randoms.x)
            y = ray.pixel_y + 0.5 + sample_filter(camera.filter, ray.randoms.y)
            film_x, film_y = film_point(camera, x, y)
            scale = _film_scale(camera, ray.time)
            thin_lens_ray(camera, ray, film_x * scale, film_y * scale)

    pose = local(Transform)
    for index in range(len(rays)):
        if len(camera.motion) == 0:
            _move_to_world(camera, camera.to_world, rays[index])
        else:
            interpolate_motion(pose, camera.motion, rays[index].time)
            _move_to_world(camera, pose, rays[index])


@noinline
def chief_ray(camera: Camera, ray: CameraRay) -> None:
    """The ray through the centres of the pixel and the stop. Only the pixel need be set."""
    ray.randoms = Float4(0.5, 0.5, 0.0, 0.0)
    ray.time = 0.5
    film_x, film_y = film_point(camera, ray.pixel_x + 0.5, ray.pixel_y + 0.5)
    if camera.projection == Projection.LENS:
        lens_chief_ray(camera, ray, film_x, film_y)
    else:
        thin_lens_ray(camera, ray, film_x, film_y)
    _move_to_world(camera, camera.to_world, ray)


@inline
def to_camera_space(camera: Camera, point: Vec3) -> Vec3:
    return transform_transposed(camera.to_world, point - camera.to_world.origin)


@inline
def pixel_footprint(camera: Camera, point: Vec3) -> float:
    """The width that a pixel would have at that distance, whichever way the point lies."""
    return camera.pixel_width + camera.pixel_spread * length(point - camera.to_world.origin)


@inline
def axial_depth(camera: Camera, point: Vec3) -> float:
    """Depth along the axis, or the plain distance for a panorama."""
    seen = to_camera_space(camera, point)
    return length(seen) if camera.projection >= Projection.SPHERICAL else seen.z


@kernel
def to_window(camera: Camera, point: Vec3) -> Vec3:
    """Where a point appears, from 0 to 1 across the frame. z is 0."""
    seen = to_camera_space(camera, point)
    x, y = seen.x, seen.y
    if camera.projection >= Projection.SPHERICAL:
        x, y = panorama_film_point(camera, seen)
    elif camera.projection == Projection.LENS:
        x, y = lens_film_point(camera.lens, seen)
    elif camera.projection == Projection.PERSPECTIVE and seen.z != 0:
        x, y = x / seen.z, y / seen.z
    mapping = camera.film_to_window
    return Vec3(x * mapping.x + mapping.z, y * mapping.y + mapping.w, 0.0)
