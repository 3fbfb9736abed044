"""Adaptive sampling: decides when to review the picture, and which pixels stop there.

A pixel stops once it and its neighbours are quiet. That alone would stop the pixels that rare light
has not reached yet, and darken the picture. So none stops while rare light is a noticeable share of
what quiet pixels have found, in a window of any size around it.
"""

import numpy as np

from ..device.thread_pool import ThreadPool
from ..kernels.film.convergence import (
    TILE_PX,
    Review,
    Verdict,
    estimate_errors,
    judge_pixels,
    sum_rare_light,
)
from ..kernels.film.passes import FilmPass
from .film import Film

_LEAST_SAMPLES = 16
_LEAST_SHARE = 1 / 8  # Of all samples. Faint caustics take a while to show in the error.
_LEAST_SPECULAR_SHARE = 1 / 2  # A sparkle is too rare to show in it at all.
_RARE_LIGHT_SHARE = 0.25  # Times the threshold: the share of its light that a window may lose.
_BLACK = 0.01  # Times white. A darker pixel counts as this bright, or a speck would hold up a void.
_WHITE_QUANTILE, _WHITE_SAMPLES = 0.99, 1 << 16


class StoppingRule:
    """It reviews at powers of two, where a Sobol sequence is at its most even."""

    def __init__(self, film: Film, samples: int, threshold: float, pool: ThreadPool) -> None:
        self._film, self._samples, self._threshold = film, samples, threshold
        self._pool = pool
        # The picture at the last review, as (height, width, 4). A checkpoint keeps it.
        self.earlier: np.ndarray | None = None

    def next_review(self, samples_done: int) -> int:
        """The sample count of the next review, or of the render's end."""
        first_stop = max(_LEAST_SAMPLES, int(self._samples * _LEAST_SHARE))
        first_review = 1 << first_stop.bit_length() - 2  # It only gives the next one its `earlier`.
        review = max(first_review, 1 << samples_done.bit_length())
        return min(review, self._samples) if self._threshold > 0 else self._samples

    def unconverged(self, pixels: np.ndarray, samples_done: int) -> np.ndarray:
        """Reviews the picture, and returns those of `pixels` that need more samples."""
        earlier, self.earlier = self.earlier, self._film.picture(FilmPass.COMBINED, self._pool)
        if earlier is None:
            return pixels
        errors, verdicts = np.empty(len(self._film.sums), np.float32), np.empty(len(pixels), "u1")
        white = _white_level(self.earlier)
        review = Review(
            film=self._film.buffer,
            picture=self.earlier,
            earlier=earlier,
            threshold=self._threshold,
            white=white,
            keeps_specular=samples_done < self._samples * _LEAST_SPECULAR_SHARE,
            errors=errors,
        )
        self._pool.over_range(lambda a, b: estimate_errors(review, a, b), len(errors))
        self._pool.over_range(
            lambda a, b: judge_pixels(review, pixels[a:b], verdicts[a:b]), len(pixels)
        )
        height, width = earlier.shape[:2]
        tiles = np.zeros((-(-height // TILE_PX), -(-width // TILE_PX), 2), np.float32)
        sum_rare_light(review, pixels, verdicts, _BLACK * white, tiles)
        excess = tiles[..., 0] - _RARE_LIGHT_SHARE * self._threshold * tiles[..., 1]
        rows, columns = np.divmod(pixels, width)
        is_held = _in_a_positive_window(excess)[rows // TILE_PX, columns // TILE_PX]
        return pixels[(verdicts != Verdict.QUIET) | is_held]


def _white_level(picture: np.ndarray) -> float:
    """A dim picture is likely to be shown brighter, and its noise with it."""
    colours = picture.reshape(-1, 4)[:, :3]
    levels = np.abs(colours[:: len(colours) // _WHITE_SAMPLES | 1]).mean(axis=1)
    return min(float(np.quantile(levels, _WHITE_QUANTILE)), 1.0)


def _in_a_positive_window(values: np.ndarray) -> np.ndarray:
    """For each cell, whether a square around it, of a reach of 1, 2, 4 and so on, sums above 0."""
    table = np.pad(values.astype(float).cumsum(axis=0).cumsum(axis=1), (1, 0))
    height, width = values.shape
    rows, columns = np.ogrid[:height, :width]
    found = np.zeros(values.shape, bool)
    for reach in 1 << np.arange(max(height, width).bit_length() + 1):
        bottom, top = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, height)
        left, right = np.maximum(columns - reach, 0), np.minimum(columns + reach + 1, width)
        found |= table[top, right] - table[top, left] > table[bottom, right] - table[bottom, left]
    return found
