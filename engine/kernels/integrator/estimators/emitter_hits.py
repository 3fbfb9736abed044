"""The light that a camera path collects by running into emitters.

Light sampling, photons and connections to the aperture find some of the same light, so each hit is
weighed against all three.
"""

from ....compiler import inline, kernel
from ...emitters.sampling import light_of_triangle, triangle_pdf, world_pdf, world_radiance
from ...film.buffer import add_light
from ...geometry.tables import object_of
from ...kinds import RayKind
from ...lights.escapes import Escape
from ...lights.lamps import has_no_size, hit_lamp, sample_lamp
from ...lights.portals import portal_pdf
from ...lights.tables import LightKind, is_linked
from ...lights.tree import choice_probability, lamps_on_ray
from ...sampling.distributions import power_heuristic
from ...scene import Scene
from ...spectrum import BLACK, Spectrum
from ...vector_math import FAR, ZERO, average, hypot, max_component
from ..media.tracking import transmittance
from ..params import IntegratorParams
from ..photon_mis import share_of_hit, sparkle_throughput, weigh_hit
from ..state import Path
from ..workspace import Workspace
from .bokeh import camera_ray_weight


@kernel
def _collect(
    params: IntegratorParams,
    path: Path,
    radiance: Spectrum,
    light_pdf: float,
    photons_share: Spectrum,
) -> None:
    """Adds an emitter that the path ran into, less what light sampling and photons bring."""
    if path.last_vertex.pdf > 0:
        radiance *= power_heuristic(path.last_vertex.pdf, light_pdf * params.light_samples)
    radiance *= path.tint
    camera = path.camera
    value, caustic = weigh_hit(path, photons_share)
    add_light(params.film, camera.pixel, camera.film_pass, value * radiance, caustic * radiance)


@inline
def _competes_with_bokeh(params: IntegratorParams, path: Path) -> bool:
    return path.history.depth + path.history.portal_depth == 0 and params.bokeh.per_sample > 0


@inline
def transmittance_along(scene: Scene, work: Workspace, path: Path, distance: float) -> Spectrum:
    return transmittance(scene, work.other, path.media.volumes, path.ray, path.history, distance)


@inline
def _collect_lamp(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, number: int
) -> None:
    light, vertex, camera = scene.lights.lights[number], path.last_vertex, path.camera
    if not (light.visibility & vertex.ray_kind and is_linked(light.link_set, vertex.lit_by)):
        return
    sparkle = sparkle_throughput(params, path)
    if has_no_size(light) and not max_component(abs(sparkle)) > 0:
        return
    if vertex.pdf > 0 and not light.casts_shadow:  # Light sampling brings all of it.
        return
    # Distances are from the last vertex. The ray may begin later, after a transparent surface.
    hit = hit_lamp(light, vertex.position, vertex.normal, path.ray.direction)
    start = path.history.length
    end = start + path.hit.distance
    is_reached = path.hit.instance < 0 if light.kind == LightKind.SUN else hit.distance < end
    if hit.pdf == 0 or hit.distance <= start or not is_reached:
        return
    surviving = transmittance_along(scene, work, path, hit.distance - start)
    if has_no_size(light):
        value = hit.radiance * surviving * sparkle * path.tint
        add_light(params.film, camera.pixel, camera.film_pass, value, BLACK)
        return

    pdf = 0.0
    if vertex.pdf > 0:
        pdf = hit.pdf * choice_probability(scene.lights.tree, light, vertex.position, vertex.normal)
    elif _competes_with_bokeh(params, path):
        eye_pdf = sample_lamp(light, params.bokeh.eye, ZERO, 0.0, 0.0).pdf
        surviving *= camera_ray_weight(scene, params.bokeh, number, light.position, eye_pdf)
    photons_share = share_of_hit(params, path, light, hit.radiance)
    _collect(params, path, hit.radiance * surviving, pdf, photons_share)


@kernel
def collect_lamps(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """The lamps along the path's ray. As in Cycles, they do not stop it."""
    origin, found = path.last_vertex.position, work.found_lamps
    for index in range(lamps_on_ray(scene.lights.tree, origin, path.ray.direction, found)):
        _collect_lamp(scene, params, work, path, found[index])


@inline
def _note_escape(escape: Escape, path: Path, brightness: float) -> None:
    """A pixel keeps its brightest, whatever the order in which its branches end."""
    vertex = path.last_vertex
    if brightness > escape.brightness:
        escape.origin, escape.normal, escape.pdf = vertex.position, vertex.normal, vertex.pdf
        escape.direction, escape.depth = path.ray.direction, path.history.depth
        escape.brightness = brightness


@kernel
def collect_world(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, surviving: Spectrum
) -> None:
    """`surviving` is the share that gets through the volumes on the way."""
    world, vertex = scene.lights.lights[scene.lights.world_light], path.last_vertex
    if not world.visibility & vertex.ray_kind:
        return
    point, direction = work.other.point, path.ray.direction
    point.history, point.footprint = path.history, 0.0
    point.history.length = FAR
    point.history.depth += 1  # Cycles counts the world as a bounce of its own.
    radiance, pdf = world_radiance(scene, work.other, direction), 0.0
    if vertex.pdf > 0:
        pdf = world_pdf(scene, vertex.position, vertex.normal, direction)
    if vertex.pdf > 0 and vertex.ray_kind != RayKind.VOLUME_SCATTER:  # Volumes use no portals.
        pdf = hypot(pdf, portal_pdf(params.portals, vertex.position, vertex.normal, direction))
        if len(params.escapes) > 0:
            brightness = average(radiance * surviving * path.throughput)
            _note_escape(params.escapes[path.camera.pixel], path, brightness)
    _collect(params, path, radiance * surviving, pdf, share_of_hit(params, path, world, radiance))


@kernel
def collect_emission(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """From the surface that has just been shaded."""
    point, vertex, radiance = work.surface.point, path.last_vertex, work.bsdf.emission
    if not is_linked(object_of(scene.geometry, point.instance).link_set, vertex.lit_by):
        return
    number = light_of_triangle(scene, point.instance, point.triangle)
    pdf, photons_share = 0.0, BLACK
    if number >= 0:
        light = scene.lights.lights[number]
        photons_share = share_of_hit(params, path, light, radiance)
        if vertex.pdf > 0:
            pdf = triangle_pdf(light, point, vertex.position)
            pdf *= choice_probability(scene.lights.tree, light, vertex.position, vertex.normal)
        elif _competes_with_bokeh(params, path):
            eye_pdf = triangle_pdf(light, point, params.bokeh.eye)
            radiance *= camera_ray_weight(scene, params.bokeh, number, point.position, eye_pdf)
    _collect(params, path, radiance, pdf, photons_share)
