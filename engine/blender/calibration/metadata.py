"""A camera as OpenEXR's standard attributes, in the units and axes that those prescribe."""

from typing import Any

import numpy as np

from ...kernels.kinds import Projection
from ...optics.paraxial import first_order
from ...render.calibration.shot import TO_OPENEXR_AXES, Shot
from ...scene.camera.description import RealLens

MICROMETRES_PER_MM = 1000.0
# The projections whose picture depends on the sensor's size.
WITH_SENSOR = (
    *(Projection.PERSPECTIVE, Projection.LENS),
    *(Projection.FISHEYE_EQUISOLID, Projection.FISHEYE_LENS_POLYNOMIAL),
)


def standard_attributes(shot: Shot, camera_object: Any) -> dict[str, Any]:
    """What does not apply is left out: a pinhole has no f-number, for one."""
    camera = shot.camera
    world_to_camera = TO_OPENEXR_AXES @ np.linalg.pinv(shot.pupil_to_world)
    # OpenEXR multiplies a row by a matrix, so its matrices are the transposes of ours.
    attributes = {"cameraLabel": camera_object.name, "worldToCamera": world_to_camera.T}
    if camera.projection in (Projection.PERSPECTIVE, Projection.ORTHOGRAPHIC):
        attributes["worldToNDC"] = (_camera_to_ndc(shot) @ world_to_camera).T
    if camera.projection in WITH_SENSOR:
        attributes |= _sensor(shot)
    if camera.lens is not None:
        # Prescriptions that differ only in name are equal, so a cached one may have another's.
        name = camera_object.data.seidel.whole_prescription().name or "Custom"
        return attributes | {"lensModel": name} | _real_lens(shot, camera.lens)
    return attributes | _ideal_lens(shot, camera_object)


def _real_lens(shot: Shot, lens: RealLens) -> dict[str, Any]:
    figures = first_order(lens.prescription)
    return {
        "nominalFocalLength": figures.focal_length_mm,
        "effectiveFocalLength": figures.focal_length_mm,
        "pinholeFocalLength": figures.image_distance_mm(lens.film_distance_mm),
        "entrancePupilOffset": shot.entrance_pupil_mm,
        "aperture": max(lens.f_number, figures.f_number),
        "focus": shot.focus_distance_mm / 1000,
    }


def _ideal_lens(shot: Shot, camera_object: Any) -> dict[str, Any]:
    camera = shot.camera
    attributes: dict[str, Any] = {"lensModel": camera.projection.name.replace("_", " ").title()}
    if camera.projection is Projection.PERSPECTIVE:
        for kind in "nominal", "effective", "pinhole":
            attributes[f"{kind}FocalLength"] = camera.focal_length_mm
    elif camera.projection is Projection.FISHEYE_EQUISOLID:
        attributes["nominalFocalLength"] = camera.panorama.fisheye_focal_length_mm
    if camera.aperture_radius > 0:
        attributes["aperture"] = camera_object.data.dof.aperture_fstop
        attributes["focus"] = shot.focus_distance_mm / 1000
    return attributes


def _sensor(shot: Shot) -> dict[str, Any]:
    """The sensor is the whole frame, whatever part of it the picture is cropped to."""
    camera, frame = shot.camera, shot.frame
    size_mm = np.array(camera.fitted_frame(camera.frame_aspect or 1.0)) * camera.fitted_sensor_mm
    axis_x, axis_y = frame.fractions_of(0.0, 0.0)
    right_and_down_mm = size_mm * (0.5 - axis_x, axis_y - 0.5)
    pitch_mm = size_mm[0] * camera.window.width / shot.width
    return {
        "sensorOverallDimensions": size_mm,
        "sensorCenterOffset": right_and_down_mm * MICROMETRES_PER_MM,
        "sensorPhotositePitch": pitch_mm * MICROMETRES_PER_MM,
    }


def _camera_to_ndc(shot: Shot) -> np.ndarray:
    """x and y run from 0 at the picture's top left to 1, and z from one clip plane to the other."""
    left, bottom, width, height = shot.picture
    near, far = shot.camera.clip_start, shot.camera.clip_end
    x, y, z, one = np.eye(4)
    is_perspective = shot.camera.projection is Projection.PERSPECTIVE
    divisor = z if is_perspective else one
    depth = (z - near * one) * (far if is_perspective else 1.0) / ((far - near) or 1.0)
    across, down = (x - left * divisor) / width, ((bottom + height) * divisor - y) / height
    return np.array([across, down, depth, divisor])
