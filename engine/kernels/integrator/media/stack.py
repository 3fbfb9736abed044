"""Which medium lies on each side of a surface, where closed objects nest, overlap or touch.

The object entered last gives the index. Open sheets refract against air, as in Cycles.
"""

from ....compiler import Int4, inline, kernel, mask_bits, shuffle, trailing_zeros, where, with_lane
from ...bvh.ray import Ray
from ...bvh.traverse import find_nearest
from ...geometry.surface import describe_hit
from ...geometry.tables import ShadingPoint
from ...scene import Scene
from ...vector_math import dot
from ..path import Media
from ..workspace import Wavefront
from .absorption import absorbs, enter_absorber, leave_absorber

_LANES = Int4(0, 1, 2, 3)
NOT_INSIDE = 4
_TOUCHING_OFFSETS = 8  # Faces this many rounding errors apart are one interface.


@inline
def depth_in(media: Media, instance: int) -> int:
    return trailing_zeros(mask_bits(media.instances == instance) | 1 << NOT_INSIDE)


@inline
def index_at(media: Media, lane: int) -> float:
    return media.indices[lane] if media.instances[lane] >= 0 else 1.0


@kernel
def leave(media: Media, instance: int) -> None:
    is_outer = depth_in(media, instance) <= _LANES
    outer_instances = with_lane(shuffle(media.instances, 1, 2, 3, 3), 3, -1)
    media.instances = where(is_outer, outer_instances, media.instances)
    media.indices = where(is_outer, shuffle(media.indices, 1, 2, 3, 3), media.indices)
    leave_absorber(media.absorbers, instance)


@inline
def is_submerged(media: Media, point: ShadingPoint) -> bool:
    """Whether this face of one medium lies inside another that was entered later."""
    return point.is_backfacing and 0 < depth_in(media, point.instance) < NOT_INSIDE


@inline
def index_outside(scene: Scene, media: Media, point: ShadingPoint) -> float:
    """The index of refraction on the front side of a face."""
    if media.instances.x < 0:
        return 1.0
    depth = depth_in(media, point.instance)
    if point.is_backfacing:
        return index_at(media, 1) if depth == 0 else 1.0
    is_closed = scene.geometry.objects[scene.geometry.instances[point.instance].object].is_closed
    return media.indices.x if is_closed and depth == NOT_INSIDE else 1.0


@kernel
def enter(scene: Scene, media: Media, instance: int, material: int, interior_index: float) -> None:
    """`interior_index` is 0 for a surface that does not refract."""
    is_closed = scene.geometry.objects[scene.geometry.instances[instance].object].is_closed
    refracts = is_closed and interior_index >= 1
    if absorbs(scene, material):
        enter_absorber(media.absorbers, instance, material)
        refracts = interior_index > 0
    if refracts and depth_in(media, instance) == NOT_INSIDE:
        media.instances = with_lane(shuffle(media.instances, 0, 0, 1, 2), 0, instance)
        media.indices = with_lane(shuffle(media.indices, 0, 0, 1, 2), 0, interior_index)


@inline
def cross_surface(scene: Scene, media: Media, point: ShadingPoint, interior_index: float) -> None:
    if point.is_backfacing:
        leave(media, point.instance)
    else:
        enter(scene, media, point.instance, point.material, interior_index)


@kernel
def join_touching_faces(scene: Scene, wave: Wavefront, media: Media, ray: Ray) -> int:
    """Where the ray leaves its medium just as it enters another, makes the point the entry.

    Returns the instance that the ray leaves by crossing there, or -1.
    """
    point, other, probe = wave.surface.point, wave.other.point, wave.spare_ray[0]
    inside = media.instances.x
    if point.is_backfacing != (point.instance == inside):
        return -1
    gap = _TOUCHING_OFFSETS * point.offset
    reach = gap / max(dot(point.geometric_normal, point.outgoing), 0.05)
    probe.origin, probe.direction = point.position - ray.direction * reach, ray.direction
    probe.distance, probe.time, probe.visibility = 2 * reach, ray.time, ray.visibility
    probe.skipped_instance, probe.skipped_triangle = ray.instance, ray.triangle
    find_nearest(scene.geometry, scene.lines, wave.spare_ray)
    if probe.instance < 0 or (probe.instance == inside) == (point.instance == inside):
        return -1
    describe_hit(scene.geometry, scene.lines, probe, other)
    if other.is_backfacing == point.is_backfacing:
        return -1
    if point.is_backfacing:
        describe_hit(scene.geometry, scene.lines, probe, point)
    point.offset = gap
    return inside
