"""Through a real lens the other way: from a point in the scene to the film."""

import math
from typing import NamedTuple

from ....compiler import Float8, Vec3, inline, local, noinline, sqrt, view
from ...vector_math import PI, clamp, dot, length, lerp, normalize, orthonormal_basis
from .tables import FIELD_STEPS, Lens
from .trace import (
    LOST,
    NUDGE_X,
    NUDGE_Y,
    RayPacket,
    Vectors,
    newton_step,
    trace_packet,
    transmitted,
)

AIMING_STEPS = 10
NUDGE = 0.02  # These two are fractions of the entrance pupil's radius.
TOLERANCE = 0.005


class Arrival(NamedTuple):
    """A ray from the scene that passes through a chosen point of the stop. In millimetres."""

    is_found: bool
    is_clear: bool
    entry: Vec3  # On the front surface.
    film: Vec3
    leaving: Vec3  # The direction from the film that retraces it.
    solid_angle_per_mm2: float  # At the scene point, per area of the stop.


@inline
def _pupil_centre(lens: Lens, point: Vec3) -> Vec3:
    """The entrance pupil's centre as seen from a point. In a wide lens it moves with the angle."""
    aside = sqrt(point.x * point.x + point.y * point.y)
    z = lens.entrance_pupil_z[0]
    for _ in range(2):
        angle = math.atan2(aside, abs(point.z - z) if point.z > lens.front_z else point.z - z)
        position = clamp(angle * (FIELD_STEPS / PI), 0.0, FIELD_STEPS - 0.001)
        step = int(position)
        z = lerp(lens.entrance_pupil_z[step], lens.entrance_pupil_z[step + 1], position - step)
    return Vec3(0.0, 0.0, z)


@inline
def _start(
    packet: RayPacket, point: Vec3, target: Vec3, nudge_x: Vec3, nudge_y: Vec3, chroma: float
) -> None:
    """Rays from the point, started beside the lens so that a distant one loses no precision."""
    x = target.x + NUDGE_X * nudge_x.x + NUDGE_Y * nudge_y.x
    y = target.y + NUDGE_X * nudge_x.y + NUDGE_Y * nudge_y.y
    z = target.z + NUDGE_X * nudge_x.z + NUDGE_Y * nudge_y.z
    dx, dy, dz = x - point.x, y - point.y, z - point.z
    scale = 1 / sqrt(dx * dx + dy * dy + dz * dz)
    packet.position = Vectors(x, y, z)
    packet.direction = Vectors(dx * scale, dy * scale, dz * scale)
    packet.chroma = Float8(chroma)


@inline
def _first_lane(vectors: Vectors) -> Vec3:
    return Vec3(vectors.x[0], vectors.y[0], vectors.z[0])


@noinline
def trace_to_film(lens: Lens, point: Vec3, on_stop: Vec3, chroma: float) -> Arrival:
    """Finds the ray from `point` through `on_stop`, by Newton's method on a plane that faces it."""
    front = Vec3(0.0, 0.0, lens.front_z)
    facing = normalize(point - _pupil_centre(lens, point))
    target = _pupil_centre(lens, point)
    target += facing * dot(front - target, facing)
    nudge_mm = NUDGE * lens.entrance_pupil_radius
    nudge_x, nudge_y = orthonormal_basis(facing)
    nudge_x, nudge_y = nudge_x * nudge_mm, nudge_y * nudge_mm

    packet = local(RayPacket)
    to_stop = view(lens.inward_surfaces, 0, len(lens.surfaces) - lens.stop_index)
    is_found, stop_area_mm2 = False, 1.0
    for _ in range(AIMING_STEPS):
        _start(packet, point, target, nudge_x, nudge_y, chroma)
        trace_packet(to_stop, packet)
        step_x, step_y, stop_area_mm2 = newton_step(packet, on_stop.x, on_stop.y)
        target += nudge_x * step_x + nudge_y * step_y
        moved = (abs(step_x) + abs(step_y)) * NUDGE
        if not moved > TOLERANCE:
            is_found = moved <= TOLERANCE
            break

    _start(packet, point, target, nudge_x, nudge_y, chroma)
    trace_packet(view(lens.inward_surfaces, 0, 1), packet)
    entry = _first_lane(packet.position)
    _start(packet, point, target, nudge_x, nudge_y, chroma)
    trace_packet(lens.inward_surfaces, packet)
    rear, heading = _first_lane(packet.position), _first_lane(packet.direction)
    is_found = is_found and packet.rim_reach[0] < LOST and heading.z < 0
    is_found = is_found and dot(point - entry, point - target) > 0  # Not inside the lens.
    offset = point - target
    solid_angle = nudge_mm**2 * abs(dot(offset, facing)) / length(offset) ** 3
    return Arrival(
        is_found=is_found,
        is_clear=is_found and transmitted(packet)[0] > 0,
        entry=entry,
        film=rear - heading * (rear.z / heading.z),
        leaving=-heading,
        solid_angle_per_mm2=solid_angle / abs(stop_area_mm2),
    )


@noinline
def lens_film_point(lens: Lens, point: Vec3) -> tuple[float, float]:
    """Where a point in camera space appears, upright. A pinhole stands in outside the field."""
    point_mm = point / lens.units_per_mm
    arrival = trace_to_film(lens, point_mm, Vec3(0.0), 0.0)
    if arrival.is_found:
        return -arrival.film.x, -arrival.film.y
    scale = lens.focal_length / max(abs(point_mm.z), 1e-6)
    return point_mm.x * scale, point_mm.y * scale
