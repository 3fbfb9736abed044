"""Learns where photons are worth sending, and how many, from a few small trial passes.

Each trial renders a sparse grid of pixels, and notes on every photon how much the camera made of
it. Patches whose photons mattered get more of the next trial's, and are cut finer.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from ...device.cpu.device import CpuDevice
from ...kernels.bsdf.models.specular import SHARP_ROUGHNESS, SOFT_ROUGHNESS
from ...kernels.integrator.estimators.gathering import IMPORTANCE_UNIT
from ...kernels.integrator.params import IntegratorParams
from ...kernels.integrator.photons.emission_guide import EmissionGuide, estimate_flux
from ...kernels.integrator.photons.photon_map import CHUNK_PHOTONS, measure_footprint
from ...kernels.kinds import Integrator, RayKind
from ...kernels.scene import Scene
from ...scene.build import BuiltScene
from ...scene.geometry.bounds import instances_with
from ...scene.lights.tables import with_spheres_for_discs, with_world_sampled
from ..pilot import Pilot, typical_brightness
from ..settings import RenderSettings
from .maps import PhotonPasses, PhotonPlan, stored_photons
from .patches import Patches, group_targets

Planning = Generator[None, None, PhotonPlan | None]

_TRIALS = 6
_TRIAL_PIXELS = 4096
# Photons are counted as traced. More are emitted where few of them find a light to come from.
_TRIAL_PHOTONS, _MAX_PHOTONS = 8192, 1 << 20
_MAX_EMITTED_PER_TRACED = 64
_TRIAL_BEAMS = 1024
# A beam crosses a row of pixels, so their number goes with the picture's width, and not its area.
_CAUSTIC_SHARES_IN_FOG, _BEAMS_PER_PIXEL_ACROSS = (0, 0.01, 0.1), (0.15, 0.5, 2)
# A light sends photons if it is this many times brighter than the picture. Camera paths find
# dimmer ones quietly enough.
_BRIGHT_LIGHT = 3.0
_FINE_PROBABILITY = 1 / 128  # A patch that is likelier than this is cut into quarters.
# In case the trials missed something that matters, these shares of the photons follow the first
# guess, and the power that landed anywhere.
_GUESS_SHARE, _STORED_SHARE = 0.12, 0.12
_KEPT_SHARE = 0.3  # Each trial keeps this much of what the earlier ones taught.
_POWER_SHARE, _CLASSIC_POWER_SHARE = 0.15, 0.6  # See `even_out`.
# The number of photons for each pixel that measured best, by the caustics' share of the picture.
_CAUSTIC_SHARES, _PHOTONS_PER_PIXEL = (0, 0.015, 0.1, 0.5), (0, 0.15, 0.4, 2)
_CAUSTIC_RADIUS_PX, _CLASSIC_RADIUS_PX = 1.5, 3.0  # In the first photon pass.
_DARK = 0.03  # Times a bright light's radiance: caustics fainter than this hardly show.
# Where caustics are a smaller share of the picture than this, further trials are of no use.
_FAINT_CAUSTICS = 0.002
# Light sampling finds the caustics of rough metal too, so those need this share to earn photons.
_FAINT_ROUGH_CAUSTICS = 0.025


def _casters(scene: Scene, is_shiny: np.ndarray) -> np.ndarray:
    """The instances that cast caustics, given which materials are shiny enough."""
    geometry = scene.geometry
    materials = scene.shading.materials
    is_sharp = is_shiny & ~materials["hides_from_shadows"] & ~materials["reads_history"]
    casts_shadow = geometry.objects["visibility"][geometry.instances["object"]] & RayKind.SHADOW
    return np.flatnonzero(instances_with(geometry, is_sharp) & (casts_shadow != 0))


def _whole_chunks(photons: float) -> int:
    return CHUNK_PHOTONS * max(round(photons / CHUNK_PHOTONS), 1)


def _normalised(weights: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return weights / weights.sum() if 0 < weights.sum() < np.inf else otherwise


def _importance_and_power(
    params: IntegratorParams, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each patch, the root mean square of what its photons add to pixels, and their power."""
    photon_map = params.photon_maps[0]
    photons = stored_photons(photon_map)
    patches, count = photons["patch"], len(probabilities)
    power = np.abs(photons["power"]).mean(axis=1, dtype=float)
    distances = np.linalg.norm(photons["position"] - photon_map.eye, axis=1).astype(float)
    areas = (photon_map.base_radius + photon_map.radius_slope * distances) ** 2
    squares = np.bincount(patches, (power / areas) ** 2 * photons["importance"][:, 0], count)
    # Rounded, since the last bits depend on the order in which threads added them.
    of_beams = np.asarray(params.beam_importance, np.float32).astype(float)
    squares = squares + of_beams * (np.pi**2 / IMPORTANCE_UNIT)
    return np.sqrt(squares * probabilities), np.bincount(patches, power, count)


