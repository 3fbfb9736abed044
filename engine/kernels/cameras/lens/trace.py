"""Sequential tracing through a lens, eight rays at a time.

Lengths are in millimetres. The film is at z = 0 and the scene lies towards +z. A ray that misses
a surface, or cannot leave it, becomes NaN. Apertures stop nothing here: a ray only records its
*reach*, how far out it passed, which lets the pupil search treat clipping as a continuous function.
"""

import enum
from typing import Annotated, NamedTuple

from ....compiler import (
    Array,
    Float8,
    Int32,
    Struct,
    all_lanes,
    entry,
    inline,
    maximum,
    minimum,
    noinline,
    sqrt,
    where,
)
from ...bsdf.dispersion import D_LINE_NM

LANES = 8
IOR_TERMS = 5
ASPHERIC_TERMS = 10
MAX_BLADES = 16
NEWTON_STEPS = 12
NEWTON_TOLERANCE = 1e-4  # Of the surface's radius. The error after the last step is its square.
LOST = 1e12  # The reach of a ray that did not get through.
NAN = float("nan")
# While a ray is being aimed, lanes 1 and 2 carry nudged copies of it that give derivatives.
NUDGE_X = Float8(0, 1, 0, 0, 0, 0, 0, 0)
NUDGE_Y = Float8(0, 0, 1, 0, 0, 0, 0, 0)


class Profile(enum.IntEnum):
    SPHERE = 0  # Planes too.
    CONIC = 1  # Cylinders too.
    ASPHERE = 2


class LensSurface(Struct):
    profile: Profile
    vertex_z: float
    curvature: float
    stretch: float  # One plus the conic constant.
    curved_x: float  # 1, or 0 along a cylinder's axis.
    curved_y: float
    rim_radius: float
    obscured_radius: float
    heading_in: float  # The sign of a ray's z direction before and after. A mirror flips it.
    heading_out: float
    ior_ratio: Annotated[Array[float], IOR_TERMS]  # Before over after, in powers of `chroma`.
    nearest_sphere_curvature: float
    aspheric_terms: Int32
    aspheric: Annotated[Array[float], ASPHERIC_TERMS]  # Of (r / rim radius) to the 2, 4, 6...
    iris_radius: float  # To the blades' corners. 0 on every surface but the stop.
    blades: Int32
    blade_normals: Annotated[Array[float], 2 * MAX_BLADES]  # Over the edge's distance.


class Vectors(NamedTuple):
    x: Float8
    y: Float8
    z: Float8


class RayPacket(Struct):
    position: Vectors
    direction: Vectors
    chroma: Float8  # The wavelength, as `chromatic_coordinate` gives it.
    rim_reach: Float8  # The largest squared ratio of the ray's height to a rim's.
    iris_reach: Float8  # Likewise at the iris.
    obscured: Float8  # Positive if the ray met a central obstruction.


@inline
def _dot(a: Vectors, b: Vectors) -> Float8:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def _advance(point: Vectors, direction: Vectors, step: Float8) -> Vectors:
    return Vectors(
        point.x + direction.x * step, point.y + direction.y * step, point.z + direction.z * step
    )


@inline
def _scaled(v: Vectors, factor: Float8) -> Vectors:
    return Vectors(v.x * factor, v.y * factor, v.z * factor)


@inline
def _meet_sphere(
    surface: LensSurface, point: Vectors, direction: Vectors
) -> tuple[Vectors, Vectors]:
    """The hit and its unit normal, from the ray's nearest point to the vertex."""
    c = surface.curvature
    height = c * _dot(point, point) - 2 * point.z
    root = sqrt(direction.z * direction.z - c * height)
    hit = _advance(point, direction, height / (direction.z + surface.heading_in * root))
    return hit, Vectors(-c * hit.x, -c * hit.y, 1 - c * hit.z)


