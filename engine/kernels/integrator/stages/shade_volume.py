"""A camera path crosses volumes: it collects what they emit and scatter, and may scatter itself."""

from ....compiler import Float4, Vec3, inline, local, noinline, sqrt, with_lane
from ...bsdf import BsdfSample
from ...film.passes import FilmPass
from ...geometry.surface import describe_volume_point
from ...geometry.tables import object_of
from ...kinds import RayKind
from ...lights.along_rays import choose_nearby_light
from ...sampling.distributions import sample_cone
from ...sampling.sobol import mix_seed
from ...scene import Scene
from ...spectrum import BLACK, Spectrum
from ...vector_math import PI, ZERO, dot, max_component
from ...volumes.phase import Phase, evaluate_phase, haversine_between, sample_phase
from ..estimators.beam_gathering import gather_beams
from ..estimators.volume_light import (
    sample_light_along_ray,
    sample_light_at_scattering,
)
from ..media.medium import Medium, describe_medium, draw, position_at
from ..media.tracking import collision_rate, emitted_light, find_scattering, transmittance_between
from ..params import IntegratorParams
from ..path import Purpose, bounce, randoms_for, scale_throughput
from ..photon_mis import weigh_volume_scattering
from ..queues import Stage, copy_path, enqueue
from ..recording.light import add_hit
from ..recording.surfaces import record_cover, record_volume_scattering
from ..scattering import survives_roulette
from ..state import Path
from ..vertex import visibility_for
from ..workspace import Workspace

_EMISSION_SAMPLES_IN_VIEW = 4
_TOWARDS_LIGHT = 0.25


@inline
def _sample_direction(
    scene: Scene, path: Path, medium: Medium, phase: Phase, position: Vec3, randoms: Float4
) -> tuple[Vec3, Spectrum, float]:
    """A direction, its weight, and the phase function's own density.

    Fog glows around a lamp as one over the distance by which a ray misses it. So some directions
    crowd towards a lamp, which cancels that (after Georgiev et al. 2013).
    """
    to_light = ZERO
    if scene.lights.can_be_sampled:
        to_light = choose_nearby_light(scene.lights.tree, position, draw(medium))
    share = _TOWARDS_LIGHT if dot(to_light, to_light) > 0 else 0.0
    if randoms.z < share:
        direction = sample_cone(to_light, 2.0, randoms.x**4, randoms.y)
    else:
        randoms = with_lane(randoms, 2, (randoms.z - share) / (1 - share))
        direction = sample_phase(phase, path.ray.direction, Vec3(randoms), medium.seed + 1)
    value, pdf = evaluate_phase(phase, path.ray.direction, direction)
    root = sqrt(sqrt(max(haversine_between(direction, to_light), 1e-12)))
    density = (1 - share) * pdf + share / (16 * PI * root**3)
    return direction, value * (1 / density), pdf


@noinline
def _scatter(
    scene: Scene,
    params: IntegratorParams,
    work: Workspace,
    path: Path,
    medium: Medium,
    distance: float,
    weight: Spectrum,
) -> Stage:
    """From a point that `find_scattering` has just found."""
    phase = medium.even.phase
    if medium.varying_count > 0:
        phase = medium.here.phase
        sample_light_at_scattering(scene, params, work, path, medium, distance, weight)
    record_volume_scattering(params, path, weight * phase.scattering)
    randoms = randoms_for(path, Purpose.PHASE, 1, 0)
    point, position = work.surface.point, position_at(medium, distance)
    direction, value, pdf = _sample_direction(scene, path, medium, phase, position, randoms)
    if not pdf > 0:
        return Stage.FINISHED
    kind, weight = RayKind.VOLUME_SCATTER, weight * value
    sample = BsdfSample(direction, weight, BLACK, pdf, kind, False, False, False, True, 1.0)
    describe_volume_point(point, -1, scene.lights.world_material, position, ZERO)
    density = collision_rate(scene, medium, distance) * pdf
    weigh_volume_scattering(params, path, position, weight, density)
    path.camera.is_specular = False
    path.last_vertex.normal, path.last_vertex.lit_by = ZERO, medium.lit_by
    path.ray.visibility = visibility_for(path, kind)
    if not survives_roulette(path, sample, randoms.w):
        return Stage.FINISHED
    bounce(path, point, sample)
    path.history.is_reflection = False
    return Stage.INTERSECT


@inline
def _branch_off(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, medium: Medium, u: float
) -> None:
    """Sends a copy of the path to scatter, or not, so that the path itself can go on."""
    end = path.hit.distance
    distance, weight = find_scattering(scene, work.other, medium, end, path.throughput, u)
    if distance < end:
        path.camera.branches_left -= 1
        branch = copy_path(work.queues, path)
        branch.seed = mix_seed(path.seed, -1 - path.vertex_number)
        stage = _scatter(scene, params, work, branch, medium, distance, weight)
        enqueue(work.queues, branch, stage)


@inline
def _light_group(scene: Scene, path: Path) -> int:
    """Where glowing volumes overlap, the one that the path entered last stands for all."""
    volumes, materials = path.media.volumes, scene.shading.materials
    for index in range(volumes.count - 1, -1, -1):
        instance, inside = volumes.instances[index], materials[volumes.materials[index]].volume
        if instance >= 0 and inside >= 0 and materials[inside].may_emit:
            return object_of(scene.geometry, instance).light_group
    return scene.lights.lights[scene.lights.world_light].light_group


@inline
def _collect_emission(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, medium: Medium, u: float
) -> None:
    camera = path.camera
    count = _EMISSION_SAMPLES_IN_VIEW if camera.is_specular else 1
    light = emitted_light(scene, work.other, medium, path.hit.distance, u, count)
    group = _light_group(scene, path)
    add_hit(params, path, light * path.throughput * path.tint, BLACK, FilmPass.EMISSION, group)


@noinline
def shade_volume(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> Stage:
    """Lamps along the ray, and the world, have been collected already."""
    medium, end, has_hit = local(Medium), path.hit.distance, path.hit.instance >= 0
    seed = mix_seed(path.seed + path.vertex_number, path.sample)
    describe_medium(scene, path.media.volumes, path.ray, path.history, seed, medium)
    scatters, randoms = medium.scatters and path.history.depth < params.max_depth, Float4(0.0)
    if scatters or medium.emits:
        randoms = randoms_for(path, Purpose.TRACKING, 1, 0)
    if medium.emits:
        _collect_emission(scene, params, work, path, medium, randoms.y)
    if scatters:
        sample_light_along_ray(scene, params, work, path, medium)
        gather_beams(scene, params, work, path, medium)

    # What the camera sees through fog would be noisy if some paths never got there.
    branches = path.camera.is_specular and path.camera.branches_left > 0
    if scatters and not branches:
        distance, weight = find_scattering(
            scene, work.other, medium, end, path.throughput, randoms.x
        )
        if distance < end:
            record_cover(params, path, BLACK)
            return _scatter(scene, params, work, path, medium, distance, weight)
    else:
        if scatters:
            _branch_off(scene, params, work, path, medium, randoms.x)
        weight = transmittance_between(scene, work.other, medium, 0.0, end) if has_hit else BLACK
    if scatters:
        record_cover(params, path, weight)
    scale_throughput(path, weight)
    is_seen = has_hit and max_component(abs(path.throughput)) > 0
    return Stage.SHADE_SURFACE if is_seen else Stage.FINISHED
