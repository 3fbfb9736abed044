"""Wavelengths average to white, run through the hues in order, and follow their density."""

import colorsys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seidel.engine.kernels.sampling.wavelengths import (
    INTERVALS,
    SHORTEST_NM,
    STEP_NM,
    sample_wavelength,
    wavelength_response,
)
from seidel.engine.scene.observer import build_observer

REC709_TO_REC2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
)
OBSERVER = build_observer(np.eye(3))


@pytest.mark.parametrize("matrix", [np.eye(3), REC709_TO_REC2020], ids=["Rec.709", "Rec.2020"])
def test_responses_are_never_negative_and_average_to_white(matrix):
    observer = build_observer(matrix)
    wavelengths = [sample_wavelength(observer, u) for u in (np.arange(2000) + 0.5) / 2000]
    responses = np.array([wavelength_response(observer, nm) for nm in wavelengths], np.float64)
    assert np.all(np.diff(wavelengths) > 0)
    assert responses.min() >= 0
    assert responses.mean(axis=0) == pytest.approx([1, 1, 1], abs=2e-4)


def test_hues_run_from_violet_to_red():
    wavelengths = np.arange(420, 700, 2.5)
    hues = [colorsys.rgb_to_hsv(*wavelength_response(OBSERVER, nm))[0] for nm in wavelengths]
    assert np.all(np.diff(hues) <= 1e-6)
    assert hues[0] > 2 / 3
    assert hues[-1] == 0


@given(st.floats(0, 1, width=32))
def test_the_density_integrates_to_the_random_number(u):
    position = (sample_wavelength(OBSERVER, u) - SHORTEST_NM) / STEP_NM
    knots = np.append(np.arange(int(position) + 1), position)
    density = np.interp(knots, np.arange(INTERVALS + 1), OBSERVER.curves[:, 3])
    assert np.diff(knots) @ (density[:-1] + density[1:]) / 2 == pytest.approx(u, abs=2e-6)
