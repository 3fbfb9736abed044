"""The film's memory, and reading passes off it."""

import numpy as np

from ..device.thread_pool import ThreadPool
from ..kernels.film.buffer import CHANNELS, PASS_COUNT, FilmBuffer, Total
from ..kernels.film.passes import FilmPass, Source
from ..kernels.film.resolve import resolve
from ..kernels.scene import Scene
from .settings import Region

_TILE_BITS = 2  # Pixels are listed in small squares, whose camera rays meet the same geometry.


def catcher_passes(scene: Scene) -> set[FilmPass]:
    if not scene.geometry.objects["is_shadow_catcher"].any():
        return set()
    return {FilmPass.CATCHER_SHADED, FilmPass.CATCHER_ALONE, FilmPass.CATCHER_BEHIND}


class Film:
    def __init__(self, region: Region, passes: set[FilmPass], spacing: int = 1) -> None:
        self.region = region
        self.passes = sorted(passes | {FilmPass.TOTALS, FilmPass.COMBINED})
        self.sums = np.zeros((region.width * region.height, len(self.passes), CHANNELS))
        self.rejected = np.zeros(1, np.int64)  # Counts NaNs and infinities, which are left out.
        offsets = np.full(PASS_COUNT, -1)
        offsets[self.passes] = CHANNELS * np.arange(len(self.passes))
        self.buffer = FilmBuffer(
            sums=self.sums,
            stride=CHANNELS * len(self.passes),
            offsets=offsets,
            rejected=self.rejected,
            spacing=spacing,
            **region._asdict(),
        )

    def sums_of(self, film_pass: FilmPass) -> np.ndarray:
        """As (pixels, 4)."""
        return self.sums[:, self.passes.index(film_pass)]

    @property
    def sample_counts(self) -> np.ndarray:
        return self.sums_of(FilmPass.TOTALS)[:, Total.SAMPLES]

    def pixels_by_tile(self) -> np.ndarray:
        width, height, side = self.region.width, self.region.height, 1 << _TILE_BITS
        numbers = np.full((height + -height % side, width + -width % side), -1, np.int32)
        numbers[:height, :width] = np.arange(width * height).reshape(height, width)
        tiled = numbers.reshape(len(numbers) // side, side, -1, side).transpose(0, 2, 1, 3).ravel()
        return tiled[tiled >= 0]

    def picture(self, film_pass: FilmPass, pool: ThreadPool) -> np.ndarray:
        """The mean of a pass's samples: (height, width, channels) float32, bottom row first."""
        picture = np.empty((self.region.height, self.region.width, CHANNELS), np.float32)
        divisor = Total.SAMPLES if film_pass.source == Source.LIGHT else Total.CAMERA_WEIGHT
        pool.over_range(
            lambda start, end: resolve(self.buffer, film_pass, divisor, picture, start, end),
            len(self.sums),
        )
        return np.ascontiguousarray(picture[..., : len(film_pass.channels)])
