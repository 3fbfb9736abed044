"""Comparing noisy results, with a tolerance that comes from their measured variance."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

BLOCK_PIXELS = 8
RUNS_OF_A_NUMBER = 8
RUNS_OF_A_PICTURE = 2  # Its many blocks make up for the few runs.


@dataclass(frozen=True)
class Runs:
    """One measurement, repeated with other random numbers."""

    values: np.ndarray  # (runs, ...).

    @classmethod
    def of(cls, measure: Callable[[int], ArrayLike], count: int = RUNS_OF_A_NUMBER) -> "Runs":
        return cls(np.array([measure(seed) for seed in range(count)], np.float64))

    @classmethod
    def of_rows(cls, pixels: np.ndarray) -> "Runs":
        """The mean colour of each row of a picture whose pixels all measure the same thing."""
        return cls(pixels[..., :3].mean(axis=1, dtype=np.float64))

    def map(self, function: Callable[[np.ndarray], ArrayLike]) -> "Runs":
        return Runs(np.array([function(value) for value in self.values]))

    @property
    def mean(self) -> np.ndarray:
        return self.values.mean(axis=0)

    @property
    def variance_of_mean(self) -> np.ndarray:
        return self.values.var(axis=0, ddof=1) / len(self.values)


def assert_agree(
    measured: Runs, expected: Runs | ArrayLike, bias: float = 0.002, ceiling: float = 0.02
) -> None:
    """The mean absolute difference is no more than the noise of both sides explains, plus `bias`.

    `bias` is for what differs on purpose, such as the blur of photons or a closed form that leaves
    a term out. However noisy the runs, the difference must be under `ceiling`: otherwise noise
    alone would let a test pass. Both are fractions of the expected mean.
    """
    variance = measured.variance_of_mean
    if isinstance(expected, Runs):
        assert measured.mean.shape == expected.mean.shape, "the sizes differ"
        expected, variance = expected.mean, variance + expected.variance_of_mean
    level = np.abs(expected).mean()
    assert level > 0, "the reference is black, so the comparison would show nothing"
    difference = np.abs(measured.mean - expected).mean() / level
    noise = _most_from_noise(np.sqrt(variance)) / level
    assert difference < min(noise + bias, ceiling), (
        f"they differ by {difference:.2%}: noise explains {noise:.2%} and bias {bias:.2%}, "
        f"up to {ceiling:.2%}"
    )


def _most_from_noise(standard_errors: np.ndarray) -> float:
    """Five standard errors for one number. The mean of many differences strays less."""
    if not standard_errors.any():
        return 0.0
    # Kish's effective sample size. A colour's three channels share their noise, so count as one.
    independent = standard_errors.sum() ** 2 / np.square(standard_errors).sum() / 3
    return standard_errors.mean() * (1 + 4 / math.sqrt(max(independent, 1)))


def block_means(pixels: np.ndarray, side: int = BLOCK_PIXELS) -> np.ndarray:
    """Mean RGB of each square block; blocks at the far edges may be smaller."""
    rows, columns = (np.arange(0, size, side) for size in pixels.shape[:2])

    def sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.add.reduceat(values, rows, axis=0), columns, axis=1)

    rgb = pixels[..., :3].astype(np.float64)
    return sums(rgb) / sums(np.ones_like(rgb))


def mean_colour(pixels: np.ndarray) -> np.ndarray:
    return pixels[..., :3].mean(axis=(0, 1))


def assert_same_picture(measured: Runs, expected: Runs, **limits: float) -> None:
    """`assert_agree`, block by block."""
    assert_agree(measured.map(block_means), expected.map(block_means), **limits)
