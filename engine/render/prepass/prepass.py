"""What a render learns about its scene before it spends its samples, and when it learns it."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from ...device.cpu.device import CpuDevice
from ...kernels.integrator.params import IntegratorParams
from ...kernels.lights.portals import Portals
from ...kernels.scene import Scene
from ...scene.build import BuiltScene
from ..photons.maps import PhotonPasses
from ..photons.planning import plan_photons
from ..pilot import Pilot
from ..settings import RenderSettings
from .portals import plan_portals
from .splitting import NO_SPLITTING, PILOT_SAMPLES, plan_splitting

PLAIN_SAMPLES = 2  # These use no portals and no splitting, so that a first picture comes at once.
_LEAST_PIXELS = 8192  # A smaller picture is done before those two pilots would pay for themselves.
_PILOT_PATHS_PER_PIXEL, _MAX_PILOT_PATHS = 2, 1 << 17  # For splitting.
_PORTAL_PIXELS = 4096


class _Learned(NamedTuple):
    portals: Portals
    log2_splits: np.ndarray


_NOTHING_LEARNED = _Learned(Portals(), NO_SPLITTING)


class Prepass:
    def __init__(
        self,
        built: BuiltScene,
        scene: Scene,
        settings: RenderSettings,
        params: IntegratorParams,
        device: CpuDevice,
    ) -> None:
        self._built, self._scene, self._settings = built, scene, settings
        self._params, self._device = params, device
        self._photons: PhotonPasses | None = None
        self._has_planned_photons = False
        self._learned: _Learned | None = None

    def learn(self, first_sample: int) -> Iterator[None]:
        """Readies `params` for samples from this one on. It yields after each trial render."""
        if not self._has_planned_photons:
            plan = yield from plan_photons(
                self._built, self._scene, self._settings, self._params, self._device
            )
            self._photons = PhotonPasses(plan, self._device) if plan else None
            self._has_planned_photons = True
        learned = _NOTHING_LEARNED
        if first_sample >= PLAIN_SAMPLES:
            learned = self._learned = self._learned or (yield from self._run_pilots())
        self._params.portals, self._params.log2_splits = learned

    def _run_pilots(self) -> Generator[None, None, _Learned]:
        scene, device, region = self._scene, self._device, self._settings.region
        pixels = region.width * region.height
        if pixels < _LEAST_PIXELS:
            return _NOTHING_LEARNED
        params = self._params.replace()
        if self._photons:
            yield from self._photons.make(params, range(1))
        # Sampling a world that reads the path's history would change what it shows.
        reads_history = scene.lights.lights["reads_history"][scene.lights.world_light]
        if self._built.world.radiance.any() and not reads_history:
            params.portals = plan_portals(Pilot(scene, params, device, _PORTAL_PIXELS))
        pilot_pixels = min(_PILOT_PATHS_PER_PIXEL * pixels, _MAX_PILOT_PATHS) // PILOT_SAMPLES
        log2_splits = yield from plan_splitting(Pilot(scene, params, device, pilot_pixels), region)
        return _Learned(params.portals, log2_splits)

    def most_samples(self, first_sample: int, wanted: int) -> int:
        """How many samples from this one on can share a batch."""
        if first_sample < PLAIN_SAMPLES:
            wanted = min(wanted, PLAIN_SAMPLES - first_sample)
        if self._photons:
            wanted = min(wanted, self._photons.plan.batch_limit(self._device.count))
        return wanted

    def make_photons(self, samples: range) -> Iterator[None]:
        if self._photons:
            yield from self._photons.make(self._params, samples)
