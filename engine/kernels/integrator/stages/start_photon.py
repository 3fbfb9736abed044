"""Emits a photon towards something that can make a caustic.

A photon is aimed by the point where it would leave a target's bounding box. Light sampling from
that point then says where it came from, so every kind of emitter sends photons by the same code.
"""

from ....compiler import Vec3, inline, local, maximum, noinline, shuffle, where, with_lane
from ...cameras.shutter import sample_photon_time
from ...emitters.photon_sources import sample_source
from ...emitters.sampling import LIGHT_SAMPLE
from ...geometry.ray import Ray
from ...geometry.surface import short_of_emitter
from ...geometry.tables import clear_arrival
from ...kinds import RayKind
from ...sampling.distributions import pick_interval
from ...sampling.sobol import mix_seed, sobol
from ...sampling.wavelengths import sample_wavelength
from ...scene import Scene
from ...spectrum import WHITE
from ...vector_math import FAR, cross, dot, max_component, min_component, normalize
from ..media.tracking import transmittance
from ..media.volume_stack import enter_world_volume
from ..media_search import find_media
from ..params import IntegratorParams
from ..path import INDIRECT_RAYS, start_path
from ..photon_mis import emitted_share, light_brightness
from ..photons.photon_map import CHUNK_PHOTONS
from ..queues import Stage, enqueue
from ..state import Path, PathKind
from ..workspace import Workspace

# No pixel has these numbers, so photons get random numbers of their own.
_PHOTON_STREAM, _BEAM_STREAM = -1, -3


@inline
def _distance_out_of(scene: Scene, origin: Vec3, direction: Vec3) -> float:
    """To just outside the box around all geometry, where a distant light's photons can start."""
    margin = (scene.upper - scene.lower) * 0.01 + max_component(scene.upper - scene.lower) * 1e-3
    walls = where(direction > 0, scene.upper + margin, scene.lower - margin)
    return max(min_component(abs(walls - origin) / maximum(abs(direction), 1e-20)), 0.0)


@inline
def _place_in_stream(params: IntegratorParams, index: int) -> tuple[bool, int]:
    """Whether a photon leaves beams, and its number among those that do or among the others.

    The few that do are a sequence of their own, so that they are spread evenly over all passes.
    """
    chunk, place, count = index // CHUNK_PHOTONS, index % CHUNK_PHOTONS, params.beam_photons
    if place < count:
        return True, chunk * count + place
    return False, index - (chunk + 1) * count


@noinline
def _dim_by_world(scene: Scene, work: Workspace, path: Path, distance: float) -> None:
    """For the stretch that a photon skips, from its light to the edge of the scene."""
    back = local(Ray)
    back.origin, back.direction = path.ray.origin, -path.ray.direction
    back.time, back.visibility = path.ray.time, RayKind.ALL
    volumes = path.media.volumes
    path.throughput = transmittance(scene, work.other, volumes, back, path.history, distance)


@noinline
def start_photon(scene: Scene, params: IntegratorParams, work: Workspace, index: int) -> bool:
    """`index` counts the photons of all passes. False if this one has no light to come from."""
    guide = params.emission_guide
    photon_pass = index // guide.photons_per_pass
    leaves_beams, index = _place_in_stream(params, index)
    seed = mix_seed(params.seed, _BEAM_STREAM if leaves_beams else _PHOTON_STREAM)
    first, second = sobol(seed, index, 0), sobol(seed, index, 1)
    time = sample_photon_time(scene.camera.shutter, second.y)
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
    # How bright such a lamp is will be known only at the caster, which takes the share then.
    share = 1.0 if light.reads_distance else emitted_share(params, light, brightness)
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
    path.photon_pass, photon.leaves_beams = photon_pass, leaves_beams
    if scene.volumes.world_material >= 0:
        enter_world_volume(scene, path.media.volumes)
        _dim_by_world(scene, work, path, sample.distance - distance)
    if light.may_be_in_medium:
        find_media(scene, work, path.media, origin, time, INDIRECT_RAYS)
    enqueue(work.queues, path, Stage.INTERSECT)
    return True
