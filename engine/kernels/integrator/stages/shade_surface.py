"""Path tracing from the camera: the loop, and the decisions at each surface."""

from ....compiler import Array, Int32, Vec3, entry, inline, kernel, local
from ...bsdf import BsdfSample, sample_bsdf, smooth_glass_branches
from ...bvh.ray import Ray
from ...emitters.sampling import clear_ray_history, world_radiance
from ...film.buffer import Layer, Total, add_to_layer, channels_of, has_layer
from ...kinds import Integrator, RayKind
from ...sampling.sobol import mix_seed
from ...scene import Scene
from ...vector_math import ZERO, average, clamp, max_component
from ..estimators.direct_light import lit_side, sample_direct_light, visibility_in
from ..estimators.emitter_hits import collect_emission, collect_lamps, collect_world
from ..estimators.gathering import check_gathers, gather_photons, gathers_whole
from ..media.absorption import transmittance
from ..media.stack import is_submerged, leave
from ..params import Tracer
from ..path import Path, Purpose, pass_through, randoms_for, scale_throughput
from ..photon_mis import note_scattering
from ..vertex import (
    arrive,
    casts_caustics,
    depart,
    disperse,
    first_bounce_of_photons,
    object_at,
    reads_history,
    shade,
    shows_in_data_passes,
)
from ..workspace import (
    REFILL,
    WIDTH,
    Wavefront,
    copy_path,
    drop_newest,
    file_path,
    reset,
    trace_batch,
)
from .shade_shadow import trace_shadows
from .start_camera import Feed, start_feed, start_paths

# Paths weaker than this face roulette. One that has only met mirrors and glass may yet see a lamp.
_ROULETTE, _SPECULAR_ROULETTE = 0.3, 0.02
_BROAD_PDF, _MOST_FOCUS = 0.5, 8.0


@inline
def _add_transparency(tracer: Tracer, path: Path, layer: int, amount: float) -> None:
    if layer != Layer.CATCHER_ALONE:  # Its fourth channel is taken: see `_record_cover`.
        channels_of(tracer.film, path.target, layer)[3] += amount * path.camera_weight