class _Trials:
    def __init__(self, built: BuiltScene, pilot: Pilot, casters: np.ndarray, bright: float) -> None:
        """`bright` is the radiance above which photons serve a light."""
        self._pilot, self._bright, scene = pilot, max(bright, 1e-20), pilot.scene
        sky = np.where(built.world.radiance > bright, built.world.radiance, 0)
        lights = with_world_sampled(with_spheres_for_discs(built.lights), built.world, sky)
        self._sources = scene.replace(lights=lights)
        self._eye = eye = np.asarray(built.camera.to_world, float)[:3, 3]
        reach = float(np.abs(scene.upper - eye).max()) + 1e-6
        self._footprint = measure_footprint(scene.camera, eye, reach)
        boxes, self._instance_targets = group_targets(built.instance_bounds, casters)
        self._patches = Patches.around(boxes, eye)
        self._probabilities = self._guess = self._patches.first_guess(eye)
        self._traced_share = 0.5
        self.caustic_share = 0.0  # The mean, over pixels, of the part that is caustics.
        self.has_stored = False

    def even_out(self, share: float) -> None:
        """Sends a share of the photons by power alone, which bounds the power of any one."""
        for _ in range(3):
            self._subdivide(share * self._by_power() > _FINE_PROBABILITY / 4)
        self._probabilities = (1 - share) * self._probabilities + share * self._by_power()

    def _by_power(self) -> np.ndarray:
        fluxes = np.empty(len(self._patches), np.float32)
        estimate_flux(self._sources.lights.tree, self._patches.packed(), fluxes)
        return _normalised(fluxes.astype(float), self._guess)

    def _subdivide(self, is_chosen: np.ndarray) -> None:
        self._patches, parents, shares = self._patches.subdivided(is_chosen)
        self._probabilities = self._probabilities[parents] * shares
        self._guess = self._guess[parents] * shares

    def plan(self, traced: float, radius_px: float, alpha: float, beams: float = 0) -> PhotonPlan:
        """`beams` is how many of the `traced` photons should leave beams."""
        cdf = np.concatenate([[0], np.cumsum(self._probabilities)])
        guide = EmissionGuide(
            patches=self._patches.packed(),
            cdf=(cdf / cdf[-1]).astype(np.float32),
            quadtrees=self._patches.quadtrees,
            to_targets=self._patches.to_targets,
            instance_targets=self._instance_targets,
            light_tree=self._sources.lights.tree,
            photons_per_pass=_whole_chunks(traced / self._traced_share),
            traced=np.zeros(1, np.int64),
        )
        at_eye, slope = (radius_px * width for width in self._footprint)
        radii = max(at_eye, 1e-12), slope, alpha
        plan = PhotonPlan(self._sources, guide, self._bright, self._eye, *radii, self._traced_share)
        if not self._sources.shading.materials["may_scatter"].any():
            return plan
        share = beams / (guide.photons_per_pass * self._traced_share)
        return replace(plan, beam_photons=int(np.clip(share * CHUNK_PHOTONS, 1, CHUNK_PHOTONS)))

    def run(self) -> Iterator[None]:
        pilot = self._pilot
        for trial in range(_TRIALS if self._sources.lights.can_be_sampled else 0):
            plan = self.plan(_TRIAL_PHOTONS, pilot.spacing, alpha=1, beams=_TRIAL_BEAMS)
            yield from PhotonPasses(plan, pilot.device).make(pilot.params, range(trial, trial + 1))
            pilot.params.beam_importance = np.zeros(len(self._probabilities))
            whole, caustic = pilot.render(trial), pilot.caustics()
            importance, power = _importance_and_power(pilot.params, self._probabilities)
            self.has_stored |= bool(
                power.any() or np.any(pilot.params.photon_maps[0].beams.chunk_counts)
            )
            traced_share = int(plan.guide.traced[0]) / plan.guide.photons_per_pass
            self._traced_share = max(traced_share, 1 / _MAX_EMITTED_PER_TRACED)
            dark = _DARK * self._bright
            self.caustic_share = float(np.mean(caustic / (np.maximum(whole, caustic) + dark)))
            # Where few photons find a light, a narrow beam may still be waiting to be found.
            has_looked = self.has_stored or traced_share > 0.1
            if trial > 0 and has_looked and self.caustic_share < _FAINT_CAUSTICS:
                return
            if trial < _TRIALS - 1:
                self._learn(importance, power, is_settling=trial >= _TRIALS - 2)

    def _learn(self, importance: np.ndarray, power: np.ndarray, is_settling: bool) -> None:
        stored = _normalised(power, self._guess)
        learned = (1 - _GUESS_SHARE - _STORED_SHARE) * _normalised(importance, stored)
        learned += _GUESS_SHARE * self._guess + _STORED_SHARE * stored
        self._probabilities = (1 - _KEPT_SHARE) * learned + _KEPT_SHARE * self._probabilities
        for _ in range(0 if is_settling else 2):
            self._subdivide(self._probabilities > _FINE_PROBABILITY)


