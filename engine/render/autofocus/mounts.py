"""How each kind of camera is focused.

A mount has a *setting* that grows towards near subjects, chosen so that blur is about proportional
to its error. A *blur rate* is that proportion, in frame widths of blur per unit of setting.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from ...kernels.kinds import Projection
from ...optics.meridional import sharpest_film_distance_mm
from ...optics.paraxial import first_order
from ...scene.camera.description import CameraDescription, RealLens
from ...scene.camera.frame import angle_per_film_unit, frame_on_film

INFINITY = 1e6  # This distance, in Blender units, stands for infinity.
# An ideal lens focuses alike at any stop, so it is measured at one that gives a clear answer.
MEASURING_SLOPE = 0.02
# A curved field can be sharpest past infinity, so the film goes this many focal lengths beyond it.
PAST_INFINITY = 0.01


class Mount(ABC):
    farthest: float  # The two ends of the setting.
    nearest: float
    closest_distance = 0.0
    has_aberrations = False

    def __init__(self, camera: CameraDescription) -> None:
        self.camera = camera
        self.frame = frame_on_film(camera, camera.frame_aspect or 1.0)

    @abstractmethod
    def setting_for(self, distance: float) -> float: ...

    @abstractmethod
    def distance_at(self, setting: float) -> float: ...

    @abstractmethod
    def blur_rate(self, setting: float) -> float:
        """The blur rate at a setting, with the lens at its widest opening."""

    @abstractmethod
    def trial(self, setting: float, around: float, opening: float) -> CameraDescription:
        """The camera at a setting, stopped down to `opening` times the blur rate at `around`."""

    def depths(self, origins: np.ndarray, directions: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        """The focus distances of points along rays in the world."""
        to_world = np.array(self.camera.to_world)
        offsets = origins + directions * ranges[..., None] - to_world[:3, 3]
        if self.camera.projection >= Projection.SPHERICAL:
            return np.linalg.norm(offsets, axis=-1)
        return offsets @ self._forward()

    def _forward(self) -> np.ndarray:
        backward = np.array(self.camera.to_world)[:3, 2]
        return -backward / np.linalg.norm(backward)


class ThinLensMount(Mount):
    """The setting is one over the distance."""

    def __init__(self, camera: CameraDescription) -> None:
        super().__init__(camera)
        self.farthest, self.nearest = 1 / INFINITY, 1 / camera.clip_start
        self._frame_rad = abs(self.frame.width) * angle_per_film_unit(camera)

    def setting_for(self, distance: float) -> float:
        return 1 / distance

    def distance_at(self, setting: float) -> float:
        return 1 / max(setting, self.farthest)

    def blur_rate(self, setting: float) -> float:
        return 2 * self._radius(setting) / self._frame_rad

    def trial(self, setting: float, around: float, opening: float) -> CameraDescription:
        radius = opening * self._radius(around)
        return _thin_lens(self.camera, self.distance_at(setting), radius)

    def _radius(self, setting: float) -> float:
        return MEASURING_SLOPE * min(self.distance_at(setting), self.camera.clip_end)


class OrthographicMount(Mount):
    """The setting is minus the distance."""

    def __init__(self, camera: CameraDescription) -> None:
        super().__init__(camera)
        self.farthest, self.nearest = -camera.clip_end, -camera.clip_start

    def setting_for(self, distance: float) -> float:
        return -distance

    def distance_at(self, setting: float) -> float:
        return -setting

    def blur_rate(self, setting: float) -> float:
        return 10 * MEASURING_SLOPE / self.frame.width

    def trial(self, setting: float, around: float, opening: float) -> CameraDescription:
        diameter = opening * self.blur_rate(around) * self.frame.width * -setting
        return _thin_lens(self.camera, -setting, diameter / 2)


class RealLensMount(Mount):
    """The setting is the film distance in millimetres."""

    has_aberrations = True

    def __init__(self, camera: CameraDescription, lens: RealLens) -> None:
        super().__init__(camera)
        self._lens = lens
        self._figures = first_order(lens.prescription)
        self._f_number = max(lens.f_number, self._figures.f_number)
        self.closest_distance = self._figures.closest_focus_mm / lens.millimetres_per_unit
        at_infinity_mm = self.setting_for(math.inf)
        past_mm = min(PAST_INFINITY * self._figures.focal_length_mm, at_infinity_mm / 2)
        self.farthest = at_infinity_mm - past_mm
        self.nearest = self.setting_for(self.closest_distance)

    def setting_for(self, distance: float) -> float:
        subject_mm = max(distance * self._lens.millimetres_per_unit, self._figures.closest_focus_mm)
        stop_radius_mm = self._figures.stop_radius_mm(self._f_number)
        return sharpest_film_distance_mm(self._lens.prescription, subject_mm, stop_radius_mm)

    def distance_at(self, setting: float) -> float:
        """Real rays focus a little off the paraxial plane, by a shift that changes slowly."""
        figures, unit_mm = self._figures, self._lens.millimetres_per_unit
        subject_mm = math.inf
        for _ in range(4):
            shift_mm = self.setting_for(subject_mm / unit_mm) - figures.film_distance_mm(subject_mm)
            paraxial_mm = min(setting - shift_mm, figures.longest_film_distance_mm)
            subject_mm = max(figures.object_distance_mm(paraxial_mm), figures.closest_focus_mm)
        return min(subject_mm / unit_mm, INFINITY * 1000 / unit_mm)

    def blur_rate(self, setting: float) -> float:
        stretch = self._figures.image_distance_mm(setting) / self._figures.focal_length_mm
        return 1 / (self._f_number * stretch * self.frame.width * self._breathing(setting))

    def trial(self, setting: float, around: float, opening: float) -> CameraDescription:
        prescription = self._lens.prescription
        if opening < 1:  # A mirror lens lets no light through a small stop otherwise.
            surfaces = tuple(replace(row, obscuration_mm=0.0) for row in prescription.surfaces)
            prescription = replace(prescription, surfaces=surfaces)
        lens = RealLens(
            prescription, setting, self._f_number / opening, True, self._lens.millimetres_per_unit
        )
        # The sensor grows with the image, so that zones stay on what the user put them on.
        growth = self._breathing(setting)
        return replace(
            self.camera,
            lens=lens,
            sensor_width_mm=self.camera.sensor_width_mm * growth,
            sensor_height_mm=self.camera.sensor_height_mm * growth,
        )

    def depths(self, origins: np.ndarray, directions: np.ndarray, ranges: np.ndarray) -> np.ndarray:
        """Angles are capped: a fisheye sees to its side, where a plane's depth would fall to 0."""
        corner_mm = math.hypot(self.frame.width, self.frame.height) / 2
        least_cosine = math.cos(math.atan2(corner_mm, self._figures.focal_length_mm))
        cosines = np.maximum(directions @ self._forward(), least_cosine)
        return super().depths(origins, directions, 0 * ranges) + ranges * cosines

    def _breathing(self, setting: float) -> float:
        """The image's size at a setting, relative to its size as the camera stands."""
        scale_at = self._figures.image_distance_mm
        return scale_at(setting) / scale_at(self._lens.film_distance_mm)


def mount_of(camera: CameraDescription) -> Mount:
    camera = replace(camera, motion=(), zoom_mm=(), shutter_curve=(), row_exposure=1.0)
    if camera.projection is Projection.LENS and camera.lens is not None:
        return RealLensMount(camera, camera.lens)
    if camera.projection is Projection.ORTHOGRAPHIC:
        return OrthographicMount(camera)
    return ThinLensMount(camera)


def _thin_lens(camera: CameraDescription, distance: float, radius: float) -> CameraDescription:
    return replace(
        camera, focus_distance=distance, aperture_radius=radius, aperture_ratio=1.0, blades=0
    )
