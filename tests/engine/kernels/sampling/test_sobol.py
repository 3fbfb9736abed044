"""The Sobol points are uniform, stratified, and unrelated from group to group."""

import numpy as np
import pytest

from seidel.engine.compiler import Array, Float4, entry
from seidel.engine.kernels.sampling.sobol import mix_seed, sobol


@entry
def fill(
    points: Array[Float4], seed: int, seed_step: int, first: int, index_step: int, group: int
) -> None:
    for i in range(len(points)):
        points[i] = sobol(mix_seed(seed, i * seed_step), first + i * index_step, group)


def sequence(count, seed=0, first=0, group=0, across_seeds=False):
    points = np.empty((count, 4), np.float32)
    fill(points, seed, across_seeds, first, not across_seeds, group)
    return points


@pytest.mark.parametrize("first", [0, 256, 1 << 20, 5 << 24])
def test_every_aligned_run_has_one_point_in_each_elementary_cell(first):
    points = sequence(256, seed=7, first=first, group=3)
    for bits in range(9):
        cells = (points[:, :2] * [1 << bits, 256 >> bits]).astype(int)
        assert len(np.unique(cells, axis=0)) == 256
    for axis in 2, 3:
        assert len(np.unique((points[:, axis] * 256).astype(int))) == 256


def chi_square_in_deviations(points, bins):
    counts = np.histogramdd(points, bins, [(0, 1)] * points.shape[1])[0]
    statistic = ((counts - counts.mean()) ** 2).sum() / counts.mean()
    return (statistic - counts.size + 1) / np.sqrt(2 * counts.size)


def test_one_sample_is_uniform_in_four_dimensions_over_pixels():
    assert abs(chi_square_in_deviations(sequence(200_000, first=5, across_seeds=True), 6)) < 4


def test_groups_are_independent():
    pairs = np.column_stack([sequence(1 << 15, group=2)[:, :2], sequence(1 << 15, group=3)[:, :2]])
    assert chi_square_in_deviations(pairs, 5) < 4
