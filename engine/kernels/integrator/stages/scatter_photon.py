"""Emits photons towards the things that can make caustics, and follows them.

A photon is aimed by the point where it would leave a target's bounding box. Light sampling from
that point then says where it came from, so every kind of emitter sends photons by the same code.

Objects can be hidden from some kinds of ray, but the kind of a photon's leg is settled only by the
lobe at its far end. So a photon keeps the set of kinds that agree with what it has met and missed,
and branches where they part ways. Its first leg may also stand for a shadow ray.
"""

from ....compiler import (
    Array,
    Vec3,
    atomic_add,
    entry,
    inline,
    kernel,
    maximum,
    outline,
    shuffle,
    view,
    where,
    with_lane,
)
from ...bsdf import BsdfSample, keep_sharp_lobes, sample_bsdf_adjoint, transparency_at
from ...bvh.ray import Ray
from ...emitters.photon_sources import sample_source
from ...emitters.sampling import LIGHT_SAMPLE, clear_ray_history
from ...geometry.surface import short_of_emitter
from ...geometry.tables import ShadingPoint
from ...kinds import Integrator, RayKind
from ...lights.lamps import meets_facing_disc
from ...lights.tables import is_linked
from ...sampling.distributions import pick_interval
from ...sampling.sobol import mix_seed, sobol
from ...sampling.wavelengths import sample_wavelength
from ...scene import Scene, shaders_at
from ...vector_math import FAR, ONE, cross, dot, max_component, min_component, normalize
from ..media.stack import cross_surface, index_at, is_submerged, leave
from ..media_search import find_media
from ..params import Tracer, claim
from ..path import INDIRECT_RAYS, Path, Purpose, begin_path, pass_through, randoms_for
from ..photon_mis import emitted_share, note_caster, photon_etendue, source_brightness
from ..photons.photon_map import Photon, PhotonMap, build_grid
from ..vertex import (
    arrive,
    casts_caustics,
    depart,
    disperse,
    is_shiny_metal,
    object_at,
    reads_history,
    shade,
    stops_shadow_rays,
)
from ..workspace import (
    CAPACITY,
    WIDTH,
    Wavefront,
    copy_path,
    drop_newest,
    file_path,
    new_path,
    reset,
    trace_batch,
)

CHUNK_PHOTONS = 2048  # One thread emits these in a fixed order, which fixes the order of sums.
_PHOTON_STREAM = -1  # No pixel has this number.


@inline
def _distance_out_of(scene: Scene, origin: Vec3, direction: Vec3) -> float:
    margin = (scene.upper - scene.lower) * 0.01 + max_component(scene.upper - scene.lower) * 1e-3
    walls = where(direction > 0, scene.upper + margin, scene.lower - margin)
    return max(min_component(abs(walls - origin) / maximum(abs(direction), 1e-20)), 0.0)


@kernel
def _emit(scene: Scene, tracer: Tracer, wave: Wavefront, index: int) -> bool:
    aim, seed = tracer.aim, mix_seed(tracer.seed, _PHOTON_STREAM)
    first, second = sobol(seed, index, 0), sobol(seed, index, 1)
    number, probability, u = pick_interval(aim.cdf, first.x)
    patch = aim.patches[number]
    exit_point = patch.corner + patch.side_u * u + patch.side_v * first.y
    inward_area = cross(patch.side_v, patch.side_u)
    randoms = with_lane(shuffle(first, 2, 3, 0, 0), 2, second.z)
    spare_randoms = Vec3(sobol(seed, index, 2))
    clear_ray_history(wave.other.point, LIGHT_SAMPLE)
    chosen, sample = sample_source(
        scene, wave.other, exit_point, normalize(inward_area), second.y, randoms, spare_randoms
    )
    light, projected_area = scene.lights.lights[chosen], dot(inward_area, sample.direction)
    if not (sample.pdf > 0 and projected_area > 0):
        return False
    brightness = source_brightness(sample.radiance, sample.is_delta)
    share = emitted_share(tracer, light, brightness)
    power = sample.radiance * (share * projected_area / (sample.pdf * probability))
    if not 0 < max_component(abs(power)) < FAR:
        return False

    distance = short_of_emitter(exit_point, sample.distance)
    distance = min(distance, _distance_out_of(scene, exit_point, sample.direction))
    path = new_path(wave)
    begin_path(path, exit_point + sample.direction * distance, -sample.direction, RayKind.DIFFUSE)
    path.max_distance, path.visibility = distance, RayKind.ALL
    path.time, path.wavelength_nm = second.y, sample_wavelength(scene.spectrum, second.x)
    path.seed, path.sample, path.target = seed, index, number
    path.tint, path.camera_weight = ONE, 1.0
    path.power = power * (1 / aim.photons_per_pass)
    path.light, path.light_pdf = chosen, FAR if sample.is_delta else sample.pdf
    path.seen_by = light.visibility & INDIRECT_RAYS | RayKind.SHADOW
    path.source_brightness, path.etendue = brightness, 0.0
    if light.may_be_in_medium:
        find_media(scene, wave, path.media, path.start, path.time, INDIRECT_RAYS)
    return True


