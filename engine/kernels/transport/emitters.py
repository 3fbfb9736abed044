"""The light that a camera path collects: by sampling emitters, and by running into them."""

from ..backend import Vec3, inline, kernel, where
from ..bsdf import evaluate_bsdf
from ..bvh.layout import CATCHER_SHIFT
from ..bvh.traverse import Ray
from ..distributions import power_heuristic
from ..film import Layer, add_light
from ..kinds import Integrator, RayKind
from ..lights.lamps import has_no_size, hit_lamp
from ..lights.sampling import (
    emitter_pdf,
    light_of_triangle,
    sample_light,
    world_pdf,
    world_radiance,
)
from ..lights.tables import Light, LightKind, LightSample
from ..lights.tree import choice_probability, lamps_on_ray
from ..scene import Scene
from ..surface import ray_start
from ..vector_math import FAR, ZERO, dot, max_component
from .media import absorption_of, transmittance
from .path import Path, randoms_for, record_history
from .shadows import queue_shadow
from .tracer import Tracer, photon_share
from .vertex import casts_caustics, object_at
from .wavefront import Wavefront

_FOR_LIGHTS = 0
_SHADOW_MARGIN = 1e-4  # Of its length: a shadow ray stops this short of the light.


@inline
def visibility_in(layer: int, ray_kind: int) -> int:
    return ray_kind << where(layer == Layer.CATCHER_ALONE, CATCHER_SHIFT, 0)


@kernel
def _collect(tracer: Tracer, path: Path, radiance: Vec3, light_pdf: float, share: float) -> None:
    """Adds an emitter that the path ran into, less what light sampling and photons bring."""
    if path.pdf > 0:
        radiance *= power_heuristic(path.pdf, light_pdf * tracer.light_samples)
    radiance *= path.tint
    value = (path.throughput - path.after_caustic * share) * radiance
    caustic = path.after_caustic * (1 - share) * radiance
    add_light(tracer.film, path.target, path.layer, path.sample, value, caustic)


@inline
def _is_linked(link_set: int, lit_by: int) -> bool:
    return lit_by >> link_set & 1 != 0


@inline
def _may_sparkle(tracer: Tracer, path: Path) -> bool:
    """Whether only a ray can find a lamp with no size: neither light sampling nor a photon can."""
    is_after_delta = path.pdf == 0 and path.depth > 0
    return is_after_delta and tracer.integrator != Integrator.PATH


@kernel
def collect_lamps(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path, ray: Ray) -> None:
    """Lamps along a ray. As in Cycles, they do not stop it."""
    lights = scene.lights
    end = path.travelled + ray.distance
    for index in range(lamps_on_ray(lights.tree, path.origin, path.direction, wave.found_lamps)):
        light = lights.lights[wave.found_lamps[index]]
        if not (light.visibility & path.ray_kind and _is_linked(light.link_set, path.lit_by)):
            continue
        if has_no_size(light) and not _may_sparkle(tracer, path):
            continue
        if path.pdf > 0 and not light.casts_shadow:
            continue
        hit = hit_lamp(light, path.origin, path.direction)
        is_reached = ray.instance < 0 if light.kind == LightKind.SUN else hit.distance < end
        if hit.pdf == 0 or hit.distance <= path.travelled or not is_reached:
            continue
        surviving = transmittance(absorption_of(scene, path.media), hit.distance - path.travelled)
        if has_no_size(light):
            value = hit.radiance * surviving * path.all_sharp * path.tint
            add_light(tracer.film, path.target, path.layer, path.sample, value, ZERO)
            continue
        pdf = 0.0
        if path.pdf > 0:
            pdf = hit.pdf * choice_probability(lights.tree, light, path.origin, path.normal)
        share = photon_share(tracer, light, hit.radiance, False)
        _collect(tracer, path, hit.radiance * surviving, pdf, share)


