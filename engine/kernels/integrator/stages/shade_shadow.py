"""Shadow rays: queued as paths are shaded, and traced together."""

from ....compiler import Array, Int4, Vec3, inline, kernel, outline, view
from ...bsdf import transparency_at
from ...bvh.ray import Ray
from ...bvh.traverse import find_any, find_nearest
from ...emitters.sampling import clear_ray_history
from ...film.buffer import Film, add_light
from ...geometry.surface import describe_hit, ray_start
from ...geometry.tables import slot_of
from ...kinds import RayKind
from ...scene import Scene, shaders_at
from ...vector_math import ONE, ZERO, max_component
from ..media.absorption import absorbs, cross_absorber, transmittance
from ..path import MAX_TRANSPARENT_DEPTH
from ..workspace import WIDTH, Shadow, Wavefront

SHADOW_CAPACITY = 2 * WIDTH


@inline
def _material_hit(scene: Scene, ray: Ray) -> int:
    return scene.geometry.slot_materials[slot_of(scene.geometry, ray.instance, ray.triangle)]


@inline
def _may_be_transparent(scene: Scene, ray: Ray) -> bool:
    return scene.shading.materials[_material_hit(scene, ray)].may_be_transparent


@kernel
def _transparency_at(scene: Scene, wave: Wavefront, shadow: Shadow, ray: Ray) -> Vec3:
    point = wave.other.point
    is_from_aperture = ray.visibility == RayKind.CAMERA
    clear_ray_history(point, RayKind.CAMERA if is_from_aperture else RayKind.SHADOW)
    point.ray_length, point.depth = shadow.travelled + ray.distance, shadow.depth
    point.diffuse_depth, point.glossy_depth = shadow.depths.x, shadow.depths.y
    point.transmission_depth, point.transparent_depth = shadow.depths.z, shadow.depths.w
    describe_hit(scene.geometry, scene.lines, ray, point)
    return transparency_at(shaders_at(scene, wave.other), point)


@inline
def _deliver(scene: Scene, film: Film, shadow: Shadow, ray: Ray) -> None:
    surviving = shadow.through
    surviving *= transmittance(scene, shadow.absorbers, ray.visibility, shadow.distance)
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
def _cross_blocker(scene: Scene, wave: Wavefront, shadow: Shadow, ray: Ray) -> bool:
    """Moves a ray past its nearest hit. False if no light gets through."""
    through = (
        _transparency_at(scene, wave, shadow, ray) if _may_be_transparent(scene, ray) else ZERO
    )
    if not max_component(through) > 0:
        return False
    point = wave.other.point
    shadow.through *= through * transmittance(scene, shadow.absorbers, ray.visibility, ray.distance)
    cross_absorber(scene, shadow.absorbers, point)
    shadow.depths += Int4(0, 0, 0, 1)
    shadow.travelled += ray.distance
    shadow.distance -= ray.distance
    ray.origin = ray_start(point, ray.direction)
    ray.skipped_instance, ray.skipped_triangle = ray.instance, ray.triangle
    return True


@outline
def _trace_in_order(scene: Scene, film: Film, wave: Wavefront, count: int) -> None:
    for _ in range(MAX_TRANSPARENT_DEPTH):
        rays: Array[Ray] = view(wave.shadow_rays, 0, count)
        find_nearest(scene.geometry, scene.lines, rays)
        count = 0
        for index in range(len(rays)):
            if rays[index].instance < 0:
                _deliver(scene, film, wave.shadows[index], rays[index])
            elif _cross_blocker(scene, wave, wave.shadows[index], rays[index]):
                _keep(wave, index, count)
                count += 1
        if count == 0:
            break


@inline
def _needs_order(scene: Scene, shadow: Shadow, ray: Ray) -> bool:
    """Whether the blocker just met makes it matter which surfaces come before it."""
    material = _material_hit(scene, ray)
    is_absorbed = shadow.absorbers.count > 0 or absorbs(scene, material)
    return is_absorbed or scene.shading.materials[material].hides_from_shadows


@inline
def _pass_blockers(scene: Scene, wave: Wavefront, rays: Array[Ray]) -> bool:
    """Dims rays by their latest hits, and ends those that are done. False once all are."""
    goes_on = False
    for index in range(len(rays)):
        ray, shadow = rays[index], wave.shadows[index]
        if ray.instance < 0 or ray.visibility == 0:
            continue
        if not _may_be_transparent(scene, ray):
            ray.visibility = 0
        elif _needs_order(scene, shadow, ray):
            shadow.ordered_visibility, ray.visibility = ray.visibility, 0
        else:
            through = _transparency_at(scene, wave, shadow, ray)
            if max_component(through) > 0:
                shadow.through *= through
                ray.distance, goes_on = shadow.distance, True
            else:
                ray.visibility = 0
    return goes_on


@outline
def trace_shadows(scene: Scene, film: Film, wave: Wavefront) -> None:
    """Empties the queue onto the film."""
    rays = view(wave.shadow_rays, 0, wave.shadow_count)
    wave.shadow_count = 0
    for crossings in range(MAX_TRANSPARENT_DEPTH):
        find_any(scene.geometry, scene.lines, rays, crossings > 0)
        if not (scene.has_transparency and _pass_blockers(scene, wave, rays)):
            break
    ordered = 0
    for index in range(len(rays)):
        ray, shadow = rays[index], wave.shadows[index]
        if ray.instance < 0:
            _deliver(scene, film, shadow, ray)
        elif shadow.ordered_visibility != 0:
            ray.visibility, shadow.through = shadow.ordered_visibility, ONE
            _keep(wave, index, ordered)
            ordered += 1
    if ordered > 0:
        _trace_in_order(scene, film, wave, ordered)


@inline
def queue_shadow(scene: Scene, film: Film, wave: Wavefront) -> tuple[Shadow, Ray]:
    """A place in the queue, with nothing yet in the way."""
    if wave.shadow_count == SHADOW_CAPACITY:
        trace_shadows(scene, film, wave)
    shadow, ray = wave.shadows[wave.shadow_count], wave.shadow_rays[wave.shadow_count]
    shadow.through, shadow.ordered_visibility, shadow.travelled = ONE, 0, 0.0
    wave.shadow_count += 1
    return shadow, ray
