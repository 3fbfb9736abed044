"""The light that a camera path's ray collects from emitters that have a blocker collection.

The ray may end on an object that does not block such an emitter. So these are found apart from it,
and a shadow ray along the same line says how much of each one's light arrives.
"""

from ....compiler import inline, kernel, local_array, noinline
from ...bsdf import emission_of
from ...bvh.hits import describe_hit
from ...bvh.traverse import find_nearest
from ...film.passes import FilmPass
from ...geometry.surface import short_of_emitter
from ...geometry.tables import object_of
from ...kinds import RayKind
from ...lights.motion import light_at
from ...lights.tables import Light
from ...lights.tree import lamps_on_ray
from ...scene import Scene, closures_at
from ...spectrum import Spectrum
from ...vector_math import FAR, length, max_component
from ..blockers import ends_linked_rays, leave_unlinked_volumes
from ..media.volume_stack import copy_volumes
from ..params import IntegratorParams
from ..path import MAX_TRANSPARENT_DEPTH, history_to_light, leave_from
from ..queues import new_shadow
from ..recording.light import new_route, route_hit
from ..state import Path, ShadowKind
from ..vertex import visibility_for
from ..workspace import Workspace
from .emitter_hits import meet_lamp, weigh_emission, weigh_lamp


@kernel
def _queue_shadow(
    scene: Scene,
    work: Workspace,
    path: Path,
    shadow_set: int,
    light_group: int,
    distance: float,
    value: Spectrum,
    caustic: Spectrum,
) -> None:
    """A stage has room for over a hundred shadow rays. Further emitters on one ray are left out."""
    queues, camera = work.queues, path.camera
    if not (max_component(abs(value)) > 0 and queues.shadow_count < len(queues.shadows)):
        return
    shadow = new_shadow(queues, ShadowKind.LIGHT, camera.pixel, camera.film_pass)
    shadow.value, shadow.caustic, shadow.shadow_set = value, caustic, shadow_set
    route_hit(path, new_route(queues, shadow, light_group), FilmPass.EMISSION)
    shadow.ray = path.ray
    shadow.ray.max_distance = short_of_emitter(path.ray.origin, distance)
    shadow.ray.visibility = visibility_for(path, RayKind.SHADOW)
    history_to_light(path, RayKind.SHADOW, shadow.history)
    shadow.history.length = 0.0
    copy_volumes(shadow.volumes, path.media.volumes)
    leave_unlinked_volumes(scene, shadow.volumes, shadow_set)


@noinline
def _collect_surfaces(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> float:
    """Follows the ray from its hit on. Returns how far it gets, which is FAR if it escapes."""
    side, point, distance = work.side_ray[0], work.other.point, 0.0
    side.ray, side.hit = path.ray, path.hit
    for _ in range(MAX_TRANSPARENT_DEPTH):
        if side.hit.instance < 0:
            return FAR
        describe_hit(scene.geometry, scene.bvh, side.ray, side.hit, point)
        distance = length(point.position - path.ray.origin)
        is_end = ends_linked_rays(scene, point.instance, point.material)
        leave_from(side.ray, point, side.ray.direction)
        owner = object_of(scene.geometry, point.instance)
        if owner.shadow_set > 0:
            point.history, point.footprint = path.history, 0.0
            point.history.length = distance
            radiance = emission_of(closures_at(scene, work.other), point)
            value, caustic = weigh_emission(scene, params, path, point, radiance)
            _queue_shadow(
                scene, work, path, owner.shadow_set, owner.light_group, distance, value, caustic
            )
        if is_end:
            break
        find_nearest(scene.geometry, scene.bvh, work.side_ray)
    return distance


@noinline
def _collect(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    lights, found, scratch = scene.lights, work.found_lamps, local_array(Light, 1)
    is_followed = lights.has_linked_surfaces
    reach = _collect_surfaces(scene, params, work, path) if is_followed else FAR
    for index in range(
        lamps_on_ray(lights.tree, path.last_vertex.position, path.ray.direction, found)
    ):
        light = light_at(lights, lights.lights[found[index]], path.ray.time, scratch)
        if light.shadow_set == 0:
            continue
        hit = meet_lamp(params, path, light)
        if hit.pdf > 0 and not is_followed:
            is_followed, reach = True, _collect_surfaces(scene, params, work, path)
        if hit.pdf > 0 and hit.distance <= reach:
            value, caustic = weigh_lamp(scene, params, work, path, found[index], light, hit)
            _queue_shadow(
                scene, work, path, light.shadow_set, light.light_group, hit.distance, value, caustic
            )


@inline
def collect_linked_emitters(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path
) -> None:
    """Once for each ray that a scattering sends out, when it has its first hit."""
    if scene.lights.has_shadow_links and path.history.depth > 0 and path.history.length == 0:
        _collect(scene, params, work, path)
