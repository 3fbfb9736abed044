"""Emits a photon towards something that can make a caustic.

A photon is aimed by the point where it would leave a target's bounding box. Light sampling from
that point then says where it came from, so every kind of emitter sends photons by the same code.
"""

from ....compiler import Vec3, inline, maximum, noinline, shuffle, where, with_lane
from ...emitters.photon_sources import sample_source
from ...emitters.sampling import LIGHT_SAMPLE
from ...geometry.surface import short_of_emitter
from ...geometry.tables import clear_arrival
from ...kinds import RayKind
from ...sampling.distributions import pick_interval
from ...sampling.sobol import mix_seed, sobol
from ...sampling.wavelengths import sample_wavelength
from ...scene import Scene
from ...spectrum import WHITE
from ...vector_math import FAR, cross, dot, max_component, min_component, normalize
from ..media_search import find_media
from ..params import IntegratorParams
from ..path import INDIRECT_RAYS, start_path
from ..photon_mis import emitted_share, light_brightness
from ..queues import Stage, enqueue
from ..state import PathKind
from ..workspace import Workspace

_PHOTON_STREAM = -1  # No pixel has this number, so photons get random numbers of their own.


@inline
def _distance_out_of(scene: Scene, origin: Vec3, direction: Vec3) -> float:
    """To just outside the box around all geometry, where a distant light's photons can start."""
    margin = (scene.upper - scene.lower) * 0.01 + max_component(scene.upper - scene.lower) * 1e-3
    walls = where(direction > 0, scene.upper + margin, scene.lower - margin)
    return max(min_component(abs(walls - origin) / maximum(abs(direction), 1e-20)), 0.0)


@noinline
def start_photon(scene: Scene, params: IntegratorParams, work: Workspace, index: int) -> bool:
    """`index` counts the photons of all passes. False if this one has no light to come from."""
    guide, seed = params.emission_guide, mix_seed(params.seed, _PHOTON_STREAM)
    first, second = sobol(seed, index, 0), sobol(seed, index, 1)
    time = second.y
    patch_number, probability, u = pick_interval(guide.cdf, first.x)
    patch = guide.patches[patch_number]
    exit_point = patch.corner + patch.side_u * u + patch.side_v * first.y
    inward_area = cross(patch.side_v, patch.side_u)

    randoms = with_lane(shuffle(first, 2, 3, 0, 0), 2, second.z)
    spare_randoms = Vec3(sobol(seed, index, 2))
    clear_arrival(work.other.point, LIGHT_SAMPLE)
    light_number, sample = sample_source(
        scene, work.other, exit_point, normalize(inward_area), time, randoms, spare_randoms
    )
    light, projected_area = scene.lights.lights[light_number], dot(inward_area, sample.direction)
    if not (sample.pdf > 0 and projected_area > 0):
        return False
    brightness = light_brightness(sample.radiance, sample.is_delta)
    share = emitted_share(params, light, brightness)
    power = sample.radiance * (share * projected_area / (sample.pdf * probability))
    if not 0 < max_component(abs(power)) < FAR:
        return False

    distance = short_of_emitter(exit_point, sample.distance)
    distance = min(distance, _distance_out_of(scene, exit_point, sample.direction))
    origin = exit_point + sample.direction * distance
    path = start_path(work.queues, PathKind.PHOTON, origin, -sample.direction, distance, time)
    path.ray.visibility, path.seed, path.sample = RayKind.ALL, seed, index
    path.wavelength_nm, path.tint = sample_wavelength(scene.observer, second.x), WHITE
    photon = path.photon
    photon.power, photon.patch = power * (1 / guide.photons_per_pass), patch_number
    photon.light, photon.light_pdf = light_number, FAR if sample.is_delta else sample.pdf
    photon.light_brightness, photon.etendue = brightness, 0.0
    photon.seen_by = light.visibility & INDIRECT_RAYS | RayKind.SHADOW
    if light.may_be_in_medium:
        find_media(scene, work, path.media, origin, time, INDIRECT_RAYS)
    enqueue(work.queues, path, Stage.INTERSECT)
    return True
