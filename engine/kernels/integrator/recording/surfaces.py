"""What a camera path writes to the film besides light: alpha, and the passes of surfaces."""

from ....compiler import inline, kernel, noinline
from ...bsdf import BsdfSample
from ...emitters.sampling import world_radiance
from ...film.buffer import Total, add_to_channel, add_to_pass, channels_of, has_pass
from ...film.passes import FilmPass
from ...geometry.surface import describe_world
from ...geometry.tables import clear_arrival
from ...kinds import RayKind
from ...scene import Scene
from ...spectrum import Spectrum
from ...vector_math import average
from ..params import IntegratorParams
from ..queues import Stage, copy_path, enqueue
from ..state import Path
from ..vertex import visibility_for
from ..workspace import Workspace
from .first_hits import has_aovs, record_aovs, record_first_hit
from .guides import record_guides, record_volume_guides
from .light import note_first_bounce

_NOTHING_HIT = 1e10


@inline
def _add_to_fourth_channel(
    params: IntegratorParams, path: Path, film_pass: int, amount: float
) -> None:
    channels_of(params.film, path.camera.pixel, film_pass)[3] += amount * path.camera.weight


@inline
def record_transparency(params: IntegratorParams, path: Path, share: Spectrum) -> None:
    """Makes the film transparent for a share of the path's throughput."""
    film_pass = path.camera.film_pass
    if film_pass != FilmPass.CATCHER_ALONE:  # Its fourth channel holds something else.
        _add_to_fourth_channel(params, path, film_pass, average(share * path.throughput))


@noinline
def _world_behind(scene: Scene, work: Workspace, path: Path) -> Spectrum:
    """The light that the path would collect if its ray met nothing."""
    clear_arrival(work.other.point, RayKind.CAMERA)
    work.other.point.history.depth = 1
    return world_radiance(scene, work.other, path.ray.direction) * path.throughput * path.tint


@kernel
def catch_shadow(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """Renders a shadow catcher twice with the same numbers: among all objects, and without."""
    film, pixel = params.film, path.camera.pixel
    if params.has_transparent_film or has_pass(film, FilmPass.SHADOW_CATCHER):
        _add_to_fourth_channel(params, path, FilmPass.CATCHER_BEHIND, average(path.throughput))
    if not params.has_transparent_film:
        behind = _world_behind(scene, work, path)
        add_to_pass(film, pixel, FilmPass.CATCHER_BEHIND, behind)
        add_to_pass(film, pixel, FilmPass.ENVIRONMENT, behind)
    path.camera.film_pass, path.camera.branches_left = FilmPass.CATCHER_SHADED, 0
    twin = copy_path(work.queues, path)
    twin.camera.film_pass, twin.camera.needs_denoising_data = FilmPass.CATCHER_ALONE, False
    twin.passes.guide_share = 0.0
    twin.ray.visibility = visibility_for(twin, path.last_vertex.ray_kind)
    enqueue(work.queues, twin, Stage.INTERSECT)


@inline
def record_cover(params: IntegratorParams, path: Path, transparency: Spectrum) -> None:
    """Notes how much of the pixel ordinary objects hide, for laying them over a shadow catcher."""
    is_in_front = path.history.depth == 0 and path.camera.film_pass == FilmPass.COMBINED
    if has_pass(params.film, FilmPass.CATCHER_ALONE) and is_in_front:
        hidden = average(path.throughput * (1 - transparency))
        _add_to_fourth_channel(params, path, FilmPass.CATCHER_ALONE, hidden)


@inline
def shows_in_data_passes(params: IntegratorParams, work: Workspace) -> bool:
    """Whether the surface that has just been shaded is opaque enough."""
    passing = average(work.bsdf.transparency) + work.bsdf.portal_chance
    return max(1 - passing, 0.0) >= params.pass_alpha_threshold


@noinline
def record_surface(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """Writes the passes whose source is `Source.SURFACE`."""
    film, bsdf, camera = params.film, work.bsdf, path.camera
    weight = path.throughput * camera.weight
    albedo, normal = bsdf.albedo * weight, bsdf.normal * average(weight)
    if path.history.depth == 0 and camera.film_pass != FilmPass.CATCHER_ALONE:
        add_to_pass(film, camera.pixel, FilmPass.ALBEDO, albedo)
        record_first_hit(scene, params, work, path)
        if camera.needs_normal and shows_in_data_passes(params, work):
            add_to_pass(film, camera.pixel, FilmPass.NORMAL, normal)
            camera.needs_normal = False
    if camera.needs_denoising_data and bsdf.has_non_delta_lobe:
        opacity = 1 - average(bsdf.transparency)
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_ALBEDO, albedo)
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_NORMAL, normal * opacity)
    if has_pass(film, FilmPass.GUIDE_ALBEDO) and path.passes.guide_share > 0:
        record_guides(scene, params, work, path)


