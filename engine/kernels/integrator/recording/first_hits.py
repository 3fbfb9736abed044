"""The passes of what the camera sees before any scattering: colours, mattes, mist and the like."""

from ....compiler import Vec3, inline, noinline, sqrt
from ...bsdf.components import component_colours
from ...cameras import axial_depth
from ...film.buffer import add_to_channel, add_to_item, add_to_pass, has_pass
from ...film.mattes import add_coverage
from ...film.passes import FilmPass
from ...geometry.tables import ShadingPoint
from ...kinds import ClosureKind, Projection, RayKind
from ...sampling.distributions import sample_cosine
from ...sampling.shading import ShadingPurpose, ShadingSeed, shading_randoms
from ...scene import Scene, closures_at, closures_at_vertex
from ...spectrum import BLACK, Spectrum
from ...vector_math import around, average, clamp, length, max_component, saturate3
from ..media.volume_stack import copy_volumes
from ..params import IntegratorParams
from ..path import history_to_light, leave_from
from ..queues import new_shadow
from ..state import Path, ShadowKind
from ..workspace import Workspace


@inline
def _record_colours(
    params: IntegratorParams, work: Workspace, pixel: int, weight: Spectrum
) -> None:
    film, colours = params.film, component_colours(work.bsdf)
    add_to_pass(film, pixel, FilmPass.DIFFUSE_COLOR, colours.diffuse * weight)
    add_to_pass(film, pixel, FilmPass.GLOSSY_COLOR, colours.glossy * weight)
    if max_component(colours.transmission) > 0:
        add_to_pass(film, pixel, FilmPass.TRANSMISSION_COLOR, colours.transmission * weight)


@inline
def _record_mattes(
    scene: Scene, params: IntegratorParams, point: ShadingPoint, pixel: int, coverage: float
) -> None:
    film, names = params.film, params.passes
    owner = scene.geometry.instances[point.instance].object
    add_coverage(film, pixel, FilmPass.CRYPTO_OBJECT, names.object_names[owner], coverage)
    add_coverage(film, pixel, FilmPass.CRYPTO_ASSET, names.asset_names[owner], coverage)
    material = names.material_names[point.material]
    add_coverage(film, pixel, FilmPass.CRYPTO_MATERIAL, material, coverage)


@inline
def _mist_at(scene: Scene, params: IntegratorParams, position: Vec3) -> float:
    camera, mist = scene.camera, params.passes
    distance = length(position - camera.to_world.origin)
    if camera.projection == Projection.ORTHOGRAPHIC:
        distance = abs(axial_depth(camera, position))
    ramp = (distance - mist.mist_start) / mist.mist_depth if mist.mist_depth > 0 else 0.0
    ramp = clamp(ramp, 0.0, 1.0)
    return ramp * ramp if mist.mist_power > 1 else sqrt(ramp) if mist.mist_power < 1 else ramp


@inline
def _look_for_occluders(
    params: IntegratorParams, work: Workspace, path: Path, weight: Spectrum
) -> None:
    randoms = shading_randoms(work.bsdf.seed, ShadingPurpose.OCCLUSION_PASS, 1, 0)
    shadow = new_shadow(work.queues, ShadowKind.LIGHT, path.camera.pixel, FilmPass.OCCLUSION)
    shadow.value, shadow.caustic, ray = weight, BLACK, shadow.ray
    ray.direction = around(work.bsdf.normal, sample_cosine(Vec3(randoms)))
    leave_from(ray, work.surface.point, ray.direction)
    ray.max_distance, ray.time = params.passes.occlusion_distance, path.ray.time
    ray.visibility = RayKind.SHADOW
    history_to_light(path, RayKind.SHADOW, shadow.history)
    shadow.history.length = 0.0
    copy_volumes(shadow.volumes, path.media.volumes)


@noinline
def record_aovs(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, weight: float
) -> None:
    """Runs the AOV Output nodes of the material at `work.other`, which must have some."""
    film, pixel, point = params.film, path.camera.pixel, work.other.point
    point.material = scene.shading.materials[point.material].aovs
    if point.instance < 0:
        outputs = closures_at(scene, work.other)
    else:
        seed = ShadingSeed(path.seed, path.sample, path.vertex_number)
        outputs = closures_at_vertex(scene, work.other, seed)
    for index in range(len(outputs)):
        output = outputs[index]
        number, value = int(output.size), output.color * weight
        if output.kind == ClosureKind.VALUE_AOV and number < film.value_aovs:
            add_to_channel(film, pixel, FilmPass.VALUE_AOV, number, value[0])
        elif output.kind == ClosureKind.COLOR_AOV and number < film.color_aovs:
            add_to_item(film, pixel, FilmPass.COLOR_AOV, 4 * number, value)
            add_to_channel(film, pixel, FilmPass.COLOR_AOV, 4 * number + 3, weight)


@inline
def has_aovs(scene: Scene, params: IntegratorParams, material: int) -> bool:
    is_wanted = params.film.color_aovs + params.film.value_aovs > 0
    return is_wanted and scene.shading.materials[material].aovs >= 0


@inline
def record_first_hit(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """For the surface that has just been shaded. A transparent one counts by its opacity."""
    film, point, pixel = params.film, work.surface.point, path.camera.pixel
    weight = path.throughput * path.camera.weight
    opaque = weight * saturate3(1 - work.bsdf.transparency - work.bsdf.portal_chance)
    if film.has_colour_passes:
        _record_colours(params, work, pixel, weight)
    if film.matte_stride > 0:
        _record_mattes(scene, params, point, pixel, average(opaque))
    if has_pass(film, FilmPass.MIST):
        clear = 1 - _mist_at(scene, params, point.position)
        add_to_channel(film, pixel, FilmPass.MIST, 0, clear * average(opaque))
    if has_pass(film, FilmPass.OCCLUSION) and average(opaque) > 0:
        _look_for_occluders(params, work, path, opaque)
    if path.camera.needs_normal and has_aovs(scene, params, point.material):
        work.other.point = point
        record_aovs(scene, params, work, path, average(weight))
