"""Describes the point where a ray met a triangle."""

from ...compiler import Vec3, inline, kernel, local, maximum, where
from ..kinds import PrimitiveKind
from ..vector_math import (
    ZERO,
    cross,
    dot,
    max_component,
    normalize,
    transform_point,
    transform_transposed,
)
from .tables import (
    Geometry,
    Instance,
    ShadingPoint,
    corner_normal,
    instance_at,
    interpolate_normal,
    material_of,
    mesh_of,
    vertices_at,
)

_ROUNDING = 2.0**-24  # The largest relative error of one float operation.


@inline
def describe_triangle(
    geometry: Geometry, point: ShadingPoint, placed: Instance, a: Vec3, b: Vec3, c: Vec3
) -> None:
    """Completes a point whose triangle, weights and outgoing direction are set."""
    instance = geometry.instances[point.instance]
    edge1, edge2 = b - a, c - a
    position = a + edge1 * point.weight1 + edge2 * point.weight2
    # It is scaled first, or the squares of a microscopic triangle's normal would underflow.
    normal = cross(edge1, edge2)
    normal = normalize(normal * (1 / max(max_component(abs(normal)), 1e-37)))
    normal *= where(instance.is_mirrored, -1.0, 1.0)
    is_backfacing = dot(normal, point.outgoing) < 0
    facing = where(is_backfacing, -1.0, 1.0)

    shading_normal, mesh = normal, mesh_of(geometry, point.instance)
    if len(mesh.normals) > 0:
        smooth = interpolate_normal(mesh, point.triangle, point.weight1, point.weight2)
        smooth = transform_transposed(placed.to_object, smooth)
        if dot(smooth, smooth) > 1e-30:
            shading_normal = normalize(smooth)

    # Rounding moves each coordinate in proportion to the largest value that went into it.
    largest = maximum(maximum(abs(a), abs(b)), abs(c))
    if not instance.is_flattened:
        largest += max_component(largest + abs(placed.to_world.origin))
    point.offset = _ROUNDING * (8 * dot(abs(normal), largest) + max_component(abs(position)))
    point.position, point.edge1, point.edge2 = position, edge1, edge2
    point.normal, point.geometric_normal = shading_normal * facing, normal * facing
    point.is_backfacing, point.primitive, point.radius = is_backfacing, PrimitiveKind.TRIANGLE, 0.0
    point.material = material_of(geometry, point.instance, point.triangle)


@inline
def world_vertices(
    geometry: Geometry, instance: int, triangle: int, time: float
) -> tuple[Vec3, Vec3, Vec3]:
    to_world = instance_at(geometry, instance, time, local(Instance)).to_world
    a, b, c = vertices_at(mesh_of(geometry, instance), triangle, time)
    return transform_point(to_world, a), transform_point(to_world, b), transform_point(to_world, c)


@kernel
def describe_chosen_point(geometry: Geometry, point: ShadingPoint) -> None:
    """For a point that no ray found: its instance, triangle, weights, time and outgoing are set."""
    a, b, c = world_vertices(geometry, point.instance, point.triangle, point.time)
    placed = instance_at(geometry, point.instance, point.time, local(Instance))
    describe_triangle(geometry, point, placed, a, b, c)
    mesh = mesh_of(geometry, point.instance)
    if len(mesh.normal_changes) > 0:
        weights, smooth = (
            Vec3(1 - point.weight1 - point.weight2, point.weight1, point.weight2),
            ZERO,
        )
        for corner in range(3):
            smooth += corner_normal(mesh, point.triangle, corner, point.time) * weights[corner]
        smooth = transform_transposed(placed.to_object, smooth)
        if dot(smooth, smooth) > 1e-30:
            point.normal = normalize(smooth) * where(point.is_backfacing, -1.0, 1.0)


@inline
def describe_world(point: ShadingPoint, material: int, direction: Vec3) -> None:
    point.instance, point.material, point.is_backfacing = -1, material, False
    point.primitive, point.radius = PrimitiveKind.TRIANGLE, 0.0
    point.position, point.outgoing = direction, -direction
    point.normal, point.geometric_normal = -direction, -direction


@inline
def describe_volume_point(
    point: ShadingPoint, instance: int, material: int, position: Vec3, outgoing: Vec3
) -> None:
    """A point in a volume has no triangle and no normal. The world's volume has no instance."""
    point.instance, point.triangle, point.material = instance, -1, material
    point.position, point.outgoing, point.is_backfacing = position, outgoing, False
    point.normal, point.geometric_normal, point.edge1, point.edge2 = ZERO, ZERO, ZERO, ZERO
    point.weight1, point.weight2, point.offset, point.footprint = 0.0, 0.0, 0.0, 0.0
    point.primitive, point.radius = PrimitiveKind.TRIANGLE, 0.0


@inline
def short_of_emitter(origin: Vec3, distance: float) -> float:
    """A shadow ray's length, shortened so that rounding cannot make it hit the emitter itself."""
    return max(distance - _ROUNDING * (128 * distance + 8 * max_component(abs(origin))), 0.0)


@inline
def ray_start(point: ShadingPoint, direction: Vec3) -> Vec3:
    """Just clear of the surface, on the side that `direction` leaves by."""
    is_outward = dot(point.geometric_normal, direction) > 0
    return point.position + point.geometric_normal * where(is_outward, point.offset, -point.offset)
