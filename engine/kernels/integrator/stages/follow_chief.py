"""What the one ray through the middle of each pixel and of the stop meets."""

from ....compiler import Array, Int32, Struct, Vec3, entry, kernel
from ...bsdf import strongest_delta
from ...bsdf.dispersion import D_LINE_NM
from ...bvh.ray import Ray
from ...cameras import axial_depth, chief_ray
from ...geometry.tables import interpolate_attribute, mesh_of
from ...kinds import RayKind
from ...scene import Scene
from ...vector_math import ZERO, average, length
from ..media.stack import index_at
from ..media_search import find_camera_media
from ..params import Tracer
from ..path import Path, begin_path, pass_through
from ..vertex import arrive, depart, object_at, shade, shows_in_data_passes
from ..workspace import WIDTH, Wavefront, file_path, new_path, reset, trace_batch

NOTHING_HIT = 1e10  # The depth that Cycles gives the background.
_MAX_BOUNCES = 16


class ChiefHit(Struct):
    ray_origin: Vec3
    ray_direction: Vec3
    position: Vec3
    uv: Vec3
    depth: float
    range: float
    apparent_range: float
    object_index: float
    material_index: float
    camera_index: float  # Of refraction, where the ray starts.


@kernel
def _record(scene: Scene, wave: Wavefront, uv_key: int, hit: ChiefHit) -> None:
    point = wave.surface.point
    hit.position = point.position
    hit.depth = axial_depth(scene.camera, point.position)
    hit.range = length(point.position - hit.ray_origin)
    hit.object_index = object_at(scene, point.instance).pass_index
    hit.material_index = scene.shading.materials[point.material].pass_index
    if uv_key >= 0:
        mesh = mesh_of(scene.geometry, point.instance)
        uv = interpolate_attribute(mesh, uv_key, point.triangle, point.weight1, point.weight2)
        hit.uv = Vec3(uv.x, uv.y, uv.w)


@kernel
def _advance(
    scene: Scene, tracer: Tracer, wave: Wavefront, uv_key: int, hit: ChiefHit, path: Path, ray: Ray
) -> bool:
    if ray.instance < 0:
        # With nothing to see in or through them, glass and mirrors are the subject themselves.
        hit.apparent_range = hit.range
        return False
    # Things in a denser medium than the camera's look nearer by the ratio of the indices.
    hit.apparent_range += ray.distance * hit.camera_index / index_at(path.media, 0)
    arrive(scene, wave, path, ray)
    shade(scene, wave, path, ray.distance)
    if hit.range == NOTHING_HIT:
        if not shows_in_data_passes(tracer, wave):
            return pass_through(path, wave.surface.point, ray.distance)
        _record(scene, wave, uv_key, hit)
    sample = strongest_delta(wave.bsdf)
    if average(sample.weight) <= 0.5 or path.depth == _MAX_BOUNCES:
        return False
    if not sample.is_transparent:
        path.visibility = sample.ray_kind
    return depart(scene, wave, path, sample, ray.distance)


@entry
def trace_chief_rays(
    scene: Scene,
    tracer: Tracer,
    wave: Wavefront,
    uv_key: int,
    hits: Array[ChiefHit],
    pixels: Array[Int32],
) -> None:
    """Fills in a hit, which must start as zeros, for each pixel listed."""
    reset(wave)
    film, started, camera_ray = tracer.film, 0, wave.camera_rays[0]
    while started < len(pixels) or wave.live_count > 0:
        while started < len(pixels) and wave.live_count < WIDTH:
            pixel, hit = pixels[started], hits[started]
            camera_ray.pixel_x = film.x + pixel % film.width
            camera_ray.pixel_y = film.y + pixel // film.width
            chief_ray(scene.camera, camera_ray)
            hit.depth, hit.range = NOTHING_HIT, NOTHING_HIT
            if camera_ray.weight > 0:
                hit.ray_origin, hit.ray_direction = camera_ray.origin, camera_ray.direction
                path = new_path(wave)
                begin_path(path, camera_ray.origin, camera_ray.direction, RayKind.CAMERA)
                path.max_distance, path.time = camera_ray.max_distance, 0.5
                path.wavelength_nm, path.target = D_LINE_NM, started
                find_camera_media(scene, wave, tracer.camera_media, path.media, path.start, 0.5)
                hit.camera_index = index_at(path.media, 0)
            else:
                hit.ray_direction, hit.apparent_range = ZERO, NOTHING_HIT
            started += 1
        for index in range(trace_batch(scene, wave)):
            path = wave.paths[wave.batch[index]]
            file_path(
                wave,
                index,
                _advance(scene, tracer, wave, uv_key, hits[path.target], path, wave.rays[index]),
            )
