"""Starts a pixel's chief ray: the one through its centre and the centre of the stop."""

from ....compiler import local, noinline
from ...bsdf.dispersion import D_LINE_NM
from ...cameras import CameraRay, chief_ray
from ...film.buffer import add_to_pass, frame_position, set_value
from ...film.passes import FilmPass
from ...scene import Scene
from ..media.stack import ior_at
from ..media_search import find_camera_media
from ..params import IntegratorParams
from ..path import start_path
from ..queues import Stage, enqueue
from ..state import PathKind
from ..workspace import Workspace

NOTHING_HIT = 1e10  # The depth that Cycles gives the background.
_MID_SHUTTER = 0.5


@noinline
def start_chief_ray(scene: Scene, params: IntegratorParams, work: Workspace, pixel: int) -> None:
    """The pixel's passes must start as zeros."""
    film, ray = params.film, local(CameraRay)
    ray.pixel_x, ray.pixel_y = frame_position(film, pixel)
    ray.wavelength_nm = D_LINE_NM
    chief_ray(scene.camera, ray)
    set_value(film, pixel, FilmPass.DEPTH, NOTHING_HIT)
    set_value(film, pixel, FilmPass.RANGE, NOTHING_HIT)
    set_value(film, pixel, FilmPass.APPARENT_RANGE, NOTHING_HIT)
    if not ray.weight > 0:
        return
    add_to_pass(film, pixel, FilmPass.RAY_ORIGIN, ray.origin)
    add_to_pass(film, pixel, FilmPass.RAY_DIRECTION, ray.direction)

    path = start_path(
        work.queues, PathKind.CHIEF_RAY, ray.origin, ray.direction, ray.max_distance, _MID_SHUTTER
    )
    path.wavelength_nm, path.seed, path.sample = D_LINE_NM, 0, 0
    find_camera_media(scene, work, params.camera_media, path.media, ray.origin, _MID_SHUTTER)
    chief = path.chief_ray
    chief.pixel, chief.origin, chief.camera_ior = pixel, ray.origin, ior_at(path.media, 0)
    chief.range, chief.apparent_range = NOTHING_HIT, 0.0
    enqueue(work.queues, path, Stage.INTERSECT)