@inline
def _is_lit_by_source(scene: Scene, point: ShadingPoint, path: Path) -> bool:
    """A lamp with soft falloff is a disc that faces the point it lights, which was not known when
    the photon left. So it left the whole sphere, and counts only if it also crossed that disc.
    """
    light = scene.lights.lights[path.light]
    is_disc = light.has_soft_falloff and light.radius > 0
    if is_disc and not meets_facing_disc(light, point.position, point.outgoing):
        return False
    return is_linked(light.link_set, object_at(scene, point.instance).lit_by)


@inline
def _store(wave: Wavefront, path: Path, flight: float, photon: Photon) -> None:
    point, bsdf = wave.surface.point, wave.bsdf
    photon.position, photon.normal = point.position, point.geometric_normal
    photon.incoming, photon.flight = point.outgoing, flight
    photon.instance, photon.is_backfacing = point.instance, point.is_backfacing
    photon.lets_light_through = bsdf.transmits_smoothly or max_component(bsdf.transparency) > 0
    photon.power = path.power * path.throughput * path.tint
    photon.etendue = path.etendue
    photon.depth, photon.visibility = path.depth, path.seen_by
    photon.patch, photon.interest[0] = path.target, 0


@outline
def _branch_past(scene: Scene, wave: Wavefront, path: Path, distance: float, kinds: int) -> None:
    """Sends a copy straight on, for kinds of ray that do not see what the photon itself will."""
    point, through = wave.surface.point, ONE
    is_met = object_at(scene, point.instance).visibility & kinds != 0
    if is_met:  # By a shadow ray, to which the material may show another face.
        clear_ray_history(point, RayKind.SHADOW)
        point.ray_length, point.time = path.max_distance - distance, path.time
        through = transparency_at(shaders_at(scene, wave.surface), point)
    if not max_component(through) > 0 or wave.first_free == CAPACITY:
        return
    branch = copy_path(wave, path)
    branch.seen_by = kinds
    branch.throughput *= through
    if is_met:
        cross_surface(scene, branch.media, point, 0.0)
    if not pass_through(branch, point, distance):
        drop_newest(wave)


@inline
def _share_seen(scene: Scene, tracer: Tracer, path: Path, sample: BsdfSample) -> float:
    """How much of a scattering a camera path would find, going the other way.

    At the first bounce it finds the light by a shadow ray as well as by the lobe's own, and weighs
    the two by multiple importance sampling. Only one of them may get there.
    """
    by_lobe = 1.0 if sample.ray_kind & path.seen_by else 0.0
    if path.depth > 0 or sample.is_delta:
        return by_lobe
    light_kinds = scene.lights.lights[path.light].visibility
    by_shadow_ray = 1.0 if path.seen_by & RayKind.SHADOW and sample.ray_kind & light_kinds else 0.0
    if by_shadow_ray == by_lobe:
        return by_lobe
    weight = 1 / (1 + (sample.pdf / (path.light_pdf * tracer.light_samples)) ** 2)
    return by_lobe + (by_shadow_ray - by_lobe) * weight


