"""Where the frame lies on each projection's film, in that film's own unit."""

import math

import numpy as np

from ...kernels.kinds import Projection
from ...kernels.vector_math import FAR
from ...optics.paraxial import first_order
from .description import CameraDescription, Rectangle


def frame_on_film(camera: CameraDescription, aspect: float) -> Rectangle:
    width, height = camera.fitted_frame(aspect)
    shift_x, shift_y = camera.shift
    if camera.projection >= Projection.SPHERICAL:
        # As in Cycles, a panorama shifts by a fraction of each side.
        return _panorama_frame(camera, aspect).part(Rectangle(shift_x, shift_y, 1.0, 1.0))
    fitted_side = {
        Projection.PERSPECTIVE: camera.fitted_sensor_mm / camera.focal_length_mm,
        Projection.ORTHOGRAPHIC: camera.orthographic_scale,
        Projection.LENS: camera.fitted_sensor_mm,
    }[camera.projection]
    frame = Rectangle(shift_x - width / 2, shift_y - height / 2, width, height)
    return Rectangle(0.0, 0.0, fitted_side, fitted_side).part(frame)


def fisheye_film_radius(camera: CameraDescription) -> float:
    """The radius of a fisheye's image circle, or `FAR` for a projection that has none."""
    half_angle = camera.panorama.field_of_view_rad / 2
    match camera.projection:
        case Projection.FISHEYE_EQUIDISTANT:
            return half_angle
        case Projection.FISHEYE_EQUISOLID:
            return math.sin(half_angle / 2)
        case Projection.MIRRORBALL:
            return 1.0
        case Projection.FISHEYE_LENS_POLYNOMIAL:
            radii_mm = np.linspace(0.0, 4 * camera.fitted_sensor_mm, 1 << 16)
            angles = np.polynomial.polynomial.polyval(radii_mm, camera.panorama.polynomial)
            return float(radii_mm[abs(angles) > half_angle].min(initial=radii_mm[-1]))
    return FAR


def angle_per_film_unit(camera: CameraDescription) -> float:
    """In radians, at the centre of the film."""
    if camera.lens is not None and camera.projection is Projection.LENS:
        figures = first_order(camera.lens.prescription)
        return 1 / figures.image_distance_mm(camera.lens.film_distance_mm)
    return {
        Projection.ORTHOGRAPHIC: 0.0,
        Projection.SPHERICAL: 0.5,
        Projection.FISHEYE_EQUISOLID: 2.0,
        Projection.MIRRORBALL: 2.0,
        Projection.FISHEYE_LENS_POLYNOMIAL: abs(camera.panorama.polynomial[1]),
    }.get(camera.projection, 1.0)


def _panorama_frame(camera: CameraDescription, aspect: float) -> Rectangle:
    panorama = camera.panorama
    width_mm, height_mm = (side * camera.fitted_sensor_mm for side in camera.fitted_frame(aspect))
    west, east = panorama.longitude_rad
    match camera.projection:
        case Projection.EQUIRECTANGULAR:
            south, north = panorama.latitude_rad
            return Rectangle(west, south, east - west, north - south)
        case Projection.CENTRAL_CYLINDRICAL:
            bottom, top = panorama.cylinder_height
            return Rectangle(west, bottom, east - west, top - bottom)
        case Projection.SPHERICAL:
            width, height = 2 * panorama.fisheye_factor * aspect, 2 * panorama.fisheye_factor
        case Projection.FISHEYE_EQUIDISTANT:
            width = height = panorama.field_of_view_rad
        case Projection.FISHEYE_EQUISOLID:
            unit_mm = 2 * panorama.fisheye_focal_length_mm
            width, height = width_mm / unit_mm, height_mm / unit_mm
        case Projection.FISHEYE_LENS_POLYNOMIAL:
            width, height = width_mm, height_mm
        case Projection.MIRRORBALL:
            width = height = 2.0
        case _:
            width = height = math.pi / 2
    return Rectangle(-width / 2, -height / 2, width, height)
