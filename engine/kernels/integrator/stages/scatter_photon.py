"""A photon meets a surface: it is stored there, and may scatter on.

Objects can be hidden from some kinds of ray, but the kind of a photon's leg is settled only by the
lobe at its far end. So a photon keeps the set of kinds that agree with what it has met and missed,
and branches where they part ways. Its first leg may also stand for a shadow ray.
"""

from ....compiler import Vec3, inline, local_array, noinline
from ...bsdf import BsdfSample, keep_sharp_lobes, sample_bsdf_adjoint, transparency_at
from ...emitters.lamp_nodes import lamp_emission
from ...emitters.sampling import LIGHT_SAMPLE
from ...geometry.tables import ShadingPoint, clear_arrival, object_of
from ...kinds import Integrator, RayKind
from ...lights.lamps import hit_lamp, meets_facing_disc
from ...lights.motion import light_at
from ...lights.tables import Light, is_linked
from ...sampling.distributions import power_heuristic
from ...scene import Scene, closures_at
from ...spectrum import WHITE
from ...vector_math import FAR, ZERO, average, max_component
from ..blockers import sets_cast_from, visibility_to_emitter
from ..media.stack import cross_surface, ior_at, is_submerged
from ..params import IntegratorParams
from ..path import INDIRECT_RAYS, Purpose, pass_through, randoms_for
from ..photon_mis import (
    casts_by_all_lobes,
    casts_caustics,
    emitted_share,
    note_caster,
    photon_etendue,
    stops_photons,
    stops_shadow_rays,
)
from ..queues import Stage, copy_path, enqueue, has_free_path
from ..state import Path
from ..vertex import arrive, depart, disperse, shade, skip_submerged_face
from ..workspace import Workspace


@inline
def _store(scene: Scene, work: Workspace, path: Path) -> None:
    queues, point, bsdf = work.queues, work.surface.point, work.bsdf
    queues.photon_count += 1
    if queues.photon_count > len(queues.photons):
        return
    photon = queues.photons[queues.photon_count - 1]
    photon.position, photon.normal = point.position, point.geometric_normal
    photon.incoming, photon.flight = point.outgoing, path.hit.distance
    photon.instance, photon.is_backfacing = point.instance, point.is_backfacing
    is_transparent = max_component(bsdf.transparency) > 0
    photon.lets_light_through = bsdf.has_non_delta_transmission or is_transparent
    photon.power = path.photon.power * path.throughput * path.tint
    photon.etendue, photon.depth = path.photon.etendue, path.history.depth
    photon.visibility, photon.patch = path.photon.seen_by, path.photon.patch
    photon.time, photon.importance[0] = path.ray.time, 0
    photon.light_group = scene.lights.lights[path.photon.light].light_group


@noinline
def _branch_past(scene: Scene, work: Workspace, path: Path, kinds: int, is_met: bool) -> None:
    """Sends a copy straight on, for kinds of ray that do not see what the photon itself will."""
    point, transparency = work.surface.point, WHITE
    if is_met:  # By a shadow ray, to which the material may show another face.
        clear_arrival(point, RayKind.SHADOW)
        point.history.length, point.time = path.ray.max_distance - path.hit.distance, path.ray.time
        transparency = transparency_at(closures_at(scene, work.surface), point)
    if not (max_component(transparency) > 0 and has_free_path(work.queues)):
        return
    branch = copy_path(work.queues, path)
    branch.photon.seen_by = kinds
    branch.throughput *= transparency
    if is_met:
        cross_surface(scene, branch.media, point, 0.0)
    enqueue(work.queues, branch, pass_through(branch, point))


@inline
def _branch_by_visibility(scene: Scene, work: Workspace, path: Path) -> int:
    """Returns the kinds of ray for which the photon itself still stands if it passes through."""
    point, seen_by = work.surface.point, path.photon.seen_by
    shadow_set = scene.lights.lights[path.photon.light].shadow_set if path.history.depth == 0 else 0
    visibility = visibility_to_emitter(scene, point, shadow_set)
    if seen_by & ~visibility:
        _branch_past(scene, work, path, seen_by & ~visibility, False)
    material, passing = scene.shading.materials[point.material], seen_by & visibility
    if material.reads_light_path and material.may_be_transparent and passing & RayKind.SHADOW:
        _branch_past(scene, work, path, RayKind.SHADOW, True)
        passing &= ~RayKind.SHADOW
    return passing


@inline
def _share_seen(scene: Scene, params: IntegratorParams, path: Path, sample: BsdfSample) -> float:
    """How much of a scattering a camera path would find, going the other way.

    At the first bounce it finds the light by a shadow ray as well as by the lobe's own, and weighs
    the two by multiple importance sampling. Only one of them may get there.
    """
    photon = path.photon
    by_lobe = 1.0 if sample.ray_kind & photon.seen_by else 0.0
    if path.history.depth > 0 or sample.is_delta:
        return by_lobe
    is_light_seen = sample.ray_kind & scene.lights.lights[photon.light].visibility != 0
    by_shadow_ray = 1.0 if photon.seen_by & RayKind.SHADOW and is_light_seen else 0.0
    if by_shadow_ray == by_lobe:
        return by_lobe
    weight = power_heuristic(photon.light_pdf * params.light_samples, sample.pdf)
    return by_lobe + (by_shadow_ray - by_lobe) * weight