@kernel
def collect_world(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    world = scene.lights.lights[scene.lights.world_light]
    if not world.visibility & path.ray_kind:
        return
    record_history(path, wave.other.point, FAR)
    radiance = world_radiance(scene, wave.other, path.direction)
    pdf = world_pdf(scene, path.origin, path.normal, path.direction) if path.pdf > 0 else 0.0
    share = photon_share(tracer, world, radiance, False)
    _collect(
        tracer, path, radiance * transmittance(absorption_of(scene, path.media), FAR), pdf, share
    )


@kernel
def collect_emission(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    """From the surface that has just been shaded."""
    point, radiance = wave.surface.point, wave.bsdf.emission
    if not _is_linked(object_at(scene, point.instance).link_set, path.lit_by):
        return
    number, pdf, share = light_of_triangle(scene, point.instance, point.triangle), 0.0, 0.0
    if number >= 0:
        light = scene.lights.lights[number]
        share = photon_share(tracer, light, radiance, False)
        if path.pdf > 0:
            pdf = emitter_pdf(scene, light, point, path.origin, path.normal)
    _collect(tracer, path, radiance, pdf, share)


@inline
def lit_side(wave: Wavefront) -> Vec3:
    """The normal to give the light tree."""
    return ZERO if wave.bsdf.transmits_smoothly else wave.surface.point.geometric_normal


@kernel
def _connect(
    scene: Scene, tracer: Tracer, wave: Wavefront, path: Path, light: Light, sample: LightSample
) -> None:
    point = wave.surface.point
    reflected = evaluate_bsdf(wave.bsdf, sample.direction, light.visibility)
    pdf = sample.pdf * tracer.light_samples
    weight = 1 / pdf
    if light.casts_shadow and not sample.is_delta:
        weight *= power_heuristic(pdf, reflected.pdf)
    radiance = sample.radiance * path.tint * weight
    value, caustic = path.throughput * reflected.value, ZERO
    if tracer.integrator == Integrator.PHOTON:
        value -= path.after_soft * reflected.value
    elif max_component(reflected.sharp) > 0 and casts_caustics(scene, point):
        share = photon_share(tracer, light, sample.radiance, sample.is_delta)
        caustic = (path.after_soft + path.after_caustic) * reflected.sharp
        value, caustic = value - caustic * share, caustic * (1 - share)
    value *= radiance
    if not max_component(abs(value)) > 0:
        return

    shadow, ray = queue_shadow(scene, tracer.film, wave)
    shadow.value, shadow.caustic = value, caustic * radiance
    shadow.pixel, shadow.layer, shadow.sample = path.target, path.layer, path.sample
    shadow.absorption = absorption_of(scene, path.media)
    if dot(sample.direction, point.geometric_normal) < 0:
        inside = scene.shading.materials[point.material].absorption
        shadow.absorption = ZERO if point.is_backfacing else inside
    ray.origin, ray.direction, ray.time = (
        ray_start(point, sample.direction),
        sample.direction,
        path.time,
    )
    if sample.distance < FAR:
        # Aimed again from where it starts, or at a shallow angle it could strike the emitter.
        reach = point.position - ray.origin + sample.direction * sample.distance
        ray.direction = reach * (1 / sample.distance)
    shadow.distance = sample.distance * (1 - _SHADOW_MARGIN) - 2 * point.offset
    ray.distance = max(shadow.distance, 0.0)
    ray.skipped_instance, ray.skipped_triangle = point.instance, point.triangle
    ray.visibility = visibility_in(path.layer, RayKind.SHADOW) if light.casts_shadow else 0


@kernel
def sample_direct_light(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    """Queues shadow rays from the surface that has just been shaded."""
    point, normal = wave.surface.point, lit_side(wave)
    lit_by = object_at(scene, point.instance).lit_by
    for index in range(tracer.light_samples):
        randoms = randoms_for(path, _FOR_LIGHTS, tracer.light_samples, index)
        number, sample = sample_light(scene, wave.other, point.position, normal, path.time, randoms)
        light = scene.lights.lights[number]
        if sample.pdf > 0 and _is_linked(light.link_set, lit_by):
            _connect(scene, tracer, wave, path, light, sample)
