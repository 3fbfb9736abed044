"""The light that a camera path collects by running into emitters.

Light sampling, photons and connections to the aperture find some of the same light, so each hit is
weighed against all three.
"""

from ....compiler import inline, kernel, local_array
from ...emitters.lamp_nodes import with_lamp_nodes
from ...emitters.sampling import (
    LIGHT_SAMPLE,
    light_of_triangle,
    triangle_pdf,
    world_pdf,
    world_radiance,
)
from ...film.passes import FilmPass
from ...geometry.tables import ShadingPoint, object_of
from ...kinds import RayKind
from ...lights.escapes import Escape
from ...lights.lamps import has_no_size, hit_lamp, sample_lamp
from ...lights.motion import light_at
from ...lights.portals import portal_pdf
from ...lights.tables import Light, LightKind, LightSample, is_linked, no_light
from ...lights.tree import choice_probability, lamps_on_ray
from ...sampling.distributions import power_heuristic
from ...scene import Scene
from ...spectrum import BLACK, Spectrum
from ...vector_math import FAR, ZERO, average, hypot, max_component
from ..media.tracking import transmittance
from ..params import IntegratorParams
from ..path import history_to_light
from ..photon_mis import share_of_hit, sparkle_throughput, weigh_hit
from ..recording.light import add_hit
from ..state import Path
from ..workspace import Workspace
from .bokeh import camera_ray_weight


@kernel
def _weigh(
    params: IntegratorParams,
    path: Path,
    radiance: Spectrum,
    light_pdf: float,
    photons_share: Spectrum,
) -> tuple[Spectrum, Spectrum]:
    """A hit's light, less what light sampling and photons bring, and the caustic part of that."""
    if path.last_vertex.pdf > 0:
        radiance *= power_heuristic(path.last_vertex.pdf, light_pdf * params.light_samples)
    radiance *= path.tint
    value, caustic = weigh_hit(path, photons_share)
    return value * radiance, caustic * radiance


@inline
def needs_linked_ray(path: Path, shadow_set: int) -> bool:
    """Such an emitter is left to `shadow_linking.py`. Only the camera sees it as it is."""
    return shadow_set > 0 and path.history.depth > 0


@inline
def _competes_with_bokeh(params: IntegratorParams, path: Path) -> bool:
    return path.history.depth + path.history.portal_depth == 0 and params.bokeh.per_sample > 0


@inline
def transmittance_along(scene: Scene, work: Workspace, path: Path, distance: float) -> Spectrum:
    return transmittance(scene, work.other, path.media.volumes, path.ray, path.history, distance)


@inline
def meet_lamp(params: IntegratorParams, path: Path, light: Light) -> LightSample:
    """What the path's ray would see of a lamp, from the last vertex, with nothing in the way."""
    vertex = path.last_vertex
    if not (light.visibility & vertex.ray_kind and is_linked(light.link_set, vertex.lit_by)):
        return no_light()
    if has_no_size(light) and not max_component(abs(sparkle_throughput(params, path))) > 0:
        return no_light()
    if vertex.pdf > 0 and not light.casts_shadow:  # Light sampling brings all of it.
        return no_light()
    return hit_lamp(light, vertex.position, vertex.normal, path.ray.direction)


@kernel
def weigh_lamp(
    scene: Scene,
    params: IntegratorParams,
    work: Workspace,
    path: Path,
    number: int,
    light: Light,
    hit: LightSample,
) -> tuple[Spectrum, Spectrum]:
    """As `_weigh`, for what `meet_lamp` has found."""
    vertex = path.last_vertex
    if light.has_nodes:
        history_to_light(path, LIGHT_SAMPLE, work.other.point.history)
        hit = with_lamp_nodes(scene, work.other, light, vertex.position, path.ray.time, hit)
    if has_no_size(light):
        return hit.radiance * sparkle_throughput(params, path) * path.tint, BLACK

    radiance, pdf = hit.radiance, 0.0
    if vertex.pdf > 0:
        pdf = hit.pdf * choice_probability(scene.lights.tree, light, vertex.position, vertex.normal)
    elif _competes_with_bokeh(params, path):
        eye_pdf = sample_lamp(light, params.bokeh.eye, ZERO, 0.0, 0.0).pdf
        radiance *= camera_ray_weight(scene, params.bokeh, number, light.position, eye_pdf)
    return _weigh(params, path, radiance, pdf, share_of_hit(params, path, light, hit.radiance))


@inline
def _collect_lamp(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, number: int
) -> None:
    light = light_at(
        scene.lights, scene.lights.lights[number], path.ray.time, local_array(Light, 1)
    )
    if needs_linked_ray(path, light.shadow_set):
        return
    # Distances are from the last vertex. The ray may begin later, after a transparent surface.
    hit, start = meet_lamp(params, path, light), path.history.length
    end = start + path.hit.distance
    is_reached = path.hit.instance < 0 if light.kind == LightKind.SUN else hit.distance < end
    if hit.pdf > 0 and hit.distance > start and is_reached:
        surviving = transmittance_along(scene, work, path, hit.distance - start)
        value, caustic = weigh_lamp(scene, params, work, path, number, light, hit)
        seen_in = FilmPass.ENVIRONMENT if light.kind == LightKind.SUN else FilmPass.EMISSION
        add_hit(params, path, value * surviving, caustic * surviving, seen_in, light.light_group)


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
    photons_share = share_of_hit(params, path, world, radiance)
    value, caustic = _weigh(params, path, radiance * surviving, pdf, photons_share)
    add_hit(params, path, value, caustic, FilmPass.ENVIRONMENT, world.light_group)


@kernel
def weigh_emission(
    scene: Scene, params: IntegratorParams, path: Path, point: ShadingPoint, radiance: Spectrum
) -> tuple[Spectrum, Spectrum]:
    """As `_weigh`, for a surface on the path's ray."""
    vertex = path.last_vertex
    if not is_linked(object_of(scene.geometry, point.instance).link_set, vertex.lit_by):
        return BLACK, BLACK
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
    return _weigh(params, path, radiance, pdf, photons_share)


@inline
def collect_emission(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """From the surface that has just been shaded."""
    point = work.surface.point
    owner = object_of(scene.geometry, point.instance)
    if not needs_linked_ray(path, owner.shadow_set):
        value, caustic = weigh_emission(scene, params, path, point, work.bsdf.emission)
        add_hit(params, path, value, caustic, FilmPass.EMISSION, owner.light_group)
