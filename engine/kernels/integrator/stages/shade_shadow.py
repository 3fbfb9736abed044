"""A shadow ray has its next hit: it is blocked, or dimmed, or has found the way clear.

Hits come in any order, which is quickest, and transparencies multiply in any order too. Only
absorption and the Light Path node need to know what came before. A ray that meets one of those
starts again, and takes its hits nearest first.
"""

from ....compiler import inline, kernel, noinline
from ...bsdf import transparency_at
from ...bvh.hits import describe_hit
from ...film.buffer import FilmBuffer, add_light
from ...geometry.ray import Hit
from ...geometry.tables import material_of
from ...scene import Scene, closures_at
from ...spectrum import WHITE, Spectrum
from ...vector_math import max_component
from ..media.absorption import absorbs, cross_absorber, transmittance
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
def _absorb(scene: Scene, shadow: ShadowPath, hit: Hit) -> None:
    visibility = shadow.ray.visibility
    shadow.transmittance *= transmittance(scene, shadow.absorbers, visibility, hit.distance)


@noinline
def _meet_blocker(scene: Scene, work: Workspace, shadow: ShadowPath, hit: Hit) -> Search:
    number = material_of(scene.geometry, hit.instance, hit.triangle)
    material = scene.shading.materials[number]
    is_for_light = shadow.kind == ShadowKind.LIGHT
    if material.may_refract and not is_for_light:
        return Search.ANY  # Glass that stands on a surface does not part it: that would be a seam.
    if not material.may_be_transparent:
        return Search.FINISHED
    if is_for_light and shadow.search == Search.ANY:
        is_absorbed = shadow.absorbers.count > 0 or absorbs(scene, number)
        if is_absorbed or material.hides_from_shadows:
            shadow.transmittance, shadow.crossings = WHITE, 0
            return Search.NEAREST

    transparency = _transparency_at(scene, work, shadow, hit)
    if not max_component(transparency) > 0:
        return Search.FINISHED
    if is_for_light:  # Photons have been dimmed on their own way.
        shadow.transmittance *= transparency
    if shadow.search == Search.NEAREST:
        _absorb(scene, shadow, hit)
        cross_absorber(scene, shadow.absorbers, work.other.point)
        leave_from(shadow.ray, work.other.point, shadow.ray.direction)
        shadow.ray.max_distance -= hit.distance
        shadow.history.length += hit.distance
        shadow.history.transparent_depth += 1
    return shadow.search


@inline
def shade_shadow(
    scene: Scene, film: FilmBuffer, work: Workspace, shadow: ShadowPath, hit: Hit
) -> Search:
    """Returns the search that the ray needs next."""
    if hit.instance < 0:
        _absorb(scene, shadow, hit)
        value, caustic = shadow.value * shadow.transmittance, shadow.caustic * shadow.transmittance
        add_light(film, shadow.pixel, shadow.film_pass, value, caustic)
        return Search.FINISHED
    shadow.crossings += 1
    may_pass = scene.has_transparency and shadow.kind == ShadowKind.LIGHT
    may_pass |= shadow.kind == ShadowKind.OWN_PHOTONS
    if not may_pass or shadow.crossings == MAX_TRANSPARENT_DEPTH:
        return Search.FINISHED
    return _meet_blocker(scene, work, shadow, hit)
