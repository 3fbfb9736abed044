"""Trial renders of a sparse grid of the picture's pixels.

All that a render learns, it learns from these, and they depend on the scene and the seed alone.
So every thread, sample range and machine learns the same.
"""

import math

import numpy as np

from ..device.cpu.device import CpuDevice
from ..kernels.film.passes import FilmPass
from ..kernels.integrator.params import IntegratorParams
from ..kernels.scene import Scene
from .film import Film, catcher_passes
from .settings import Region

_PILOT_STREAM = 0x5EED


class Pilot:
    def __init__(
        self, scene: Scene, params: IntegratorParams, device: CpuDevice, pixels: int
    ) -> None:
        """It renders about `pixels` pixels, spread evenly over the film of `params`."""
        self.scene, self.device, whole = scene, device, params.film
        self.spacing = spacing = max(round(math.sqrt(whole.width * whole.height / pixels)), 1)
        x, y = (min(spacing, side) // 2 for side in (whole.width, whole.height))
        width, height = (
            len(range(*axis, spacing)) for axis in ((x, whole.width), (y, whole.height))
        )
        region = Region(whole.x + x, whole.y + y, width, height)
        self.film = Film(region, {FilmPass.CAUSTICS} | catcher_passes(scene), spacing)
        self.params = params.replace(
            film=self.film.buffer, seed=params.seed ^ _PILOT_STREAM, has_surface_passes=False
        )
        self._pixels = self.film.pixels_by_tile()

    def render(self, first: int, count: int = 1) -> np.ndarray:
        """Each pixel's mean brightness over a range of samples."""
        self.film.sums[:] = 0
        samples = range(first, first + count)
        self.device.trace_camera_paths(self.scene, self.params, self._pixels, samples)
        return self._brightness(FilmPass.COMBINED, FilmPass.CATCHER_SHADED) / count

    def caustics(self) -> np.ndarray:
        """Each pixel's sum of caustic light in the last render."""
        return self._brightness(FilmPass.CAUSTICS, FilmPass.CATCHER_CAUSTICS)

    def _brightness(self, *passes: FilmPass) -> np.ndarray:
        sums = [self.film.sums_of(each)[:, :3] for each in passes if each in self.film.passes]
        # Rounded, since the last bits of the sums depend on the order in which they were added.
        return np.abs(sums).mean(axis=2).astype(np.float32).sum(axis=0)


def typical_brightness(brightness: np.ndarray) -> float:
    """The mean, without the lamps and fireflies."""
    return float(np.minimum(brightness, np.quantile(brightness, 0.95)).mean())