@kernel
def _advance(
    scene: Scene,
    tracer: Tracer,
    wave: Wavefront,
    path: Path,
    ray: Ray,
    chunk: Array[Photon],
) -> bool:
    if ray.instance < 0:
        return False
    point, bsdf, owner = wave.surface.point, wave.bsdf, object_at(scene, ray.instance)
    arrive(scene, wave, path, ray)
    if is_submerged(path.media, point):
        leave(path.media, point.instance)
        return pass_through(path, point, ray.distance)
    if path.seen_by & ~owner.visibility:
        _branch_past(scene, wave, path, ray.distance, path.seen_by & ~owner.visibility)
    material, passing = scene.shading.materials[point.material], path.seen_by & owner.visibility
    if material.reads_light_path and material.may_be_transparent and passing & RayKind.SHADOW:
        _branch_past(scene, wave, path, ray.distance, RayKind.SHADOW)
        passing &= ~RayKind.SHADOW
    shade(scene, wave, path, ray.distance)
    disperse(scene, path, point)
    # A camera path may find lobes here that the photon does not.
    if path.depth > 0 and (bsdf.has_smooth_lobe or material.reads_light_path):
        if wave.stored_count < len(chunk):
            _store(wave, path, ray.distance, chunk[wave.stored_count])
        wave.stored_count += 1
    if reads_history(scene, point) and tracer.integrator != Integrator.PHOTON:
        return False

    is_whole = path.depth == 0 and is_shiny_metal(scene, point)
    if tracer.integrator != Integrator.PHOTON and not is_whole:
        keep_sharp_lobes(bsdf)
    randoms = randoms_for(path, Purpose.SCATTERING, 1, 0)
    sample = sample_bsdf_adjoint(bsdf, Vec3(randoms))
    weight = sample.weight
    if sample.is_transparent:
        path.seen_by = passing
    else:
        weight *= _share_seen(scene, tracer, path, sample)
        if path.depth + 1 >= tracer.max_depth or not max_component(weight) > 0:
            return False
        # Another target's photons bring whatever is scattered first by that target.
        aim = tracer.aim
        is_aimed_at = aim.instance_targets[point.instance] == aim.patches[path.target].target
        if path.depth == 0 and not (is_aimed_at and _is_lit_by_source(scene, point, path)):
            return False
        if sample.is_transmitted and not stops_shadow_rays(scene, point):
            return False
        if tracer.integrator != Integrator.PHOTON and not casts_caustics(scene, point):
            return False
        if tracer.integrator != Integrator.PHOTON and path.depth == 0:
            note_caster(scene, path, point, sample.is_delta)
            path.etendue = photon_etendue(
                tracer, path, point.position, point.outgoing, path.source_brightness
            )
        path.seen_by = owner.visibility & INDIRECT_RAYS
    if path.seen_by == 0:
        return False
    # Inside glass a photon's flux is scaled by the index squared, which is no reason to end it.
    index = index_at(path.media, 0)
    throughput = path.throughput * weight
    survival = min(max_component(throughput) * max(index, bsdf.interior_ior) ** 2, 1.0)
    if not randoms.w < survival:
        return False
    path.throughput = throughput * (1 / survival)
    return depart(scene, wave, path, sample, ray.distance)


@kernel
def _trace_chunk(
    scene: Scene, tracer: Tracer, wave: Wavefront, photon_map: PhotonMap, number: int
) -> None:
    capacity = len(photon_map.photons) // len(photon_map.chunk_counts)
    chunk = view(photon_map.photons, number * capacity, capacity)
    index = photon_map.index * tracer.aim.photons_per_pass + number * CHUNK_PHOTONS
    end, traced, wave.stored_count = index + CHUNK_PHOTONS, 0, 0
    while index < end or wave.live_count > 0:
        while index < end and wave.live_count < WIDTH:
            traced += _emit(scene, tracer, wave, index)
            index += 1
        for slot in range(trace_batch(scene, wave)):
            path = wave.paths[wave.batch[slot]]
            file_path(wave, slot, _advance(scene, tracer, wave, path, wave.rays[slot], chunk))
    photon_map.chunk_counts[number] = wave.stored_count
    atomic_add(tracer.aim.traced, 0, traced)


@entry
def trace_photons(
    wave: Wavefront,
    cursor: Array[int],
    scene: Scene,
    tracer: Tracer,
    items: tuple[int, int],
) -> None:
    """Fills a range of the maps' chunks. One whose photons did not fit counts them all the same."""
    reset(wave)
    chunks = tracer.aim.photons_per_pass // CHUNK_PHOTONS
    item = items[0] + claim(cursor, 1)
    while item < items[1]:
        _trace_chunk(scene, tracer, wave, tracer.photon_maps[item // chunks], item % chunks)
        item = items[0] + claim(cursor, 1)


@entry
def build_grids(wave: Wavefront, cursor: Array[int], tracer: Tracer) -> None:
    item = claim(cursor, 1)
    while item < len(tracer.photon_maps):
        build_grid(tracer.photon_maps[item])
        item = claim(cursor, 1)
