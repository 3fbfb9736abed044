"""The LENS camera: from the film, through the exit pupil and every surface, to the scene.

The method is that of Kolb et al. 1995, with a polygon around the pupil of each film point.
"""

from typing import NamedTuple

from ...compiler import (
    Array,
    Float4,
    Float8,
    Vec3,
    inline,
    load_lanes,
    local,
    local_array,
    noinline,
    shuffle,
    sqrt,
    view,
    with_lane,
)
from ..sampling.wavelengths import Observer
from ..spectrum import WHITE, Spectrum
from ..vector_math import ZERO, clamp, locate
from .lens.fringe import fringe_at, fringe_tint
from .lens.tables import PUPIL_CORNERS, Lens, PupilNode, exposure_at
from .lens.trace import (
    LANES,
    LOST,
    NUDGE_X,
    NUDGE_Y,
    RayPacket,
    chromatic_coordinate,
    leave_film,
    newton_step,
    trace_packet,
    transmitted,
)
from .model import Camera, CameraRay, film_point
from .pixel_filter import sample_filter
from .thin_lens import FORWARD

NUDGE = 1e-3  # The step in direction sines for the finite differences of Newton's method.


class Cell(NamedTuple):
    """Four nodes of the pupil grid, and a film point's weights for them."""

    lower: int  # The left nodes of its two rows.
    upper: int
    weights: Float4


@inline
def _find_cell(lens: Lens, x: float, y: float) -> Cell:
    mapping = lens.film_to_grid
    across = clamp(x * mapping.x + mapping.z, 0.0, lens.columns - 1.001)
    up = clamp(y * mapping.y + mapping.w, 0.0, lens.rows - 1.001)
    u, v = across - int(across), up - int(up)
    lower = int(up) * lens.columns + int(across)
    weights = Float4(1 - u, u, 1 - u, u) * Float4(1 - v, 1 - v, v, v)
    return Cell(lower, lower + lens.columns, weights)


@inline
def _blend(cell: Cell, a: Float4, b: Float4, c: Float4, d: Float4) -> Float4:
    return a * cell.weights.x + b * cell.weights.y + c * cell.weights.z + d * cell.weights.w


@inline
def _pupil_centre(nodes: Array[PupilNode], cell: Cell) -> Float4:
    a, b, c, d = nodes[cell.lower], nodes[cell.lower + 1], nodes[cell.upper], nodes[cell.upper + 1]
    return _blend(cell, a.centre, b.centre, c.centre, d.centre)


@inline
def _sample_pupil(
    nodes: Array[PupilNode], cell: Cell, around: float, outward: float
) -> tuple[float, float, float]:
    """An offset from the pupil's centre, and one over its density."""
    corner, along = locate(around, PUPIL_CORNERS)
    side = _blend(
        cell,
        load_lanes(Float4, nodes[cell.lower].outline, 2 * corner),
        load_lanes(Float4, nodes[cell.lower + 1].outline, 2 * corner),
        load_lanes(Float4, nodes[cell.upper].outline, 2 * corner),
        load_lanes(Float4, nodes[cell.upper + 1].outline, 2 * corner),
    )
    offset = (side + (shuffle(side, 2, 3, 2, 3) - side) * along) * sqrt(outward)
    return offset.x, offset.y, max(side.x * side.w - side.y * side.z, 0.0) * (PUPIL_CORNERS / 2)


@inline
def _fringe_px(camera: Camera, cell: Cell, p: float, q: float) -> Float4:
    nodes = camera.lens.pupils
    a, b, c, d = nodes[cell.lower], nodes[cell.lower + 1], nodes[cell.upper], nodes[cell.upper + 1]
    fringe_mm = _blend(
        cell, fringe_at(a, p, q), fringe_at(b, p, q), fringe_at(c, p, q), fringe_at(d, p, q)
    )
    return fringe_mm * (-1 / shuffle(camera.pixel_to_film, 0, 1, 0, 1))


@inline
def tint_from_film(
    camera: Camera,
    observer: Observer,
    film: Vec3,
    direction: Vec3,
    wavelength_nm: float,
    offset_px: tuple[float, float],
) -> Spectrum:
    """`CameraRay.tint`, for a ray that was traced from the scene to the film."""
    cell = _find_cell(camera.lens, film.x, film.y)
    centre = _pupil_centre(camera.lens.pupils, cell)
    chroma = chromatic_coordinate(Float8(wavelength_nm))[0]
    p, q = direction.x - centre.x - centre.z * chroma, direction.y - centre.y - centre.w * chroma
    fringe = _fringe_px(camera, cell, p, q)
    return fringe_tint(observer, camera.fringe_filter, wavelength_nm, offset_px, fringe)


