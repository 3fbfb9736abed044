"""A photon crosses volumes. They dim it, and it leaves beams in those that scatter.

It never scatters itself: camera paths find the light that fog has passed on.
"""

from ....compiler import inline, local, noinline
from ...kinds import RayKind
from ...lane_math import attenuation
from ...sampling.sobol import mix_seed
from ...scene import Scene
from ...spectrum import WHITE, Spectrum
from ...vector_math import max_component
from ..media.medium import Medium, describe_medium, position_at
from ..media.tracking import ratio_step, transmittance_between
from ..params import IntegratorParams
from ..photon_mis import photon_map_of
from ..photons.photon_map import CHUNK_PHOTONS, radius_at
from ..queues import Stage
from ..state import Path
from ..workspace import Workspace

_BEAM_RADII = 48  # A beam's length. Shorter ones are more, but easier to tell apart.
_GROWTH = 1 / 8  # Or this share of the flight so far, so that a long flight leaves few.
_FAINTEST, _FARTHEST = 1e-4, 1e9  # A flight into endless fog leaves no more beams past these.


@noinline
def _leave_beams(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, medium: Medium
) -> Spectrum:
    """Returns the transmittance of the whole flight."""
    photon_map, queues, photon = photon_map_of(params, path), work.queues, path.photon
    power = photon.power * path.throughput * path.tint * (CHUNK_PHOTONS / params.beam_photons)
    start, end, surviving = 0.0, min(path.hit.distance, _FARTHEST), WHITE
    while start < end and max_component(abs(surviving)) > _FAINTEST:
        position = position_at(medium, start)
        radius = radius_at(photon_map, position)
        longest = max(_BEAM_RADII * radius, _GROWTH * start)
        step = ratio_step(scene, work.other, medium, start, min(start + longest, end))
        optical_depth = step.extinction * (step.end - start)
        queues.beam_count += 1
        if queues.beam_count <= len(queues.beams):
            beam = queues.beams[queues.beam_count - 1]
            beam.start, beam.reach = position, path.ray.direction * (step.end - start)
            beam.power, beam.optical_depth = power * surviving, optical_depth
            radius = max(radius, radius_at(photon_map, position + beam.reach))
            beam.radius, beam.etendue = radius / (1 - photon_map.radius_slope), photon.etendue
            beam.depth, beam.patch, beam.time = path.history.depth, photon.patch, path.ray.time
            beam.light_group = scene.lights.lights[photon.light].light_group
        start, surviving = step.end, surviving * step.factor * attenuation(optical_depth)
    return surviving * float(start >= end)


@inline
def _leaves_beams(path: Path, medium: Medium) -> bool:
    """Light sampling brings what comes straight from the light."""
    is_seen = path.photon.seen_by & RayKind.VOLUME_SCATTER != 0
    return path.photon.leaves_beams and medium.scatters and path.history.depth > 0 and is_seen


@noinline
def attenuate_photon(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    medium, seed = local(Medium), mix_seed(path.seed + path.vertex_number, path.sample)
    describe_medium(scene, path.media.volumes, path.ray, path.history, seed, medium)
    if _leaves_beams(path, medium):
        path.throughput *= _leave_beams(scene, params, work, path, medium)
    elif path.hit.instance >= 0:
        path.throughput *= transmittance_between(scene, work.other, medium, 0.0, path.hit.distance)
    goes_on = path.hit.instance >= 0 and max_component(path.throughput) > 0
    return Stage.SCATTER_PHOTON if goes_on else Stage.FINISHED
