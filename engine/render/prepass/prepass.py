"""What a render learns about its scene before it spends its samples, and when it learns it."""

from collections.abc import Iterator
from dataclasses import dataclass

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
from .splitting import PILOT_SAMPLES, plan_splitting

PLAIN_SAMPLES = 2  # They give a first picture without waiting for the pilots that they skip.
_LEAST_PIXELS = 8192  # A smaller picture is done before a pilot would pay for itself.
_PILOT_SHARE, _MAX_PILOT_PATHS = 2, 1 << 17  # Paths for each pixel of the picture, and in all.
_PORTAL_PIXELS = 4096


@dataclass(frozen=True, eq=False)
class _Learned:
    portals: Portals
    log2_splits: np.ndarray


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
        self._nothing = _Learned(Portals(), np.zeros(0, np.uint8))
        self._learned: _Learned | None = None

    def learn(self, first_sample: int) -> Iterator[None]:
        """Readies `params` for samples from this one on. It yields after each trial render."""
        if not self._has_planned_photons:
            plan = yield from plan_photons(
                self._built, self._scene, self._settings, self._params, self._device
            )
            self._photons = PhotonPasses(plan, self._device) if plan else None
            self._has_planned_photons = True
        uses_pilots = first_sample >= PLAIN_SAMPLES
        if uses_pilots and self._learned is None:
            yield from self._run_pilots()
        learned = self._learned if uses_pilots and self._learned else self._nothing
        self._params.portals, self._params.log2_splits = learned.portals, learned.log2_splits

    def _run_pilots(self) -> Iterator[None]:
        region, portals, log2_splits = self._settings.region, self._nothing.portals, None
        pixels = region.width * region.height
        if pixels >= _LEAST_PIXELS:
            params = self._params.replace()
            if self._photons:
                yield from self._photons.make(params, range(1))
            # Sampling a world that reads the path's history would change what it shows.
            lights = self._scene.lights
            if (
                self._built.world.radiance.any()
                and not lights.lights["reads_history"][lights.world_light]
            ):
                portals = plan_portals(Pilot(self._scene, params, self._device, _PORTAL_PIXELS))
            params.portals = portals
            pilot_pixels = min(_PILOT_SHARE * pixels, _MAX_PILOT_PATHS) // PILOT_SAMPLES
            log2_splits = yield from plan_splitting(
                Pilot(self._scene, params, self._device, pilot_pixels), region
            )
        self._learned = _Learned(
            portals, self._nothing.log2_splits if log2_splits is None else log2_splits
        )

    def most_samples(self, first_sample: int, wanted: int) -> int:
        """How many samples from this one on can share a batch."""
        if first_sample < PLAIN_SAMPLES:
            wanted = min(wanted, PLAIN_SAMPLES - first_sample)
        return (
            min(wanted, self._photons.plan.batch_limit(self._device.count))
            if self._photons
            else wanted
        )

    def make_photons(self, samples: range) -> Iterator[None]:
        if self._photons:
            yield from self._photons.make(self._params, samples)
