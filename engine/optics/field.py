"""What a lens sees from a point on the film: ray fans, the angle of view and the image circle."""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from .meridional import Floats, Rays, trace
from .paraxial import first_order
from .prescription import Prescription, Section, media_in_front

_SCAN_RAYS = 129
# The image circle ends where the beam has narrowed to this share of its width on the axis.
_DIMMEST_BEAM = 0.1


@lru_cache(maxsize=16)
def _turned_round(lens: Prescription) -> Prescription:
    gaps_mm = [0.0, *(surface.thickness_mm for surface in lens.surfaces[:-1])]
    surfaces = [
        replace(
            surface,
            radius_mm=-surface.radius_mm,
            aspheric=tuple(-coefficient for coefficient in surface.aspheric),
            thickness_mm=gap_mm,
            glass=glass,
        )
        for surface, gap_mm, glass in zip(
            lens.surfaces, gaps_mm, media_in_front(lens.surfaces), strict=True
        )
    ]
    return Prescription(tuple(reversed(surfaces)))


def _scan_angles(lens: Prescription, film_distance_mm: float, heights_mm: Floats) -> Floats:
    """For each film height, a row of directions that span the rear surface."""
    rear = lens.surfaces[-1]
    rim_mm = 0.5 * rear.diameter_mm
    depth_mm = max(film_distance_mm - max(float(rear.sag_mm(rim_mm)), 0.0), 1e-3)
    low = np.arctan2(-rim_mm - heights_mm, depth_mm)
    high = np.maximum(
        np.arctan2(rim_mm - heights_mm, depth_mm), np.arctan2(rim_mm - heights_mm, film_distance_mm)
    )
    return np.linspace(low, high, _SCAN_RAYS, axis=-1)


def fans(
    lens: Prescription,
    film_distance_mm: float,
    heights_mm: ArrayLike,
    across_stop: ArrayLike,
    stop_radius_mm: float,
    section: Section = "X",
) -> Rays:
    """A (height, ray) array of rays from the film, spread from 0 to 1 across each beam.

    They run through the lens turned round: z counts from the last vertex towards the scene.
    """
    heights_mm = np.asarray(heights_mm, float)[:, np.newaxis]
    turned = _turned_round(lens)
    angles = _scan_angles(lens, film_distance_mm, heights_mm[:, 0])
    # The first scan finds the beam wide open, and the second finds the stop's edges within it.
    for radius_mm, margin in ((math.inf, 1), (stop_radius_mm, 0)):
        passes = trace(turned, -film_distance_mm, heights_mm, angles, radius_mm, section).passes
        first = np.maximum(passes.argmax(axis=1) - margin, 0)
        last = np.minimum(_SCAN_RAYS - 1 - passes[:, ::-1].argmax(axis=1) + margin, _SCAN_RAYS - 1)
        rows = np.arange(len(angles))
        angles = np.linspace(angles[rows, first], angles[rows, last], _SCAN_RAYS, axis=-1)
    angles = angles[:, :1] + np.asarray(across_stop) * (angles[:, -1:] - angles[:, :1])
    return trace(
        turned, -film_distance_mm, heights_mm, angles, stop_radius_mm * (1 + 1e-9), section
    )


@lru_cache(maxsize=64)
def half_angle_of_view(
    lens: Prescription, film_distance_mm: float, height_mm: float, section: Section = "X"
) -> float | None:
    """Radians from the axis to what a film point sees, or None if no light reaches it."""
    angles = _scan_angles(lens, film_distance_mm, np.array(height_mm))
    rays = trace(_turned_round(lens), -film_distance_mm, height_mm, angles, section=section)
    if not rays.passes.any():
        return None
    # Rays to a near subject converge, and the chief ray may be blocked: fit a line to find it.
    at_stop_mm = rays.height_mm[-1 - lens.stop_index, rays.passes]
    exit_angles = rays.exit_angle[rays.passes]
    offsets_mm = at_stop_mm - at_stop_mm.mean()
    slope = offsets_mm @ exit_angles / ((offsets_mm @ offsets_mm) or 1.0)
    return abs(float(exit_angles.mean() - slope * at_stop_mm.mean()))


@lru_cache(maxsize=64)
def image_circle_mm(lens: Prescription, section: Section = "X") -> float:
    """The diameter that the lens lights, wide open and focused at infinity."""
    figures = first_order(lens, section)
    film_distance_mm = figures.infinity_film_distance_mm

    def beam_widths(heights_mm: Floats) -> Floats:
        angles = _scan_angles(lens, film_distance_mm, heights_mm)
        turned = _turned_round(lens)
        rays = trace(turned, -film_distance_mm, heights_mm[:, np.newaxis], angles, section=section)
        return (rays.passes * np.cos(angles)).sum(axis=1) * (angles[:, 1] - angles[:, 0])

    heights_mm = figures.focal_length_mm * np.append(0.0, np.geomspace(0.01, 4.0, 15))
    widths = beam_widths(heights_mm)
    dimmest = _DIMMEST_BEAM * widths[0]
    edge = _last_lit(widths, dimmest)
    heights_mm = np.linspace(heights_mm[edge], heights_mm[edge + 1], 12)
    widths = beam_widths(heights_mm)
    edge = _last_lit(widths, dimmest)
    ends = [edge + 1, edge]
    return 2.0 * float(np.interp(dimmest, widths[ends], heights_mm[ends]))


def _last_lit(widths: Floats, dimmest: float) -> int:
    """The index before the first dark one, short of the end of the array."""
    is_dark = widths[1:] <= dimmest
    return int(is_dark.argmax()) if is_dark.any() else len(widths) - 2
