"""Joins a point on a small emitter to the aperture. `estimators/bokeh.py` says why."""

from ....compiler import Float4, Vec3, inline, local, local_array, noinline
from ...cameras import connect
from ...cameras.shutter import sample_time
from ...emitters.lamp_nodes import lamp_emission
from ...emitters.sampling import sample_triangles
from ...film.passes import FilmPass
from ...geometry.ray import clear_history
from ...geometry.surface import short_of_emitter
from ...geometry.tables import clear_arrival
from ...kinds import RayKind
from ...lights.lamps import sample_lamp
from ...lights.motion import light_at
from ...lights.tables import Light, LightKind, LightSample
from ...sampling.distributions import pick_interval
from ...sampling.sobol import mix_seed, sobol
from ...sampling.wavelengths import sample_wavelength
from ...scene import Scene
from ...spectrum import BLACK
from ...vector_math import ZERO, cross, dot, length, max_component
from ..estimators.bokeh import camera_ray_weight
from ..media.stack import Media
from ..media.volume_stack import copy_volumes
from ..media_search import find_camera_media
from ..params import IntegratorParams
from ..queues import new_shadow
from ..recording.light import new_route
from ..state import ShadowKind
from ..workspace import Workspace

_BOKEH_STREAM = -2  # No pixel has this number, so connections get random numbers of their own.


@inline
def _sample_from_eye(
    scene: Scene, work: Workspace, eye: Vec3, light: Light, time: float, u: float, v: float
) -> LightSample:
    clear_arrival(work.other.point, RayKind.CAMERA)
    if light.kind == LightKind.TRIANGLES:
        return sample_triangles(scene, work.other, light, eye, time, u, v)
    return sample_lamp(light, eye, ZERO, u, v)


@noinline
def start_bokeh(scene: Scene, params: IntegratorParams, work: Workspace, index: int) -> None:
    """It needs only a shadow ray, from the aperture. `index` counts all samples' connections."""
    film, bokeh, seed = params.film, params.bokeh, mix_seed(params.seed, _BOKEH_STREAM)
    first, second = sobol(seed, index, 0), sobol(seed, index, 1)
    number, probability, u = pick_interval(bokeh.cdf, first.x)
    time = sample_time(scene.camera.shutter, 0, second.w)
    light = light_at(scene.lights, scene.lights.lights[number], time, local_array(Light, 1))
    sample = _sample_from_eye(scene, work, bokeh.eye, light, time, u, first.w)
    if not sample.pdf > 0:
        return
    position = bokeh.eye + sample.direction * sample.distance
    randoms = Float4(second.x, second.y, first.y, first.z)
    wavelength_nm = sample_wavelength(scene.observer, second.z)
    joined = connect(scene.camera, scene.observer, position, randoms, wavelength_nm, time)
    x, y = joined.pixel_x - film.x, joined.pixel_y - film.y
    if not (max_component(joined.weight) > 0 and 0 <= x < film.width and 0 <= y < film.height):
        return

    # Only still emitters are joined under a rolling shutter, so the time can now follow the row.
    time = sample_time(scene.camera.shutter, joined.pixel_y, second.w)
    distance = length(position - joined.origin)
    direction = (position - joined.origin) * (1 / distance)
    projected_area = sample.distance**2 / (sample.pdf * probability * bokeh.per_sample)
    if light.kind == LightKind.TRIANGLES:  # As the aperture's point sees it, not the eye.
        facing = cross(work.other.point.edge1, work.other.point.edge2)
        projected_area *= abs(dot(facing, direction) / dot(facing, sample.direction))
    else:
        position = light.position
    weight = 1 - camera_ray_weight(scene, bokeh, number, position, sample.pdf)

    radiance = sample.radiance
    if light.has_nodes:
        work.other.point.history.depth = 1  # As for a camera ray, the lamp counts as a bounce.
        radiance *= lamp_emission(
            scene, work.other, light, joined.origin, direction, distance, time
        )

    media = local(Media)
    find_camera_media(scene, work, params.camera_media, media, joined.origin, time)
    shadow = new_shadow(work.queues, ShadowKind.LIGHT, y * film.width + x, FilmPass.SPLATS)
    shadow.value = radiance * joined.weight * (projected_area * weight)
    shadow.caustic = BLACK
    new_route(work.queues, shadow, scene.lights.lights[number].light_group)
    clear_history(shadow.history, RayKind.CAMERA)
    shadow.history.length = 0.0
    copy_volumes(shadow.volumes, media.volumes)
    ray = shadow.ray
    ray.origin, ray.direction, ray.time = joined.origin, direction, time
    ray.max_distance = short_of_emitter(joined.origin, distance)
    ray.skipped_instance, ray.visibility = -1, RayKind.CAMERA
