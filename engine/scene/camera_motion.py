"""The camera's place in the world, still or over the shutter time."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..errors import SeidelError
from ..kernels.vector_math import Transform

# Kernels blend matrices, which follows an arc only if the poses are close together.
HALVINGS = 4


def pose_of(to_world: ArrayLike) -> Transform:
    return _as_transform(_without_scale(to_world))


def poses_over_shutter(motion: tuple[ArrayLike, ...]) -> list[Transform]:
    matrices = [_without_scale(matrix) for matrix in motion]
    if all(np.array_equal(matrix, matrices[0]) for matrix in matrices):
        return []
    for _ in range(HALVINGS):
        halves = [(_halfway(before, after), after) for before, after in pairwise(matrices)]
        matrices = [matrices[0], *(matrix for half in halves for matrix in half)]
    return [_as_transform(matrix) for matrix in matrices]


def _without_scale(to_world: ArrayLike) -> np.ndarray:
    matrix = np.array(to_world, np.float64)[:3]
    scales = np.linalg.norm(matrix[:, :3], axis=0)
    if not (np.isfinite(matrix).all() and scales.all()):
        raise SeidelError("The camera has a scale of zero or no valid place. Reset its transform.")
    matrix[:, :3] /= scales
    return matrix


def _halfway(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The rotation nearest to the mean of two lies half way along the arc between them."""
    mean = (before + after) / 2
    left, _, right = np.linalg.svd(mean[:, :3])
    return np.column_stack([left @ right, mean[:, 3]])


def _as_transform(matrix: np.ndarray) -> Transform:
    right, up, backward, origin = matrix.T
    return Transform(x_axis=right, y_axis=up, z_axis=-backward, origin=origin)
