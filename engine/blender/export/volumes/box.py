"""The mesh that stands for a volume: a box around its voxels."""

from typing import NamedTuple

import numpy as np

from ....scene.description import Mesh
from ....scene.voxels.description import Grid, Voxels, box_corners

# Into `box_corners`, facing outwards.
_FACES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)], np.int32
)
_TRIANGLES = _FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

Triple = tuple[float, float, float]


class Needs(NamedTuple):
    """What the scene and a volume's material ask of its grids."""

    names: tuple[str, ...]
    is_cubic: bool
    is_blurred: bool
    shutter_s: float
    still_time: float  # See `Flow`.


def nothing(name: str) -> Mesh:
    return Mesh(name, np.empty((0, 3), np.float32), np.empty((0, 3), np.int32))


def box_around(name: str, voxels: Voxels, texture_space: tuple[Triple, Triple]) -> Mesh:
    """It is turned as the first grid is. As in Cycles, a volume with no grids is not there."""
    grids = [grid for channels in voxels.grids.values() for grid in channels if not grid.is_empty]
    if not grids:
        return nothing(name)
    to_mesh = grids[0].to_mesh
    to_index = np.linalg.inv(to_mesh)
    reach = (2 if voxels.is_cubic else 1) * np.array([[-1], [1]])  # Of interpolation, in voxels.
    corners = np.vstack([box_corners(to_index @ g.to_mesh, g.bounds + reach) for g in grids])
    lower, upper = corners.min(axis=0), corners.max(axis=0)
    margin = _blur_margin(voxels, grids[0], upper - lower)
    is_mirrored = np.linalg.det(to_mesh) < 0
    return Mesh(
        name=name,
        positions=box_corners(to_mesh, np.array([lower - margin, upper + margin])).astype("f4"),
        triangles=np.ascontiguousarray(_TRIANGLES[:, ::-1] if is_mirrored else _TRIANGLES),
        texture_centre=texture_space[0],
        texture_half_size=texture_space[1],
        voxels=voxels,
    )


def _blur_margin(voxels: Voxels, grid: Grid, size: np.ndarray) -> np.ndarray:
    """In the grid's voxels. One wild velocity must not make the box enormous."""
    move = voxels.flow.longest_move if voxels.flow else 0.0
    return np.asarray(np.minimum(move / grid.voxel_size, size.max()))
