"""A camera as plain data. Lengths without a unit in their name are in Blender units."""

import enum
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...kernels.kinds import Projection
from ...optics.prescription import Prescription


class SensorFit(enum.Enum):
    AUTO = enum.auto()  # The sensor's width spans the longer side of the frame.
    HORIZONTAL = enum.auto()
    VERTICAL = enum.auto()


class Rectangle(NamedTuple):
    left: float
    bottom: float
    width: float
    height: float

    def part(self, fractions: "Rectangle") -> "Rectangle":
        return Rectangle(
            self.left + fractions.left * self.width,
            self.bottom + fractions.bottom * self.height,
            fractions.width * self.width,
            fractions.height * self.height,
        )

    def fractions_of(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.left) / self.width, (y - self.bottom) / self.height


WHOLE_FRAME = Rectangle(0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class RealLens:
    """A prescription with its focus and stop set."""

    prescription: Prescription
    film_distance_mm: float  # From the last surface.
    f_number: float = 0.0  # Anything below the lens's own means wide open.
    auto_exposure: bool = True
    millimetres_per_unit: float = 1000.0


@dataclass(frozen=True)
class Panorama:
    """The settings of every panoramic projection. Each reads its own."""

    fisheye_factor: float = 1.0
    field_of_view_rad: float = math.pi
    fisheye_focal_length_mm: float = 10.5
    polynomial: tuple[float, ...] = (0.0,) * 5  # Minus the angle, in powers of the height in mm.
    longitude_rad: tuple[float, float] = (-math.pi, math.pi)
    latitude_rad: tuple[float, float] = (-math.pi / 2, math.pi / 2)
    cylinder_height: tuple[float, float] = (-1.0, 1.0)  # On a cylinder of radius 1.


@dataclass(frozen=True)
class SphericalStereo:
    """One eye of a pair that turns to face along every ray."""

    eye_offset: float  # To the right; negative for the left eye.
    convergence_distance: float = math.inf
    pole_merge_rad: tuple[float, float] = (math.pi, math.pi)  # The eyes merge between altitudes.


@dataclass(frozen=True)
class CameraDescription:
    """It looks along its -Z with +Y up, and its scale is ignored.

    Matrices may be given as arrays. They are kept as tuples, so that descriptions compare.
    """

    to_world: Any = ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))
    motion: Any = ()  # (steps, 4, 4), evenly spaced over the shutter time; empty when still.
    projection: Projection = Projection.PERSPECTIVE
    focal_length_mm: float = 50.0
    orthographic_scale: float = 6.0
    lens: RealLens | None = None  # For LENS.
    panorama: Panorama = Panorama()
    spherical_stereo: SphericalStereo | None = None

    sensor_width_mm: float = 36.0
    sensor_height_mm: float = 24.0
    sensor_fit: SensorFit = SensorFit.AUTO
    shift: tuple[float, float] = (0.0, 0.0)
    frame_aspect: float | None = None  # Width over height; None is the image's, in square pixels.
    window: Rectangle = WHOLE_FRAME  # What the image covers, in fractions of the frame.
    clip_start: float = 0.1
    clip_end: float = 1000.0

    aperture_radius: float = 0.0  # Of the thin lens; 0 is a pinhole.
    focus_distance: float = 10.0
    aperture_ratio: float = 1.0
    blades: int = 0  # Fewer than 3 is round.
    blade_rotation_rad: float = 0.0

    zoom_mm: tuple[float, ...] = ()  # For PERSPECTIVE: focal lengths, spaced as `motion` is.
    shutter_curve: tuple[float, ...] = ()  # How far it is open in equal spans of time.
    row_exposure: float = 1.0  # The share of the time for each row. Under 1, the shutter rolls.

    def __post_init__(self) -> None:
        motion = () if self.motion is None else self.motion
        object.__setattr__(self, "blades", self.blades if self.blades >= 3 else 0)
        object.__setattr__(self, "to_world", _as_tuples(self.to_world))
        object.__setattr__(self, "motion", tuple(_as_tuples(matrix) for matrix in motion))

    @property
    def is_still(self) -> bool:
        return not (self.motion or self.zoom_mm)

    def fitted_frame(self, aspect: float) -> tuple[float, float]:
        """The frame's width and height, in units of the side that the sensor is fitted to."""
        is_automatic = self.sensor_fit is SensorFit.AUTO
        is_horizontal = aspect >= 1.0 if is_automatic else self.sensor_fit is SensorFit.HORIZONTAL
        return (1.0, 1.0 / aspect) if is_horizontal else (aspect, 1.0)

    @property
    def fitted_sensor_mm(self) -> float:
        is_vertical = self.sensor_fit is SensorFit.VERTICAL
        return self.sensor_height_mm if is_vertical else self.sensor_width_mm


def _as_tuples(matrix: Any) -> tuple[tuple[float, ...], ...]:
    return tuple(tuple(row) for row in np.asarray(matrix, np.float64).tolist())