@kernel
def _escape(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    if path.media.absorbers.count > 0:
        surviving = transmittance(scene, path.media.absorbers, path.visibility, path.max_distance)
        scale_throughput(path, surviving)
    if path.needs_guides:
        add_to_layer(
            tracer.film, path.target, Layer.DENOISING_ALBEDO, path.throughput * path.camera_weight
        )
    if path.sees_backdrop and tracer.has_transparent_film:
        _add_transparency(tracer, path, path.layer, average(path.throughput))
    else:
        collect_world(scene, tracer, wave, path)


@kernel
def _catch_shadow(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    """Renders a shadow catcher twice with the same numbers: among all objects, and without."""
    if tracer.has_transparent_film:
        _add_transparency(tracer, path, Layer.CATCHER_BEHIND, average(path.throughput))
    else:
        clear_ray_history(wave.other.point, RayKind.CAMERA)
        wave.other.point.depth = 1
        behind = world_radiance(scene, wave.other, path.direction) * path.throughput * path.tint
        add_to_layer(tracer.film, path.target, Layer.CATCHER_BEHIND, behind)
    path.layer, path.splits_left = Layer.CATCHER_SHADED, 0
    twin = copy_path(wave, path)
    twin.layer, twin.needs_guides = Layer.CATCHER_ALONE, False
    twin.visibility = visibility_in(Layer.CATCHER_ALONE, path.ray_kind)


@inline
def _record_cover(tracer: Tracer, wave: Wavefront, path: Path) -> None:
    """Notes how much of the pixel ordinary objects hide, for laying them over a catcher."""
    if path.depth > 0 or path.layer != Layer.COMBINED:
        return
    hidden = average(path.throughput * (1 - wave.bsdf.transparency)) * path.camera_weight
    channels_of(tracer.film, path.target, Layer.CATCHER_ALONE)[3] += hidden


@kernel
def _record_surface(tracer: Tracer, wave: Wavefront, path: Path) -> None:
    film, bsdf, weight = tracer.film, wave.bsdf, path.throughput * path.camera_weight
    normal = bsdf.normal * average(weight)
    if path.depth == 0 and path.layer != Layer.CATCHER_ALONE:
        add_to_layer(film, path.target, Layer.ALBEDO, bsdf.albedo * weight)
        if path.needs_normal and shows_in_data_passes(tracer, wave):
            add_to_layer(film, path.target, Layer.NORMAL, normal)
            path.needs_normal = False
    if path.needs_guides and bsdf.has_smooth_lobe:
        add_to_layer(film, path.target, Layer.DENOISING_ALBEDO, bsdf.albedo * weight)
        opacity = 1 - average(bsdf.transparency)
        add_to_layer(film, path.target, Layer.DENOISING_NORMAL, normal * opacity)


@inline
def _weigh_scattering(
    scene: Scene, tracer: Tracer, wave: Wavefront, path: Path, sample: BsdfSample
) -> None:
    point, throughput = wave.surface.point, path.throughput
    is_whole = gathers_whole(tracer, path) and not sample.is_delta
    gathering = sample.weight if is_whole else sample.weight - sample.sharp
    path.is_specular &= sample.is_delta
    sharp = ZERO
    if max_component(sample.sharp) > 0 and (path.is_specular or casts_caustics(scene, point)):
        sharp = sample.sharp
    if tracer.integrator == Integrator.PHOTON:
        throughput -= path.after_soft  # Photons bring all that lies beyond a soft bounce.
    else:
        can_gather = path.after_soft + path.after_caustic
        path.by_photons = can_gather * first_bounce_of_photons(
            scene, point, sample.weight, sample.sharp
        )
        path.after_caustic = can_gather * sharp
    has_photons = path.layer != Layer.CATCHER_ALONE
    path.after_soft = throughput * gathering if has_photons else ZERO
    if len(tracer.photon_maps) > 0:
        note_scattering(scene, tracer, path, point, sample)
    path.throughput, path.all_sharp = throughput * sample.weight, path.all_sharp * sharp

    path.normal, path.lit_by = lit_side(wave), object_at(scene, point.instance).lit_by
    path.visibility = visibility_in(path.layer, sample.ray_kind)
    path.needs_guides &= not wave.bsdf.has_smooth_lobe
    is_clear = not sample.is_diffuse and sample.roughness <= tracer.transparent_glass_roughness
    path.sees_backdrop &= sample.is_transmitted and is_clear
    if path.depth == 0:
        bounces = Total.SPECULAR_BOUNCES if sample.is_delta else Total.ROUGH_BOUNCES
        channels_of(tracer.film, path.target, Layer.TOTALS)[bounces] += 1


@inline
def _survival(path: Path, sample: BsdfSample) -> float:
    """The chance that roulette lets a path go on. It may be over 1."""
    strength = max_component(abs(path.throughput))
    if path.is_specular or path.depth == 0:
        return strength / _SPECULAR_ROULETTE
    # A narrow lobe finds a light with little help from light sampling, so its hits are bright.
    focus = _MOST_FOCUS if sample.is_delta else clamp(sample.pdf / _BROAD_PDF, 1.0, _MOST_FOCUS)
    return strength * focus / _ROULETTE


@kernel
def _follow(
    scene: Scene,
    tracer: Tracer,
    wave: Wavefront,
    path: Path,
    sample: BsdfSample,
    distance: float,
    u: float,
) -> bool:
    """Weighs the path by a sampled direction, plays roulette with `u`, and sends it on."""
    if sample.is_transparent:
        scale_throughput(path, sample.weight)
        if reads_history(scene, wave.surface.point) and tracer.integrator != Integrator.PHOTON:
            path.after_soft, path.after_caustic, path.by_photons = ZERO, ZERO, ZERO
    else:
        _weigh_scattering(scene, tracer, wave, path, sample)
    survival = _survival(path, sample)
    if not u < survival:
        return False
    scale_throughput(path, Vec3(1 / min(survival, 1.0)))
    return depart(scene, wave, path, sample, distance)


@kernel
def _scatter(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path, distance: float) -> bool:
    randoms = randoms_for(path, Purpose.SCATTERING, 1, 0)
    if wave.bsdf.is_smooth_glass and path.is_specular and path.splits_left > 0:
        # Following both branches is what makes a gem's fainter sparkles converge.
        inner, outer = smooth_glass_branches(wave.bsdf)
        if not wave.surface.point.is_backfacing:
            inner, outer = outer, inner
        if max_component(outer.weight) > 0:
            path.splits_left -= 1
            branch = copy_path(wave, path)
            branch.splits_left, branch.seed = 0, mix_seed(path.seed, path.depth)
            if not _follow(scene, tracer, wave, branch, outer, distance, randoms.z):
                drop_newest(wave)
        return _follow(scene, tracer, wave, path, inner, distance, randoms.w)
    sample = sample_bsdf(wave.bsdf, Vec3(randoms))
    if path.depth == tracer.max_depth and not sample.is_transparent:
        return False
    return _follow(scene, tracer, wave, path, sample, distance, randoms.w)


@kernel
def _advance(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path, ray: Ray) -> bool:
    """Takes a path past whatever its ray met. False if it ends there."""
    if scene.lights.lamp_visibility & path.ray_kind:
        collect_lamps(scene, tracer, wave, path, ray)
    if ray.instance < 0:
        _escape(scene, tracer, wave, path)
        return False

    point, bsdf, owner = wave.surface.point, wave.bsdf, object_at(scene, ray.instance)
    if owner.is_shadow_catcher and path.sees_backdrop and path.layer == Layer.COMBINED:
        _catch_shadow(scene, tracer, wave, path)
    if len(tracer.surface_counts) > 0:
        tracer.surface_counts[path.target] += 1
    arrive(scene, wave, path, ray)
    if is_submerged(path.media, point):
        leave(path.media, point.instance)
        return pass_through(path, point, ray.distance)
    shade(scene, wave, path, ray.distance)

    if has_layer(tracer.film, Layer.CATCHER_ALONE):
        _record_cover(tracer, wave, path)
    if path.sees_backdrop and (owner.is_holdout or bsdf.holdout > 0):
        held = 1 - average(bsdf.transparency) if owner.is_holdout else bsdf.holdout
        _add_transparency(tracer, path, path.layer, held * average(path.throughput))
        if owner.is_holdout:
            scale_throughput(path, bsdf.transparency)
            return max_component(path.throughput) > 0 and pass_through(path, point, ray.distance)
    if tracer.has_surface_layers:
        _record_surface(tracer, wave, path)
    if max_component(abs(bsdf.emission)) > 0:
        collect_emission(scene, tracer, wave, path)
    if path.depth == tracer.max_depth:
        return max_component(bsdf.transparency) > 0 and _scatter(
            scene, tracer, wave, path, ray.distance
        )

    disperse(scene, path, point)
    if bsdf.has_smooth_lobe:
        sample_direct_light(scene, tracer, wave, path)
        has_photons = len(tracer.photon_maps) > 0 and path.layer != Layer.CATCHER_ALONE
        if has_photons and (bsdf.has_soft_part or path.is_specular):
            gather_photons(scene, tracer, wave, path)
    return _scatter(scene, tracer, wave, path, ray.distance)


@entry
def render_pixels(
    wave: Wavefront,
    cursor: Array[int],
    scene: Scene,
    tracer: Tracer,
    pixels: Array[Int32],
    samples: tuple[int, int],
) -> None:
    """Adds a range of samples, given as its first and its count, to pixels claimed from a list."""
    reset(wave)
    feed, has_work = local(Feed), True
    start_feed(feed, cursor, pixels, samples)
    while has_work or wave.live_count > 0:
        while has_work and wave.live_count <= WIDTH - REFILL:
            has_work = start_paths(scene, tracer, wave, feed)
        for index in range(trace_batch(scene, wave)):
            path = wave.paths[wave.batch[index]]
            file_path(wave, index, _advance(scene, tracer, wave, path, wave.rays[index]))
        if wave.shadow_count >= WIDTH // 2:
            trace_shadows(scene, tracer.film, wave)
    trace_shadows(scene, tracer.film, wave)
    check_gathers(scene, tracer.film, wave)