@noinline
def record_escape_to_world(
    scene: Scene, params: IntegratorParams, work: Workspace, path: Path, surviving: Spectrum
) -> None:
    film, camera, world = params.film, path.camera, scene.lights.world_material
    weight = path.throughput * surviving * camera.weight
    if camera.needs_denoising_data:  # To our denoiser the world is a white surface.
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_ALBEDO, weight)
    if path.history.depth > 0 or camera.film_pass == FilmPass.CATCHER_ALONE:
        return
    add_to_channel(film, camera.pixel, FilmPass.GUIDE_DEPTH, 0, _NOTHING_HIT * average(weight))
    if params.has_transparent_film and has_pass(film, FilmPass.ENVIRONMENT):  # As in Cycles.
        behind = _world_behind(scene, work, path) * surviving
        add_to_pass(film, camera.pixel, FilmPass.ENVIRONMENT, behind)
    if camera.needs_normal and has_aovs(scene, params, world):
        clear_arrival(work.other.point, RayKind.CAMERA)
        describe_world(work.other.point, world, path.ray.direction)
        record_aovs(scene, params, work, path, average(weight))


@inline
def record_volume_scattering(params: IntegratorParams, path: Path, albedo: Spectrum) -> None:
    """To a denoiser a volume is a surface that faces the ray."""
    camera, film = path.camera, params.film
    albedo *= path.throughput * camera.weight
    if has_pass(film, FilmPass.GUIDE_ALBEDO):
        record_volume_guides(params, path, albedo)
    if camera.needs_denoising_data:
        normal = path.ray.direction * -average(albedo)
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_ALBEDO, albedo)
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_NORMAL, normal)
    camera.needs_denoising_data, camera.sees_backdrop = False, False
    if path.history.depth == 0:
        channels_of(film, camera.pixel, FilmPass.TOTALS)[Total.ROUGH_BOUNCES] += 1
        path.passes.began_in_volume = True


@noinline
def _record_bounce_for_passes(
    params: IntegratorParams, work: Workspace, path: Path, sample: BsdfSample
) -> None:
    path.camera.needs_denoising_data &= not work.bsdf.has_non_delta_lobe
    if has_pass(params.film, FilmPass.GUIDE_ALBEDO) and path.passes.guide_share > 0:
        path.passes.guide_share *= path.passes.guide_share_left
    if params.film.routes_light and path.history.depth == 0:
        note_first_bounce(work, path, sample)


@inline
def record_bounce(
    params: IntegratorParams, work: Workspace, path: Path, sample: BsdfSample
) -> None:
    """For a path that is about to scatter. It settles what the path has still to record."""
    camera = path.camera
    if params.has_surface_passes:
        _record_bounce_for_passes(params, work, path, sample)
    is_clear = not sample.is_diffuse and sample.roughness <= params.transparent_glass_roughness
    camera.sees_backdrop &= sample.is_transmitted and is_clear
    if path.history.depth == 0:
        bounces = Total.SPECULAR_BOUNCES if sample.is_delta else Total.ROUGH_BOUNCES
        channels_of(params.film, camera.pixel, FilmPass.TOTALS)[bounces] += 1
