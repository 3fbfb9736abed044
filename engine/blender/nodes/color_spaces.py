"""The file's working colour space."""

import numpy as np
from mathutils import Color

from ...scene.observer import XYZ_TO_REC709

REC709_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def rec709_to_working() -> np.ndarray:
    """The 3x3 matrix, for column vectors."""
    matrix = np.array(
        [Color(axis).from_rec709_linear_to_scene_linear() for axis in np.eye(3).tolist()]
    ).T
    return np.eye(3) if np.allclose(matrix, np.eye(3), atol=1e-3) else matrix


class WorkingSpace:
    """The matrices into it, and the luminance of its primaries."""

    def __init__(self) -> None:
        self.from_rec709 = rec709_to_working()
        self.from_xyz = self.from_rec709 @ XYZ_TO_REC709
        self.luminance: list[float] = (REC709_LUMINANCE @ np.linalg.inv(self.from_rec709)).tolist()