@inline
def _take_lane(camera: Camera, packet: RayPacket, lane: int, ray: CameraRay) -> None:
    point, direction = packet.position, packet.direction
    ray.origin, ray.direction = ZERO, FORWARD
    ray.max_distance = camera.clip_end
    if ray.weight > 0:
        ray.origin = Vec3(point.x[lane], point.y[lane], point.z[lane]) * camera.lens.units_per_mm
        ray.direction = Vec3(direction.x[lane], direction.y[lane], direction.z[lane])


@noinline
def lens_rays(camera: Camera, observer: Observer, rays: Array[CameraRay]) -> None:
    """Fills in eight rays, in camera space."""
    lens = camera.lens
    packet = local(RayPacket)
    wavelengths_nm = local_array(float, LANES)
    for lane in range(LANES):
        wavelengths_nm[lane] = rays[lane].wavelength_nm
    chroma = chromatic_coordinate(load_lanes(Float8, wavelengths_nm, 0))
    packet.chroma = chroma if lens.is_dispersive else Float8(0.0)

    film_x, film_y = local_array(float, LANES), local_array(float, LANES)
    sine_x, sine_y = local_array(float, LANES), local_array(float, LANES)
    for lane in range(LANES):
        ray = rays[lane]
        dx = sample_filter(camera.filter, ray.randoms.x)
        dy = sample_filter(camera.filter, ray.randoms.y)
        x, y = film_point(camera, ray.pixel_x + 0.5 + dx, ray.pixel_y + 0.5 + dy)
        cell = _find_cell(lens, -x, -y)
        centre = _pupil_centre(lens.pupils, cell)
        p, q, solid_angle = _sample_pupil(lens.pupils, cell, ray.randoms.z, ray.randoms.w)
        film_x[lane], film_y[lane] = -x, -y
        sine_x[lane] = centre.x + centre.z * packet.chroma[lane] + p
        sine_y[lane] = centre.y + centre.w * packet.chroma[lane] + q
        ray.weight = solid_angle * exposure_at(lens, packet.chroma[lane])
        ray.tint = WHITE
        if lens.is_dispersive:
            fringe = _fringe_px(camera, cell, p, q)
            ray.tint = fringe_tint(
                observer, camera.fringe_filter, ray.wavelength_nm, (dx, dy), fringe
            )

    leave_film(
        packet,
        load_lanes(Float8, film_x, 0),
        load_lanes(Float8, film_y, 0),
        load_lanes(Float8, sine_x, 0),
        load_lanes(Float8, sine_y, 0),
    )
    trace_packet(lens.surfaces, packet)
    clear = transmitted(packet)
    for lane in range(LANES):
        rays[lane].weight *= clear[lane]
        _take_lane(camera, packet, lane, rays[lane])


@inline
def _aim_at_stop(lens: Lens, x: float, y: float, start: Float4) -> tuple[float, float]:
    """Newton's method for the direction to the stop's centre."""
    packet = local(RayPacket)
    packet.chroma = Float8(0.0)
    sine_x, sine_y = start.x, start.y
    for _ in range(8):
        leave_film(packet, Float8(x), Float8(y), sine_x + NUDGE * NUDGE_X, sine_y + NUDGE * NUDGE_Y)
        trace_packet(view(lens.surfaces, 0, lens.stop_index + 1), packet)
        step_x, step_y, _ = newton_step(packet, 0.0, 0.0)
        sine_x, sine_y = sine_x + NUDGE * step_x, sine_y + NUDGE * step_y
        if not abs(step_x) + abs(step_y) > 1:
            break
    return sine_x, sine_y


@noinline
def lens_chief_ray(camera: Camera, ray: CameraRay, film_x: float, film_y: float) -> None:
    """Obstructions and rims do not block it, so long as any light reaches the film point.

    Lane 0 aims at the stop's centre. Lane 1, through the pupil's centre, serves if that is lost.
    """
    lens = camera.lens
    centre = _pupil_centre(lens.pupils, _find_cell(lens, -film_x, -film_y))
    sine_x, sine_y = _aim_at_stop(lens, -film_x, -film_y, centre)
    packet = local(RayPacket)
    packet.chroma = Float8(0.0)
    sines_x = with_lane(Float8(centre.x), 0, sine_x)
    sines_y = with_lane(Float8(centre.y), 0, sine_y)
    leave_film(packet, Float8(-film_x), Float8(-film_y), sines_x, sines_y)
    trace_packet(lens.surfaces, packet)
    reach = packet.rim_reach
    ray.weight = 1.0 if reach[0] <= 1 or max(reach[1], packet.iris_reach[1]) <= 1 else 0.0
    ray.tint = WHITE
    _take_lane(camera, packet, 0 if reach[0] < LOST else 1, ray)
