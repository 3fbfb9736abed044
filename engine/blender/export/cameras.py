"""Blender's cameras, as `CameraDescription`s."""

import math
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...errors import SeidelError
from ...kernels.kinds import Projection
from ...optics.errors import LensError
from ...optics.meridional import sharpest_film_distance_mm
from ...optics.paraxial import first_order
from ...optics.prescription import Prescription
from ...scene.camera.description import (
    CameraDescription,
    Panorama,
    RealLens,
    SensorFit,
    SphericalStereo,
)
from .motion import Motion, is_blur_off

SMALLEST_F_NUMBER = 1e-5
SHUTTER_CURVE_STEPS = 256


def export_camera(
    camera_object: bpy.types.Object | None,
    scene: bpy.types.Scene,
    width: int,
    height: int,
    allow_too_close: bool = False,
) -> CameraDescription:
    """An evaluated camera, for a frame of that many pixels.

    A focus distance that a real lens cannot reach is an error, unless it is allowed and clamped.
    """
    if camera_object is None:
        raise SeidelError("The scene has no camera. Add one, or set it in the Scene properties.")
    aspect = width * scene.render.pixel_aspect_x / (height * scene.render.pixel_aspect_y)
    placed = CameraDescription(to_world=camera_object.matrix_world, frame_aspect=aspect)
    if camera_object.type != "CAMERA":  # Blender lets any object be the scene's camera.
        return placed
    camera: Any = camera_object.data
    framed = replace(
        placed,
        projection=projection_of(camera),
        focal_length_mm=camera.lens,
        orthographic_scale=camera.ortho_scale,
        sensor_width_mm=camera.sensor_width,
        sensor_height_mm=camera.sensor_height,
        sensor_fit=SensorFit[camera.sensor_fit],
        shift=(camera.shift_x, camera.shift_y),
        clip_start=camera.clip_start,
        clip_end=camera.clip_end,
        blades=camera.dof.aperture_blades,
        blade_rotation_rad=camera.dof.aperture_rotation,
    )
    if framed.projection is Projection.LENS:
        try:
            lens = _real_lens(camera_object, scene, allow_too_close)
        except LensError as error:
            raise LensError(f"Camera {camera_object.name!r}: {error}") from error
        return replace(framed, lens=lens, frame_aspect=aspect / camera.seidel.desqueeze)
    if framed.projection >= Projection.SPHERICAL:
        framed = replace(framed, panorama=_panorama(camera))
    if not camera.dof.use_dof:
        return framed
    return replace(
        framed,
        aperture_radius=thin_lens_radius(camera),
        aperture_ratio=camera.dof.aperture_ratio,
        focus_distance=focus_distance(camera_object),
    )


def over_shutter_time(
    still: CameraDescription, camera_object: Any, scene: Any, motion: Motion
) -> CameraDescription:
    """With its shutter, and with its movement and zoom unless its own Motion Blur is off."""
    camera = replace(still, shutter_curve=_shutter_curve(scene.render.motion_blur_shutter_curve))
    if hasattr(scene, "cycles") and scene.cycles.rolling_shutter_type == "TOP":
        camera = replace(camera, row_exposure=scene.cycles.rolling_shutter_duration)
    if is_blur_off(camera_object):
        return camera
    if still.projection is Projection.PERSPECTIVE and len(set(motion.focal_lengths_mm)) > 1:
        camera = replace(camera, zoom_mm=tuple(motion.focal_lengths_mm))
    return replace(camera, motion=motion.camera)


def _shutter_curve(mapping: Any) -> tuple[float, ...]:
    """Empty where it is even."""
    curve = mapping.curves[0]
    if len({point.location.y for point in curve.points}) == 1:
        return ()
    mapping.initialize()
    times = (np.arange(SHUTTER_CURVE_STEPS) + 0.5) / SHUTTER_CURVE_STEPS
    return tuple(mapping.evaluate(curve, time) for time in times.tolist())


def export_eye(engine: Any, camera_object: Any, centre: CameraDescription) -> CameraDescription:
    """The camera of the stereo view that the engine is rendering."""
    if engine.use_spherical_stereo(camera_object):
        stereo = _spherical_stereo(camera_object.data.stereo, engine.active_view_get(), centre)
        return replace(centre, spherical_stereo=stereo)
    to_world = np.array(engine.camera_model_matrix(camera_object))
    offset = np.linalg.pinv(centre.to_world) @ to_world
    return replace(
        centre,
        to_world=to_world,
        motion=[pose @ offset for pose in centre.motion],
        shift=(engine.camera_shift_x(camera_object), centre.shift[1]),
    )


