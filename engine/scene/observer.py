"""The response of the working colour space to each wavelength."""

from functools import cache
from pathlib import Path

import numpy as np

from ..kernels.sampling.wavelengths import INTERVALS, LONGEST_NM, SHORTEST_NM, Observer

XYZ_TO_REC709 = np.array(
    [
        [3.2404542, -1.5371385, -0.4985314],
        [-0.9692660, 1.8760108, 0.0415560],
        [0.0556434, -0.2040259, 1.0572252],
    ]
)


@cache
def _observer_table() -> np.ndarray:
    return np.loadtxt(Path(__file__).parent / "cie_1931.csv", delimiter=",")


def observer_xyz(wavelengths_nm: np.ndarray) -> np.ndarray:
    """The CIE 1931 matching functions, along a new last axis. Zero outside 380 to 780 nm."""
    knots_nm, *curves = _observer_table().T
    return np.stack([np.interp(wavelengths_nm, knots_nm, c, 0, 0) for c in curves], axis=-1)


def build_observer(rec709_to_working: np.ndarray) -> Observer:
    xyz = observer_xyz(np.linspace(SHORTEST_NM, LONGEST_NM, INTERVALS + 1))
    # Pure wavelengths lie outside every gamut. Unclipped, a red lamp would give negative light.
    rgb = np.maximum(xyz @ (rec709_to_working @ XYZ_TO_REC709).T, 0)
    areas = np.cumsum((rgb[:-1] + rgb[1:]) / 2, axis=0)
    rgb /= areas[-1]
    return Observer(
        curves=np.column_stack([rgb, rgb.mean(axis=1)]),
        quantiles=np.append(0, (areas / areas[-1]).mean(axis=1)),
    )
