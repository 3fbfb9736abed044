"""Real rays in a plane through the axis, from the scene to the film, in NumPy.

A render traces skew rays the other way, in kernels. This trace needs no compiler, so the panels
never wait for it. It serves the drawing, the image circle and the apertures of imported lenses.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .paraxial import first_order
from .prescription import Prescription, Section, Surface

Floats = NDArray[np.float64]

_NEWTON_STEPS = 8
_NEWTON_TOLERANCE_MM = 1e-5  # One more step follows, which about squares the error.


@dataclass(frozen=True)
class Rays:
    """Where rays meet each surface, as (surface, *ray) arrays. A ray that misses stays NaN."""

    z_mm: Floats  # Behind the first vertex.
    height_mm: Floats
    exit_angle: Floats
    passes: NDArray[np.bool_]  # Whether the ray clears every aperture.

    def height_at(self, z_mm: float) -> Floats:
        """Heights on a plane behind the lens."""
        return self.height_mm[-1] + (z_mm - self.z_mm[-1]) * np.tan(self.exit_angle)


def trace(
    lens: Prescription,
    z_mm: ArrayLike,
    height_mm: ArrayLike,
    angle: ArrayLike,
    stop_radius_mm: float = math.inf,
    section: Section = "X",
) -> Rays:
    """Traces rays at the d line, each given by a point on it and its angle to the axis."""
    z, y, angle = np.broadcast_arrays(*(np.asarray(v, float) for v in (z_mm, height_mm, angle)))
    along, across = np.cos(angle), np.sin(angle)
    passes = np.ones(z.shape, dtype=bool)
    all_z, all_y = [], []
    vertex_mm, ior, direction = 0.0, 1.0, 1.0
    with np.errstate(all="ignore"):
        for surface in lens.surfaces:
            step = _distance_to(surface, z - vertex_mm, y, along, across, direction, section)
            z, y = z + step * along, y + step * across
            all_z.append(z)
            all_y.append(y)
            normal_z, normal_y = _normal(surface, z - vertex_mm, y, section)
            if direction < 0.0:
                normal_z, normal_y = -normal_z, -normal_y
            # Beyond its equator a sphere is no longer the face of a lens.
            passes &= direction * normal_z > 0.0
            radius_mm = 0.5 * surface.diameter_mm
            passes &= abs(y) <= (min(radius_mm, stop_radius_mm) if surface.is_stop else radius_mm)
            if surface.obscuration_mm:
                passes &= abs(y) >= 0.5 * surface.obscuration_mm

            cosine = along * normal_z + across * normal_y
            if surface.is_mirror:
                ratio, bend = 1.0, -2.0 * cosine
                direction = -direction
            else:
                ratio = ior / surface.glass.ior
                bend = np.sqrt(1.0 - ratio * ratio * (1.0 - cosine * cosine)) - ratio * cosine
            along, across = ratio * along + bend * normal_z, ratio * across + bend * normal_y
            vertex_mm += surface.thickness_mm
            ior = surface.glass.ior
    exit_angle = np.arctan2(across, along)
    return Rays(np.array(all_z), np.array(all_y), exit_angle, passes & np.isfinite(exit_angle))


@lru_cache(maxsize=64)
def sharpest_film_distance_mm(
    lens: Prescription, object_distance_mm: float, stop_radius_mm: float = math.inf
) -> float:
    """The film distance with the smallest RMS spot for an axial point this far from the film.

    The two sections of an anamorphic lens focus apart, and the film goes between them.
    """
    paraxial_mm = first_order(lens).film_distance_mm(object_distance_mm)
    from_front_mm = object_distance_mm - paraxial_mm - lens.length_mm
    moment_mm = weight = 0.0
    for section in lens.sections:
        figures = first_order(lens, section)
        opening = min(stop_radius_mm / figures.widest_stop_radius_mm, 1.0)
        # Even steps in area, reaching past the paraxial pupil because the real one may be larger.
        reach_mm = 1.3 * opening * figures.entrance_pupil_radius_mm
        heights_mm = reach_mm * np.linspace(1 / 1024, 1, 512) ** 0.5
        angles = np.arctan(heights_mm / ((from_front_mm + figures.entrance_pupil_mm) or 1e-9))
        rays = trace(lens, figures.entrance_pupil_mm, heights_mm, angles, stop_radius_mm, section)
        slopes = np.tan(rays.exit_angle[rays.passes])
        moment_mm += float(rays.height_at(lens.length_mm + paraxial_mm)[rays.passes] @ slopes)
        weight += float(slopes @ slopes)
    return paraxial_mm - moment_mm / weight if weight else paraxial_mm


def _distance_to(
    surface: Surface,
    z: Floats,
    y: Floats,
    along: Floats,
    across: Floats,
    direction: float,
    section: Section,
) -> Floats:
    """The signed step to a surface whose vertex is at z = 0."""
    if not surface.is_curved_in(section):
        return -z / along
    # The conic is c (y^2 + (1 + k) z^2) = 2 z. This root is the one met from the front.
    curvature = surface.curvature
    a = curvature * (1.0 + surface.conic * along * along) if surface.conic else curvature
    stretched_z = (1.0 + surface.conic) * z
    b = along - curvature * (y * across + stretched_z * along)
    c = curvature * (y * y + stretched_z * z) - 2.0 * z
    step = c / (b + direction * np.sqrt(b * b - a * c))
    if not any(surface.aspheric):
        return step

    step = np.where(np.isfinite(step), step, -z / along)
    for _ in range(_NEWTON_STEPS):
        height = y + step * across
        error = z + step * along - surface.sag_mm(height, section)
        step = step - error / (along - across * _slope(surface, height, section))
        if not np.any(
            (abs(error) > _NEWTON_TOLERANCE_MM) & (abs(height) < surface.diameter_mm / 2)
        ):
            break
    return np.where(abs(error) < 10.0 * _NEWTON_TOLERANCE_MM, step, np.nan)


def _normal(surface: Surface, z: Floats, y: Floats, section: Section) -> tuple[Floats, Floats]:
    """The unit normal that points to the film at the vertex."""
    if not (surface.conic or surface.aspheric):
        curvature = surface.paraxial_curvature(section)
        return 1.0 - curvature * z, -curvature * y
    slope = _slope(surface, y, section)
    normal_z = 1.0 / np.sqrt(1.0 + slope * slope)
    return normal_z, -slope * normal_z


def _slope(surface: Surface, y: Floats, section: Section) -> Floats:
    """The derivative of the sag with height."""
    if not surface.is_curved_in(section):
        return np.zeros_like(y)
    squared = y * y
    slope = surface.curvature / np.sqrt(
        1.0 - (1.0 + surface.conic) * surface.curvature**2 * squared
    )
    polynomial: Floats | float = 0.0
    for power, coefficient in reversed(list(enumerate(surface.aspheric, start=1))):
        polynomial = polynomial * squared + 2.0 * power * coefficient
    return (slope + polynomial) * y
