"""Works out the diameters that a lens designer's file leaves unstated."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from .errors import LensError, surface_error
from .meridional import Floats, trace
from .paraxial import first_order
from .prescription import MAX_LENGTH_MM, Prescription, bends_light, media_in_front

# The share of the stop's width left open to the edge of the field: photographic lenses vignette.
_EDGE_BEAM = 0.6
_CLEARANCE = 1.01  # A surface is this much wider than the beams that cross it.
_SCAN_RAYS = 1025
_PROFILE = np.linspace(0.0, 1.0, 101)  # Where two surfaces are compared, from the axis to the rim.
_CONTACT = 0.002  # Rims that overlap by less than this share of their radius only touch.


def with_f_numbers(lens: Prescription, f_numbers: Sequence[float]) -> Prescription:
    """Sizes the stop for an f-number at each zoom position. The last one given is repeated."""
    diameters_mm = []
    for position, fixed in enumerate(lens.at_each_zoom()):
        figures = first_order(fixed)
        f_number = f_numbers[min(position, len(f_numbers) - 1)]
        diameters_mm.append(2.0 * figures.widest_stop_radius_mm * figures.f_number / f_number)
    stop = replace(
        lens.surfaces[lens.stop_index],
        diameter_mm=diameters_mm[0],
        zoom_diameters_mm=tuple(diameters_mm[1:]),
    )
    return lens.with_surface(lens.stop_index, stop)


def with_sized_apertures(
    lens: Prescription, smallest_mm: dict[int, float], half_field: float
) -> Prescription:
    """Fits the surfaces whose indices are given to the beams, at no less than the sizes given.

    `half_field` is in radians at the first zoom position. The others fill the same film.
    """
    opened = list(lens.surfaces)
    for index in smallest_mm:
        widest_mm = min(opened[index].widest_diameter_mm, MAX_LENGTH_MM)
        opened[index] = replace(opened[index], diameter_mm=widest_mm)
    positions = Prescription(tuple(opened)).at_each_zoom()
    first_focal_mm = first_order(positions[0]).focal_length_mm

    axial_mm = np.max([_beam_radii_mm(fixed, 0.0, 1.0) for fixed in positions], axis=0)
    if not axial_mm.any():
        raise LensError("No light gets through the lens. Check its apertures.")
    radii_mm = axial_mm
    for fixed in positions:
        angle = _zoomed_angle(half_field, first_focal_mm / first_order(fixed).focal_length_mm)
        # A field that the glass cannot pass is narrowed until it can.
        for share in (1.0, 0.9, 0.75, 0.5):
            beam_mm = _beam_radii_mm(fixed, share * angle, _EDGE_BEAM)
            radii_mm = np.maximum(radii_mm, beam_mm)
            if beam_mm.any():
                break
    radii_mm = _CLEARANCE * radii_mm
    for fixed in positions:
        for index, height_mm in crossings(fixed, radii_mm).items():
            smaller = index + int(radii_mm[index + 1] < radii_mm[index])
            radii_mm[smaller] = max(height_mm, axial_mm[smaller])

    traced = [index for index, surface in enumerate(opened) if surface.diameter_mm]
    for index, radius_mm in zip(traced, radii_mm, strict=True):
        if index in smallest_mm:
            diameter_mm = max(float(f"{2.0 * radius_mm:.4g}"), smallest_mm[index])
            if diameter_mm <= opened[index].obscuration_mm:
                raise surface_error(index, "its obscuration blocks all the light.")
            diameter_mm = min(diameter_mm, opened[index].diameter_mm)
            opened[index] = replace(opened[index], diameter_mm=diameter_mm)
    return replace(lens, surfaces=tuple(opened))


def crossings(lens: Prescription, radii_mm: Floats | None = None) -> dict[int, float]:
    """Surfaces that cut through the next one, each with the height up to which it is clear."""
    surfaces = lens.surfaces
    if radii_mm is None:
        radii_mm = np.array([0.5 * surface.diameter_mm for surface in surfaces])
    is_solid = list(map(bends_light, surfaces, media_in_front(surfaces)))
    found = {}
    for index, (front, back) in enumerate(pairwise(surfaces)):
        if not (is_solid[index] and is_solid[index + 1]):
            continue
        heights_mm = radii_mm[index : index + 2].min() * _PROFILE
        section = front.cylinder or back.cylinder or "X"
        gaps_mm = front.thickness_mm + back.sag_mm(heights_mm, section)
        gaps_mm -= front.sag_mm(heights_mm, section)
        is_crossed = math.copysign(1.0, front.thickness_mm) * gaps_mm < -_CONTACT * heights_mm[-1]
        if is_crossed.any():
            found[index] = float(heights_mm[max(is_crossed.argmax() - 1, 0)])
    return found


def _zoomed_angle(angle: float, focal_ratio: float) -> float:
    if angle > math.radians(70.0):  # A fisheye, whose image height goes with the angle itself.
        return min(angle * focal_ratio, angle)
    return math.atan(math.tan(angle) * focal_ratio)


def _beam_radii_mm(lens: Prescription, angle: float, stop_share: float) -> Floats:
    """How far from the axis a parallel beam reaches at each surface; zeros if none gets through."""
    figures = first_order(lens)
    stop_radius_mm = stop_share * figures.widest_stop_radius_mm
    # Away from the axis, the real entrance pupil lies far from the paraxial one.
    reach_mm = 2.0 * figures.entrance_pupil_radius_mm + abs(figures.entrance_pupil_mm * angle)
    offsets_mm = np.linspace(-reach_mm, reach_mm, _SCAN_RAYS)
    z_mm = figures.entrance_pupil_mm - offsets_mm * math.sin(angle)
    rays = trace(lens, z_mm, offsets_mm * math.cos(angle), angle, stop_radius_mm)

    # An asphere's polynomial means nothing beyond its rim, and can steer a stray ray to the stop.
    # Such rays do not reach the film with the rest.
    passes = rays.passes
    if passes.any():
        film_mm = rays.height_at(lens.length_mm + figures.infinity_film_distance_mm)
        central = np.where(passes, abs(rays.height_mm[lens.stop_index]), np.inf).argmin()
        passes = passes & (abs(film_mm - film_mm[central]) < 0.05 * figures.focal_length_mm)
    return abs(rays.height_mm[:, passes]).max(axis=1, initial=0.0)
