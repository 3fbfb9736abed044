"""Finding the directions in which light leaves a film point and gets through the lens."""

import numpy as np

from ....compiler import (
    Array,
    Float8,
    Struct,
    all_lanes,
    entry,
    inline,
    load_lanes,
    local,
    maximum,
    minimum,
    noinline,
    sqrt,
    store_lanes,
    view,
    where,
)
from .trace import LANES, LOST, LensSurface, RayPacket, leave_film, trace_packet

LANE_NUMBERS = Float8(*range(LANES))
COMPASS_X = Float8(*np.cos(np.arange(LANES) * 2 * np.pi / LANES))
COMPASS_Y = Float8(*np.sin(np.arange(LANES) * 2 * np.pi / LANES))
SCAN_STEP = 0.04
SCAN_PACKETS = 4
EDGE_TOLERANCE = 1e-3
UNBRACKETED = 1e9


class PupilRay(Struct):
    """A film point, and a direction from it as sines."""

    film_x: float
    film_y: float
    sine_x: float
    sine_y: float
    chroma: float
    iris_only: bool  # Whether to ignore the rims, and all that lies beyond the stop.
    reach: float  # Of that direction: under 1 if it clears the rims and the iris.


@noinline
def _reach(surfaces: Array[LensSurface], ray: PupilRay, dx: Float8, dy: Float8) -> Float8:
    packet = local(RayPacket)
    x, y = Float8(ray.film_x), Float8(ray.film_y)
    leave_film(packet, x, y, ray.sine_x + dx, ray.sine_y + dy)
    packet.chroma = Float8(ray.chroma)
    if not ray.iris_only:
        trace_packet(surfaces, packet)
        return sqrt(maximum(packet.rim_reach, packet.iris_reach))
    stop = 0
    while surfaces[stop].iris_radius == 0:
        stop += 1
    trace_packet(view(surfaces, 0, stop + 1), packet)
    return sqrt(where(packet.rim_reach < LOST, packet.iris_reach, LOST))


@inline
def _move_to_best(ray: PupilRay, reach: Float8, dx: Float8, dy: Float8) -> bool:
    best = 0
    for lane in range(1, LANES):
        if reach[lane] < reach[best]:
            best = lane
    if not reach[best] < ray.reach:
        return False
    ray.reach = reach[best]
    ray.sine_x += dx[best]
    ray.sine_y += dy[best]
    return True


@entry
def find_clearest(surfaces: Array[LensSurface], rays: Array[PupilRay], finest: float) -> None:
    """Turns each ray to the direction that clears the apertures best, to within `finest`.

    It scans the plane through the axis and the film point, and then refines by a pattern search.
    """
    for index in range(len(rays)):
        ray = rays[index]
        height = sqrt(ray.film_x**2 + ray.film_y**2)
        out_x, out_y = (ray.film_x / height, ray.film_y / height) if height > 0 else (1.0, 0.0)
        start_x, start_y = ray.sine_x, ray.sine_y
        ray.reach = UNBRACKETED
        for packet in range(SCAN_PACKETS):
            along = (LANE_NUMBERS + (packet - SCAN_PACKETS // 2) * LANES) * SCAN_STEP
            dx = along * out_x + (start_x - ray.sine_x)
            dy = along * out_y + (start_y - ray.sine_y)
            _move_to_best(ray, _reach(surfaces, ray, dx, dy), dx, dy)
        step = SCAN_STEP / 2
        for _ in range(64):
            dx = (COMPASS_X * out_x - COMPASS_Y * out_y) * step
            dy = (COMPASS_X * out_y + COMPASS_Y * out_x) * step
            if not _move_to_best(ray, _reach(surfaces, ray, dx, dy), dx, dy):
                step *= 0.4
            if step < finest:
                break


@inline
def _edge(surfaces: Array[LensSurface], ray: PupilRay, dx: Float8, dy: Float8) -> Float8:
    """The multiples of the offsets at which reach is 1, by the secant method within a bracket."""
    inside, outside = Float8(0.0), Float8(UNBRACKETED)
    previous, previous_reach = Float8(0.0), Float8(ray.reach)
    scale, stride = Float8(1.0), 2 * EDGE_TOLERANCE
    for attempt in range(32):
        reach = _reach(surfaces, ray, dx * scale, dy * scale)
        inside, outside = where(reach < 1, scale, inside), where(reach < 1, outside, scale)
        secant = scale + (1 - reach) * (scale - previous) / (reach - previous_reach)
        is_settled = (abs(secant - scale) < EDGE_TOLERANCE * scale) & (abs(reach - 1) < 0.01)
        is_done = is_settled | (outside - inside < EDGE_TOLERANCE * scale)
        if all_lanes(is_done):
            break
        # Secants crawl towards an edge where rays are lost outright, so later tries bisect.
        is_sound = (secant > inside) & (secant < minimum(outside, 4 * scale)) & (attempt < 6)
        is_sound &= maximum(reach, previous_reach) < 0.5 * sqrt(LOST)
        # The first guess is usually close, so the bracket grows from there.
        stride = min(4 * stride, 3.0)
        halfway = minimum(
            maximum(0.5 * (inside + outside), scale / (1 + stride)), scale * (1 + stride)
        )
        guess = where(is_sound, secant, halfway)
        previous = where(is_done, previous, scale)
        previous_reach = where(is_done, previous_reach, reach)
        scale = where(is_done, scale, guess)
    return scale


@entry
def find_edges(
    surfaces: Array[LensSurface],
    rays: Array[PupilRay],
    spokes_x: Array[float],
    spokes_y: Array[float],
    scales: Array[float],
) -> None:
    """Where the pupil ends, along spokes out from each ray. 0 if the ray itself is blocked."""
    spokes = len(scales) // len(rays)
    for index in range(len(rays)):
        ray = rays[index]
        ray.reach = _reach(surfaces, ray, Float8(0.0), Float8(0.0))[0]
        for start in range(index * spokes, (index + 1) * spokes, LANES):
            dx, dy = load_lanes(Float8, spokes_x, start), load_lanes(Float8, spokes_y, start)
            edge = _edge(surfaces, ray, dx, dy) if ray.reach < 1 else Float8(0.0)
            store_lanes(scales, start, edge)
