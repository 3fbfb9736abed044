"""Makes the photon maps for a batch of samples, in memory that every batch reuses."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...compiler import aligned_zeros
from ...device.cpu.device import CpuDevice
from ...kernels.integrator.params import IntegratorParams
from ...kernels.integrator.photons.beams import MAX_LEVELS, Beam, BeamNode, BeamTree
from ...kernels.integrator.photons.emission_guide import EmissionGuide
from ...kernels.integrator.photons.photon_map import (
    CHUNK_PHOTONS,
    MAX_CELLS_PER_PHOTON,
    Photon,
    PhotonMap,
)
from ...kernels.scene import Scene

_MAX_RADIUS_SLOPE = 0.3
_PIECE_PHOTONS = 65536  # Traced by each thread between two chances to stop.
_FIRST_BEAMS = 16  # Room for each photon that leaves beams, until more proves needed.
_BATCH_PHOTONS = 131072  # More than this in a batch's maps would not stay in the cache.


@dataclass(frozen=True, eq=False)
class PhotonPlan:
    """How every photon pass emits and gathers. It depends on the scene and the seed alone."""

    scene: Scene  # With the lights as photons choose among them.
    guide: EmissionGuide
    radiance: float  # See `IntegratorParams.photon_radiance`.
    eye: np.ndarray
    first_radius: float  # The first pass's radius at the eye.
    first_slope: float  # What that gains for each unit of distance.
    alpha: float
    traced_share: float = 1.0  # Of the photons emitted, those that find a light to come from.
    beam_photons: int = 0  # See `IntegratorParams`.

    def radius_scale(self, index: int) -> float:
        """The closed form of r²(i + 1) = r²(i) (i + α) / (i + 1) (Knaus and Zwicker 2011).

        `index` counts photon passes from 0.
        """
        squared = math.lgamma(index + 1 + self.alpha) - math.lgamma(index + 2)
        return math.exp((squared - math.lgamma(1 + self.alpha)) / 2)

    def batch_limit(self, threads: int) -> int:
        """How many maps to make at once. Each thread builds the grid of one at a time."""
        traced = max(self.guide.photons_per_pass * self.traced_share, 1)
        if traced >= _BATCH_PHOTONS:
            return 1
        return threads * max(int(_BATCH_PHOTONS / traced / threads), 1)


class PhotonPasses:
    def __init__(self, plan: PhotonPlan, device: CpuDevice) -> None:
        self.plan, self._device = plan, device
        self._chunks = plan.guide.photons_per_pass // CHUNK_PHOTONS
        self._chunk_capacity = int(CHUNK_PHOTONS * plan.traced_share * 1.25) + 16
        self._chunk_beams = int(_FIRST_BEAMS * plan.beam_photons * plan.traced_share)
        self._maps: list[PhotonMap] = []

    def _new_beam_tree(self) -> BeamTree:
        capacity = self._chunks * self._chunk_beams
        return BeamTree(
            beams=Beam.zeros(capacity),
            chunk_counts=np.zeros(self._chunks, np.int32),
            nodes=BeamNode.zeros(capacity // 3 + MAX_LEVELS),
            keys=np.zeros(capacity, np.float32),
        )

    def _new_map(self) -> PhotonMap:
        capacity = self._chunks * self._chunk_capacity
        # The buckets do not grow with the capacity, or the order of sums would depend on it.
        traced = int(self.plan.guide.photons_per_pass * self.plan.traced_share)
        return PhotonMap(
            photons=Photon.zeros(capacity),
            chunk_counts=np.zeros(self._chunks, np.int32),
            bucket_starts=np.zeros((2 << max(traced, 256).bit_length()) + 1, np.int32),
            entries=aligned_zeros(4 * MAX_CELLS_PER_PHOTON * capacity, np.float32),
            beams=self._new_beam_tree(),
            eye=self.plan.eye,
        )

    def make(self, params: IntegratorParams, passes: range) -> Iterator[None]:
        """Gives `params` the maps of a range of passes. It yields now and then."""
        plan = self.plan
        self._maps += [self._new_map() for _ in range(len(passes) - len(self._maps))]
        maps = self._maps[: len(passes)]
        for index, photon_map in zip(passes, maps, strict=True):
            scale = plan.radius_scale(index)
            photon_map.index, photon_map.base_radius = index, plan.first_radius * scale
            photon_map.radius_slope = min(plan.first_slope * scale, _MAX_RADIUS_SLOPE)
        params.photon_maps, params.emission_guide = maps, plan.guide
        params.photon_radiance, params.beam_photons = plan.radiance, plan.beam_photons

        each, piece = plan.guide.photons_per_pass, self._device.count * _PIECE_PHOTONS
        photons = range(passes.start * each, passes.stop * each)
        for start in range(0, len(photons), piece):
            self._device.trace_photons(plan.scene, params, photons[start : start + piece])
            yield
        fullest = max(int(np.max(photon_map.chunk_counts)) for photon_map in maps)
        most_beams = max(int(np.max(photon_map.beams.chunk_counts)) for photon_map in maps)
        if fullest > self._chunk_capacity or most_beams > self._chunk_beams:
            # Some did not fit, so all are traced again.
            self._chunk_capacity = max(self._chunk_capacity, fullest + fullest // 4)
            self._chunk_beams, self._maps = max(self._chunk_beams, most_beams * 3 // 2), []
            yield from self.make(params, passes)
        else:
            self._device.build_photon_grids(plan.scene, params)


def stored_photons(photon_map: PhotonMap) -> np.ndarray:
    chunks = np.reshape(photon_map.photons, (len(photon_map.chunk_counts), -1))
    return chunks[np.arange(chunks.shape[1]) < np.asarray(photon_map.chunk_counts)[:, None]]
