"""Learns where photons are worth sending, and how many, from a few small trial passes.

Each trial renders a sparse grid of pixels, and notes on every photon how much the camera made of
it. Patches whose photons mattered get more of the next trial's, and are cut finer.
"""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from ..kernels.bsdf.specular import SOFT_ROUGHNESS
from ..kernels.film import Layer
from ..kernels.kinds import Integrator, RayKind
from ..kernels.scene import Scene
from ..kernels.transport.photon_map import INTEREST_UNIT, PhotonMap, measure_footprint
from ..kernels.transport.photon_paths import CHUNK_PHOTONS, Aim
from ..kernels.transport.tracer import Tracer
from ..scene.build import BuiltScene
from ..scene.lights import with_world_sampled
from ..scene.patches import Patches, group_targets
from ..scene.targets import instances_with
from .crew import Crew
from .photons import PhotonPasses, PhotonPlan, stored_photons
from .pilot import Pilot, typical_brightness
from .settings import RenderSettings

_TRIALS = 6
_TRIAL_PIXELS = 4096
_TRIAL_PHOTONS = 8192  # Traced. More are emitted where few find a light.
_MAX_EMITTED_PER_TRACED = 64
_MAX_PHOTONS = 1 << 20  # Traced in a pass.
_BRIGHT_LIGHT = 3.0  # Times the picture's brightness: paths find dimmer lights quietly enough.
_FINE_PROBABILITY = 1 / 128  # A patch likelier than this is cut up.
_GUESS_SHARE, _STORED_SHARE = (
    0.04,
    0.08,
)  # Sent regardless of interest, in case a trial missed some.
_PHOTONS_PER_CAUSTIC_PIXEL = 4.0
_FIRST_RADIUS_PX = {Integrator.AUTO: 1.5, Integrator.PHOTON: 3.0}
_NEGLIGIBLE_CAUSTICS = 0.002  # A share of the picture under which one more trial is no use.


def _casters(scene: Scene, integrator: Integrator) -> np.ndarray:
    """The instances that a photon can first scatter from."""
    geometry, materials = scene.geometry, scene.shading.materials
    if integrator == Integrator.PHOTON:
        return np.arange(len(geometry.instances))
    is_sharp = (materials["lowest_roughness"] < SOFT_ROUGHNESS) & ~materials["hides_from_shadows"]
    casts_shadow = geometry.objects["visibility"][geometry.instances["object"]] & RayKind.SHADOW
    return np.flatnonzero(instances_with(geometry, is_sharp) & (casts_shadow != 0))


def _whole_chunks(photons: float) -> int:
    return CHUNK_PHOTONS * max(round(photons / CHUNK_PHOTONS), 1)


def _normalised(weights: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return weights / weights.sum() if 0 < weights.sum() < np.inf else otherwise


def _worth(photon_map: PhotonMap, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each patch, the root mean square of what its photons add to pixels, and their power."""
    photons = stored_photons(photon_map)
    patches, count = photons["patch"], len(probabilities)
    power = np.abs(photons["power"]).mean(axis=1, dtype=float)
    distances = np.linalg.norm(photons["position"] - photon_map.eye, axis=1).astype(float)
    areas = (photon_map.base_radius + photon_map.radius_slope * distances) ** 2
    squares = (power / areas) ** 2 * photons["interest"][:, 0] * INTEREST_UNIT
    return np.sqrt(np.bincount(patches, squares, count) * probabilities), np.bincount(
        patches, power, count
    )


def plan_photons(
    built: BuiltScene, scene: Scene, settings: RenderSettings, tracer: Tracer, crew: Crew
) -> Generator[None, None, PhotonPlan | None]:
    """None where photons would add nothing. It yields after each trial."""
    casters = _casters(scene, settings.integrator)
    if settings.integrator == Integrator.PATH or settings.max_depth < 2 or not len(casters):
        return None
    pilot = Pilot(scene, tracer.replace(notes_interest=True), crew, _TRIAL_PIXELS)
    bright = 0.0
    if settings.integrator == Integrator.AUTO:
        bright = _BRIGHT_LIGHT * typical_brightness(pilot.render(0))
    sky = np.where(built.world.radiance > bright, built.world.radiance, 0)
    sources = scene.replace(lights=with_world_sampled(built.lights, built.world, sky))
    if not sources.lights.can_be_sampled:
        return None

    eye = np.asarray(built.camera.to_world, float)[:3, 3]
    boxes, instance_targets = group_targets(built.instance_bounds, casters)
    patches = Patches.around(boxes, eye)
    probabilities = guess = patches.first_guess(eye)
    radius_px = _FIRST_RADIUS_PX[settings.integrator]
    at_eye, slope = measure_footprint(
        scene.camera, eye, float(np.abs(scene.upper - eye).max()) + 1e-6
    )

    def plan(traced: float, traced_share: float, radius_px: float) -> PhotonPlan:
        cdf = np.concatenate([[0], np.cumsum(probabilities)])
        aim = Aim(
            patches=patches.packed(),
            cdf=(cdf / cdf[-1]).astype(np.float32),
            instance_targets=instance_targets,
            photons_per_pass=_whole_chunks(traced / traced_share),
            traced=np.zeros(1, np.int64),
        )
        radius = max(at_eye * radius_px, 1e-12), slope * radius_px
        return PhotonPlan(sources, aim, max(bright, 1e-20), eye, *radius, 2 / 3, traced_share)

    traced_share, caustic_share, stored_count = 0.5, 0.0, 0
    for trial in range(_TRIALS):
        passes = PhotonPasses(
            replace(plan(_TRIAL_PHOTONS, traced_share, pilot.spacing), alpha=1), crew
        )
        yield from passes.make(pilot.tracer, trial, 1)
        whole, caustic = pilot.render(trial), pilot.brightness(Layer.CAUSTICS)
        interest, power = _worth(pilot.tracer.photon_maps[0], probabilities)
        aim, stored_count = passes.plan.aim, stored_count + np.count_nonzero(power)
        traced_share = max(aim.traced[0] / aim.photons_per_pass, 1 / _MAX_EMITTED_PER_TRACED)
        caustic_share = float(
            np.mean(caustic / (np.maximum(whole, caustic) + 0.03 * bright + 1e-30))
        )
        if trial == _TRIALS - 1 or (
            trial > 0 and caustic_share < _NEGLIGIBLE_CAUSTICS and stored_count
        ):
            break
        stored = _normalised(power, guess)
        learned = (1 - _GUESS_SHARE - _STORED_SHARE) * _normalised(interest, stored)
        learned += _GUESS_SHARE * guess + _STORED_SHARE * stored
        probabilities = learned if trial < 2 else (learned + probabilities) / 2
        for _ in range(2 if trial < _TRIALS - 2 else 0):
            patches, parents, shares = patches.split(probabilities > _FINE_PROBABILITY)
            probabilities, guess = probabilities[parents] * shares, guess[parents] * shares
    if not stored_count and settings.integrator == Integrator.AUTO:
        return None

    pixels = settings.region.width * settings.region.height
    if settings.integrator == Integrator.AUTO:
        traced = pixels * min(_PHOTONS_PER_CAUSTIC_PIXEL * caustic_share, 2)
        return plan(min(traced, _MAX_PHOTONS), traced_share, radius_px)
    traced = settings.photons_per_pass or min(max(pixels, 4 * _TRIAL_PHOTONS), _MAX_PHOTONS)
    classic = replace(plan(traced, traced_share, radius_px), alpha=settings.radius_alpha)
    if settings.first_radius > 0:
        return replace(classic, first_radius=settings.first_radius, first_slope=0.0)
    return classic