def _plan_classic(built: BuiltScene, pilot: Pilot, settings: RenderSettings) -> Planning:
    """For the PHOTON integrator, whose photons carry all indirect light (Jensen 1996)."""
    trials = _Trials(built, pilot, np.arange(len(pilot.scene.geometry.instances)), bright=0)
    yield from trials.run()
    trials.even_out(_CLASSIC_POWER_SHARE)
    automatic = max(settings.region.width * settings.region.height, 4 * _TRIAL_PHOTONS)
    traced = min(settings.photons_per_pass or automatic, _MAX_PHOTONS)
    plan = trials.plan(traced, _CLASSIC_RADIUS_PX, settings.radius_alpha)
    if settings.first_radius > 0:
        return replace(plan, first_radius=settings.first_radius, first_slope=0.0)
    return plan


def _plan_caustics(
    built: BuiltScene, pilot: Pilot, settings: RenderSettings, casters: np.ndarray
) -> Planning:
    trials = _Trials(built, pilot, casters, _BRIGHT_LIGHT * typical_brightness(pilot.render(0)))
    yield from trials.run()
    is_polished = pilot.scene.shading.materials["lowest_roughness"] < SHARP_ROUGHNESS
    is_all_rough = not len(_casters(pilot.scene, is_polished))
    if not trials.has_stored or (is_all_rough and trials.caustic_share < _FAINT_ROUGH_CAUSTICS):
        return None
    trials.even_out(_POWER_SHARE)
    per_pixel = float(np.interp(trials.caustic_share, _CAUSTIC_SHARES, _PHOTONS_PER_PIXEL))
    across = np.interp(trials.caustic_share, _CAUSTIC_SHARES_IN_FOG, _BEAMS_PER_PIXEL_ACROSS)
    pixels = settings.region.width * settings.region.height
    traced, beams = min(per_pixel * pixels, _MAX_PHOTONS), float(across * np.sqrt(pixels))
    return trials.plan(traced, _CAUSTIC_RADIUS_PX, alpha=2 / 3, beams=beams)


def plan_photons(
    built: BuiltScene,
    scene: Scene,
    settings: RenderSettings,
    params: IntegratorParams,
    device: CpuDevice,
) -> Planning:
    """None where photons would add nothing. It yields after each trial."""
    if settings.integrator == Integrator.PATH or settings.max_depth < 2:
        return None
    is_classic = params.integrator == Integrator.PHOTON
    materials = scene.shading.materials
    is_shiny = (materials["lowest_roughness"] < SOFT_ROUGHNESS) | materials["is_shiny_metal"]
    casters = _casters(scene, is_shiny)
    if not len(scene.geometry.instances if is_classic else casters):
        return None
    pilot = Pilot(scene, params.replace(notes_importance=True), device, _TRIAL_PIXELS)
    if is_classic:
        return (yield from _plan_classic(built, pilot, settings))
    return (yield from _plan_caustics(built, pilot, settings, casters))
