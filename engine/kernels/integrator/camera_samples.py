"""The random numbers with which a pixel's paths leave the camera."""

from ...compiler import Struct, inline
from ..bsdf.dispersion import D_LINE_NM
from ..cameras import CameraRay
from ..film.buffer import frame_position
from ..sampling.sobol import mix_seed, sobol, sobol_continued
from ..sampling.wavelengths import sample_wavelength
from ..scene import Scene
from .params import IntegratorParams

PACKET_SIZE = 16  # Camera rays are made together, since a lens traces eight at a time.
_CAMERA_GROUP = 0  # Of Sobol dimensions. Each vertex of a path has groups of its own.


class CameraSample(Struct):
    """Names one path of one pixel."""

    pixel: int
    x: int  # In the whole frame.
    y: int
    seed: int
    log2_splits: int  # Each of the pixel's samples is traced as 2 to this power paths.
    index: int  # Among all of those paths.


@inline
def set_pixel(params: IntegratorParams, sample: CameraSample, pixel: int) -> None:
    """The seed comes from the place in the frame, so a render region changes no sample."""
    sample.pixel = pixel
    sample.x, sample.y = frame_position(params.film, pixel)
    sample.seed = mix_seed(params.seed, sample.y << 16 | sample.x)
    sample.log2_splits = params.log2_splits[pixel] if len(params.log2_splits) > 0 else 0


@inline
def draw_randoms(
    scene: Scene, params: IntegratorParams, sample: CameraSample, ray: CameraRay
) -> None:
    """Readies a ray for `generate_rays`."""
    ray.pixel_x, ray.pixel_y = sample.x, sample.y
    ray.randoms = sobol(sample.seed, sample.index, _CAMERA_GROUP)
    ray.wavelength_nm, ray.time = D_LINE_NM, 0.5
    if params.draws_wavelength_and_time:
        more = sobol_continued(sample.seed, sample.index, _CAMERA_GROUP)
        ray.wavelength_nm, ray.time = sample_wavelength(scene.observer, more.x), more.y