def _spherical_stereo(stereo: Any, view: str, centre: CameraDescription) -> SphericalStereo:
    side = {"left": -1, "right": 1}.get(view, 0)
    if centre.projection is Projection.MIRRORBALL:  # Cycles' mirror ball has its eyes exchanged.
        side = -side
    eye = SphericalStereo(eye_offset=side * stereo.interocular_distance / 2)
    if stereo.convergence_mode != "PARALLEL":
        eye = replace(eye, convergence_distance=stereo.convergence_distance)
    if stereo.use_pole_merge and stereo.pole_merge_angle_to > 0:
        altitudes = stereo.pole_merge_angle_from, stereo.pole_merge_angle_to
        eye = replace(eye, pole_merge_rad=altitudes)
    return eye


def projection_of(camera: Any) -> Projection:
    if camera.seidel.model != "BLENDER":
        return Projection[camera.seidel.model]
    name = {"PERSP": "PERSPECTIVE", "ORTHO": "ORTHOGRAPHIC", "PANO": camera.panorama_type}
    if name.get(camera.type) not in Projection.__members__:
        raise SeidelError(
            f"Camera {camera.name!r} is of a type that Seidel cannot render. "
            "Choose Perspective, Orthographic or Panoramic."
        )
    return Projection[name[camera.type]]


def thin_lens_radius(camera: Any) -> float:
    """The aperture's radius. As in Cycles, a unit is a metre here, whatever the unit scale."""
    is_orthographic = projection_of(camera) is Projection.ORTHOGRAPHIC
    focal_length = 1.0 if is_orthographic else camera.lens / 1000
    return focal_length / (2 * max(camera.dof.aperture_fstop, SMALLEST_F_NUMBER))


def focus_distance(camera_object: Any) -> float:
    """Along the camera's axis, to the focus object or its bone if there is one."""
    dof = camera_object.data.dof
    target = dof.focus_object
    if target is None:
        return dof.focus_distance
    bone = target.pose.bones.get(dof.focus_subtarget) if target.pose else None
    place = target.matrix_world @ bone.matrix if bone else target.matrix_world
    to_world = camera_object.matrix_world
    return abs(to_world.col[2].xyz.normalized().dot(place.translation - to_world.translation))


def subject_distance_mm(lens: Prescription, film_distance_mm: float, f_number: float) -> float:
    """What is in focus, measured from the film."""
    figures = first_order(lens)
    # Real rays focus a little away from paraxial ones, by much the same at every distance.
    shift_mm = sharpest_film_distance_mm(lens, math.inf, figures.stop_radius_mm(f_number))
    shift_mm -= figures.infinity_film_distance_mm
    return figures.object_distance_mm(film_distance_mm - shift_mm)


def _real_lens(camera_object: Any, scene: bpy.types.Scene, allow_too_close: bool) -> RealLens:
    camera = camera_object.data
    prescription = camera.seidel.prescription()
    millimetres_per_unit = 1000 * scene.unit_settings.scale_length
    film_distance_mm = camera.seidel.film_distance
    figures = first_order(prescription)
    stop_radius_mm = figures.stop_radius_mm(camera.dof.aperture_fstop)
    if camera.seidel.focus_mode == "DISTANCE":
        subject_mm = focus_distance(camera_object) * millimetres_per_unit
        if allow_too_close:
            subject_mm = max(subject_mm, figures.closest_focus_mm)
        film_distance_mm = sharpest_film_distance_mm(prescription, subject_mm, stop_radius_mm)
    return RealLens(
        prescription=prescription,
        film_distance_mm=film_distance_mm,
        f_number=camera.dof.aperture_fstop,
        auto_exposure=camera.seidel.use_auto_exposure,
        millimetres_per_unit=millimetres_per_unit,
    )


def _panorama(camera: Any) -> Panorama:
    panorama = Panorama(
        fisheye_factor=camera.seidel.fisheye_factor,
        field_of_view_rad=camera.fisheye_fov,
        fisheye_focal_length_mm=camera.fisheye_lens,
        polynomial=tuple(getattr(camera, f"fisheye_polynomial_k{power}") for power in range(5)),
        longitude_rad=(camera.longitude_min, camera.longitude_max),
        latitude_rad=(camera.latitude_min, camera.latitude_max),
    )
    if camera.panorama_type != "CENTRAL_CYLINDRICAL" or camera.seidel.model != "BLENDER":
        return panorama
    radius = camera.central_cylindrical_radius
    return replace(
        panorama,
        longitude_rad=(
            camera.central_cylindrical_range_u_min,
            camera.central_cylindrical_range_u_max,
        ),
        cylinder_height=(
            camera.central_cylindrical_range_v_min / radius,
            camera.central_cylindrical_range_v_max / radius,
        ),
    )
