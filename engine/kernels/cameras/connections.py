"""Connects a point in the scene to the camera, as light tracing does. It renders lamps' bokeh."""

from typing import NamedTuple

from ...compiler import Float4, Float8, Vec3, inline, local, noinline
from ..kinds import Projection
from ..sampling.wavelengths import Observer
from ..spectrum import BLACK, WHITE, Spectrum
from ..vector_math import (
    ZERO,
    Transform,
    interpolate_motion,
    length,
    transform_point,
    transform_transposed,
)
from .aperture import sample_aperture
from .lens.inward import trace_to_film
from .lens.tables import exposure_at
from .lens.trace import chromatic_coordinate
from .model import Camera
from .pixel_filter import choose_pixel
from .real_lens import tint_from_film


class Connection(NamedTuple):
    """An area dA of radiance L adds L |cos| dA `weight` to the pixel's expected value."""

    pixel_x: int  # It may lie outside the frame.
    pixel_y: int
    origin: Vec3  # Where the camera's ray towards the surface starts.
    weight: Spectrum  # 0 if the camera cannot see the surface.


@inline
def _pixel_for(
    camera: Camera, film_x: float, film_y: float, randoms: Float4
) -> tuple[int, int, float, float, float]:
    """A pixel, the film point's offset from its centre, and a weight per unit of film area."""
    mapping = camera.pixel_to_film
    x, y = (film_x - mapping.z) / mapping.x, (film_y - mapping.w) / mapping.y
    pixel_x, weight_x = choose_pixel(camera.filter, x, randoms.x)
    pixel_y, weight_y = choose_pixel(camera.filter, y, randoms.y)
    weight = weight_x * weight_y / abs(mapping.x * mapping.y)
    return pixel_x, pixel_y, x - pixel_x - 0.5, y - pixel_y - 0.5, weight


@inline
def _through_thin_lens(camera: Camera, point: Vec3, randoms: Float4) -> Connection:
    if not camera.clip_start < point.z < camera.clip_end:
        return Connection(0, 0, ZERO, BLACK)
    on_lens = sample_aperture(camera.aperture, randoms.z, randoms.w)
    direction = (point - on_lens) / point.z
    film = direction + on_lens / camera.focus_distance
    pixel_x, pixel_y, _, _, weight = _pixel_for(camera, film.x, film.y, randoms)
    weight *= length(direction) / point.z**2  # One over cos^3 and the squared distance.
    return Connection(pixel_x, pixel_y, on_lens + direction * camera.clip_start, WHITE * weight)


@inline
def _through_real_lens(
    camera: Camera, observer: Observer, point: Vec3, randoms: Float4, wavelength_nm: float
) -> Connection:
    """Étendue is conserved, so the film receives what the point sends into the pupil."""
    lens = camera.lens
    chroma = chromatic_coordinate(Float8(wavelength_nm))[0] if lens.is_dispersive else 0.0
    on_stop = sample_aperture(lens.iris, randoms.z, randoms.w)
    arrival = trace_to_film(lens, point / lens.units_per_mm, on_stop, chroma)
    origin = arrival.entry * lens.units_per_mm
    if not (arrival.is_clear and length(point - origin) < camera.clip_end):
        return Connection(0, 0, ZERO, BLACK)
    pixel_x, pixel_y, dx, dy, weight = _pixel_for(camera, -arrival.film.x, -arrival.film.y, randoms)
    solid_angle = lens.iris_area * arrival.solid_angle_per_mm2
    weight *= exposure_at(lens, chroma) * solid_angle / lens.units_per_mm**2
    tint = WHITE
    if lens.is_dispersive:
        tint = tint_from_film(
            camera, observer, arrival.film, arrival.leaving, wavelength_nm, (dx, dy)
        )
    return Connection(pixel_x, pixel_y, origin, tint * weight)


@noinline
def connect(
    camera: Camera,
    observer: Observer,
    point: Vec3,
    randoms: Float4,
    wavelength_nm: float,
    time: float,
) -> Connection:
    """For a camera that `is_connectable`. The randoms are as in a `CameraRay`."""
    pose = camera.to_world
    if len(camera.motion) > 0:
        pose = local(Transform)
        interpolate_motion(pose, camera.motion, time)
    seen = transform_transposed(pose, point - pose.origin)
    if camera.projection == Projection.LENS:
        found = _through_real_lens(camera, observer, seen, randoms, wavelength_nm)
    else:
        found = _through_thin_lens(camera, seen, randoms)
    origin = transform_point(pose, found.origin)
    return Connection(found.pixel_x, found.pixel_y, origin, found.weight)
