"""The sum-modified Laplacian (Nayar and Nakagawa 1994), made blind to Monte Carlo noise.

Noise has a large Laplacian too. So the picture is rendered twice with independent samples, and a
second difference counts by the smaller of its two sizes: for the score where their signs agree,
and against it where they do not. Noise alone then cancels, and a firefly counts for little.

The score is the sum over the zone. Its standard deviation over the zone is the other usual choice,
and under noise it missed the focus by 1.5 to 7 times as much.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Neighbouring differences share pixels, which widens the spread of their sum by about this much.
CORRELATION = 1.6


class Sharpness(NamedTuple):
    score: float  # Per pixel, in units of luminance.
    noise: float  # The score's standard error.
    brightness: float
    detail: np.ndarray  # The score of each 3x3 window.


def sharpness(first: np.ndarray, second: np.ndarray) -> Sharpness:
    """Takes the luminance of two renders that differ only in their seeds."""
    one, other = _second_differences(first), _second_differences(second)
    agreed = (np.sign(one * other) * np.minimum(abs(one), abs(other))).sum(axis=0)
    detail = sliding_window_view(agreed, (3, 3)).mean(axis=(-1, -2))
    noise = CORRELATION * np.sqrt(2 * np.mean(np.minimum(abs(one - other), abs(one + other)) ** 2))
    return Sharpness(
        score=float(detail.mean()),
        noise=float(noise / 2 / np.sqrt(detail.size)),
        brightness=float(np.minimum(first, second).mean()),
        detail=detail,
    )


def _second_differences(image: np.ndarray) -> np.ndarray:
    return np.stack([np.diff(image, 2, axis=0)[:, 1:-1], np.diff(image, 2, axis=1)[1:-1]])
