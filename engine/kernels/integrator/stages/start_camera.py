"""Starts paths at the film, a few at a time."""

from ....compiler import Array, Int32, Struct, inline, kernel, local_array
from ...bsdf.dispersion import D_LINE_NM
from ...cameras import CameraRay, generate_rays
from ...film.buffer import Layer, Total, channels_of, has_layer
from ...kinds import RayKind
from ...sampling.sobol import mix_seed, sobol, sobol_continued
from ...sampling.wavelengths import sample_wavelength
from ...scene import Scene
from ..media_search import find_camera_media
from ..params import Tracer, claim
from ..path import begin_path
from ..workspace import MAX_SPLITS, REFILL, Wavefront, new_path

_CAMERA_GROUP = 0  # Of Sobol dimensions. Each vertex of a path has groups of its own.
_BLOCK_PIXELS = 16  # What a thread claims at a time. Nobody else then writes to those pixels.


class Feed(Struct):
    """How far a thread has got with a range of samples of a list of pixels."""

    pixels: Array[Int32]
    cursor: Array[int]
    first_sample: int
    end_sample: int
    position: int  # In `pixels`.
    block_end: int
    # The pixel in hand. Its samples are each split into 2 to the power `doublings` paths.
    pixel: int
    doublings: int
    x: int
    y: int
    seed: int
    next_path: int
    end_path: int


class _Start(Struct):
    pixel: int
    doublings: int
    seed: int
    sample: int


@inline
def start_feed(
    feed: Feed, cursor: Array[int], pixels: Array[Int32], samples: tuple[int, int]
) -> None:
    """`samples` is a range, given as its first and its count."""
    feed.pixels, feed.cursor, feed.position, feed.block_end = pixels, cursor, 0, 0
    feed.first_sample, feed.end_sample = samples[0], samples[0] + samples[1]
    feed.next_path, feed.end_path = 0, 0


@inline
def next_pixel(tracer: Tracer, feed: Feed) -> bool:
    if feed.position == feed.block_end:
        feed.position = min(claim(feed.cursor, _BLOCK_PIXELS), len(feed.pixels))
        feed.block_end = min(feed.position + _BLOCK_PIXELS, len(feed.pixels))
        if feed.position == feed.block_end:
            return False
    film, pixel = tracer.film, feed.pixels[feed.position]
    feed.position += 1
    row = pixel // film.width
    feed.x, feed.y = film.x + (pixel - row * film.width) * film.spacing, film.y + row * film.spacing
    feed.pixel, feed.seed = pixel, mix_seed(tracer.seed, feed.y << 16 | feed.x)
    feed.doublings = tracer.doublings[pixel] if len(tracer.doublings) > 0 else 0
    feed.next_path = feed.first_sample << feed.doublings
    feed.end_path = feed.end_sample << feed.doublings
    return True


@inline
def draw_camera_sample(
    scene: Scene, tracer: Tracer, feed: Feed, index: int, ray: CameraRay
) -> None:
    """Gives a ray the random numbers of path `index` of the pixel in hand."""
    ray.pixel_x, ray.pixel_y = feed.x, feed.y
    ray.randoms = sobol(feed.seed, index, _CAMERA_GROUP)
    ray.wavelength_nm, ray.time = D_LINE_NM, 0.5
    if tracer.draws_wavelength_and_time:
        more = sobol_continued(feed.seed, index, _CAMERA_GROUP)
        ray.wavelength_nm, ray.time = sample_wavelength(scene.spectrum, more.x), more.y


@kernel
def start_paths(scene: Scene, tracer: Tracer, wave: Wavefront, feed: Feed) -> bool:
    """Starts up to REFILL paths. False once there are no more."""
    film, rays, starts, count = tracer.film, wave.camera_rays, local_array(_Start, REFILL), 0
    while count < REFILL:
        if feed.next_path == feed.end_path:
            if not next_pixel(tracer, feed):
                break
            totals = channels_of(film, feed.pixel, Layer.TOTALS)
            totals[Total.SAMPLES] += feed.end_sample - feed.first_sample
        start = starts[count]
        start.pixel, start.doublings = feed.pixel, feed.doublings
        start.seed, start.sample = feed.seed, feed.next_path
        draw_camera_sample(scene, tracer, feed, feed.next_path, rays[count])
        feed.next_path += 1
        count += 1
    generate_rays(scene.camera, scene.spectrum, rays)

    for index in range(count):
        ray, start = rays[index], starts[index]
        if not ray.weight > 0:
            continue
        weight = ray.weight / (1 << start.doublings)
        channels_of(film, start.pixel, Layer.TOTALS)[Total.CAMERA_WEIGHT] += weight
        path = new_path(wave)
        begin_path(path, ray.origin, ray.direction, RayKind.CAMERA)
        path.max_distance, path.time = ray.max_distance, ray.time
        path.seed, path.sample = start.seed, start.sample
        path.photon_map = (start.sample >> start.doublings) - feed.first_sample
        path.tint, path.camera_weight = ray.tint * weight, weight
        if len(tracer.tint_gains) > 0:
            path.tint *= tracer.tint_gains[start.pixel]
        path.wavelength_nm, path.target, path.layer = ray.wavelength_nm, start.pixel, Layer.COMBINED
        path.needs_guides = has_layer(film, Layer.DENOISING_ALBEDO)
        path.is_specular, path.splits_left = True, MAX_SPLITS
        path.needs_normal, path.sees_backdrop = True, True
        find_camera_media(scene, wave, tracer.camera_media, path.media, ray.origin, ray.time)
    return count == REFILL
