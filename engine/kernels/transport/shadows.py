"""Shadow rays: queued as paths are shaded, and traced together."""

from ..backend import Array, Vec3, inline, kernel, maximum, outline, view
from ..bsdf import transparency_at
from ..bvh.traverse import Ray, trace
from ..film import Film, add_light
from ..geometry import slot_of
from ..kinds import RayKind
from ..lights.sampling import clear_ray_history
from ..scene import Scene, shaders_at
from ..surface import describe_hit, ray_start
from ..vector_math import ZERO, max_component
from .media import transmittance
from .path import MAX_TRANSPARENT_DEPTH
from .wavefront import WIDTH, Shadow, Wavefront

SHADOW_CAPACITY = 2 * WIDTH


@inline
def _may_be_transparent(scene: Scene, ray: Ray) -> bool:
    slot = slot_of(scene.geometry, ray.instance, ray.triangle)
    return scene.shading.materials[scene.geometry.slot_materials[slot]].may_be_transparent


@kernel
def _transparency_at(scene: Scene, wave: Wavefront, ray: Ray, crossings: int) -> Vec3:
    if not _may_be_transparent(scene, ray):
        return ZERO
    point = wave.other.point
    describe_hit(scene.geometry, scene.lines, ray, point)
    clear_ray_history(point)
    point.ray_kind, point.ray_length, point.transparent_depth = (
        RayKind.SHADOW,
        ray.distance,
        crossings,
    )
    if ray.visibility == RayKind.CAMERA:  # From the aperture to a light.
        point.ray_kind, point.depth = RayKind.CAMERA, 0
    return transparency_at(shaders_at(scene, wave.other), point)


@inline
def _deliver(film: Film, shadow: Shadow) -> None:
    surviving = transmittance(shadow.absorption, shadow.distance)
    value, caustic = shadow.value * surviving, shadow.caustic * surviving
    add_light(film, shadow.pixel, shadow.layer, shadow.sample, value, caustic)


@inline
def _keep(wave: Wavefront, index: int, kept: int) -> None:
    """Moves a shadow ray up the queue, to be traced again."""
    source, target = wave.shadow_rays[index], wave.shadow_rays[kept]
    wave.shadows[kept] = wave.shadows[index]
    target.origin, target.direction, target.time = source.origin, source.direction, source.time
    target.skipped_instance = source.skipped_instance
    target.skipped_triangle = source.skipped_triangle
    target.visibility, target.distance = source.visibility, wave.shadows[kept].distance


@kernel
def _cross_blocker(scene: Scene, wave: Wavefront, shadow: Shadow, ray: Ray, crossings: int) -> bool:
    """Moves a ray past its nearest hit. False if no light gets through."""
    through = _transparency_at(scene, wave, ray, crossings)
    if not max_component(through) > 0:
        return False
    point = wave.other.point
    through *= transmittance(shadow.absorption, ray.distance)
    shadow.value *= through
    shadow.caustic *= through
    inside = scene.shading.materials[point.material].absorption
    shadow.absorption = maximum(
        shadow.absorption + (-inside if point.is_backfacing else inside), 0.0
    )
    shadow.distance -= ray.distance
    ray.origin = ray_start(point, ray.direction)
    ray.skipped_instance, ray.skipped_triangle = ray.instance, ray.triangle
    return True


@outline
def _trace_through_blockers(scene: Scene, film: Film, wave: Wavefront, count: int) -> None:
    for crossings in range(MAX_TRANSPARENT_DEPTH):
        rays: Array[Ray] = view(wave.shadow_rays, 0, count)
        trace(scene.geometry, scene.lines, rays, False)
        count = 0
        for index in range(len(rays)):
            if rays[index].instance < 0:
                _deliver(film, wave.shadows[index])
            elif _cross_blocker(scene, wave, wave.shadows[index], rays[index], crossings):
                _keep(wave, index, count)
                count += 1
        if count == 0:
            break


@outline
def trace_shadows(scene: Scene, film: Film, wave: Wavefront) -> None:
    """Empties the queue onto the film."""
    rays = view(wave.shadow_rays, 0, wave.shadow_count)
    wave.shadow_count = 0
    trace(scene.geometry, scene.lines, rays, True)
    # Only rays that met something see-through need their hits in order.
    veiled = 0
    for index in range(len(rays)):
        ray = rays[index]
        if ray.instance < 0:
            _deliver(film, wave.shadows[index])
        elif scene.has_transparency and max_component(_transparency_at(scene, wave, ray, 0)) > 0:
            _keep(wave, index, veiled)
            veiled += 1
    if veiled > 0:
        _trace_through_blockers(scene, film, wave, veiled)


@inline
def queue_shadow(scene: Scene, film: Film, wave: Wavefront) -> tuple[Shadow, Ray]:
    """A place in the queue, with nothing set."""
    if wave.shadow_count == SHADOW_CAPACITY:
        trace_shadows(scene, film, wave)
    wave.shadow_count += 1
    return wave.shadows[wave.shadow_count - 1], wave.shadow_rays[wave.shadow_count - 1]
