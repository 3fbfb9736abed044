"""The light that a camera path collects by running into emitters."""

from ....compiler import Vec3, inline, kernel
from ...bvh.ray import Ray
from ...emitters.sampling import light_of_triangle, triangle_pdf, world_pdf, world_radiance
from ...film.buffer import add_light
from ...kinds import Integrator
from ...lights.escapes import record_escape
from ...lights.lamps import has_no_size, hit_lamp, sample_lamp
from ...lights.portals import portal_pdf
from ...lights.tables import Light, LightKind, is_linked
from ...lights.tree import choice_probability, lamps_on_ray
from ...sampling.distributions import power_heuristic
from ...scene import Scene
from ...vector_math import FAR, ZERO, average, hypot, max_component
from ..media.absorption import transmittance
from ..params import Tracer
from ..path import Path, record_history
from ..photon_mis import photon_share, source_brightness
from ..vertex import object_at
from ..workspace import Wavefront
from .bokeh import camera_share


@inline
def _share(tracer: Tracer, path: Path, light: Light, radiance: Vec3) -> Vec3:
    if len(tracer.photon_maps) == 0 or not max_component(path.by_photons) > 0:
        return ZERO
    brightness = source_brightness(radiance, False)
    return photon_share(
        tracer, path, light, path.origin, path.direction, brightness, path.by_photons_etendue
    )


@kernel
def _collect(tracer: Tracer, path: Path, radiance: Vec3, light_pdf: float, share: Vec3) -> None:
    """Adds an emitter that the path ran into, less what light sampling and photons bring."""
    if path.pdf > 0:
        radiance *= power_heuristic(path.pdf, light_pdf * tracer.light_samples)
    radiance *= path.tint
    value = (path.throughput - path.by_photons * share) * radiance
    caustic = path.by_photons * (1 - share) * radiance
    add_light(tracer.film, path.target, path.layer, path.sample, value, caustic)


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
        if not (light.visibility & path.ray_kind and is_linked(light.link_set, path.lit_by)):
            continue
        if has_no_size(light) and not _may_sparkle(tracer, path):
            continue
        if path.pdf > 0 and not light.casts_shadow:
            continue
        hit = hit_lamp(light, path.origin, path.normal, path.direction)
        is_reached = ray.instance < 0 if light.kind == LightKind.SUN else hit.distance < end
        if hit.pdf == 0 or hit.distance <= path.travelled or not is_reached:
            continue
        distance = hit.distance - path.travelled
        surviving = transmittance(scene, path.media.absorbers, path.visibility, distance)
        if has_no_size(light):
            value = hit.radiance * surviving * path.all_sharp * path.tint
            add_light(tracer.film, path.target, path.layer, path.sample, value, ZERO)
            continue
        pdf = 0.0
        if path.pdf > 0:
            pdf = hit.pdf * choice_probability(lights.tree, light, path.origin, path.normal)
        elif path.depth == 0 and tracer.bokeh.per_pass > 0:
            from_eye = sample_lamp(light, tracer.bokeh.eye, ZERO, 0.0, 0.0).pdf
            surviving *= camera_share(
                scene, tracer, wave.found_lamps[index], light.position, from_eye
            )
        share = _share(tracer, path, light, hit.radiance)
        _collect(tracer, path, hit.radiance * surviving, pdf, share)


@kernel
def collect_world(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    world = scene.lights.lights[scene.lights.world_light]
    if not world.visibility & path.ray_kind:
        return
    record_history(path, wave.other.point, FAR)
    wave.other.point.depth += 1  # Cycles counts the world as a bounce of its own.
    radiance = world_radiance(scene, wave.other, path.direction)
    pdf = 0.0
    if path.pdf > 0:
        through_portals = portal_pdf(tracer.portals, path.origin, path.normal, path.direction)
        pdf = hypot(world_pdf(scene, path.origin, path.normal, path.direction), through_portals)
        if len(tracer.escapes) > 0:
            record_escape(tracer.escapes[path.target], path, average(radiance * path.throughput))
    share = _share(tracer, path, world, radiance)
    _collect(tracer, path, radiance, pdf, share)


@kernel
def collect_emission(scene: Scene, tracer: Tracer, wave: Wavefront, path: Path) -> None:
    """From the surface that has just been shaded."""
    point, radiance = wave.surface.point, wave.bsdf.emission
    if not is_linked(object_at(scene, point.instance).link_set, path.lit_by):
        return
    number, pdf, share = light_of_triangle(scene, point.instance, point.triangle), 0.0, ZERO
    if number >= 0:
        light = scene.lights.lights[number]
        share = _share(tracer, path, light, radiance)
        if path.pdf > 0:
            pdf = triangle_pdf(light, point, path.origin)
            pdf *= choice_probability(scene.lights.tree, light, path.origin, path.normal)
        elif path.depth == 0 and tracer.bokeh.per_pass > 0:
            from_eye = triangle_pdf(light, point, tracer.bokeh.eye)
            radiance *= camera_share(scene, tracer, number, point.position, from_eye)
    _collect(tracer, path, radiance, pdf, share)
