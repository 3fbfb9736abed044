"""Finds the media that hold the start of a path: a camera under water, or a lamp in a gem."""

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
    outline,
)
from ..bsdf import build_bsdf
from ..bsdf.dispersion import D_LINE_NM
from ..bvh.traverse import find_any
from ..cameras import generate_rays
from ..emitters.sampling import clear_ray_history
from ..geometry.surface import describe_hit
from ..geometry.tables import slot_of
from ..kinds import RayKind
from ..sampling.sobol import sobol
from ..scene import Scene, shaders_at
from ..vector_math import FAR, ZERO, length
from .media.absorption import absorbs, copy_absorbers
from .media.stack import enter
from .params import CameraMedia
from .path import Media, clear_media
from .workspace import REFILL, Wavefront

# Upwards, so that an open sheet of water holds what lies under it, as in Cycles. It leans a little
# to miss the edges of meshes that are lined up with the point.
_PROBE_DIRECTION = Vec3(0.0123, 0.0271, 0.99955706)
_MAX_BOUNDARIES = 64
_SURVEY_BATCHES = 128


class _Boundary(Struct):
    """The nearest face of one instance along the probe."""

    instance: Int32
    material: Int32
    distance: float
    interior_index: float
    is_exit: bool


@inline
def _start_probe(
    wave: Wavefront, origin: Vec3, direction: Vec3, time: float, visibility: int
) -> None:
    probe = wave.spare_ray[0]
    probe.origin, probe.direction, probe.time = origin, direction, time
    probe.visibility, probe.skipped_instance = visibility, -1


@kernel
def _find_boundary(scene: Scene, wave: Wavefront, reach: float, resumes: bool) -> bool:
    """Takes the probe to another face that may bound a medium. They come in no order."""
    probe, geometry = wave.spare_ray[0], scene.geometry
    while True:
        probe.distance = reach
        find_any(geometry, scene.lines, wave.spare_ray, resumes)
        if probe.instance < 0:
            return False
        material = geometry.slot_materials[slot_of(geometry, probe.instance, probe.triangle)]
        if scene.shading.materials[material].may_refract or absorbs(scene, material):
            return True
        resumes = True


@inline
def _refracts_all_over(scene: Scene, instance: int) -> bool:
    """A room with a skylight is closed too, but it is not full of glass."""
    geometry = scene.geometry
    owner = geometry.objects[geometry.instances[instance].object]
    for slot in range(owner.first_slot, owner.last_slot + 1):
        if not scene.shading.materials[geometry.slot_materials[slot]].may_refract:
            return False
    return True


@kernel
def _describe_boundary(scene: Scene, wave: Wavefront, boundary: _Boundary) -> None:
    probe, point = wave.spare_ray[0], wave.other.point
    clear_ray_history(point, RayKind.TRANSMISSION)
    describe_hit(scene.geometry, scene.lines, probe, point)
    boundary.instance, boundary.material = point.instance, point.material
    boundary.distance, boundary.is_exit = probe.distance, point.is_backfacing
    boundary.interior_index = 0.0
    if point.is_backfacing and _refracts_all_over(scene, point.instance):
        build_bsdf(wave.bsdf, shaders_at(scene, wave.other), point, D_LINE_NM, 1.0)
        boundary.interior_index = wave.bsdf.interior_ior


@inline
def _enter_from_outside(
    scene: Scene, media: Media, boundaries: Array[_Boundary], count: int
) -> None:
    """Enters the instances that the probe leaves, the farthest first."""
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
        enter(scene, media, boundary.instance, boundary.material, boundary.interior_index)
        boundary.is_exit = False


@outline
def find_media(
    scene: Scene, wave: Wavefront, media: Media, position: Vec3, time: float, visibility: int
) -> None:
    """A point is in each medium whose nearest face above it is seen from behind.

    This overwrites `wave.other` and `wave.bsdf`.
    """
    probe, boundaries, count = wave.spare_ray[0], local_array(_Boundary, _MAX_BOUNDARIES), 0
    _start_probe(wave, position, _PROBE_DIRECTION, time, visibility)
    while _find_boundary(scene, wave, FAR, count > 0):
        index = 0
        while index < count and boundaries[index].instance != probe.instance:
            index += 1
        if index < count:
            if probe.distance < boundaries[index].distance:
                _describe_boundary(scene, wave, boundaries[index])
        elif count < _MAX_BOUNDARIES:
            _describe_boundary(scene, wave, boundaries[index])
            count += 1
    clear_media(media)
    _enter_from_outside(scene, media, boundaries, count)


@inline
def find_camera_media(
    scene: Scene, wave: Wavefront, camera: CameraMedia, media: Media, origin: Vec3, time: float
) -> None:
    """The media at the start of one camera ray."""
    if camera.differs_between_rays:
        find_media(scene, wave, media, origin, time, RayKind.CAMERA)
    else:
        media.instances, media.indices = camera.shared.instances, camera.shared.indices
        copy_absorbers(media.absorbers, camera.shared.absorbers)


@inline
def _are_same(first: Media, second: Media) -> bool:
    return (
        all_lanes(first.instances == second.instances)
        and first.absorbers.count == second.absorbers.count
    )


@entry
def survey_camera_media(
    scene: Scene, wave: Wavefront, frame_size: tuple[int, int], camera: CameraMedia
) -> None:
    """Finds whether all camera rays start in the same media, which spares each its own search.

    Rays start all over the near clip plane or the lens. Lines between many of those points show
    whether a medium's surface cuts through them.
    """
    rays, previous, has_previous = wave.camera_rays, ZERO, False
    for batch in range(_SURVEY_BATCHES):
        for index in range(REFILL):
            ray, place = rays[index], sobol(0, batch * REFILL + index, 0)
            ray.pixel_x, ray.pixel_y = int(place.x * frame_size[0]), int(place.y * frame_size[1])
            ray.randoms = sobol(0, batch * REFILL + index, 1)
            ray.wavelength_nm, ray.time = D_LINE_NM, place.z
        generate_rays(scene.camera, scene.spectrum, rays)
        for index in range(REFILL):
            ray = rays[index]
            if not ray.weight > 0:
                continue
            if not has_previous:
                find_media(scene, wave, camera.shared, ray.origin, ray.time, RayKind.CAMERA)
            elif index == 0 and len(scene.geometry.motion) > 0:  # A medium may pass over them all.
                media = local(Media)
                find_media(scene, wave, media, ray.origin, ray.time, RayKind.CAMERA)
                camera.differs_between_rays |= not _are_same(media, camera.shared)
            apart = length(previous - ray.origin)
            if has_previous and apart > 0:
                direction = (previous - ray.origin) * (1 / apart)
                _start_probe(wave, ray.origin, direction, ray.time, RayKind.CAMERA)
                camera.differs_between_rays |= _find_boundary(scene, wave, apart, False)
            previous, has_previous = ray.origin, True
