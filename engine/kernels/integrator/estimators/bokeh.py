"""Joins small emitters straight to the aperture.

Out of focus, such a lamp fills a sliver of each pixel's aperture, which camera rays seldom find.
The two ways of seeing it are weighed by how many samples each puts on a unit of its surface.
"""

from ....compiler import Array, Float4, Int4, Vec3, entry, inline, kernel, local, view
from ...cameras import connect, pixel_footprint
from ...emitters.sampling import clear_ray_history, sample_triangles
from ...film.buffer import Layer
from ...geometry.surface import short_of_emitter
from ...kinds import RayKind
from ...lights.lamps import sample_lamp
from ...lights.tables import Light, LightKind, LightSample
from ...sampling.distributions import pick_interval, power_heuristic
from ...sampling.sobol import mix_seed, sobol
from ...sampling.wavelengths import sample_wavelength
from ...scene import Scene
from ...vector_math import ZERO, cross, dot, length, max_component
from ..media.absorption import copy_absorbers
from ..media_search import find_camera_media
from ..params import Tracer, claim
from ..path import Media
from ..stages.shade_shadow import queue_shadow, trace_shadows
from ..workspace import Wavefront, reset

_BOKEH_STREAM = -2  # No pixel has this number.
_CHUNK = 1024
_TRIES = 16


@inline
def camera_share(scene: Scene, tracer: Tracer, number: int, position: Vec3, pdf: float) -> float:
    """The weight of a camera ray that meets a light; `pdf` is of sampling that from the eye."""
    cdf, reach = tracer.bokeh.cdf, position - tracer.bokeh.eye
    connections = (cdf[number + 1] - cdf[number]) * tracer.bokeh.per_pass * pdf
    if not connections > 0:
        return 1.0
    rays = dot(reach, reach) / pixel_footprint(scene.camera, position) ** 2
    return power_heuristic(rays, connections)


@inline
def _sample_from_eye(
    scene: Scene, wave: Wavefront, eye: Vec3, light: Light, time: float, u: float, v: float
) -> LightSample:
    if light.kind == LightKind.TRIANGLES:
        return sample_triangles(scene, wave.other, light, eye, time, u, v)
    return sample_lamp(light, eye, ZERO, u, v)


@kernel
def _splat(scene: Scene, tracer: Tracer, wave: Wavefront, index: int) -> None:
    film, eye, seed = tracer.film, tracer.bokeh.eye, mix_seed(tracer.seed, _BOKEH_STREAM)
    first, second = sobol(seed, index, 0), sobol(seed, index, 1)
    number, probability, u = pick_interval(tracer.bokeh.cdf, first.x)
    light, time = scene.lights.lights[number], second.w
    clear_ray_history(wave.other.point, RayKind.CAMERA)
    sample = _sample_from_eye(scene, wave, eye, light, time, u, first.w)
    if not sample.pdf > 0:
        return
    position = eye + sample.direction * sample.distance
    randoms = Float4(second.x, second.y, first.y, first.z)
    wavelength_nm = sample_wavelength(scene.spectrum, second.z)
    joined = connect(scene.camera, scene.spectrum, position, randoms, wavelength_nm, time)
    x, y = joined.pixel_x - film.x, joined.pixel_y - film.y
    if not (max_component(joined.weight) > 0 and 0 <= x < film.width and 0 <= y < film.height):
        return

    distance = length(position - joined.origin)
    direction = (position - joined.origin) * (1 / distance)
    projected_area = sample.distance**2 / (sample.pdf * probability * tracer.bokeh.per_pass)
    if light.kind == LightKind.TRIANGLES:  # As the aperture's point sees it, not the eye.
        facing = cross(wave.other.point.edge1, wave.other.point.edge2)
        projected_area *= abs(dot(facing, direction) / dot(facing, sample.direction))
        share = 1 - camera_share(scene, tracer, number, position, sample.pdf)
    else:
        share = 1 - camera_share(scene, tracer, number, light.position, sample.pdf)

    media = local(Media)
    find_camera_media(scene, wave, tracer.camera_media, media, joined.origin, time)
    shadow, ray = queue_shadow(scene, film, wave)
    shadow.value, shadow.caustic = sample.radiance * joined.weight * (projected_area * share), ZERO
    shadow.pixel, shadow.layer = y * film.width + x, Layer.SPLATS
    shadow.depth, shadow.depths = 0, Int4(0)
    copy_absorbers(shadow.absorbers, media.absorbers)
    shadow.distance = ray.distance = short_of_emitter(joined.origin, distance)
    ray.origin, ray.direction, ray.time = joined.origin, direction, time
    ray.skipped_instance, ray.visibility = -1, RayKind.CAMERA


@entry
def splat_bokeh(
    wave: Wavefront, cursor: Array[int], scene: Scene, tracer: Tracer, passes: tuple[int, int]
) -> None:
    """Makes the connections of a range of passes, given as its first and its count."""
    reset(wave)
    first, count = passes[0] * tracer.bokeh.per_pass, passes[1] * tracer.bokeh.per_pass
    start = claim(cursor, _CHUNK)
    while start < count:
        for index in range(first + start, first + min(start + _CHUNK, count)):
            _splat(scene, tracer, wave, index)
        start = claim(cursor, _CHUNK)
    trace_shadows(scene, tracer.film, wave)


@entry
def measure_bokeh(
    scene: Scene, region: tuple[int, int, int, int], centres: Array[Vec3], measures: Array[float]
) -> None:
    """For each point: the pixels that its blur covers in the frame, and a pixel's width there."""
    everywhere = 1 << 30
    for index in range(len(centres)):
        left, right, bottom, top, inside = everywhere, -everywhere, everywhere, -everywhere, 0
        for attempt in range(_TRIES):
            randoms = sobol(0, attempt, 0)
            joined = connect(scene.camera, scene.spectrum, centres[index], randoms, 550.0, 0.5)
            x, y = joined.pixel_x - region[0], joined.pixel_y - region[1]
            if max_component(joined.weight) > 0:
                left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
                inside += 0 <= x < region[2] and 0 <= y < region[3]
        pair = view(measures, 2 * index, 2)
        pair[0] = float(right - left) * float(top - bottom) if inside > 0 else 0.0
        pair[1] = pixel_footprint(scene.camera, centres[index])
