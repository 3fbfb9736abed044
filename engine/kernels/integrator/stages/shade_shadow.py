"""A shadow ray has its next hit: it is blocked, or dimmed, or has found the way clear.

Hits come in any order, which is quickest, and transparencies multiply in any order too. Only the
boundaries of volumes and the Light Path node need to know what came before. A ray that meets more
than one of those starts again, and takes its hits nearest first.
"""

from ....compiler import inline, kernel, noinline
from ...bsdf import transparency_at
from ...bvh.hits import describe_hit
from ...film.buffer import FilmBuffer, add_light
from ...film.passes import FilmPass
from ...film.routes import add_by_route
from ...geometry.ray import Hit
from ...geometry.tables import material_of
from ...scene import Scene, closures_at
from ...spectrum import WHITE, Spectrum
from ...vector_math import max_component
from ..blockers import blocks
from ..media.tracking import transmittance
from ..media.volume_stack import cross_boundary
from ..path import MAX_TRANSPARENT_DEPTH, leave_from
from ..state import Search, ShadowKind, ShadowPath
from ..workspace import Workspace


@kernel
def _transparency_at(scene: Scene, work: Workspace, shadow: ShadowPath, hit: Hit) -> Spectrum:
    point = work.other.point
    describe_hit(scene.geometry, scene.bvh, shadow.ray, hit, point)
    point.history, point.footprint = shadow.history, 0.0
    point.history.length += hit.distance
    return transparency_at(closures_at(scene, work.other), point)


@inline
def _attenuate(scene: Scene, work: Workspace, shadow: ShadowPath, distance: float) -> None:
    volumes, ray, history = shadow.volumes, shadow.ray, shadow.history
    shadow.transmittance *= transmittance(scene, work.other, volumes, ray, history, distance)


@noinline
def _pass_in_order(scene: Scene, work: Workspace, shadow: ShadowPath, hit: Hit) -> bool:
    """Moves the ray's origin past its nearest hit. False if no light gets through."""
    _attenuate(scene, work, shadow, hit.distance)
    transparency, point = _transparency_at(scene, work, shadow, hit), work.other.point
    if blocks(scene, hit.instance, shadow.shadow_set):
        shadow.transmittance *= transparency
        cross_boundary(scene, shadow.volumes, point)
    leave_from(shadow.ray, point, shadow.ray.direction)
    shadow.ray.max_distance -= hit.distance
    shadow.history.length += hit.distance
    shadow.history.transparent_depth += not scene.shading.materials[point.material].is_bare_boundary
    return max_component(abs(shadow.transmittance)) > 0


@noinline
def _meet_blocker(scene: Scene, work: Workspace, shadow: ShadowPath, hit: Hit) -> Search:
    material = scene.shading.materials[material_of(scene.geometry, hit.instance, hit.triangle)]
    is_for_light = shadow.kind == ShadowKind.LIGHT
    if material.may_refract and not is_for_light:
        return Search.ANY  # Glass that stands on a surface does not part it: that would be a seam.
    if not material.may_be_transparent:
        return Search.FINISHED
    if shadow.search == Search.NEAREST:
        return Search.NEAREST if _pass_in_order(scene, work, shadow, hit) else Search.FINISHED
    needs_order = is_for_light and (material.holds_volume or material.hides_from_shadows)
    if shadow.boundary.instance >= 0 or (needs_order and shadow.crossings > 1):
        shadow.transmittance, shadow.crossings, shadow.boundary.instance = WHITE, 0, -1
        return Search.NEAREST
    if needs_order:
        shadow.boundary = hit
        return Search.ANY

    transparency = _transparency_at(scene, work, shadow, hit)
    if is_for_light:  # Photons have been dimmed on their own way.
        shadow.transmittance *= transparency
    return Search.ANY if max_component(transparency) > 0 else Search.FINISHED


@inline
def shade_shadow(
    scene: Scene, film: FilmBuffer, work: Workspace, shadow: ShadowPath, hit: Hit
) -> Search:
    """Returns the search that the ray needs next."""
    if hit.instance < 0:
        if shadow.boundary.instance < 0 or _pass_in_order(scene, work, shadow, shadow.boundary):
            _attenuate(scene, work, shadow, shadow.ray.max_distance)
            value, caustic = (
                shadow.value * shadow.transmittance,
                shadow.caustic * shadow.transmittance,
            )
            add_light(film, shadow.pixel, shadow.film_pass, value, caustic)
            if film.routes_light and shadow.film_pass != FilmPass.OCCLUSION:
                route = work.queues.routes[shadow.route]
                add_by_route(film, shadow.pixel, shadow.film_pass, route, value)
        return Search.FINISHED
    if not blocks(scene, hit.instance, shadow.shadow_set):
        goes_on = shadow.search == Search.ANY or _pass_in_order(scene, work, shadow, hit)
        return shadow.search if goes_on else Search.FINISHED
    shadow.crossings += 1
    may_pass = scene.has_transparency and shadow.kind == ShadowKind.LIGHT
    may_pass |= shadow.kind == ShadowKind.OWN_PHOTONS
    if not may_pass or shadow.crossings == MAX_TRANSPARENT_DEPTH:
        return Search.FINISHED
    return _meet_blocker(scene, work, shadow, hit)
