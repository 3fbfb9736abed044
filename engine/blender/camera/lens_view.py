"""What a camera's real lens sees, for the panels and for the viewport's camera frame."""

import math
from dataclasses import dataclass
from typing import Any

import bpy

from ...optics.errors import LensError
from ...optics.field import half_angle_of_view, image_circle_mm
from ...optics.meridional import sharpest_film_distance_mm
from ...optics.paraxial import FirstOrder, first_order
from ...optics.prescription import Prescription, Section
from ...scene.camera.description import CameraDescription, SensorFit
from ..export.cameras import focus_distance, subject_distance_mm

# The usual limit of what looks sharp in a print, as a share of the film's diagonal.
_BLUR_PER_DIAGONAL = 1 / 1500
# A perspective frame cannot show a fisheye's view. Beyond this it shows the middle.
_WIDEST_HALF_ANGLE = math.radians(75.0)
_SHORTEST_FOCAL_LENGTH_MM = 1.0  # Blender's limit.


@dataclass(frozen=True)
class LensView:
    """A lens as a camera has set it: zoomed, stopped down, focused and given a film."""

    lens: Prescription
    figures: FirstOrder
    f_number: float
    subject_mm: float  # From the film. It may be closer than the lens can focus.
    film_distance_mm: float
    film_width_mm: float
    film_height_mm: float

    @property
    def stop_radius_mm(self) -> float:
        return self.figures.stop_radius_mm(self.f_number)

    @property
    def film_diagonal_mm(self) -> float:
        return math.hypot(self.film_width_mm, self.film_height_mm)

    def angle_of_view(self, length_mm: float, section: Section = "X") -> float | None:
        """Radians across a length of film, or None if its ends get no light."""
        half = half_angle_of_view(self.lens, self.film_distance_mm, 0.5 * length_mm, section)
        return half and 2.0 * half

    @property
    def coverage(self) -> float:
        """The image circle over the film's diagonal. Below 1, the corners are black."""
        across, up = (image_circle_mm(self.lens, self.lens.sections[end]) for end in (0, -1))
        if not (across and up):
            return 0.0
        return 1.0 / math.hypot(self.film_width_mm / across, self.film_height_mm / up)

    @property
    def depth_of_field_mm(self) -> tuple[float, float]:
        subject_mm = max(self.subject_mm, self.figures.closest_focus_mm)
        return self.figures.depth_of_field_mm(
            self.figures.film_distance_mm(subject_mm),
            self.f_number,
            _BLUR_PER_DIAGONAL * self.film_diagonal_mm,
        )


def millimetres_per_unit(scene: bpy.types.Scene) -> float:
    return 1000.0 * scene.unit_settings.scale_length


def lens_view(camera: Any, scene: bpy.types.Scene) -> LensView:
    """Raises `LensError` for an impossible lens."""
    lens = camera.seidel.prescription()
    figures, *_ = (first_order(lens, section) for section in lens.sections)
    f_number = max(camera.dof.aperture_fstop, figures.f_number)
    stop_radius_mm = figures.stop_radius_mm(f_number)
    if camera.seidel.focus_mode == "FILM":
        film_distance_mm = camera.seidel.film_distance
        subject_mm = subject_distance_mm(lens, film_distance_mm, f_number)
    else:
        subject_mm = _focus_distance(camera, scene) * millimetres_per_unit(scene)
        reachable_mm = max(subject_mm, figures.closest_focus_mm)
        film_distance_mm = sharpest_film_distance_mm(lens, reachable_mm, stop_radius_mm)
    size_mm = _film_size_mm(camera, scene, camera.seidel.desqueeze)
    return LensView(lens, figures, f_number, subject_mm, film_distance_mm, *size_mm)


