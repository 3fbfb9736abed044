"""Takes a camera path into a solid: starts its random walk, or picks its exit from a profile."""

from ...compiler import Float4, Vec3, inline, maximum, noinline, where
from ..bsdf.lobes import Lobe
from ..bsdf.models.subsurface import sample_entry
from ..bvh.hits import describe_hit
from ..bvh.traverse import find_any_within, find_next
from ..closure import SubsurfaceMethod
from ..geometry.ray import Hit, Ray
from ..geometry.tables import ShadingPoint
from ..sampling.probes import probe_across, probe_weight
from ..sampling.sobol import hashed_uniform
from ..scene import Scene
from ..spectrum import BLACK, Spectrum
from ..subsurface.burley import REACH_WIDTHS, profile_density, sample_profile
from ..subsurface.coefficients import BLUR_RADIUS_PATHS, walk_coefficients
from ..subsurface.random_walk import sample_length
from ..vector_math import (
    BELOW_ONE,
    average,
    cross,
    dot,
    length,
    max_component,
)
from .path import Purpose, leave_from, randoms_for, scale_throughput
from .photon_mis import forget_photons
from .queues import Stage
from .state import Path
from .workspace import Workspace

_MAX_PROBE_HITS = 32


@inline
def turn_round(ray: Ray, hit: Hit) -> None:
    """Makes a ray come to the same hit from the other side."""
    ray.origin += ray.direction * (2 * hit.distance)
    ray.direction = -ray.direction


@inline
def _start_walk(work: Workspace, path: Path, lobe: Lobe, randoms: Float4) -> Stage:
    point, interior, walk = work.surface.point, lobe.interior, path.walk
    direction = sample_entry(work.bsdf, lobe, Vec3(randoms))
    if not dot(direction, point.geometric_normal) < 0:
        return Stage.FINISHED
    walk.extinction, walk.albedo = walk_coefficients(
        interior.method, interior.colour, interior.radius, interior.anisotropy, lobe.eta
    )
    # The walk's absorption brings the colour back.
    walk.weight = where(lobe.weight > 0, 1 / maximum(interior.colour, 1e-6), 0.0)
    strength = abs(path.throughput) * walk.weight
    walk.importance = maximum(interior.colour, 1e-6) * strength / max_component(strength)
    walk.anisotropy, walk.steps = interior.anisotropy, 0
    leave_from(path.ray, point, direction)
    path.ray.direction = direction
    path.ray.max_distance = sample_length(walk, randoms.z, randoms.w)
    return Stage.WALK


@inline
def _aim_probe(point: ShadingPoint, widths: Spectrum, randoms: Float4, ray: Ray) -> None:
    width = widths[int(3 * min(randoms.w, BELOW_ONE))]
    reach, aside = REACH_WIDTHS * width, sample_profile(width, randoms.x)
    start, ray.direction, ray.max_distance = probe_across(
        point.geometric_normal, reach, aside, randoms.z, randoms.y
    )
    ray.origin, ray.time = point.position + start, point.time
    ray.skipped_instance, ray.skipped_triangle = point.instance, -1


@inline
def _exit_weight(
    entry: ShadingPoint, found: ShadingPoint, probe: Vec3, widths: Spectrum
) -> Spectrum:
    """The profile over the probe's density, with the power heuristic between the three axes.

    As in Cycles, both are taken for each unit of distance and not of area. That brightens thin
    parts a little.
    """
    apart = found.position - entry.position
    density = average(profile_density(widths, length(cross(apart, probe))))
    weight = probe_weight(entry.geometric_normal, probe, found.geometric_normal)
    return profile_density(widths, length(apart)) * (weight / max(density, 1e-30))


@noinline
def _probe(scene: Scene, work: Workspace, path: Path, lobe: Lobe, randoms: Float4) -> Stage:
    """Picks one of the points where a probe meets the object, in proportion to its weight."""
    entry, found, side = work.surface.point, work.other.point, work.side_ray[0]
    widths = lobe.interior.radius * (1 / BLUR_RADIUS_PATHS)
    widths = where(widths > 0, widths, max_component(widths))  # Such a channel has no weight.
    _aim_probe(entry, widths, randoms, side.ray)
    side.wants_next = True
    find_any_within(scene.geometry, scene.bvh, work.side_ray)
    total, picked = 0.0, BLACK
    for number in range(_MAX_PROBE_HITS):
        if side.hit.instance < 0:
            break
        describe_hit(scene.geometry, scene.bvh, side.ray, side.hit, found)
        weight = _exit_weight(entry, found, side.ray.direction, widths)
        total += average(weight)
        if hashed_uniform(path.seed + number, path.sample) * total < average(weight):
            picked, path.hit = weight, side.hit
            path.ray.origin, path.ray.direction = side.ray.origin, side.ray.direction
            if found.is_backfacing != entry.is_backfacing:
                turn_round(path.ray, path.hit)
        find_next(scene.geometry, scene.bvh, work.side_ray)
    if not average(picked) > 0:
        return Stage.FINISHED
    scale_throughput(path, picked * (total / average(picked)))
    return Stage.SHADE_EXIT


@noinline
def enter_subsurface(scene: Scene, work: Workspace, path: Path, lobe: Lobe) -> Stage:
    """By a lobe of the surface that has just been shaded. It does not count as a bounce."""
    forget_photons(path.mis)
    path.throughput *= lobe.weight * (work.bsdf.total_chance / lobe.chance)
    path.walk.has_bump = scene.shading.materials[work.surface.point.material].has_subsurface_bump
    path.vertex_number += 1
    randoms = randoms_for(path, Purpose.SUBSURFACE, 1, 0)
    if lobe.interior.method != SubsurfaceMethod.BURLEY:
        return _start_walk(work, path, lobe, randoms)
    if path.history.diffuse_depth > 0:
        return (
            Stage.SHADE_EXIT
        )  # As in Cycles, it is then plain diffuse: it leaves where it entered.
    return _probe(scene, work, path, lobe, randoms)
