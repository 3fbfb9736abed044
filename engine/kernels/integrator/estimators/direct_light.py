"""Next-event estimation: the light that a camera path collects by sampling emitters."""

from ....compiler import Float4, inline, kernel, noinline, with_lane
from ...bsdf import BsdfValue, evaluate_bsdf
from ...emitters.sampling import LIGHT_SAMPLE, sample_light, world_pdf, world_radiance
from ...geometry.surface import short_of_emitter
from ...geometry.tables import ShadingPoint, is_on_curve, object_of
from ...geometry.terminator import shadow_ray_lift
from ...kinds import RayKind
from ...lights.portals import portal_pdf, sample_portals
from ...lights.tables import Light, LightKind, LightSample, is_linked
from ...sampling.distributions import power_heuristic
from ...scene import Scene
from ...spectrum import BLACK
from ...vector_math import FAR, ZERO, dot, hypot, length, max_component
from ..blockers import leave_unlinked_volumes
from ..media.volume_stack import copy_volumes, cross_boundary
from ..params import IntegratorParams
from ..path import Purpose, history_to_light, leave_from, randoms_for, rival_of_lights
from ..photon_mis import weigh_light_sample
from ..queues import new_shadow
from ..recording.light import new_route, route_from_volume, route_scattered
from ..state import Path, ShadowKind, ShadowPath
from ..vertex import lit_side, visibility_for
from ..workspace import Workspace
from .hair_shadows import MAX_CURVE_SHADOWS, shadow_rays_wanted


@inline
def _aim_shadow(
    scene: Scene, path: Path, point: ShadingPoint, sample: LightSample, shadow: ShadowPath
) -> None:
    ray = shadow.ray
    lift = shadow_ray_lift(scene.geometry, point, sample.direction) if point.instance >= 0 else ZERO
    side = lift if dot(lift, lift) > 0 else sample.direction
    leave_from(ray, point, side)
    ray.origin += lift
    ray.direction, ray.time, distance = sample.direction, path.ray.time, sample.distance
    if distance < FAR:
        # Aimed again from where it starts, or at a shallow angle it could strike the emitter.
        reach = point.position - ray.origin + sample.direction * distance
        distance = length(reach)
        ray.direction = reach * (1 / distance)
    ray.max_distance = short_of_emitter(ray.origin, distance)

    history_to_light(path, RayKind.SHADOW, shadow.history)
    shadow.history.length = 0.0
    copy_volumes(shadow.volumes, path.media.volumes)
    if dot(side, point.geometric_normal) < 0:
        cross_boundary(scene, shadow.volumes, point)


@kernel
def connect(
    scene: Scene,
    params: IntegratorParams,
    work: Workspace,
    path: Path,
    light: Light,
    sample: LightSample,
    reflected: BsdfValue,
    rival_pdf: float,
) -> None:
    """Queues a shadow ray from `work.surface`, which may be a point in a volume.

    `rival_pdf` is for the world, which is sampled both by its map and through portals. It is the
    density of this direction under whichever of the two did not give the sample.
    """
    point, camera = work.surface.point, path.camera
    pdf = sample.pdf * params.light_samples
    weight = 1 / pdf
    if light.casts_shadow and not sample.is_delta:
        # Under the power heuristic, two rivals count as one whose density is their hypotenuse.
        bsdf_pdf = rival_of_lights(point, reflected.pdf)
        weight *= power_heuristic(pdf, hypot(bsdf_pdf, rival_pdf * params.light_samples))
    radiance = sample.radiance * path.tint * weight
    value, caustic = weigh_light_sample(scene, params, path, point, light, sample, reflected)
    value *= radiance
    if not max_component(abs(value)) > 0:
        return
    shadow = new_shadow(work.queues, ShadowKind.LIGHT, camera.pixel, camera.film_pass)
    shadow.value, shadow.caustic = value, caustic * radiance
    if params.film.routes_light:
        route = new_route(work.queues, shadow, light.light_group)
        if point.instance < 0:
            route_from_volume(path, route, True)
        else:
            total = BLACK if is_on_curve(point) else reflected.value  # A curve's has been weighed.
            route_scattered(work, path, route, sample.direction, light.visibility, total, True)
    _aim_shadow(scene, path, point, sample, shadow)
    shadow.ray.visibility = visibility_for(path, RayKind.SHADOW) if light.casts_shadow else 0
    if light.shadow_set > 0:
        shadow.shadow_set = light.shadow_set
        leave_unlinked_volumes(scene, shadow.volumes, light.shadow_set)


@inline
def ready_light_point(path: Path, point: ShadingPoint) -> None:
    """Sets what an emitter's material may read of the ray that samples it."""
    history_to_light(path, LIGHT_SAMPLE, point.history)
    point.footprint, point.time = 0.0, 0.5


@inline
def _sample_any_light(
    scene: Scene,
    params: IntegratorParams,
    work: Workspace,
    path: Path,
    randoms: Float4,
    share: float,
) -> None:
    point, normal = work.surface.point, lit_side(work)
    ready_light_point(path, work.other.point)
    number, sample = sample_light(scene, work.other, point.position, normal, path.ray.time, randoms)
    light, rival_pdf = scene.lights.lights[number], 0.0
    lit_by = object_of(scene.geometry, point.instance).lit_by
    if sample.pdf > 0 and is_linked(light.link_set, lit_by):
        if light.kind == LightKind.WORLD:
            rival_pdf = portal_pdf(params.portals, point.position, normal, sample.direction)
        reflected = evaluate_bsdf(work.bsdf, sample.direction, light.visibility)
        reflected = BsdfValue(reflected.value * share, reflected.sharp * share, reflected.pdf)
        connect(scene, params, work, path, light, sample, reflected, rival_pdf)


@noinline
def _sample_from_curve(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, index: int, randoms: Float4
) -> None:
    """Samples one light as many times as it is worth, which may be none."""
    ready_light_point(path, work.other.point)
    count = shadow_rays_wanted(scene, params, work, path, randoms.z)
    for number in range(min(int(count + randoms.w), MAX_CURVE_SHADOWS)):
        sets = params.light_samples * MAX_CURVE_SHADOWS
        more = randoms_for(path, Purpose.LIGHTS, sets, index * MAX_CURVE_SHADOWS + number)
        _sample_any_light(scene, params, work, path, with_lane(more, 2, randoms.z), 1 / count)


@noinline
def _sample_portals(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, randoms: Float4
) -> None:
    position, normal = work.surface.point.position, lit_side(work)
    direction, pdf = sample_portals(params.portals, position, normal, randoms)
    if pdf > 0:
        ready_light_point(path, work.other.point)
        radiance = world_radiance(scene, work.other, direction)
        sample = LightSample(direction, radiance, FAR, pdf, False)
        world = scene.lights.lights[scene.lights.world_light]
        rival_pdf = world_pdf(scene, position, normal, direction)
        reflected = evaluate_bsdf(work.bsdf, direction, world.visibility)
        connect(scene, params, work, path, world, sample, reflected, rival_pdf)


@kernel
def sample_direct_light(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path
) -> None:
    """Queues shadow rays from the surface that has just been shaded."""
    count = params.light_samples
    for index in range(count):
        if scene.lights.can_be_sampled:
            randoms = randoms_for(path, Purpose.LIGHTS, count, index)
            if is_on_curve(work.surface.point):
                _sample_from_curve(scene, params, work, path, index, randoms)
            else:
                _sample_any_light(scene, params, work, path, randoms, 1.0)
        if len(params.portals.openings) > 0:
            randoms = randoms_for(path, Purpose.PORTALS, count, index)
            _sample_portals(scene, params, work, path, randoms)