@inline
def _may_be_caster(scene: Scene, params: IntegratorParams, path: Path, point: ShadingPoint) -> bool:
    """Whether a photon that comes straight from its light may scatter here."""
    guide = params.emission_guide
    light = light_at(
        scene.lights, scene.lights.lights[path.photon.light], path.ray.time, local_array(Light, 1)
    )
    if guide.instance_targets[point.instance] != guide.patches[path.photon.patch].target:
        return False  # The photons that are aimed at this object bring that light.
    if not is_linked(light.shadow_set, sets_cast_from(scene, point)):
        return False
    # A lamp with soft falloff is a disc that faces the point it lights, which was not known when
    # the photon left. So it left the whole sphere, and counts only if it also crossed that disc.
    is_disc = light.has_soft_falloff and light.radius > 0
    if is_disc and not meets_facing_disc(light, point.position, point.outgoing):
        return False
    return is_linked(light.link_set, object_of(scene.geometry, point.instance).lit_by)


@inline
def _may_scatter(
    scene: Scene, params: IntegratorParams, path: Path, point: ShadingPoint, sample: BsdfSample
) -> bool:
    depth = path.history.depth
    if depth + 1 >= params.max_depth:
        return False
    if depth == 0 and not _may_be_caster(scene, params, path, point):
        return False
    if params.integrator == Integrator.PHOTON:
        return not sample.is_transmitted or stops_shadow_rays(scene, point)
    return casts_caustics(scene, point)


@noinline
def _run_lamp_nodes(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """For nodes that read the distance from their lamp to the caster, which has just been found."""
    point, photon, time = work.surface.point, path.photon, path.ray.time
    light = light_at(scene.lights, scene.lights.lights[photon.light], time, local_array(Light, 1))
    distance = hit_lamp(light, point.position, ZERO, point.outgoing).distance
    clear_arrival(work.other.point, LIGHT_SAMPLE)
    power = photon.power * lamp_emission(
        scene, work.other, light, point.position, point.outgoing, distance, time
    )
    if photon.light_brightness < FAR:
        photon.light_brightness *= average(abs(power)) / average(abs(photon.power))
    photon.power = power * emitted_share(params, light, photon.light_brightness)


@noinline
def scatter_photon(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    point, bsdf, photon = work.surface.point, work.bsdf, path.photon
    arrive(scene, work, path)
    if is_submerged(path.media, point):
        return skip_submerged_face(path, point)
    passing_kinds = _branch_by_visibility(scene, work, path)
    shade(scene, work, path)
    disperse(scene, path, point, 1.0)
    is_direct, is_shared = path.history.depth == 0, params.integrator != Integrator.PHOTON
    # Where the Light Path node is read, a camera path may find lobes that a photon does not.
    may_gather = bsdf.has_non_delta_lobe or scene.shading.materials[point.material].reads_light_path
    if may_gather and not is_direct:
        _store(scene, work, path)
    if stops_photons(scene, params, point):
        return Stage.FINISHED

    if is_shared and not (is_direct and casts_by_all_lobes(scene, point)):
        keep_sharp_lobes(bsdf)
    randoms = randoms_for(path, Purpose.SCATTERING, 1, 0)
    sample = sample_bsdf_adjoint(bsdf, Vec3(randoms))
    weight = sample.weight
    if sample.is_transparent:
        photon.seen_by = passing_kinds
    else:
        weight *= _share_seen(scene, params, path, sample)
        if not (max_component(weight) > 0 and _may_scatter(scene, params, path, point, sample)):
            return Stage.FINISHED
        if is_direct and scene.lights.lights[photon.light].reads_distance:
            _run_lamp_nodes(scene, params, work, path)
            if not max_component(abs(photon.power)) > 0:
                return Stage.FINISHED
        if is_shared and is_direct:
            note_caster(scene, path.mis, point, sample.is_delta)
            photon.etendue = photon_etendue(
                params, path.mis, point.position, point.outgoing, photon.light_brightness
            )
        photon.seen_by = object_of(scene.geometry, point.instance).visibility & INDIRECT_RAYS

    # Russian roulette. Inside glass a photon's flux is divided by the index squared, which it gets
    # back as it leaves, so that is no reason to end it.
    throughput, ior = path.throughput * weight, max(ior_at(path.media, 0), bsdf.interior_ior)
    survival = min(max_component(throughput) * ior**2, 1.0)
    if photon.seen_by == 0 or not randoms.w < survival:
        return Stage.FINISHED
    path.throughput = throughput * (1 / survival)
    return depart(scene, work, path, sample)
