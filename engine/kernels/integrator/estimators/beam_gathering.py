"""Estimates the caustics that fog scatters along a ray, from the photon beams that pass near it.

This is the beam-beam estimate with a blur in one dimension, of Jarosz et al. 2011.
"""

from ....compiler import (
    Int32,
    Struct,
    Vec3,
    atomic_add,
    inline,
    local,
    local_array,
    noinline,
    sqrt,
    trailing_zeros,
)
from ...film.passes import FilmPass
from ...film.routes import GroupSums, add_to_group_sums, clear_group_sums, share_among_groups
from ...geometry.ray import clear_history
from ...kinds import RayKind
from ...lane_math import attenuation
from ...scene import Scene
from ...spectrum import BLACK, Spectrum
from ...vector_math import average, cross, dot, length
from ...volumes.phase import Phase, evaluate_phase
from ..media.medium import Medium, draw, evaluate_at, position_at
from ..media.tracking import collision_rate, transmittance_between
from ..params import IntegratorParams
from ..path import INDIRECT_RAYS
from ..photon_mis import photon_map_of, weigh_beam
from ..photons.beams import MAX_LEVELS, Beam, lanes_near_ray
from ..photons.photon_map import PhotonMap, radius_at
from ..queues import new_shadow
from ..recording.light import new_route, route_from_volume
from ..state import Path, ShadowKind
from ..workspace import Workspace
from .gathering import exposure_to

_LEAST_SINE = 0.02  # A beam that runs along the ray would otherwise have no bound.
_LEVEL_BITS = 4
_STACK_SIZE = 3 * MAX_LEVELS + 1


class _Crossing(Struct):
    """Where a ray passes a beam."""

    distance: float  # Along the ray.
    gap: Vec3  # From there to the beam.
    to_light: Vec3
    radiance: Spectrum  # Times a scattering coefficient for each steradian, this is what is seen.
    optical_depth: Spectrum  # By which the beam has faded there.
    radius: float
    etendue: float
    patch: Int32
    light_group: Int32


class _Sum(Struct):
    """One crossing, picked in proportion to its weight, answers for all, as photons do."""

    light: Spectrum
    weight: float
    picked: _Crossing
    picked_weight: float
    by_light_group: GroupSums


@inline
def _crosses(
    photon_map: PhotonMap, medium: Medium, end: float, beam: Beam, crossing: _Crossing
) -> bool:
    direction, apart = medium.ray.direction, beam.start - medium.ray.origin
    normal = cross(direction, beam.reach)
    scale = 1 / dot(normal, normal)
    distance = dot(cross(apart, beam.reach), normal) * scale
    along_beam = dot(cross(apart, direction), normal) * scale
    if not (0 <= along_beam < 1 and 0 <= distance < end):
        return False
    gap = normal * (dot(apart, normal) * scale)
    radius = radius_at(photon_map, position_at(medium, distance))
    if dot(gap, gap) >= radius * radius:
        return False
    inverse_length = 1 / length(beam.reach)
    sine = max(sqrt(dot(normal, normal)) * inverse_length, _LEAST_SINE)
    crossing.distance, crossing.gap, crossing.radius = distance, gap, radius
    crossing.to_light, crossing.etendue = beam.reach * -inverse_length, beam.etendue
    crossing.radiance, crossing.patch = beam.power * (1 / (2 * radius * sine)), beam.patch
    crossing.optical_depth, crossing.light_group = beam.optical_depth * along_beam, beam.light_group
    return True


@inline
def _scattered(
    scene: Scene, params: IntegratorParams, medium: Medium, phase: Phase, crossing: _Crossing
) -> Spectrum:
    value, pdf = evaluate_phase(phase, medium.ray.direction, crossing.to_light)
    rate = collision_rate(scene, medium, crossing.distance)
    weight = weigh_beam(params, crossing.etendue, crossing.radius, rate * pdf)
    return crossing.radiance * value * weight


