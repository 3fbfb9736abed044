"""The light that a camera path collects by sampling emitters."""

from ....compiler import Float4, Int4, Vec3, inline, kernel, outline, where
from ...bsdf import evaluate_bsdf
from ...bvh.layout import CATCHER_SHIFT
from ...emitters.sampling import sample_light, world_pdf, world_radiance
from ...film.buffer import Layer
from ...geometry.surface import ray_start, short_of_emitter
from ...geometry.terminator import shadow_ray_lift
from ...kinds import Integrator, RayKind
from ...lights.portals import portal_pdf, sample_portals
from ...lights.tables import Light, LightKind, LightSample, is_linked
from ...sampling.distributions import power_heuristic
from ...scene import Scene
from ...vector_math import FAR, ZERO, dot, hypot, length, max_component
from ..media.absorption import copy_absorbers, cross_absorber
from ..params import Tracer
from ..path import Path, Purpose, randoms_for, record_light_sample
from ..photon_mis import note_caster, photon_share, source_brightness
from ..stages.shade_shadow import queue_shadow
from ..vertex import first_bounce_of_photons, object_at
from ..workspace import Wavefront


@inline
def visibility_in(layer: int, ray_kind: int) -> int:
    return ray_kind << where(layer == Layer.CATCHER_ALONE, CATCHER_SHIFT, 0)


@inline
def lit_side(wave: Wavefront) -> Vec3:
    """The normal to give the light tree. The smooth one lets light reach round a mesh's facets."""
    return ZERO if wave.bsdf.transmits_smoothly else wave.surface.point.normal


@kernel
def _connect(
    scene: Scene,
    tracer: Tracer,
    wave: Wavefront,
    path: Path,
    light: Light,
    sample: LightSample,
    rival_pdf: float,
) -> None:
    """`rival_pdf` is the density of this direction under the other way of sampling the light."""
    point = wave.surface.point
    reflected = evaluate_bsdf(wave.bsdf, sample.direction, light.visibility)
    pdf = sample.pdf * tracer.light_samples
    weight = 1 / pdf
    if light.casts_shadow and not sample.is_delta:
        weight *= power_heuristic(pdf, hypot(reflected.pdf, rival_pdf * tracer.light_samples))
    radiance = sample.radiance * path.tint * weight
    value, caustic = path.throughput * reflected.value, ZERO
    if tracer.integrator == Integrator.PHOTON:
        value -= path.after_soft * reflected.value
    elif path.depth > 0:
        caustic = first_bounce_of_photons(scene, point, reflected.value, reflected.sharp)
        caustic *= path.after_soft + path.after_caustic
        if len(tracer.photon_maps) > 0 and max_component(caustic) > 0:
            brightness = source_brightness(sample.radiance, sample.is_delta)
            note_caster(scene, path, point, False)
            position, etendue = point.position, path.gather_etendue
            by_photons = caustic * photon_share(
                tracer, path, light, position, sample.direction, brightness, etendue
            )
            value, caustic = value - by_photons, caustic - by_photons
    value *= radiance
    if not max_component(abs(value)) > 0:
        return

    shadow, ray = queue_shadow(scene, tracer.film, wave)
    shadow.value, shadow.caustic = value, caustic * radiance
    shadow.pixel, shadow.layer, shadow.sample = path.target, path.layer, path.sample
    shadow.depth = path.depth + 1
    shadow.depths = Int4(
        path.diffuse_depth, path.glossy_depth, path.transmission_depth, path.transparent_depth
    )
    lift = shadow_ray_lift(scene.geometry, point, sample.direction)
    side = lift if dot(lift, lift) > 0 else sample.direction
    copy_absorbers(shadow.absorbers, path.media.absorbers)
    if dot(side, point.geometric_normal) < 0:
        cross_absorber(scene, shadow.absorbers, point)
    ray.origin, ray.time = ray_start(point, side) + lift, path.time
    ray.direction, distance = sample.direction, sample.distance
    if distance < FAR:
        # Aimed again from where it starts, or at a shallow angle it could strike the emitter.
        reach = point.position - ray.origin + sample.direction * distance
        distance = length(reach)
        ray.direction = reach * (1 / distance)
    shadow.distance = ray.distance = short_of_emitter(ray.origin, distance)
    ray.skipped_instance, ray.skipped_triangle = point.instance, point.triangle
    ray.visibility = visibility_in(path.layer, RayKind.SHADOW) if light.casts_shadow else 0


@inline
def _sample_any_light(
    scene: Scene, tracer: Tracer, wave: Wavefront, path: Path, randoms: Float4
) -> None:
    point, normal = wave.surface.point, lit_side(wave)
    record_light_sample(path, wave.other.point)
    number, sample = sample_light(scene, wave.other, point.position, normal, path.time, randoms)
    light, rival_pdf = scene.lights.lights[number], 0.0
    if sample.pdf > 0 and is_linked(light.link_set, object_at(scene, point.instance).lit_by):
        if light.kind == LightKind.WORLD:
            rival_pdf = portal_pdf(tracer.portals, point.position, normal, sample.direction)
        _connect(scene, tracer, wave, path, light, sample, rival_pdf)


@outline
def _sample_portals(
    scene: Scene, tracer: Tracer, wave: Wavefront, path: Path, randoms: Float4
) -> None:
    position, normal = wave.surface.point.position, lit_side(wave)
    direction, pdf = sample_portals(tracer.portals, position, normal, randoms)
    if pdf > 0:
        record_light_sample(path, wave.other.point)
        sample = LightSample(
            direction, world_radiance(scene, wave.other, direction), FAR, pdf, False
        )
        world = scene.lights.lights[scene.lights.world_light]
        _connect(
            scene, tracer, wave, path, world, sample, world_pdf(scene, position, normal, direction)
        )


@kernel
def sample_direct_light(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    """Queues shadow rays from the surface that has just been shaded."""
    count = tracer.light_samples
    for index in range(count):
        if scene.lights.can_be_sampled:
            _sample_any_light(
                scene, tracer, wave, path, randoms_for(path, Purpose.LIGHTS, count, index)
            )
        if len(tracer.portals.openings) > 0:
            _sample_portals(
                scene, tracer, wave, path, randoms_for(path, Purpose.PORTALS, count, index)
            )
