"""Next-event estimation in volumes: the light that they scatter straight from emitters.

It is sampled along the whole ray, whether or not the path goes on to scatter. A varying volume may
be dense only here and there, so it also samples where the path does scatter. The two share the
light by how densely each samples that point.
"""

from ....compiler import Float4, Vec3, inline, noinline
from ...bsdf import BsdfValue
from ...emitters.sampling import sample_chosen_light
from ...geometry.surface import describe_volume_point
from ...kinds import RayKind
from ...lights.along_rays import (
    Segment,
    choose_among_all,
    choose_light_along,
    lit_span,
    sample_span,
    span_pdf,
)
from ...lights.tables import is_linked
from ...lights.tree import choice_probability, choose_light
from ...scene import Scene
from ...spectrum import BLACK, Spectrum
from ...vector_math import ZERO, max_component
from ...volumes.phase import Phase, evaluate_phase
from ..media.medium import Medium, evaluate_at, position_at
from ..media.tracking import collision_rate, transmittance_between
from ..params import IntegratorParams
from ..path import Purpose, randoms_for
from ..state import Path
from ..workspace import Workspace
from .direct_light import connect, ready_light_point

SAMPLES_IN_VIEW = 2  # For each light sample, on a ray that the camera sees sharply.
_LONGEST_SEGMENT = 1e9
_MOST_NODES_TRIED = 32  # Of the light tree, which then holds about a hundred lights.


@inline
def _segment(path: Path, medium: Medium) -> Segment:
    length = min(path.hit.distance, _LONGEST_SEGMENT)
    return Segment(medium.ray.origin, medium.ray.direction, length, medium.even.extinction)


@inline
def _samples_along(params: IntegratorParams, path: Path, medium: Medium) -> int:
    if path.camera.is_specular:
        return SAMPLES_IN_VIEW * params.light_samples
    return 1 if medium.varying_count == 0 else 0


@noinline
def _connect(
    scene: Scene,
    params: IntegratorParams,
    work: Workspace,
    path: Path,
    phase: Phase,
    position: Vec3,
    number: int,
    weight: Spectrum,
    randoms: Float4,
) -> None:
    """`weight` is all that the light is to be multiplied by, the odds of its choice included."""
    light, point = scene.lights.lights[number], work.surface.point
    ready_light_point(path, work.other.point)
    # A path that hits the light is weighed against this choice, however the light was chosen.
    choice = choice_probability(scene.lights.tree, light, position, ZERO)
    sample = sample_chosen_light(
        scene, work.other, light, choice, position, ZERO, path.ray.time, randoms.y, randoms.z
    )
    if sample.pdf > 0:
        value, pdf = evaluate_phase(phase, path.ray.direction, sample.direction)
        scattered = BsdfValue(value * weight * (choice * params.light_samples), BLACK, pdf)
        describe_volume_point(point, -1, scene.lights.world_material, position, ZERO)
        connect(scene, params, work, path, light, sample, scattered, 0.0)


@inline
def _lights_medium(scene: Scene, medium: Medium, number: int) -> bool:
    light = scene.lights.lights[number]
    return light.visibility & RayKind.VOLUME_SCATTER != 0 and is_linked(
        light.link_set, medium.lit_by
    )


@noinline
def sample_light_along_ray(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, medium: Medium
) -> None:
    tree, segment = scene.lights.tree, _segment(path, medium)
    count = _samples_along(params, path, medium)
    for index in range(count if scene.lights.can_be_sampled else 0):
        randoms = randoms_for(path, Purpose.LIGHTS_ALONG_RAY, count, index)
        if path.camera.is_specular and 1 < len(tree) <= _MOST_NODES_TRIED:
            number, probability = choose_among_all(tree, segment, randoms.w)
        else:
            number, probability = choose_light_along(tree, segment, randoms.w)
        if not (probability > 0 and _lights_medium(scene, medium, number)):
            continue
        span = lit_span(tree, scene.lights.lights[number], segment)
        distance = sample_span(segment, span, randoms.x)
        density = count * span_pdf(segment, span, distance)
        if not density > 0:
            continue
        if medium.varying_count > 0:
            density += collision_rate(scene, medium, distance)
        weight = transmittance_between(scene, work.other, medium, 0.0, distance)
        phase = evaluate_at(scene, work.other, medium, distance).phase
        if phase.count > 0 and max_component(abs(weight)) > 0:
            weight *= 1 / (density * probability)
            position = position_at(medium, distance)
            _connect(scene, params, work, path, phase, position, number, weight, randoms)


@noinline
def sample_light_at_scattering(
    scene: Scene,
    params: IntegratorParams,
    work: Workspace,
    path: Path,
    medium: Medium,
    distance: float,
    weight: Spectrum,
) -> None:
    """For a varying medium, with what `find_scattering` has just found."""
    tree, position = scene.lights.tree, position_at(medium, distance)
    randoms = randoms_for(path, Purpose.LIGHTS_AT_SCATTERING, 1, 0)
    if not scene.lights.can_be_sampled:
        return
    number, probability = choose_light(tree, position, ZERO, randoms.x)
    if not (probability > 0 and _lights_medium(scene, medium, number)):
        return
    count = _samples_along(params, path, medium)
    if count > 0:
        segment, rate = _segment(path, medium), collision_rate(scene, medium, distance)
        span = lit_span(tree, scene.lights.lights[number], segment)
        weight *= rate / (rate + count * span_pdf(segment, span, distance))
    weight *= 1 / probability
    _connect(scene, params, work, path, medium.here.phase, position, number, weight, randoms)
