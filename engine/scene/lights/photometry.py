"""Unfolds an IES file's symmetries as Cycles does, into the table of `kernels/nodes/ies.py`."""

import math

import numpy as np

from ...kernels.nodes.instruction_set import LARGEST_INPUT
from .ies_file import PhotometricType, Photometry

# Cycles takes all lamps to give 177.83 lumens a watt, and a point lamp's power is 4 pi times its
# intensity.
WATTS_PER_CANDELA = 4 * math.pi / 177.83
_SAME_DEG = 1e-4

Sweep = tuple[np.ndarray, np.ndarray]  # Angles in degrees, and a row of values for each.


def _is_at(angle_deg: float, expected_deg: float) -> bool:
    return abs(angle_deg - expected_deg) < _SAME_DEG


def _mirrored_at_end(angles: np.ndarray, values: np.ndarray) -> Sweep:
    return np.r_[angles, 2 * angles[-1] - angles[-2::-1]], np.r_[values, values[-2::-1]]


def _both_sides(angles: np.ndarray, values: np.ndarray) -> Sweep:
    """Types A and B measure from -90° to 90°, or from 0° if the two sides are alike."""
    if not _is_at(angles[0], 0):
        return angles, values
    return np.r_[-angles[:0:-1], angles], np.r_[values[:0:-1], values]


def _whole_turn(angles: np.ndarray, values: np.ndarray) -> Sweep:
    """Type C measures one plane, a quarter of a turn, a half or all of it."""
    if len(angles) == 1:
        return np.array([0.0, 360.0]), values[[0, 0]]
    if _is_at(angles[0], 90):
        angles = angles - 90
    for mirror_deg in 90, 180:
        if _is_at(angles[-1], mirror_deg):
            angles, values = _mirrored_at_end(angles, values)
    # Some files stop a step short of 360°, which is 0° again.
    end_steps = np.diff(angles)[[0, -1]]
    if _is_at(angles[0], 0) and any(_is_at(angles[-1] + step, 360) for step in end_steps):
        return np.r_[angles, 360], np.r_[values, values[:1]]
    return angles, values


def _unfolded(file: Photometry) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Azimuths, polar angles from the lamp's -Z, and the candelas for each pair of them."""
    if file.type == PhotometricType.C:
        azimuths, candelas = _whole_turn(file.horizontal_deg, file.candelas)
        return azimuths, file.vertical_deg, candelas
    horizontal, candelas = _both_sides(file.horizontal_deg, file.candelas)
    if file.type == PhotometricType.A:
        return 180 - horizontal[::-1], file.vertical_deg + 90, candelas[::-1]
    vertical, candelas = _both_sides(file.vertical_deg, candelas.T)
    return vertical + 90, horizontal + 90, candelas


def _intervals(angles_deg: np.ndarray) -> np.ndarray:
    """A row of start and end for each, in radians."""
    angles = np.radians(angles_deg)
    return np.column_stack([angles[:-1], angles[1:], np.zeros((len(angles) - 1, 2))])


def intensity_table(file: Photometry) -> np.ndarray:
    """(rows, 4), with values in the watts of a lamp's Power."""
    azimuths, polar, candelas = _unfolded(file)
    watts = np.clip(candelas * WATTS_PER_CANDELA, -LARGEST_INPUT, LARGEST_INPUT)
    # A cubic needs one more value beyond each end. These are the ones that Cycles takes.
    before_pole = 1 if polar[0] <= 0 else 0
    padded = watts[[0, *range(len(azimuths)), -2]][:, [before_pole, *range(len(polar)), -1]]
    fours = np.lib.stride_tricks.sliding_window_view(padded, 4, axis=1).reshape(-1, 4)
    header = len(azimuths) - 1, len(polar) - 1, np.abs(watts).mean(), 0
    return np.vstack([header, _intervals(azimuths), _intervals(polar), fours])