@inline
def _quadric_terms(
    cx: float, cy: float, cz: float, point: Vectors, direction: Vectors
) -> tuple[Float8, Float8, Float8]:
    """For cx x^2 + cy y^2 + cz z^2 = 2 z: the step is height / (slope ± sqrt(discriminant))."""
    bent = Vectors(cx * point.x, cy * point.y, cz * point.z)
    turned = Vectors(cx * direction.x, cy * direction.y, cz * direction.z)
    height = _dot(bent, point) - 2 * point.z
    slope = direction.z - _dot(bent, direction)
    return height, slope, slope * slope - _dot(turned, direction) * height


@inline
def _meet_conic(
    surface: LensSurface, point: Vectors, direction: Vectors
) -> tuple[Vectors, Vectors]:
    c = surface.curvature
    cx, cy, cz = c * surface.curved_x, c * surface.curved_y, c * surface.stretch
    height, slope, discriminant = _quadric_terms(cx, cy, cz, point, direction)
    hit = _advance(point, direction, height / (slope + surface.heading_in * sqrt(discriminant)))
    normal = Vectors(-cx * hit.x, -cy * hit.y, 1 - cz * hit.z)
    return hit, _scaled(normal, 1 / sqrt(_dot(normal, normal)))


@inline
def _sag_and_normal(surface: LensSurface, point: Vectors) -> tuple[Float8, Vectors]:
    """Beyond the rim, where the polynomial runs wild, the surface continues as a paraboloid."""
    x, y = point.x * surface.curved_x, point.y * surface.curved_y
    rim_squared = surface.rim_radius**2
    squared = x * x + y * y
    inside = minimum(squared, rim_squared)
    ratio = inside * (1 / rim_squared)
    series, derivative = Float8(0.0), Float8(0.0)
    for term in range(surface.aspheric_terms - 1, -1, -1):
        series += surface.aspheric[term]
        derivative = derivative * ratio + series
        series *= ratio
    c = surface.curvature
    root = sqrt(maximum(1 - surface.stretch * c * c * inside, 1e-4))
    gradient = c / root + derivative * (2 / rim_squared)
    sag = c * inside / (1 + root) + series + 0.5 * gradient * (squared - inside)
    return sag, Vectors(-gradient * x, -gradient * y, Float8(1.0))


@inline
def _meet_asphere(
    surface: LensSurface, point: Vectors, direction: Vectors
) -> tuple[Vectors, Vectors]:
    """Newton's method. A lane stops when it has converged, whatever its neighbours do."""
    c = surface.nearest_sphere_curvature
    height, slope, discriminant = _quadric_terms(
        c * surface.curved_x, c * surface.curved_y, c, point, direction
    )
    root = surface.heading_in * sqrt(maximum(discriminant, 0.0))
    hit = _advance(point, direction, height / (slope + root))
    tolerance = NEWTON_TOLERANCE * surface.rim_radius
    step = Float8(LOST)
    sag, normal = _sag_and_normal(surface, hit)
    for _ in range(NEWTON_STEPS):
        step = where(abs(step) > tolerance, (sag - hit.z) / _dot(normal, direction), 0.0)
        hit = _advance(hit, direction, step)
        sag, normal = _sag_and_normal(surface, hit)
        if all_lanes(~(abs(step) > tolerance)):
            break
    return hit, _scaled(normal, where(abs(step) > tolerance, NAN, 1 / sqrt(_dot(normal, normal))))


@inline
def _iris_reach(surface: LensSurface, hit: Vectors) -> Float8:
    if surface.blades == 0:
        return (hit.x * hit.x + hit.y * hit.y) * (1 / surface.iris_radius**2)
    reach = Float8(0.0)
    normals = surface.blade_normals
    for blade in range(surface.blades):
        reach = maximum(reach, hit.x * normals[2 * blade] + hit.y * normals[2 * blade + 1])
    return reach * reach


