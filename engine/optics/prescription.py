"""A lens as a list of surfaces, from the scene to the film. Lengths are in millimetres.

The axis points from the scene to the film, so a positive radius has its centre on the film side,
and thicknesses are negative while light runs back from a mirror.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import LensError, surface_error
from .glass import AIR, Glass

MAX_SURFACES = 128
MAX_ASPHERIC_TERMS = 10
MAX_ZOOM_POSITIONS = 32
MAX_LENGTH_MM = 1e6
MIN_LENGTH_MM = 1e-4
MAX_IOR = 5.0
MIN_ABBE_NUMBER = 5.0
_OVERLAP_TOLERANCE_MM = 0.1

# The plane through the axis in which a ray or a profile lies. X is the width of the frame.
Section = Literal["X", "Y"]


@dataclass(frozen=True)
class Surface:
    """One boundary, with the gap and the medium behind it."""

    radius_mm: float = 0.0  # 0 is flat.
    thickness_mm: float = 0.0
    diameter_mm: float = 0.0  # 0 marks a dummy: a row in air that neither bends nor clips.
    glass: Glass = AIR  # Behind a mirror this is the medium in front of it.
    is_stop: bool = False
    is_mirror: bool = False
    conic: float = 0.0
    aspheric: tuple[float, ...] = ()  # Coefficients of r^2, r^4, r^6 and so on.
    cylinder: Section | None = None  # The only section in which the surface is curved.
    obscuration_mm: float = 0.0  # Diameter of an opaque central disc.
    zoom_thicknesses_mm: tuple[float, ...] = ()  # At the second and later zoom positions.
    zoom_diameters_mm: tuple[float, ...] = ()

    @property
    def curvature(self) -> float:
        return 1.0 / self.radius_mm if self.radius_mm else 0.0

    @property
    def widest_diameter_mm(self) -> float:
        """Where a sphere or an ellipsoid turns parallel to the axis."""
        if self.radius_mm == 0.0 or self.conic <= -1.0:
            return math.inf
        return 2.0 * abs(self.radius_mm) / math.sqrt(1.0 + self.conic)

    def is_curved_in(self, section: Section) -> bool:
        return self.cylinder in (None, section)

    def paraxial_curvature(self, section: Section) -> float:
        if not self.is_curved_in(section):
            return 0.0
        return self.curvature + 2.0 * sum(self.aspheric[:1])

    def sag_mm(self, height_mm: ArrayLike, section: Section = "X") -> NDArray[np.float64]:
        """How far the surface lies behind its vertex, at a height above the axis."""
        squared = np.square(height_mm, dtype=np.float64)
        if not self.is_curved_in(section):
            return np.zeros_like(squared)
        root = np.sqrt(np.maximum(1.0 - (1.0 + self.conic) * self.curvature**2 * squared, 0.0))
        polynomial = np.zeros_like(squared)
        for coefficient in reversed(self.aspheric):
            polynomial = (polynomial + coefficient) * squared
        return self.curvature * squared / (1.0 + root) + polynomial

    def at_zoom(self, zoom: float) -> "Surface":
        if not (self.zoom_thicknesses_mm or self.zoom_diameters_mm):
            return self
        return replace(
            self,
            thickness_mm=_interpolate((self.thickness_mm, *self.zoom_thicknesses_mm), zoom),
            diameter_mm=_interpolate((self.diameter_mm, *self.zoom_diameters_mm), zoom),
            zoom_thicknesses_mm=(),
            zoom_diameters_mm=(),
        )

    def scaled(self, factor: float) -> "Surface":
        return replace(
            self,
            radius_mm=self.radius_mm * factor,
            thickness_mm=self.thickness_mm * factor,
            diameter_mm=self.diameter_mm * factor,
            aspheric=tuple(a / factor ** (2 * i + 1) for i, a in enumerate(self.aspheric)),
            obscuration_mm=self.obscuration_mm * factor,
            zoom_thicknesses_mm=tuple(gap * factor for gap in self.zoom_thicknesses_mm),
            zoom_diameters_mm=tuple(size * factor for size in self.zoom_diameters_mm),
        )


@dataclass(frozen=True)
class Prescription:
    """A lens whose surfaces have passed validation. Focusing replaces the last thickness."""

    surfaces: tuple[Surface, ...]
    name: str = field(default="", compare=False)
    source: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        _validate(self.surfaces)

    @property
    def stop_index(self) -> int:
        for index, surface in enumerate(self.surfaces):
            if surface.is_stop:
                return index
        raise LensError("The lens has no stop. Mark one surface as the stop.")

    @property
    def length_mm(self) -> float:
        """From the first vertex to the last."""
        return sum(surface.thickness_mm for surface in self.surfaces[:-1])

    @property
    def zoom_positions(self) -> int:
        return max(_zoom_positions(surface) for surface in self.surfaces)

    @property
    def is_dispersive(self) -> bool:
        return any(surface.glass.is_dispersive for surface in self.surfaces)

    @property
    def is_anamorphic(self) -> bool:
        return any(surface.cylinder for surface in self.surfaces)

    @property
    def sections(self) -> tuple[Section, ...]:
        """The sections in which the lens differs: both if it is anamorphic, else only X."""
        return ("X", "Y") if self.is_anamorphic else ("X",)

    def at_zoom(self, zoom: float = 0.0) -> "Prescription":
        """The lens that rays meet, without dummies. Zoom runs from 0 to 1 over the positions."""
        kept: list[Surface] = []
        for surface in self.surfaces:
            surface = surface.at_zoom(zoom)
            if surface.diameter_mm > 0.0:
                kept.append(surface)
            elif kept:
                gap_mm = kept[-1].thickness_mm + surface.thickness_mm
                kept[-1] = replace(kept[-1], thickness_mm=gap_mm)
        return replace(self, surfaces=tuple(kept))

    def at_each_zoom(self) -> list["Prescription"]:
        return [self.at_zoom(zoom) for zoom in np.linspace(0.0, 1.0, self.zoom_positions)]

    def scaled(self, factor: float) -> "Prescription":
        return replace(self, surfaces=tuple(surface.scaled(factor) for surface in self.surfaces))

    def with_surface(self, index: int, surface: Surface) -> "Prescription":
        surfaces = list(self.surfaces)
        surfaces[index] = surface
        return replace(self, surfaces=tuple(surfaces))


def media_in_front(surfaces: Sequence[Surface]) -> list[Glass]:
    """The medium on the scene side of each surface."""
    return [AIR, *(surface.glass for surface in surfaces)][:-1]


def bends_light(surface: Surface, in_front: Glass) -> bool:
    return surface.is_mirror or not (surface.glass.is_air and in_front.is_air)


def _interpolate(values: tuple[float, ...], zoom: float) -> float:
    return float(np.interp(zoom * (len(values) - 1), range(len(values)), values))


def _zoom_positions(surface: Surface) -> int:
    return 1 + max(len(surface.zoom_thicknesses_mm), len(surface.zoom_diameters_mm))


def _validate(surfaces: tuple[Surface, ...]) -> None:
    if not surfaces:
        raise LensError("The lens has no surfaces. Pick a preset or import a lens.")
    if len(surfaces) > MAX_SURFACES:
        raise LensError(f"The lens has {len(surfaces)} surfaces; the limit is {MAX_SURFACES}.")
    positions = max(_zoom_positions(surface) for surface in surfaces)
    if positions > MAX_ZOOM_POSITIONS:
        raise LensError(
            f"The lens has {positions} zoom positions; the limit is {MAX_ZOOM_POSITIONS}."
        )
    direction = 1.0
    for index, (surface, in_front) in enumerate(
        zip(surfaces, media_in_front(surfaces), strict=True)
    ):
        direction = -direction if surface.is_mirror else direction
        problem = (
            _number_problem(surface, positions)
            or _medium_problem(surface, in_front, direction)
            or _aperture_problem(surface, in_front)
        )
        if problem:
            raise surface_error(index, problem)
    _check_air_gaps(surfaces, positions)
    stops = [index for index, surface in enumerate(surfaces) if surface.is_stop]
    if len(stops) > 1:
        raise surface_error(stops[1], f"surface {stops[0] + 1} is the stop already. Keep one.")
    if direction < 0.0:
        last_mirror = max(index for index, surface in enumerate(surfaces) if surface.is_mirror)
        raise surface_error(last_mirror, "this mirror sends light away from the film. Add another.")
    if not surfaces[-1].glass.is_air:
        raise surface_error(
            len(surfaces) - 1, "the lens ends inside glass. Add a surface with air behind it."
        )


def _check_air_gaps(surfaces: tuple[Surface, ...], zoom_positions: int) -> None:
    """A stop or a dummy may step backwards, but the next element must still lie ahead."""
    gaps_mm = np.zeros(zoom_positions)
    direction, previous = 1.0, None
    for index, (surface, in_front) in enumerate(
        zip(surfaces, media_in_front(surfaces), strict=True)
    ):
        if bends_light(surface, in_front):
            # Patents round their gaps, so elements in contact can overlap slightly.
            if previous is not None and (direction * gaps_mm).min() < -_OVERLAP_TOLERANCE_MM:
                raise surface_error(
                    previous,
                    f"the gap behind it puts surface {index + 1} in front of it. Widen it.",
                )
            gaps_mm[:], previous = 0.0, index
            direction = -direction if surface.is_mirror else direction
        gaps_mm += (surface.thickness_mm, *surface.zoom_thicknesses_mm)


def _number_problem(surface: Surface, zoom_positions: int) -> str | None:
    lengths_mm = (
        surface.thickness_mm,
        surface.diameter_mm,
        surface.obscuration_mm,
        *surface.zoom_thicknesses_mm,
        *surface.zoom_diameters_mm,
    )
    if not all(abs(length) <= MAX_LENGTH_MM for length in lengths_mm):
        return f"a thickness or diameter is not a length under {MAX_LENGTH_MM:.0f} mm."
    if not all(
        abs(value) < 1e30 for value in (surface.radius_mm, surface.conic, *surface.aspheric)
    ):
        return "the radius, conic and aspheric terms must be finite. A radius of 0 is flat."
    if 0.0 < abs(surface.radius_mm) < MIN_LENGTH_MM:
        return f"a radius of {surface.radius_mm:g} mm is too small. A radius of 0 is flat."
    if len(surface.aspheric) > MAX_ASPHERIC_TERMS:
        return f"aspheric terms beyond r^{2 * MAX_ASPHERIC_TERMS} are not supported."
    for values in (surface.zoom_thicknesses_mm, surface.zoom_diameters_mm):
        if values and len(values) + 1 != zoom_positions:
            return f"it has {len(values) + 1} zoom positions, but the lens has {zoom_positions}."
    return None


def _medium_problem(surface: Surface, in_front: Glass, direction: float) -> str | None:
    glass = surface.glass
    if not 1.0 <= glass.ior <= MAX_IOR:
        return f"an index of {glass.ior:g} is no glass. Use 1 (air) to {MAX_IOR:g}."
    if not (glass.abbe_number == 0.0 or MIN_ABBE_NUMBER <= glass.abbe_number < 1e30):
        return (
            f"an Abbe number of {glass.abbe_number:g} is no glass. "
            f"Use {MIN_ABBE_NUMBER:g} or more, or 0 for no dispersion."
        )
    if surface.is_mirror and glass != in_front:
        return "a mirror must keep the medium that is in front of it."
    gaps_mm = (surface.thickness_mm, *surface.zoom_thicknesses_mm)
    if not glass.is_air and any(gap * direction < 0.0 for gap in gaps_mm):
        sign = "positive" if direction > 0.0 else "negative after a mirror"
        return f"the glass behind it is inside out. Its thickness must be {sign}."
    return None


def _aperture_problem(surface: Surface, in_front: Glass) -> str | None:
    diameters_mm = (surface.diameter_mm, *surface.zoom_diameters_mm)
    bends = bends_light(surface, in_front)
    if not (any(diameters_mm) or bends or surface.is_stop or surface.obscuration_mm):
        return None
    if min(diameters_mm) < MIN_LENGTH_MM:
        return "no light can pass. Give it a diameter above 0."
    if max(diameters_mm) > surface.widest_diameter_mm * (1.0 + 1e-6):
        return (
            f"a radius of {surface.radius_mm:g} mm cannot span a diameter of "
            f"{max(diameters_mm):g} mm. Keep the diameter under {surface.widest_diameter_mm:.4g}."
        )
    if not 0.0 <= surface.obscuration_mm < min(diameters_mm):
        return "its obscuration must be from 0 up to less than its diameter."
    return None
