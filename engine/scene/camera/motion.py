"""The camera's place in the world, still or over the shutter time."""

import numpy as np
from numpy.typing import ArrayLike

from ...errors import SeidelError
from ...kernels.vector_math import Transform
from ..sweeps import split_turns

MAX_TURN_RAD = np.radians(1)  # Between poses, the picture is then distorted by 0.004% at most.


def pose_of(to_world: ArrayLike) -> Transform:
    return _as_transform(without_scale(to_world))


def poses_over_shutter(motion: tuple[ArrayLike, ...]) -> list[Transform]:
    matrices = [without_scale(matrix) for matrix in motion]
    if all(np.array_equal(matrix, matrices[0]) for matrix in matrices):
        return []
    return [_as_transform(matrix) for matrix in split_turns(np.array([matrices]), MAX_TURN_RAD)[0]]


def without_scale(to_world: ArrayLike) -> np.ndarray:
    matrix = np.array(to_world, np.float64)[:3]
    scales = np.linalg.norm(matrix[:, :3], axis=0)
    if not (np.isfinite(matrix).all() and scales.all()):
        raise SeidelError("The camera has a scale of zero or no valid place. Reset its transform.")
    matrix[:, :3] /= scales
    return matrix


def _as_transform(matrix: np.ndarray) -> Transform:
    right, up, backward, origin = matrix.T
    return Transform(x_axis=right, y_axis=up, z_axis=-backward, origin=origin)
