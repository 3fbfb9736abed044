"""Softens the shadow terminator of a smooth-shaded mesh, as the Geometry Offset does in Cycles."""

from ...compiler import Vec3, inline, local, noinline
from ..vector_math import ZERO, dot, normalize, transform_transposed
from .tables import Geometry, Instance, ShadingPoint, corner_normal, instance_at, mesh_of


@inline
def _corner_normal(geometry: Geometry, point: ShadingPoint, placed: Instance, corner: int) -> Vec3:
    stored = corner_normal(mesh_of(geometry, point.instance), point.triangle, corner, point.time)
    return normalize(transform_transposed(placed.to_object, stored))


@noinline
def _rise_to_smooth_surface(geometry: Geometry, point: ShadingPoint, up: Vec3) -> Vec3:
    """From a point on a flat triangle to the curved surface that its corners' normals suggest.

    `up` is the triangle's normal on the side of interest. The surface is a parabola along each edge
    (Boubekeur and Alexa 2008), but always high enough to clear the neighbouring triangles.
    """
    placed = instance_at(geometry, point.instance, point.time, local(Instance))
    normal0 = _corner_normal(geometry, point, placed, 0)
    normal1 = _corner_normal(geometry, point, placed, 1)
    normal2 = _corner_normal(geometry, point, placed, 2)
    weight1, weight2, edge1, edge2 = point.weight1, point.weight2, point.edge1, point.edge2
    weight0 = 1 - weight1 - weight2
    normal = normal0 * weight0 + normal1 * weight1 + normal2 * weight2
    if dot(normal, up) < 0:
        normal, normal0, normal1, normal2 = -normal, -normal0, -normal1, -normal2

    bulge = weight0 * weight1 * dot(normal1 - normal0, edge1)
    bulge += weight0 * weight2 * dot(normal2 - normal0, edge2)
    bulge += weight1 * weight2 * dot(normal2 - normal1, edge2 - edge1)
    clearance = min(
        _height_of_triangle(point, normal0),
        _height_of_triangle(point, normal1),
        _height_of_triangle(point, normal2),
    )
    return normal * max(clearance, bulge / 2)


@inline
def _height_of_triangle(point: ShadingPoint, direction: Vec3) -> float:
    """How far the triangle's highest corner lies above the point, along a direction."""
    second, third = dot(point.edge1, direction), dot(point.edge2, direction)
    return max(0.0, second, third) - second * point.weight1 - third * point.weight2


@inline
def shadow_ray_lift(geometry: Geometry, point: ShadingPoint, to_light: Vec3) -> Vec3:
    """How far to move a shadow ray's start, so that facets cast no shadow on their own surface.

    Only grazing light is affected. The Geometry Offset is the cosine below which the lift begins.
    """
    owner = geometry.objects[geometry.instances[point.instance].object]
    onset, smooth_cosine = owner.terminator_geometry_offset, dot(point.normal, to_light)
    up = point.geometric_normal if smooth_cosine >= 0 else -point.geometric_normal
    shortfall = onset - dot(up, to_light) + max(onset - abs(smooth_cosine), 0.0)
    if not (shortfall > 0 and onset > 0 and len(geometry.meshes[owner.mesh].normals) > 0):
        return ZERO
    return _rise_to_smooth_surface(geometry, point, up) * min(shortfall / onset, 1.0)
