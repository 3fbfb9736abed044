"""What a render learns about its scene before it spends its samples, and when it learns it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...device.cpu.device import Crew
from ...kernels.integrator.params import Tracer
from ...kernels.lights.portals import Portals
from ...kernels.scene import Scene
from ...scene.build import BuiltScene
from ..photons.maps import PhotonPasses
from ..photons.planning import plan_photons
from ..pilot import Pilot
from ..settings import RenderSettings
from .portals import plan_portals
from .splitting import PILOT_SAMPLES, plan_splitting

UNGUIDED_SAMPLES = 2  # They give a first picture without waiting for the pilots that they skip.
_LEAST_PIXELS = 8192  # A smaller picture is done before a pilot would pay for itself.
_PILOT_SHARE, _MAX_PILOT_PATHS = 2, 1 << 17  # Paths for each pixel of the picture, and in all.
_PORTAL_PIXELS = 4096


@dataclass(frozen=True, eq=False)
class _Guides:
    portals: Portals
    doublings: np.ndarray


class Guidance:
    def __init__(
        self, built: BuiltScene, scene: Scene, settings: RenderSettings, tracer: Tracer, crew: Crew
    ) -> None:
        self._built, self._scene, self._settings = built, scene, settings
        self._tracer, self._crew = tracer, crew
        self._photons: PhotonPasses | None = None
        self._has_planned_photons = False
        self._none = _Guides(Portals(), np.zeros(0, np.uint8))
        self._guides: _Guides | None = None

    def learn(self, first_sample: int) -> Iterator[None]:
        """Readies the tracer for samples from this one on. It yields after each trial render."""
        if not self._has_planned_photons:
            plan = yield from plan_photons(
                self._built, self._scene, self._settings, self._tracer, self._crew
            )
            self._photons = PhotonPasses(plan, self._crew) if plan else None
            self._has_planned_photons = True
        is_guided = first_sample >= UNGUIDED_SAMPLES
        if is_guided and self._guides is None:
            yield from self._learn_guides()
        guides = self._guides if is_guided and self._guides else self._none
        self._tracer.portals, self._tracer.doublings = guides.portals, guides.doublings

    def _learn_guides(self) -> Iterator[None]:
        region, portals, doublings = self._settings.region, self._none.portals, None
        pixels = region.width * region.height
        if pixels >= _LEAST_PIXELS:
            tracer = self._tracer.replace()
            if self._photons:
                yield from self._photons.make(tracer, 0, 1)
            # Sampling a world that reads the path's history would change what it shows.
            lights = self._scene.lights
            if (
                self._built.world.radiance.any()
                and not lights.lights["reads_history"][lights.world_light]
            ):
                portals = plan_portals(Pilot(self._scene, tracer, self._crew, _PORTAL_PIXELS))
            tracer.portals = portals
            pilot_pixels = min(_PILOT_SHARE * pixels, _MAX_PILOT_PATHS) // PILOT_SAMPLES
            doublings = yield from plan_splitting(
                Pilot(self._scene, tracer, self._crew, pilot_pixels), region
            )
        self._guides = _Guides(portals, self._none.doublings if doublings is None else doublings)

    def most_samples(self, first_sample: int, wanted: int) -> int:
        """How many samples from this one on can share a batch."""
        if first_sample < UNGUIDED_SAMPLES:
            wanted = min(wanted, UNGUIDED_SAMPLES - first_sample)
        return (
            min(wanted, self._photons.plan.batch_limit(self._crew.count))
            if self._photons
            else wanted
        )

    def make_photons(self, first_sample: int, count: int) -> Iterator[None]:
        if self._photons:
            yield from self._photons.make(self._tracer, first_sample, count)
