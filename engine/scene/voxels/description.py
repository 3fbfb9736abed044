"""A volume's voxel grids as plain data. `kernels/geometry/voxels.py` explains their layout."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Grid(NamedTuple):
    """One number at each voxel."""

    to_mesh: np.ndarray  # (4, 4), from the index of a voxel to its centre.
    bounds: np.ndarray  # (2, 3): the first and last index with content. Reversed if there is none.
    blocks: np.ndarray  # (x, y, z) int32, into `bricks`.
    bricks: np.ndarray  # Of `Brick`.
    levels: np.ndarray  # (stored bricks, 512) int16 or float32.
    peaks: np.ndarray  # (stored bricks, 8) float32.
    largest_magnitude: float

    @property
    def is_empty(self) -> bool:
        return bool((self.bounds[0] > self.bounds[1]).any())

    @property
    def voxel_size(self) -> float:
        return float(np.linalg.norm(self.to_mesh[:3, :3], axis=0).min())


# One grid for a number, three for a vector, or four for a colour times a weight, and that weight.
Channels = tuple[Grid, ...]


@dataclass(frozen=True, eq=False)
class Flow:
    """The velocity that blurs a volume, which moves by it times `scale` over the shutter time."""

    velocity: Channels
    scale: float
    still_time: float  # When the volume is as its grids have it. The shutter is open from 0 to 1.

    @property
    def longest_move(self) -> float:
        speed = np.linalg.norm([grid.largest_magnitude for grid in self.velocity])
        return float(speed * abs(self.scale) * max(self.still_time, 1 - self.still_time))


@dataclass(frozen=True, eq=False)
class Voxels:
    grids: Mapping[str, Channels]
    is_cubic: bool = False
    # Then a scaled object keeps its optical depth: all that its material gives is multiplied by
    # `density_scale` of `kernels/geometry/volume_attributes.py`. Lookups are not.
    is_density_in_object_space: bool = False
    flow: Flow | None = None


def box_corners(to_mesh: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The (8, 3) corners of a box of indices, in the mesh's space. z changes fastest."""
    corners = np.array([*itertools.product(*bounds.T)])
    return np.asarray(corners @ to_mesh[:3, :3].T + to_mesh[:3, 3])