@inline
def _deflect(surface: LensSurface, direction: Vectors, normal: Vectors, chroma: Float8) -> Vectors:
    """Snell's law. A mirror is the case of equal iors and opposite headings."""
    ratio = Float8(surface.ior_ratio[IOR_TERMS - 1])
    for term in range(IOR_TERMS - 2, -1, -1):
        ratio = ratio * chroma + surface.ior_ratio[term]
    cosine = ratio * _dot(direction, normal)
    bend = surface.heading_out * sqrt(1 - ratio * ratio + cosine * cosine) - cosine
    return _advance(_scaled(direction, ratio), normal, bend)


@noinline
def trace_packet(surfaces: Array[LensSurface], packet: RayPacket) -> None:
    """Leaves the rays on the last of the surfaces, heading away from it."""
    point, direction = packet.position, packet.direction
    rim_reach, iris_reach, obscured = Float8(0.0), Float8(0.0), Float8(-1.0)
    for index in range(len(surfaces)):
        surface = surfaces[index]
        # Stepping to the point nearest the vertex first keeps the quadratic from cancelling.
        point = Vectors(point.x, point.y, point.z - surface.vertex_z)
        point = _advance(point, direction, -_dot(point, direction))
        if surface.profile == Profile.SPHERE:
            hit, normal = _meet_sphere(surface, point, direction)
        elif surface.profile == Profile.CONIC:
            hit, normal = _meet_conic(surface, point, direction)
        else:
            hit, normal = _meet_asphere(surface, point, direction)
        squared = hit.x * hit.x + hit.y * hit.y
        reach = where(normal.z >= 0, squared * (1 / surface.rim_radius**2), LOST)
        rim_reach = maximum(rim_reach, reach)
        obscured = maximum(obscured, surface.obscured_radius**2 - squared)
        if surface.iris_radius > 0:
            iris_reach = _iris_reach(surface, hit)
        direction = _deflect(surface, direction, normal, packet.chroma)
        point = Vectors(hit.x, hit.y, hit.z + surface.vertex_z)
    packet.position = point
    packet.direction = direction
    packet.rim_reach = where(abs(direction.z) < 2, rim_reach, LOST)
    packet.iris_reach = iris_reach
    packet.obscured = obscured


@inline
def leave_film(packet: RayPacket, x: Float8, y: Float8, sine_x: Float8, sine_y: Float8) -> None:
    """Starts rays on the film. Area in direction sines is projected solid angle."""
    packet.position = Vectors(x, y, Float8(0.0))
    packet.direction = Vectors(sine_x, sine_y, sqrt(1 - sine_x * sine_x - sine_y * sine_y))


@inline
def transmitted(packet: RayPacket) -> Float8:
    """1 for the traced rays that clear every aperture, and 0 for the rest."""
    is_clear = (maximum(packet.rim_reach, packet.iris_reach) <= 1) & (packet.obscured <= 0)
    return where(is_clear, Float8(1.0), 0.0)


@inline
def newton_step(packet: RayPacket, x: float, y: float) -> tuple[float, float, float]:
    """The multiples of the two nudges that would land lane 0 on (x, y), and the Jacobian."""
    u, v = packet.position.x, packet.position.y
    du, dv = u - u[0], v - v[0]
    miss_x, miss_y = x - u[0], y - v[0]
    area = du[1] * dv[2] - du[2] * dv[1]
    return (miss_x * dv[2] - miss_y * du[2]) / area, (miss_y * du[1] - miss_x * dv[1]) / area, area


@entry
def trace_packets(surfaces: Array[LensSurface], packets: Array[RayPacket]) -> None:
    for index in range(len(packets)):
        trace_packet(surfaces, packets[index])


@inline
def chromatic_coordinate(wavelength_nm: Float8) -> Float8:
    """Chroma (Buchdahl 1954), in which an ior is a short polynomial. It is 0 at the d line."""
    offset_um = (wavelength_nm - D_LINE_NM) * 0.001
    return offset_um / (1 + 2.5 * offset_um)
