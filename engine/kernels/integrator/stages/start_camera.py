"""Starts a path from the film."""

from ....compiler import inline
from ...cameras import CameraRay
from ...film.buffer import Total, channels_of
from ...film.passes import FilmPass
from ...scene import Scene
from ..camera_samples import CameraSample
from ..media_search import find_camera_media
from ..params import IntegratorParams
from ..path import start_path
from ..queues import Stage, enqueue
from ..scattering import MAX_BRANCHES
from ..state import PathKind
from ..workspace import Workspace


@inline
def start_camera_path(
    scene: Scene, params: IntegratorParams, work: Workspace, sample: CameraSample, ray: CameraRay
) -> None:
    """`ray` has been through `draw_randoms` and `generate_rays`."""
    share_of_sample = 1 / (1 << sample.log2_splits)
    totals = channels_of(params.film, sample.pixel, FilmPass.TOTALS)
    totals[Total.SAMPLES] += share_of_sample
    if not ray.weight > 0:
        return
    weight = ray.weight * share_of_sample
    totals[Total.CAMERA_WEIGHT] += weight

    path = start_path(
        work.queues, PathKind.CAMERA, ray.origin, ray.direction, ray.max_distance, ray.time
    )
    path.seed, path.sample, path.wavelength_nm = sample.seed, sample.index, ray.wavelength_nm
    path.tint = ray.tint * weight
    if len(params.tint_gains) > 0:
        path.tint *= params.tint_gains[sample.pixel]
    camera = path.camera
    camera.pixel, camera.film_pass, camera.weight = sample.pixel, FilmPass.COMBINED, weight
    path.photon_pass, camera.branches_left = sample.index >> sample.log2_splits, MAX_BRANCHES
    camera.is_specular, camera.sees_backdrop = True, True
    camera.needs_normal, camera.needs_denoising_data = True, params.has_surface_passes
    if params.has_surface_passes:
        path.passes.guide_share = 1.0
    find_camera_media(scene, work, params.camera_media, path.media, ray.origin, ray.time)
    enqueue(work.queues, path, Stage.INTERSECT)
