"""The camera's place in the world, and all that changes in it over the shutter time."""

import numpy as np
from numpy.typing import ArrayLike

from ...errors import SeidelError
from ...kernels.cameras.shutter import Shutter
from ...kernels.kinds import Projection
from ...kernels.vector_math import Transform
from ..sweeps import split_turns
from .description import CameraDescription

MAX_TURN_RAD = np.radians(1)  # Between poses, the picture is then distorted by 0.004% at most.


def pose_of(to_world: ArrayLike) -> Transform:
    return _as_transform(without_scale(to_world))


def poses_over_shutter(motion: tuple[ArrayLike, ...]) -> list[Transform]:
    matrices = [without_scale(matrix) for matrix in motion]
    if all(np.array_equal(matrix, matrices[0]) for matrix in matrices):
        return []
    return [_as_transform(matrix) for matrix in split_turns(np.array([matrices]), MAX_TURN_RAD)[0]]


def film_scales(camera: CameraDescription) -> np.ndarray:
    """For `Camera.zoom`. As in Cycles, it is these that change evenly between the steps."""
    is_zooming = camera.projection is Projection.PERSPECTIVE and len(camera.zoom_mm) > 1
    return camera.focal_length_mm / np.array(camera.zoom_mm if is_zooming else (), np.float32)


def build_shutter(camera: CameraDescription, rows: int) -> Shutter:
    """A curve that never opens is taken to be even."""
    sums = np.cumsum(np.abs([0.0, *camera.shutter_curve]))
    return Shutter(
        cdf=np.array(sums / sums[-1] if 0 < sums[-1] < np.inf else (), np.float32),
        rolling_delay=np.clip(1 - camera.row_exposure, 0, 1),
        row_height=1 / rows,
    )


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
