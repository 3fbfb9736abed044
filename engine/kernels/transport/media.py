"""Which medium lies on each side of a surface, where closed objects nest, overlap or touch.

The object entered last is the medium. Open sheets hold none and refract against air, as in Cycles.
"""

from ..backend import (
    Int4,
    Vec3,
    exp,
    inline,
    kernel,
    mask_bits,
    shuffle,
    trailing_zeros,
    where,
    with_lane,
)
from ..bvh.ray import Ray
from ..bvh.traverse import find_nearest
from ..geometry import ShadingPoint
from ..scene import Scene
from ..surface import describe_hit
from ..vector_math import ONE, ZERO, dot, max_component
from .path import Media
from .wavefront import Wavefront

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
    media.materials = where(is_outer, shuffle(media.materials, 1, 2, 3, 3), media.materials)
    media.indices = where(is_outer, shuffle(media.indices, 1, 2, 3, 3), media.indices)


@inline
def absorption_of(scene: Scene, media: Media) -> Vec3:
    if media.instances.x < 0:
        return ZERO
    return scene.shading.materials[media.materials.x].absorption


@inline
def transmittance(absorption: Vec3, distance: float) -> Vec3:
    return exp(absorption * -distance) if max_component(absorption) > 0 else ONE


@inline
def absorption_before(scene: Scene, media: Media, point: ShadingPoint) -> Vec3:
    """Along the ray that ends at a point. A path may have started inside the object."""
    if media.instances.x < 0 and point.is_backfacing:
        return scene.shading.materials[point.material].absorption
    return absorption_of(scene, media)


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
def cross_surface(scene: Scene, media: Media, point: ShadingPoint, interior_index: float) -> None:
    """`interior_index` is 0 for a surface that does not refract."""
    if point.is_backfacing:
        leave(media, point.instance)
        return
    is_closed = scene.geometry.objects[scene.geometry.instances[point.instance].object].is_closed
    absorbs = max_component(scene.shading.materials[point.material].absorption) > 0
    is_medium = absorbs or (is_closed and interior_index >= 1)
    if is_medium and depth_in(media, point.instance) == NOT_INSIDE:
        index = interior_index if interior_index > 0 else index_at(media, 0)
        media.instances = with_lane(shuffle(media.instances, 0, 0, 1, 2), 0, point.instance)
        media.materials = with_lane(shuffle(media.materials, 0, 0, 1, 2), 0, point.material)
        media.indices = with_lane(shuffle(media.indices, 0, 0, 1, 2), 0, index)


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
