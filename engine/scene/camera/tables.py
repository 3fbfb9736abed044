"""Turns a camera's description into what its kernels read."""

import math
from typing import Protocol

from ...errors import SeidelError
from ...kernels.cameras import Camera
from ...kernels.cameras.aperture import Aperture
from ...kernels.cameras.lens.tables import Lens
from ...kernels.cameras.stereo import Eye
from ...kernels.kinds import PixelFilter, Projection
from .description import CameraDescription, Rectangle, SphericalStereo
from .frame import angle_per_film_unit, fisheye_film_radius, frame_on_film
from .lens import build_lens
from .motion import build_shutter, film_scales, pose_of, poses_over_shutter
from .pixel_filters import build_filter, build_fringe_filter

SMALLEST_FOOTPRINT = 1e-12
NEAREST_FOCUS = 1e-5


class CameraSettings(Protocol):
    """The part of the render settings that a camera needs."""

    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    @property
    def pixel_filter(self) -> PixelFilter: ...
    @property
    def filter_width_px(self) -> float: ...
    @property
    def threads(self) -> int: ...


def build_camera(description: CameraDescription, settings: CameraSettings) -> Camera:
    frame = frame_on_film(description, description.frame_aspect or settings.width / settings.height)
    if not (frame.width and frame.height and math.isfinite(sum(frame))):
        raise SeidelError("The camera's field of view is empty. Widen it in the camera's settings.")
    image = frame.part(description.window)
    step_x, step_y = image.width / settings.width, image.height / settings.height
    pixel_size = math.sqrt(abs(step_x * step_y))
    is_orthographic = description.projection is Projection.ORTHOGRAPHIC
    pixel_filter = build_filter(settings.pixel_filter, settings.filter_width_px)
    spill_x, spill_y = (pixel_filter.radius_px / size for size in (settings.width, settings.height))
    sampled = image.part(Rectangle(-spill_x, -spill_y, 1 + 2 * spill_x, 1 + 2 * spill_y))
    return Camera(
        projection=description.projection,
        to_world=pose_of(description.to_world),
        motion=poses_over_shutter(description.motion),
        zoom=film_scales(description),
        shutter=build_shutter(description, settings.height),
        pixel_to_film=(step_x, step_y, image.left, image.bottom),
        film_to_window=(
            1 / frame.width,
            1 / frame.height,
            -frame.left / frame.width,
            -frame.bottom / frame.height,
        ),
        clip_start=description.clip_start,
        clip_end=description.clip_end,
        pixel_width=pixel_size if is_orthographic else SMALLEST_FOOTPRINT,
        pixel_spread=pixel_size * angle_per_film_unit(description),
        is_connectable=_is_connectable(description),
        aperture=_thin_lens_aperture(description),
        focus_distance=max(description.focus_distance, NEAREST_FOCUS),
        eye=_eye(description.spherical_stereo),
        lens=_real_lens(description, frame, sampled, settings.threads),
        film_radius=fisheye_film_radius(description),
        fisheye_polynomial=[-term for term in description.panorama.polynomial],
        filter=pixel_filter,
        fringe_filter=build_fringe_filter(settings.pixel_filter, settings.filter_width_px),
    )


def _is_connectable(description: CameraDescription) -> bool:
    """Whether a point in the scene can be joined to a point on the aperture, for bokeh."""
    has_bokeh = description.projection is Projection.LENS or (
        description.projection is Projection.PERSPECTIVE and description.aperture_radius > 0
    )
    return has_bokeh and description.spherical_stereo is None


def _eye(stereo: SphericalStereo | None) -> Eye:
    if stereo is None:
        return Eye()
    merge_from_rad, merge_to_rad = stereo.pole_merge_rad
    return Eye(
        offset=stereo.eye_offset,
        inverse_convergence=1 / max(stereo.convergence_distance, NEAREST_FOCUS),
        merge_from_rad=merge_from_rad,
        merge_to_rad=merge_to_rad,
    )


def _thin_lens_aperture(description: CameraDescription) -> Aperture:
    return Aperture(
        radius_x=description.aperture_radius / description.aperture_ratio,
        radius_y=description.aperture_radius,
        blades=description.blades,
        rotation_turns=description.blade_rotation_rad / math.tau,
    )


def _real_lens(
    description: CameraDescription, frame: Rectangle, sampled: Rectangle, threads: int
) -> Lens:
    if description.projection is not Projection.LENS:
        return Lens()
    if description.lens is None:
        raise SeidelError("The camera has no lens. Pick a preset or import one.")
    iris = description.blades, description.blade_rotation_rad
    diagonal_mm = math.hypot(frame.width, frame.height)
    return build_lens(description.lens, *iris, sampled, diagonal_mm, threads)
