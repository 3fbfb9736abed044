"""Finds media by tracing side rays: those that hold a point, and those that touch at a face."""

from ...compiler import (
    Array,
    Int32,
    Struct,
    Vec3,
    all_lanes,
    entry,
    inline,
    kernel,
    local,
    local_array,
    noinline,
)
from ..bsdf import build_bsdf
from ..bsdf.dispersion import D_LINE_NM
from ..bvh.hits import describe_hit
from ..bvh.traverse import find_any, find_nearest, find_next
from ..cameras import CameraRay, generate_rays
from ..geometry.tables import clear_arrival, material_of, object_of
from ..kinds import RayKind
from ..sampling.sobol import sobol
from ..scene import Scene, closures_at
from ..vector_math import FAR, ZERO, dot, length
from .media.stack import Media, clear_media, copy_media, enter_medium
from .media.volume_stack import enter_world_volume, holds_volume
from .params import CameraMedia
from .state import Path
from .workspace import Workspace

# Upwards, so that an open sheet of water holds what lies under it, as in Cycles. It leans a little
# to miss the edges of meshes that are lined up with the point.
_SEARCH_DIRECTION = Vec3(0.0123, 0.0271, 0.99955706)
_MAX_BOUNDARIES = 64
_SURVEY_RAYS = 2048
_TOUCHING_OFFSETS = 8  # Faces this many rounding errors apart are one interface.


class _Boundary(Struct):
    """The nearest face of one instance along the side ray."""

    instance: Int32
    material: Int32
    distance: float
    interior_ior: float
    is_exit: bool


@inline
def _aim_side_ray(
    work: Workspace, origin: Vec3, direction: Vec3, distance: float, time: float, visibility: int
) -> None:
    ray = work.side_ray[0].ray
    ray.origin, ray.direction, ray.max_distance, ray.time = origin, direction, distance, time
    ray.visibility, ray.skipped_instance = visibility, -1


@kernel
def join_touching_faces(scene: Scene, work: Workspace, path: Path) -> int:
    """Where a path leaves its medium just as it enters another, makes its point the entry.

    Returns the instance that the path leaves by crossing there, or -1.
    """
    point, other, ray, inside = (
        work.surface.point,
        work.other.point,
        path.ray,
        path.media.instances.x,
    )
    if point.is_backfacing != (point.instance == inside):
        return -1
    gap = _TOUCHING_OFFSETS * point.offset
    reach = gap / max(dot(point.geometric_normal, point.outgoing), 0.05)
    origin, side = point.position - ray.direction * reach, work.side_ray[0]
    _aim_side_ray(work, origin, ray.direction, 2 * reach, ray.time, ray.visibility)
    side.ray.skipped_instance, side.ray.skipped_triangle = point.instance, point.triangle
    find_nearest(scene.geometry, scene.bvh, work.side_ray)
    if side.hit.instance < 0 or (side.hit.instance == inside) == (point.instance == inside):
        return -1
    describe_hit(scene.geometry, scene.bvh, side.ray, side.hit, other)
    if other.is_backfacing == point.is_backfacing:
        return -1
    if point.is_backfacing:
        describe_hit(scene.geometry, scene.bvh, side.ray, side.hit, point)
    point.offset = gap
    return inside


@kernel
def _find_boundary(scene: Scene, work: Workspace, is_first: bool) -> bool:
    """Takes the side ray to another face that may bound a medium. They come in no order."""
    side, geometry = work.side_ray[0], scene.geometry
    side.wants_next = True
    if is_first:
        find_any(geometry, scene.bvh, work.side_ray)
    else:
        find_next(geometry, scene.bvh, work.side_ray)
    while side.hit.instance >= 0:
        material = material_of(geometry, side.hit.instance, side.hit.triangle)
        if scene.shading.materials[material].may_refract or holds_volume(scene, material):
            return True
        find_next(geometry, scene.bvh, work.side_ray)
    return False


@inline
def _refracts_all_over(scene: Scene, instance: int) -> bool:
    """A room with a skylight is closed too, but it is not full of glass."""
    owner = object_of(scene.geometry, instance)
    for slot in range(owner.first_slot, owner.last_slot + 1):
        if not scene.shading.materials[scene.geometry.slot_materials[slot]].may_refract:
            return False
    return True


