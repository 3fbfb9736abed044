"""The four-lane functions agree with NumPy's."""

import numpy as np
import pytest

from seidel.engine.kernels.lane_math import arctan2, decay


def test_decay_is_the_exponential_until_it_is_cut_to_zero():
    for x in np.linspace(0, 39.9, 400, dtype=np.float32).reshape(-1, 4):
        assert decay(x) == pytest.approx(np.exp(-x.astype(float)), rel=6e-6, abs=0)
    assert not decay((40, 1e3, 1e30, np.inf)).any()


def test_arctan2_is_right_in_every_quadrant():
    for y, x in np.random.default_rng(0).normal(size=(100, 2, 4)).astype(np.float32):
        assert arctan2(y, x) == pytest.approx(np.arctan2(y, x), abs=1e-6)
