"""Takes out the colour noise that a dispersive lens would add to a plain surface.

Each camera ray has a tint (see `cameras/lens/fringe.py`). Tints are white on average, but the mean
of a pixel's few hundred is still some per cent off. So before a block of samples is rendered, its
rays are drawn once through the lens alone, and each pixel gets the gain that makes their mean
white. This is a weighted film's division by the sum of its weights, for each channel and block.
"""

from ...compiler import Array, inline, kernel, local, maximum, sqrt, where
from ..cameras import CameraRay, generate_rays
from ..scene import Scene
from ..spectrum import BLACK, WHITE, Spectrum
from ..vector_math import average, max_component, smoothstep
from .camera_samples import CameraSample, draw_randoms, set_pixel
from .params import IntegratorParams

UNBALANCED_SAMPLES = 2  # They give a first picture at once. The next block makes up for them.
# At the edge of the image circle some wavelengths are blocked before others. That colour is real,
# so the gain fades out where a block is between these many standard errors from white.
_NOISE_ERRORS, _COLOUR_ERRORS = 3.0, 5.0
_STRATIFIED_VARIANCE = 0.25  # Of one tint among stratified ones. Blocked rays add their share.


@kernel
def _sum_tints(
    scene: Scene,
    params: IntegratorParams,
    rays: Array[CameraRay],
    sample: CameraSample,
    first_path: int,
    end_path: int,
) -> tuple[Spectrum, int]:
    """The weighted tints of some of a pixel's paths, and how many of them leave the lens."""
    total, survivors = BLACK, 0
    for start in range(first_path, end_path, len(rays)):
        count = min(end_path - start, len(rays))
        for index in range(count):
            sample.index = start + index
            draw_randoms(scene, params, sample, rays[index])
        generate_rays(scene.camera, scene.observer, rays)
        for index in range(count):
            if rays[index].weight > 0:
                total += rays[index].tint * rays[index].weight
                survivors += 1
    return total, survivors


@inline
def _noise_share(tints: Spectrum, survivors: int, paths: int) -> float:
    """How much of the difference between a sum of tints and white to take for noise."""
    if survivors == 0:
        return 0.0
    standard_error = sqrt((_STRATIFIED_VARIANCE + 1 - survivors / paths) / survivors)
    errors = max_component(abs(tints / average(tints) - 1)) / standard_error
    return smoothstep((_COLOUR_ERRORS - errors) / (_COLOUR_ERRORS - _NOISE_ERRORS))


@kernel
def balance_pixel(
    scene: Scene,
    params: IntegratorParams,
    rays: Array[CameraRay],
    pixel: int,
    first_sample: int,
    end_sample: int,
) -> None:
    """Sets one of `params.tint_gains` for a block of samples. `rays` is room for a packet."""
    sample = local(CameraSample)
    set_pixel(params, sample, pixel)
    first_path, end_path = first_sample << sample.log2_splits, end_sample << sample.log2_splits
    block, survivors = _sum_tints(scene, params, rays, sample, first_path, end_path)
    unbalanced = UNBALANCED_SAMPLES if first_sample == UNBALANCED_SAMPLES else 0
    earlier, _ = _sum_tints(scene, params, rays, sample, 0, unbalanced)
    earlier *= 1 << sample.log2_splits  # These were not split, so each outweighs a later path.
    wanted = maximum(average(block + earlier) - earlier, 0.0)
    gain = where(block > 0, wanted / block, WHITE)
    strength = _noise_share(block, survivors, end_path - first_path)
    params.tint_gains[pixel] = 1 + (gain - 1) * strength