@kernel
def _describe_boundary(scene: Scene, work: Workspace, boundary: _Boundary) -> None:
    side, point = work.side_ray[0], work.other.point
    clear_arrival(point, RayKind.TRANSMISSION)
    describe_hit(scene.geometry, scene.bvh, side.ray, side.hit, point)
    boundary.instance, boundary.material = point.instance, point.material
    boundary.distance, boundary.is_exit = side.hit.distance, point.is_backfacing
    boundary.interior_ior = 0.0
    if point.is_backfacing and _refracts_all_over(scene, point.instance):
        build_bsdf(work.bsdf, closures_at(scene, work.other), point, D_LINE_NM, 1.0)
        boundary.interior_ior = work.bsdf.interior_ior


@inline
def _enter_from_outside(
    scene: Scene, media: Media, boundaries: Array[_Boundary], count: int
) -> None:
    """Enters the instances that the side ray leaves, the farthest first."""
    while True:
        farthest = -1
        for index in range(count):
            if boundaries[index].is_exit and (
                farthest < 0 or boundaries[index].distance > boundaries[farthest].distance
            ):
                farthest = index
        if farthest < 0:
            break
        boundary = boundaries[farthest]
        enter_medium(scene, media, boundary.instance, boundary.material, boundary.interior_ior)
        boundary.is_exit = False


@noinline
def find_media(
    scene: Scene, work: Workspace, media: Media, position: Vec3, time: float, visibility: int
) -> None:
    """A point is in each medium whose nearest face above it is seen from behind.

    This overwrites `work.other` and `work.bsdf`.
    """
    hit, boundaries, count = work.side_ray[0].hit, local_array(_Boundary, _MAX_BOUNDARIES), 0
    _aim_side_ray(work, position, _SEARCH_DIRECTION, FAR, time, visibility)
    while _find_boundary(scene, work, count == 0):
        index = 0
        while index < count and boundaries[index].instance != hit.instance:
            index += 1
        if index < count:
            if hit.distance < boundaries[index].distance:
                _describe_boundary(scene, work, boundaries[index])
        elif count < _MAX_BOUNDARIES:
            _describe_boundary(scene, work, boundaries[index])
            count += 1
    clear_media(media)
    enter_world_volume(scene, media.volumes)
    _enter_from_outside(scene, media, boundaries, count)


@inline
def find_camera_media(
    scene: Scene, work: Workspace, camera: CameraMedia, media: Media, origin: Vec3, time: float
) -> None:
    """The media at the start of one camera ray."""
    if camera.differs_between_rays:
        find_media(scene, work, media, origin, time, RayKind.CAMERA)
    else:
        copy_media(media, camera.shared)


@inline
def _are_same(first: Media, second: Media) -> bool:
    return (
        all_lanes(first.instances == second.instances)
        and first.volumes.count == second.volumes.count
    )


@entry
def survey_camera_media(
    scene: Scene,
    work: Workspace,
    rays: Array[CameraRay],
    frame_size: tuple[int, int],
    camera: CameraMedia,
) -> None:
    """Finds whether all camera rays start in the same media, which spares each its own search.

    Rays start all over the near clip plane or the lens. Lines between many of those points show
    whether a medium's surface cuts through them. `rays` is room for a packet.
    """
    previous, has_previous = ZERO, False
    for first in range(0, _SURVEY_RAYS, len(rays)):
        for index in range(len(rays)):
            ray, place = rays[index], sobol(0, first + index, 0)
            ray.pixel_x, ray.pixel_y = int(place.x * frame_size[0]), int(place.y * frame_size[1])
            ray.randoms = sobol(0, first + index, 1)
            ray.wavelength_nm, ray.time = D_LINE_NM, place.z
        generate_rays(scene.camera, scene.observer, rays)
        for index in range(len(rays)):
            ray = rays[index]
            if not ray.weight > 0:
                continue
            if not has_previous:
                find_media(scene, work, camera.shared, ray.origin, ray.time, RayKind.CAMERA)
            elif index == 0 and len(scene.geometry.motion) > 0:  # A medium may pass over them all.
                media = local(Media)
                find_media(scene, work, media, ray.origin, ray.time, RayKind.CAMERA)
                camera.differs_between_rays |= not _are_same(media, camera.shared)
            apart = length(previous - ray.origin)
            if has_previous and apart > 0:
                direction = (previous - ray.origin) * (1 / apart)
                _aim_side_ray(work, ray.origin, direction, apart, ray.time, RayKind.CAMERA)
                camera.differs_between_rays |= _find_boundary(scene, work, True)
            previous, has_previous = ray.origin, True
