"""Turns a hit into a shading point."""

from ...compiler import Array, Vec3, kernel, local, noinline, reinterpret
from ..geometry.curves import describe_curve, describe_sphere
from ..geometry.ray import Hit, Ray
from ..geometry.surface import describe_chosen_point, describe_triangle
from ..geometry.tables import Geometry, Instance, ShadingPoint, instance_at, mesh_of
from ..kinds import PrimitiveKind
from ..vector_math import transform_point
from .layout import CacheLine, capsules_at, leaf_at


@noinline
def _describe_rare(
    geometry: Geometry, bvh: Array[CacheLine], ray: Ray, hit: Hit, point: ShadingPoint
) -> None:
    primitive = mesh_of(geometry, hit.instance).primitive
    point.position = ray.origin + ray.direction * hit.distance
    if primitive == PrimitiveKind.TRIANGLE:
        describe_chosen_point(geometry, point)
    elif primitive == PrimitiveKind.SPHERE:
        describe_sphere(geometry, point)
    else:
        point.segment = capsules_at(bvh, hit.leaf).segments[hit.leaf & 3]
        describe_curve(geometry, point)


@kernel
def describe_hit(
    geometry: Geometry, bvh: Array[CacheLine], ray: Ray, hit: Hit, point: ShadingPoint
) -> None:
    point.instance, point.triangle, point.time = hit.instance, hit.triangle, ray.time
    point.weight1, point.weight2, point.outgoing = hit.weight1, hit.weight2, -ray.direction
    if not mesh_of(geometry, hit.instance).is_plain:
        _describe_rare(geometry, bvh, ray, hit, point)
        return
    # The vertices come from the leaf, which is still in the cache, and not from the mesh.
    lane, values = hit.leaf & 3, reinterpret(float, leaf_at(bvh, hit.leaf).coordinates)
    a = Vec3(values[lane], values[lane + 4], values[lane + 8])
    b = Vec3(values[lane + 12], values[lane + 16], values[lane + 20])
    c = Vec3(values[lane + 24], values[lane + 28], values[lane + 32])
    placed = instance_at(geometry, hit.instance, ray.time, local(Instance))
    if not geometry.instances[hit.instance].is_flattened:
        a, b = transform_point(placed.to_world, a), transform_point(placed.to_world, b)
        c = transform_point(placed.to_world, c)
    describe_triangle(geometry, point, placed, a, b, c)
