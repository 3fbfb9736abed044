"""Learns into how many paths to split each sample of a pixel.

For the least error in a given time, a pixel's paths go as the root of its relative variance over
their cost. Every pixel still takes every sample, and each sample has the same weight.
"""

from collections.abc import Generator

import numpy as np

from ..pilot import Pilot, typical_brightness
from ..settings import Region

_BATCHES, _BATCH_SAMPLES = 4, 4  # Comparing batches leaves out the noise that stratifying removes.
PILOT_SAMPLES = _BATCHES * _BATCH_SAMPLES
NO_SPLITTING = np.zeros(0, np.uint8)
_BLURS = 3
_RAY_COST = 0.3  # What a path costs before it meets anything. Each surface then costs 1.
_MAX_LOG2_SPLITS = 4
_MAX_MEAN_PATHS = 3.0
# The pilot's own noise looks like variance that splitting could remove, so predicted gains are too
# high. They are divided by a power of the extra work. That also makes splitting set in gradually,
# so that the frames of an animation are alike in noise.
_LEAST_GAIN, _WORK_POWER = 1.05, 0.25
_DARK = 0.5  # Times the typical brightness: in darker places, noise counts no more than here.


def _blurred(values: np.ndarray) -> np.ndarray:
    padded = np.pad(values, 1, mode="edge")
    padded = padded[:-2] + padded[1:-1] + padded[2:]
    return (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) / 9


def _best_splits(variances: np.ndarray, costs: np.ndarray) -> np.ndarray | None:
    best, best_gain = None, _LEAST_GAIN
    levels = np.log2(variances / variances.mean() * costs.mean() / costs + 1e-9) / 2
    for offset in np.arange(-2, 2.1, 0.25):
        log2_splits = np.clip(np.rint(levels + offset), 0, _MAX_LOG2_SPLITS)
        paths = 2**log2_splits
        gain = variances.mean() / (variances / paths).mean() * costs.mean() / (costs * paths).mean()
        gain /= paths.mean() ** _WORK_POWER
        if gain > best_gain and paths.mean() <= _MAX_MEAN_PATHS:
            best, best_gain = log2_splits, gain
    return best


def plan_splitting(pilot: Pilot, region: Region) -> Generator[None, None, np.ndarray]:
    """For each pixel, log2 of its paths, or `NO_SPLITTING` where that would gain little."""
    batches = []
    pilot.params.surface_counts = surfaces = np.zeros(len(pilot.film.sums), np.int32)
    for batch in range(_BATCHES):
        batches.append(pilot.render(batch * _BATCH_SAMPLES, _BATCH_SAMPLES).astype(float))
        yield
    sparse = pilot.film.region
    images = np.reshape(batches, (_BATCHES, sparse.height, sparse.width))
    mean = images.mean(axis=0)
    levels = _blurred(mean) ** 2 + (_DARK * typical_brightness(mean)) ** 2 + 1e-30
    variances = images.var(axis=0) / levels
    for _ in range(_BLURS):
        variances = _blurred(variances)
    costs = _blurred(surfaces.reshape(mean.shape) / PILOT_SAMPLES) + _RAY_COST
    log2_splits = _best_splits(variances, costs) if variances.mean() > 1e-8 else None
    if log2_splits is None:
        return NO_SPLITTING
    rows = np.minimum(np.arange(region.height) // pilot.spacing, sparse.height - 1)
    columns = np.minimum(np.arange(region.width) // pilot.spacing, sparse.width - 1)
    return log2_splits.astype(np.uint8)[np.ix_(rows, columns)].ravel()
