"""Planck's law, for the sun and the Blackbody node."""

import numpy as np

SECOND_RADIATION_CONSTANT_NM_K = 1.4387769e7


def planck(wavelength_nm: np.ndarray | float, kelvin: np.ndarray | float) -> np.ndarray:
    """A black body's radiance, but for a constant factor."""
    return wavelength_nm**-5 / np.expm1(SECOND_RADIATION_CONSTANT_NM_K / (wavelength_nm * kelvin))
