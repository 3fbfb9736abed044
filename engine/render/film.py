"""The film's memory, and reading passes off it."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from ..device.thread_pool import ThreadPool
from ..kernels.film.buffer import CHANNELS, PASS_COUNT, FilmBuffer, Total
from ..kernels.film.passes import COLOR_OF, FilmPass, Source
from ..kernels.film.resolve import resolve, resolve_matte, resolve_mean
from ..kernels.scene import Scene
from .settings import Region

ALL_ROWS = slice(None)
_TILE_BITS = 2  # Pixels are listed in small squares, whose camera rays meet the same geometry.
_ROUTED = {
    *COLOR_OF,
    *(FilmPass.VOLUME_DIRECT, FilmPass.VOLUME_INDIRECT, FilmPass.EMISSION, FilmPass.ENVIRONMENT),
    *(FilmPass.LIGHT_GROUP, FilmPass.GUIDE_ALBEDO),
}
_SPLATS_OF = {FilmPass.EMISSION: FilmPass.SPLATS, FilmPass.LIGHT_GROUP: FilmPass.GROUP_SPLATS}


def catcher_passes(scene: Scene) -> set[FilmPass]:
    if not scene.geometry.objects["is_shadow_catcher"].any():
        return set()
    return {each for each in FilmPass if each.name.startswith("CATCHER_")}


def _with_companions(passes: set[FilmPass]) -> set[FilmPass]:
    """Adds the passes that are needed to make pictures of these."""
    needed = {FilmPass.TOTALS, FilmPass.COMBINED, *(COLOR_OF.get(each, each) for each in passes)}
    if {FilmPass.SPLATS, FilmPass.LIGHT_GROUP} <= passes:
        needed.add(FilmPass.GROUP_SPLATS)
    return passes | needed


def _divided_by_colour(light: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """As in Cycles, a channel with no colour gets the mean of the others."""
    has_colour = colour != 0
    ratio = np.divide(light, colour, out=np.zeros_like(light), where=has_colour)
    ones = np.ones((3, 1), np.float32)  # A product sums so short an axis far faster than `sum`.
    mean = ratio @ ones / np.maximum(has_colour.astype(np.float32) @ ones, 1)
    return np.where(has_colour, ratio, mean)


class Film:
    def __init__(
        self,
        region: Region,
        passes: set[FilmPass],
        spacing: int = 1,
        items: Mapping[FilmPass, int] | None = None,
    ) -> None:
        """`items` counts the items of the passes that may have several."""
        self.region, pixels = region, region.width * region.height
        self.passes = sorted(_with_companions(passes))
        counts = {each: (items or {}).get(each, 1) for each in self.passes}
        counts[FilmPass.GROUP_SPLATS] = counts.get(FilmPass.LIGHT_GROUP, 0)
        mattes = [each for each in self.passes if each.source == Source.MATTE]
        ranks = 2 * counts[mattes[0]] if mattes else 0
        self._widths = {each: each.sum_count * counts[each] for each in self.passes}
        ends = np.cumsum([*self._widths.values()])
        self._offsets = np.full(PASS_COUNT, -1)
        self._offsets[self.passes] = [0, *ends[:-1]]
        self._offsets[mattes] = ranks * np.arange(len(mattes))

        self.sums = np.zeros((pixels, -(-ends[-1] // CHANNELS), CHANNELS))
        self.mattes = np.zeros((pixels, len(mattes), ranks), np.int64)
        self.rejected = np.zeros(1, np.int64)  # Counts NaNs and infinities, which are left out.
        self.buffer = FilmBuffer(
            sums=self.sums,
            stride=self.sums[0].size,
            routes_light=not _ROUTED.isdisjoint(self.passes),
            has_colour_passes=any(each in self.passes for each in COLOR_OF.values()),
            offsets=self._offsets,
            rejected=self.rejected,
            spacing=spacing,
            light_groups=counts.get(FilmPass.LIGHT_GROUP, 0),
            color_aovs=counts.get(FilmPass.COLOR_AOV, 0),
            value_aovs=counts.get(FilmPass.VALUE_AOV, 0),
            mattes=self.mattes,
            matte_stride=self.mattes[0].size,
            matte_ranks=ranks,
            **region._asdict(),
        )

    def clear(self) -> None:
        self.sums[:], self.mattes[:] = 0, 0

    def sums_of(self, film_pass: FilmPass) -> np.ndarray:
        """As (pixels, channels)."""
        first = self._offsets[film_pass]
        return self.sums.reshape(len(self.sums), -1)[:, first : first + self._widths[film_pass]]

    @property
    def sample_counts(self) -> np.ndarray:
        return self.sums_of(FilmPass.TOTALS)[:, Total.SAMPLES]

    def pixels_by_tile(self) -> np.ndarray:
        width, height, side = self.region.width, self.region.height, 1 << _TILE_BITS
        numbers = np.full((height + -height % side, width + -width % side), -1, np.int32)
        numbers[:height, :width] = np.arange(width * height).reshape(height, width)
        tiled = numbers.reshape(len(numbers) // side, side, -1, side).transpose(0, 2, 1, 3).ravel()
        return tiled[tiled >= 0]

    def picture(
        self, film_pass: FilmPass, pool: ThreadPool, item: int = 0, rows: slice = ALL_ROWS
    ) -> np.ndarray:
        """Of any pass but a matte: (height, width, channels) float32, bottom row first."""
        if film_pass == FilmPass.SAMPLE_COUNT:
            return self._shaped(self.sample_counts)[rows].astype(np.float32)
        if film_pass in (FilmPass.COMBINED, FilmPass.SHADOW_CATCHER):
            picture = self._resolved(partial(resolve, self.buffer, film_pass), CHANNELS, pool, rows)
            return np.ascontiguousarray(picture[..., : len(film_pass.channels)])
        mean = self._mean(film_pass, pool, item, rows)
        if film_pass in COLOR_OF:
            return _divided_by_colour(mean, self._mean(COLOR_OF[film_pass], pool, 0, rows))
        if (splats := _SPLATS_OF.get(film_pass)) in self.passes:
            samples = max(self.sums_of(FilmPass.SPLATS)[0, 3], 1)
            mean += self._shaped(self.sums_of(splats))[rows, :, 3 * item : 3 * item + 3] / samples
        return np.clip(1 - mean, 0, 1) if film_pass == FilmPass.MIST else mean

    def matte_picture(
        self, matte: FilmPass, pool: ThreadPool, pair: int, ids: np.ndarray, rows: slice
    ) -> np.ndarray:
        """`ids` has the id for each name's number."""
        if matte not in self.passes or pair < 0:
            raise IndexError(f"The film has no pair {pair} of {matte.name}")
        return self._resolved(partial(resolve_matte, self.buffer, matte, pair, ids), 4, pool, rows)

    def _shaped(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(self.region.height, self.region.width, -1)

    def _mean(self, film_pass: FilmPass, pool: ThreadPool, item: int, rows: slice) -> np.ndarray:
        channels = len(film_pass.channels)
        if not 0 <= item < self._widths.get(film_pass, 0) // channels:
            raise IndexError(f"The film has no item {item} of {film_pass.name}")
        offset = int(self._offsets[film_pass]) + channels * item
        divisor = Total.SAMPLES if film_pass.source == Source.LIGHT else Total.CAMERA_WEIGHT
        fill = partial(resolve_mean, self.buffer, offset, channels, divisor)
        return self._resolved(fill, channels, pool, rows)

    def _resolved(
        self, fill: Callable[[int, np.ndarray], None], channels: int, pool: ThreadPool, rows: slice
    ) -> np.ndarray:
        """`fill` takes the first pixel of a run, and the room for its values."""
        chosen, width = range(self.region.height)[rows], self.region.width
        values = np.empty((len(chosen) * width, channels), np.float32)
        first = chosen.start * width
        pool.over_range(lambda start, end: fill(first + start, values[start:end]), len(values))
        return values.reshape(len(chosen), width, channels)
