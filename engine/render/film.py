"""The film's memory, and reading passes off it."""

import numpy as np

from ..device.thread_pool import Workers
from ..kernels.film import buffer as packed
from ..kernels.film.buffer import CHANNELS, Layer, Total
from ..kernels.film.resolve import develop
from ..kernels.scene import Scene
from .settings import Region

_TILE_BITS = 2  # Pixels are listed in small squares, whose camera rays meet the same geometry.


def catcher_layers(scene: Scene) -> set[Layer]:
    if not scene.geometry.objects["is_shadow_catcher"].any():
        return set()
    return {Layer.CATCHER_SHADED, Layer.CATCHER_ALONE, Layer.CATCHER_BEHIND}


class Film:
    def __init__(self, region: Region, layers: set[Layer], spacing: int = 1) -> None:
        self.region = region
        self.layers = sorted(layers | {Layer.TOTALS, Layer.COMBINED})
        self.sums = np.zeros((region.width * region.height, len(self.layers), CHANNELS))
        offsets = np.full(len(Layer), -1)
        offsets[self.layers] = CHANNELS * np.arange(len(self.layers))
        self.rejected = np.zeros(1, np.int64)  # Counts NaNs and infinities, which are left out.
        self.packed = packed.Film(
            rejected=self.rejected,
            sums=self.sums,
            stride=CHANNELS * len(self.layers),
            offsets=offsets,
            spacing=spacing,
            **region._asdict(),
        )

    def layer(self, layer: Layer) -> np.ndarray:
        """The (pixels, 4) sums of a layer."""
        return self.sums[:, self.layers.index(layer)]

    @property
    def sample_counts(self) -> np.ndarray:
        return self.layer(Layer.TOTALS)[:, Total.SAMPLES]

    def pixels_by_tile(self) -> np.ndarray:
        width, height, side = self.region.width, self.region.height, 1 << _TILE_BITS
        numbers = np.full((height + -height % side, width + -width % side), -1, np.int32)
        numbers[:height, :width] = np.arange(width * height).reshape(height, width)
        tiled = numbers.reshape(len(numbers) // side, side, -1, side).transpose(0, 2, 1, 3).ravel()
        return tiled[tiled >= 0]

    def picture(self, layer: Layer, workers: Workers) -> np.ndarray:
        """(height, width, 4) float32, bottom row first."""
        picture = np.empty((self.region.height, self.region.width, CHANNELS), np.float32)
        workers.over_range(
            lambda start, end: develop(self.packed, layer, picture, start, end),
            len(self.sums),
        )
        return picture