@inline
def _add(
    scene: Scene, params: IntegratorParams, medium: Medium, crossing: _Crossing, total: _Sum
) -> None:
    """In a varying medium this is only a guess, by which to pick one."""
    light = attenuation(crossing.optical_depth + medium.even.extinction * crossing.distance)
    if medium.varying_count == 0:
        light *= _scattered(scene, params, medium, medium.even.phase, crossing)
    else:
        light *= crossing.radiance * collision_rate(scene, medium, crossing.distance)
    weight = average(abs(light))
    total.light += light
    total.weight += weight
    add_to_group_sums(params.film, total.by_light_group, crossing.light_group, light)
    if draw(medium) * total.weight < weight:
        total.picked, total.picked_weight = crossing, weight


@inline
def _sum_beams(
    scene: Scene, params: IntegratorParams, path: Path, medium: Medium, total: _Sum
) -> None:
    photon_map, ray, end = photon_map_of(params, path), medium.ray, path.hit.distance
    tree, crossing = photon_map.beams, local(_Crossing)
    stack = local_array(Int32, _STACK_SIZE)
    stack[0], size = tree.level_count - 1, 1
    while size > 0:
        size -= 1
        level, index = stack[size] & (1 << _LEVEL_BITS) - 1, stack[size] >> _LEVEL_BITS
        node = tree.nodes[tree.level_starts[level] + index]
        lanes = lanes_near_ray(node, ray.origin, ray.direction, end)
        while lanes:
            child = 4 * index + trailing_zeros(lanes)
            lanes &= lanes - 1
            if level > 0:
                stack[size] = child << _LEVEL_BITS | level - 1
                size += 1
            elif path.history.depth + tree.beams[child].depth < params.max_depth and _crosses(
                photon_map, medium, end, tree.beams[child], crossing
            ):
                crossing.radiance *= exposure_to(params, path, tree.beams[child].time)
                _add(scene, params, medium, crossing, total)


@noinline
def _gather(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, medium: Medium
) -> None:
    total = local(_Sum)
    total.light, total.weight = BLACK, 0.0
    clear_group_sums(params.film, total.by_light_group)
    _sum_beams(scene, params, path, medium, total)
    if not total.weight > 0:
        return
    picked, light = total.picked, total.light
    if medium.varying_count > 0:
        light = transmittance_between(scene, work.other, medium, 0.0, picked.distance)
        phase = evaluate_at(scene, work.other, medium, picked.distance).phase
        light *= _scattered(scene, params, medium, phase, picked) * attenuation(
            picked.optical_depth
        )
        light *= total.weight / total.picked_weight
    light *= path.throughput
    if len(params.beam_importance) > 0:
        squared = average(abs(light)) ** 2 * total.picked_weight / total.weight
        atomic_add(params.beam_importance, picked.patch, squared)

    # A thin wall may stand between the ray and the beams.
    camera = path.camera
    shadow = new_shadow(work.queues, ShadowKind.OWN_PHOTONS, camera.pixel, camera.film_pass)
    shadow.value = shadow.caustic = light * path.tint
    if params.film.routes_light:
        route = new_route(work.queues, shadow, picked.light_group)
        route_from_volume(path, route, False)
        if medium.varying_count == 0:
            share_among_groups(params.film, route, total.by_light_group, total.light)
    ray, gap = shadow.ray, length(picked.gap)
    ray.origin, ray.max_distance = position_at(medium, picked.distance), gap
    ray.direction = picked.gap * (1 / gap) if gap > 0 else picked.to_light
    ray.time, ray.visibility, ray.skipped_instance = medium.ray.time, INDIRECT_RAYS, -1
    clear_history(shadow.history, RayKind.VOLUME_SCATTER)
    shadow.volumes.count = 0


@inline
def gather_beams(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, medium: Medium
) -> None:
    """Queues the light that photons bring to the medium along the path's ray."""
    has_photons = len(params.photon_maps) > 0 and path.camera.film_pass != FilmPass.CATCHER_ALONE
    if has_photons and photon_map_of(params, path).beams.level_count > 0:
        _gather(scene, params, work, path, medium)