def match_frame(camera: Any, scene: bpy.types.Scene) -> None:
    """Sets Blender's focal length so that the viewport's camera frame shows what the lens sees.

    The user's own focal length is stored, and put back when they leave the Real Lens model. Any
    value other than the one last written here was typed or keyed by the user.
    """
    settings = camera.seidel
    is_ours = camera.lens == settings.shown_focal_length
    if settings.model != "LENS":
        if is_ours:
            camera.lens = settings.own_focal_length
        if settings.shown_focal_length:
            settings.shown_focal_length = 0.0
        return
    try:
        focal_length_mm = _framing_focal_length_mm(camera, scene)
    except LensError:
        return
    if math.isclose(camera.lens, focal_length_mm, rel_tol=1e-3):
        return
    if not is_ours:
        settings.own_focal_length = camera.lens
    camera.lens = focal_length_mm
    settings.shown_focal_length = camera.lens


def _framing_focal_length_mm(camera: Any, scene: bpy.types.Scene) -> float:
    """For a pinhole whose frame, at the subject's distance, is as wide as the lens's view."""
    view = lens_view(camera, scene)
    figures = view.figures
    angle = view.angle_of_view(view.film_width_mm)
    if angle is None:
        return max(figures.focal_length_mm, _SHORTEST_FOCAL_LENGTH_MM)
    # The lens looks out from its entrance pupil, and Blender's camera from the film.
    pupil_mm = view.film_distance_mm + figures.length_mm - figures.entrance_pupil_mm
    share = max(1.0 - pupil_mm / max(view.subject_mm, figures.closest_focus_mm), 0.1)
    frame_width_mm, _ = _film_size_mm(camera, scene, desqueeze=1.0)
    slope = share * math.tan(min(0.5 * angle, _WIDEST_HALF_ANGLE))
    return max(0.5 * frame_width_mm / max(slope, 1e-6), _SHORTEST_FOCAL_LENGTH_MM)


def _film_size_mm(camera: Any, scene: bpy.types.Scene, desqueeze: float) -> tuple[float, float]:
    render = scene.render
    width = render.resolution_x * render.pixel_aspect_x
    aspect = width / (render.resolution_y * render.pixel_aspect_y * desqueeze)
    sensor = CameraDescription(
        sensor_width_mm=camera.sensor_width,
        sensor_height_mm=camera.sensor_height,
        sensor_fit=SensorFit[camera.sensor_fit],
    )
    across, up = sensor.fitted_frame(aspect)
    return across * sensor.fitted_sensor_mm, up * sensor.fitted_sensor_mm


def _focus_distance(camera: Any, scene: bpy.types.Scene) -> float:
    if camera.dof.focus_object is not None:
        for candidate in (scene.camera, *scene.objects):
            if candidate is not None and candidate.data == camera:
                return focus_distance(candidate)
    return camera.dof.focus_distance


def _match_scene_camera() -> None:
    scene: Any = bpy.context.scene
    camera = _lens_camera(scene)
    if camera is not None and not bpy.app.is_job_running("RENDER"):
        match_frame(camera, scene)


def _lens_camera(scene: Any) -> Any:
    if scene.camera is None or scene.camera.type != "CAMERA" or scene.render.engine != "SEIDEL":
        return None
    camera = scene.camera.data
    is_affected = camera.seidel.model == "LENS" or camera.seidel.shown_focal_length
    return camera if is_affected and camera.library is None else None


def _scene_changed(scene: bpy.types.Scene, _depsgraph: Any = None) -> None:
    """Keys, focus and sensor change the view without calling any property's update.

    Handlers also run on the render thread, so the camera is written later, from a timer.
    """
    if bpy.app.background or bpy.app.is_job_running("RENDER") or _lens_camera(scene) is None:
        return
    if not bpy.app.timers.is_registered(_match_scene_camera):
        bpy.app.timers.register(_match_scene_camera)


classes = ()
handlers = {"depsgraph_update_post": _scene_changed, "frame_change_post": _scene_changed}


def unregister() -> None:
    if bpy.app.timers.is_registered(_match_scene_camera):
        bpy.app.timers.unregister(_match_scene_camera)
