"""The passes that come from one ray a pixel."""

import numpy as np

from ..device.cpu.device import CpuDevice
from ..kernels.film.passes import FilmPass
from ..kernels.integrator.params import IntegratorParams
from ..kernels.scene import Scene
from .film import Film
from .settings import Region

_STRIP_PIXELS = 1 << 16  # A film takes up to eight times the room of its pictures.


def trace_chief_passes(
    scene: Scene, params: IntegratorParams, device: CpuDevice, region: Region, wanted: set[FilmPass]
) -> dict[FilmPass, np.ndarray]:
    """Each as (height, width, channels) float32, bottom row first."""
    x, y, width, height = region
    pictures = {each: np.empty((height, width, len(each.channels)), np.float32) for each in wanted}
    strip_rows = max(_STRIP_PIXELS // width, 1)
    for row in range(0, height, strip_rows):
        rows = min(strip_rows, height - row)
        strip = Film(Region(x, y + row, width, rows), wanted)
        device.trace_chief_rays(scene, params.replace(film=strip.buffer))
        for each, picture in pictures.items():
            values = strip.sums_of(each).reshape(rows, width, -1)
            picture[row : row + rows] = values[..., : len(each.channels)]
    return pictures
