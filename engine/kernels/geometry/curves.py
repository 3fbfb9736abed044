"""The segments of a strand, and the point where a ray met one of them or a sphere.

Control points are `Float4`s whose last lane is the radius. A segment takes its number from the
point that it starts at.
"""

from typing import NamedTuple

from ...compiler import Float4, Vec3, inline, kernel, local, where, with_lane
from ..kinds import PrimitiveKind
from ..vector_math import (
    ZERO,
    cross,
    dot,
    length,
    lerp,
    locate,
    max_component,
    normalize,
    safe_sqrt,
    transform_direction,
    transform_point,
    transform_transposed,
)
from .tables import (
    Geometry,
    Instance,
    Mesh,
    ShadingPoint,
    instance_at,
    material_of,
    mesh_of,
    position_at,
)

_OFFSET = 2.0**-22  # A ray skips the strand or sphere that it leaves, so this can be small.


class Controls(NamedTuple):
    """A segment's ends and their neighbours. Where the strand ends, a neighbour is the end."""

    before: Float4
    start: Float4
    end: Float4
    after: Float4


class Cubic(NamedTuple):
    """The coefficients of 1, u, u² and u³."""

    constant: Float4
    linear: Float4
    square: Float4
    cube: Float4


@inline
def control_point(mesh: Mesh, number: int, time: float) -> Float4:
    radius = mesh.radii[number]
    if len(mesh.radius_changes) > 0:
        pose, share = locate(time, mesh.pose_count - 1)
        first, changes = pose * len(mesh.radii) + number, mesh.radius_changes
        radius += lerp(changes[first], changes[first + len(mesh.radii)], share)
    return with_lane(Float4(position_at(mesh, number, time)), 3, radius)


@inline
def controls_of(mesh: Mesh, segment: int, is_first: bool, is_last: bool, time: float) -> Controls:
    return Controls(
        control_point(mesh, segment - 1 + is_first, time),
        control_point(mesh, segment, time),
        control_point(mesh, segment + 1, time),
        control_point(mesh, segment + 2 - is_last, time),
    )


@inline
def ends_of(mesh: Mesh, strand: int, segment: int) -> tuple[bool, bool]:
    """Whether a segment is its strand's first, and whether its last."""
    return segment == mesh.strand_starts[strand], segment + 2 == mesh.strand_starts[strand + 1]


@inline
def spline_through(controls: Controls) -> Cubic:
    """The tangent at each point is half the step between its neighbours (Catmull and Rom 1974)."""
    chord = controls.end - controls.start
    leaving = (controls.end - controls.before) * 0.5
    arriving = (controls.after - controls.start) * 0.5
    bend = leaving + arriving - chord * 2
    return Cubic(controls.start, leaving, chord - leaving - bend, bend)


@inline
def centre_line(mesh: Mesh, controls: Controls) -> Cubic:
    if mesh.is_linear:
        return Cubic(controls.start, controls.end - controls.start, Float4(0.0), Float4(0.0))
    return spline_through(controls)


@inline
def value_at(cubic: Cubic, u: float) -> Float4:
    return cubic.constant + (cubic.linear + (cubic.square + cubic.cube * u) * u) * u


@inline
def slope_at(cubic: Cubic, u: float) -> Float4:
    return cubic.linear + (cubic.square * 2 + cubic.cube * (3 * u)) * u


@inline
def _ribbon_normal(tangent: Vec3, outgoing: Vec3, across: float) -> Vec3:
    """That of the round curve which the ribbon stands for."""
    sideways = normalize(cross(tangent, outgoing))
    return sideways * across + cross(sideways, tangent) * safe_sqrt(1 - across * across)


@inline
def _round_normal(mesh: Mesh, cubic: Cubic, u: float, tangent: Vec3, position: Vec3) -> Vec3:
    """Away from the straight piece that the ray was tested against. It is not of unit length."""
    piece, share = locate(u, mesh.pieces)
    start, end = value_at(cubic, piece / mesh.pieces), value_at(cubic, (piece + 1) / mesh.pieces)
    outward = position - Vec3(start + (end - start) * share)
    return outward if mesh.is_linear else outward - tangent * dot(outward, tangent)


@inline
def _complete(
    geometry: Geometry, point: ShadingPoint, placed: Instance, normal: Vec3, radius: float
) -> None:
    """From the normal in the world, of any length, and the radius in the object's space."""
    normal = normalize(normal * (1 / max(max_component(abs(normal)), 1e-37)))
    if not dot(normal, normal) > 0.5:
        normal = point.outgoing
    geometric_normal = point.outgoing if point.primitive == PrimitiveKind.RIBBON else normal
    point.is_backfacing = dot(geometric_normal, point.outgoing) < 0
    facing = where(point.is_backfacing, -1.0, 1.0)
    point.normal, point.geometric_normal = normal * facing, geometric_normal * facing
    point.edge2 = cross(point.edge1, geometric_normal) * facing
    point.edge1 *= facing
    point.radius = radius * length(transform_direction(placed.to_world, Vec3(3**-0.5)))
    point.offset = _OFFSET * max_component(abs(point.position))
    point.material = material_of(geometry, point.instance, point.triangle)


@kernel
def describe_curve(geometry: Geometry, point: ShadingPoint) -> None:
    """Completes a point whose strand, segment, weights, position and outgoing direction are set."""
    mesh, u = mesh_of(geometry, point.instance), point.weight1
    placed = instance_at(geometry, point.instance, point.time, local(Instance))
    is_first, is_last = ends_of(mesh, point.triangle, point.segment)
    controls = controls_of(mesh, point.segment, is_first, is_last, point.time)
    cubic = centre_line(mesh, controls)
    along = Vec3(slope_at(cubic, u))
    tangent = normalize(along)
    if mesh.primitive == PrimitiveKind.RIBBON:
        outgoing = transform_direction(placed.to_object, point.outgoing)
        normal = _ribbon_normal(tangent, outgoing, point.weight2)
    else:
        position = transform_point(placed.to_object, point.position)
        normal = _round_normal(mesh, cubic, u, tangent, position)
    point.primitive, point.edge1 = mesh.primitive, transform_direction(placed.to_world, along)
    normal = transform_transposed(placed.to_object, normal)
    _complete(geometry, point, placed, normal, lerp(controls.start.w, controls.end.w, u))


@kernel
def describe_sphere(geometry: Geometry, point: ShadingPoint) -> None:
    """As in Cycles, the normal points away from the centre even on a stretched sphere."""
    placed = instance_at(geometry, point.instance, point.time, local(Instance))
    sphere = control_point(mesh_of(geometry, point.instance), point.triangle, point.time)
    point.primitive, point.edge1 = PrimitiveKind.SPHERE, ZERO
    outward = point.position - transform_point(placed.to_world, Vec3(sphere))
    _complete(geometry, point, placed, outward, sphere.w)
