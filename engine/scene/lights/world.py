"""Surveys the world's radiance, and builds the maps that sample it."""

from dataclasses import dataclass

import numpy as np

from ...device.thread_pool import ThreadPool
from ...kernels.emitters.sampling import survey_world
from ...kernels.lights.tables import WorldMap
from ...kernels.scene import Scene

# Paths that follow the BSDF find an even sky well enough, so light sampling aims only at what
# stands out from it. This is MIS compensation (Karlík et al. 2019).
_EVEN_SHARE = 0.75


@dataclass(frozen=True, eq=False)
class WorldSurvey:
    """The world's brightness in each cell of a grid of directions, and each cell's size."""

    radiance: np.ndarray  # Over a square octahedral map.
    solid_angles: np.ndarray

    def mean(self, radiance: np.ndarray) -> float:
        return float(np.vdot(radiance, self.solid_angles) / self.solid_angles.sum())

    def highlights(self) -> np.ndarray:
        """The radiance that is left once most of the mean is taken away."""
        if np.ptp(self.radiance) == 0:
            return np.zeros_like(self.radiance)
        return np.maximum(self.radiance - _EVEN_SHARE * self.mean(self.radiance), 0)

    def sampling_map(self, radiance: np.ndarray) -> WorldMap:
        size = len(radiance)
        # The floor keeps empty rows valid, and they are then never chosen.
        weights = radiance * self.solid_angles + 1e-30
        columns, rows = np.zeros((size, size + 1)), np.zeros(size + 1)
        np.cumsum(weights, axis=1, dtype=float, out=columns[:, 1:])
        np.cumsum(columns[:, -1], out=rows[1:])
        return WorldMap(
            size=size,
            row_cdf=(rows / rows[-1]).astype(np.float32),
            column_cdfs=(columns / columns[:, -1:]).astype(np.float32),
        )


def survey(scene: Scene, material: np.ndarray, pool: ThreadPool) -> WorldSurvey:
    """`scene` needs its shading, camera and world material; `material` is that one's record."""
    image_width = int(material["largest_image_width"])
    size = (
        int(np.clip(image_width // 2, 256, 1024)) if not material["has_constant_emission"] else 16
    )
    cells = np.empty((size, size, 2), np.float32)
    pool.over_range(lambda start, end: survey_world(scene, size, cells, start, end), size, 32)
    radiance = np.nan_to_num(cells[..., 0], nan=0.0, posinf=0.0)
    # A cell is judged by its middle alone, so each takes on some of its brightest neighbour.
    padded = np.pad(radiance, 1, mode="edge")
    padded = np.maximum(np.maximum(padded[:-2], padded[1:-1]), padded[2:])
    nearby = np.maximum(np.maximum(padded[:, :-2], padded[:, 1:-1]), padded[:, 2:])
    return WorldSurvey(radiance + 0.25 * (nearby - radiance), cells[..., 1].copy())
