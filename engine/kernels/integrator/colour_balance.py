"""Takes out the colour noise that a dispersive lens would add to a plain surface.

Each camera ray has a tint (see `cameras/fringe.py`). Tints are white on average, but the mean of a
pixel's few hundred is still some per cent off. So before a block of samples is rendered, its rays
are drawn once through the lens alone, and each pixel gets the gain that makes their mean white.
This is a weighted film's division by the sum of its weights, done for each channel and each block.
"""

from ...compiler import Array, Int32, Vec3, entry, inline, kernel, local, maximum, sqrt, where
from ..cameras import generate_rays
from ..scene import Scene
from ..vector_math import ONE, ZERO, average, max_component, smoothstep
from .params import Tracer
from .stages.start_camera import Feed, draw_camera_sample, next_pixel, start_feed
from .workspace import REFILL, Wavefront

# At the edge of the image circle some wavelengths are blocked before others. That colour is real,
# so the gain fades out where a block is between these many standard errors from white.
_NOISE_ERRORS, _COLOUR_ERRORS = 3.0, 5.0
_STRATIFIED_VARIANCE = 0.25  # Of one tint among stratified ones. Blocked rays add their share.


@kernel
def _sum_tints(
    scene: Scene, tracer: Tracer, wave: Wavefront, feed: Feed, first_path: int, end_path: int
) -> tuple[Vec3, int]:
    """The weighted tints of some paths of the pixel in hand, and how many leave the lens."""
    rays, total, survivors = wave.camera_rays, ZERO, 0
    for start in range(first_path, end_path, REFILL):
        count = min(end_path - start, REFILL)
        for index in range(count):
            draw_camera_sample(scene, tracer, feed, start + index, rays[index])
        generate_rays(scene.camera, scene.spectrum, rays)
        for index in range(count):
            if rays[index].weight > 0:
                total += rays[index].tint * rays[index].weight
                survivors += 1
    return total, survivors


@inline
def _noise_share(tints: Vec3, survivors: int, paths: int) -> float:
    """How much of the difference between a sum of tints and white to take for noise."""
    if survivors == 0:
        return 0.0
    standard_error = sqrt((_STRATIFIED_VARIANCE + 1 - survivors / paths) / survivors)
    errors = max_component(abs(tints / average(tints) - 1)) / standard_error
    return smoothstep((_COLOUR_ERRORS - errors) / (_COLOUR_ERRORS - _NOISE_ERRORS))


@entry
def balance_colours(
    wave: Wavefront,
    cursor: Array[int],
    scene: Scene,
    tracer: Tracer,
    pixels: Array[Int32],
    samples: tuple[int, int],
    unbalanced_samples: int,
) -> None:
    """Sets `tracer.tint_gains` for a block of samples, given as its first and its count.

    The block also makes up for a render's first `unbalanced_samples`, which had no gain.
    """
    feed = local(Feed)
    start_feed(feed, cursor, pixels, samples)
    while next_pixel(tracer, feed):
        block, survivors = _sum_tints(scene, tracer, wave, feed, feed.next_path, feed.end_path)
        earlier, _ = _sum_tints(scene, tracer, wave, feed, 0, unbalanced_samples)
        earlier *= 1 << feed.doublings  # These were not split, so each outweighs a later path.
        wanted = maximum(average(block + earlier) - earlier, 0.0)
        gain = where(block > 0, wanted / block, ONE)
        strength = _noise_share(block, survivors, feed.end_path - feed.next_path)
        tracer.tint_gains[feed.pixel] = 1 + (gain - 1) * strength
