"""A sky baked to a small table of CIE XYZ radiance. The sun lies towards +X."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

# Columns run from the sun's azimuth to the opposite one. Rows go by the square root of elevation.
COLUMNS, ROWS = 96, 128


class Sky(NamedTuple):
    radiance: np.ndarray  # (ROWS, COLUMNS, 3).
    # The sun's irradiance at an elevation, if the model has a sun.
    sunlight: Callable[[float], np.ndarray] | None = None
    horizon_rad: float = 0.0  # The elevation below which the sun is hidden.


def direction_at(elevation: np.ndarray | float, azimuth: np.ndarray | float = 0.0) -> np.ndarray:
    level = np.cos(elevation)
    parts = level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def table_directions() -> np.ndarray:
    roots = (np.arange(ROWS) + 0.5) * 2 / ROWS - 1
    azimuths = (np.arange(COLUMNS) + 0.5) * np.pi / COLUMNS
    return direction_at((roots * abs(roots) * np.pi / 2)[:, None], azimuths)
