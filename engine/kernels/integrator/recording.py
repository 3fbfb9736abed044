"""What a camera path writes to the film besides light: alpha, and the passes of surfaces."""

from ...compiler import inline, kernel
from ..bsdf import BsdfSample
from ..emitters.sampling import world_radiance
from ..film.buffer import Total, add_to_pass, channels_of, has_pass
from ..film.passes import FilmPass
from ..geometry.tables import clear_arrival
from ..kinds import RayKind
from ..scene import Scene
from ..spectrum import Spectrum
from ..vector_math import average
from .params import IntegratorParams
from .queues import Stage, copy_path, enqueue
from .state import Path
from .vertex import visibility_for
from .workspace import Workspace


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


@kernel
def catch_shadow(scene: Scene, params: IntegratorParams, work: Workspace, path: Path) -> None:
    """Renders a shadow catcher twice with the same numbers: among all objects, and without."""
    if params.has_transparent_film:
        _add_to_fourth_channel(params, path, FilmPass.CATCHER_BEHIND, average(path.throughput))
    else:
        clear_arrival(work.other.point, RayKind.CAMERA)
        work.other.point.history.depth = 1
        behind = world_radiance(scene, work.other, path.ray.direction) * path.throughput * path.tint
        add_to_pass(params.film, path.camera.pixel, FilmPass.CATCHER_BEHIND, behind)
    path.camera.film_pass, path.camera.branches_left = FilmPass.CATCHER_SHADED, 0
    twin = copy_path(work.queues, path)
    twin.camera.film_pass, twin.camera.needs_denoising_data = FilmPass.CATCHER_ALONE, False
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


@kernel
def record_surface(params: IntegratorParams, work: Workspace, path: Path) -> None:
    """Writes the passes whose source is `Source.SURFACE`."""
    film, bsdf, camera = params.film, work.bsdf, path.camera
    weight = path.throughput * camera.weight
    albedo, normal = bsdf.albedo * weight, bsdf.normal * average(weight)
    if path.history.depth == 0 and camera.film_pass != FilmPass.CATCHER_ALONE:
        add_to_pass(film, camera.pixel, FilmPass.ALBEDO, albedo)
        if camera.needs_normal and shows_in_data_passes(params, work):
            add_to_pass(film, camera.pixel, FilmPass.NORMAL, normal)
            camera.needs_normal = False
    if camera.needs_denoising_data and bsdf.has_non_delta_lobe:
        opacity = 1 - average(bsdf.transparency)
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_ALBEDO, albedo)
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_NORMAL, normal * opacity)


@inline
def record_escape_to_world(params: IntegratorParams, path: Path, surviving: Spectrum) -> None:
    """To a denoiser the world is a white surface."""
    camera = path.camera
    if camera.needs_denoising_data:
        albedo = path.throughput * surviving * camera.weight
        add_to_pass(params.film, camera.pixel, FilmPass.DENOISING_ALBEDO, albedo)


@inline
def record_volume_scattering(params: IntegratorParams, path: Path, albedo: Spectrum) -> None:
    """To a denoiser a volume is a surface that faces the ray."""
    camera, film = path.camera, params.film
    if camera.needs_denoising_data:
        albedo *= path.throughput * camera.weight
        normal = path.ray.direction * -average(albedo)
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_ALBEDO, albedo)
        add_to_pass(film, camera.pixel, FilmPass.DENOISING_NORMAL, normal)
    camera.needs_denoising_data, camera.sees_backdrop = False, False
    if path.history.depth == 0:
        channels_of(film, camera.pixel, FilmPass.TOTALS)[Total.ROUGH_BOUNCES] += 1


@inline
def record_bounce(
    params: IntegratorParams, work: Workspace, path: Path, sample: BsdfSample
) -> None:
    """For a path that is about to scatter. It settles what the path has still to record."""
    camera = path.camera
    camera.needs_denoising_data &= not work.bsdf.has_non_delta_lobe
    is_clear = not sample.is_diffuse and sample.roughness <= params.transparent_glass_roughness
    camera.sees_backdrop &= sample.is_transmitted and is_clear
    if path.history.depth == 0:
        bounces = Total.SPECULAR_BOUNCES if sample.is_delta else Total.ROUGH_BOUNCES
        channels_of(params.film, camera.pixel, FilmPass.TOTALS)[bounces] += 1
