"""Decides which pixels have converged."""

import numpy as np

from ..kernels.convergence import estimate_errors, keep_unconverged
from ..scene.workers import Workers
from .film import Film

_THRESHOLD_SCALE = 5  # Gives a threshold about the meaning that it has in Cycles.
_LEAST_SAMPLES = 16
_LEAST_SHARE = 1 / 16  # Of all samples. Faint caustics take a while to show in the error.
_LEAST_SPECULAR_SHARE = 1 / 2  # And a sparkle is too rare to show in it at all.


def next_review(samples_done: int, samples: int) -> int:
    """The sample count at which pixels are next judged. It does not depend on timing."""
    review = 2 * max(_LEAST_SAMPLES // 2, int(samples * _LEAST_SHARE) // 2)
    while review <= samples_done:
        review += 2 * max(_LEAST_SAMPLES // 2, review // 8)
    return review


def unconverged(
    film: Film, pixels: np.ndarray, threshold: float, share_done: float, workers: Workers
) -> np.ndarray:
    """Those of `pixels` that need more samples."""
    errors, is_kept = np.empty(len(film.sums), np.float32), np.empty(len(pixels), bool)
    keeps_specular = share_done < _LEAST_SPECULAR_SHARE
    workers.over_range(
        lambda start, end: estimate_errors(film.packed, keeps_specular, errors, start, end),
        len(errors),
    )
    limit = _THRESHOLD_SCALE * threshold
    workers.over_range(
        lambda a, b: keep_unconverged(film.packed, errors, limit, pixels[a:b], is_kept[a:b]),
        len(pixels),
    )
    return pixels[is_kept]
