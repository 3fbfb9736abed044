"""Draws a lens in cross-section, with the scene on the left and the film on the right."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ...engine.optics.field import fans
from ...engine.optics.meridional import Floats
from ...engine.optics.prescription import (
    Prescription,
    Section,
    Surface,
    bends_light,
    media_in_front,
)
from .raster import Canvas

_BACKGROUND = (0.11, 0.11, 0.12)
_AXIS = (0.3, 0.3, 0.32)
_CROWN, _FLINT = (0.2, 0.34, 0.46), (0.3, 0.29, 0.5)
_OUTLINE = (0.62, 0.76, 0.88)
_METAL = (0.95, 0.95, 0.95)
_ACTIVE = (1.0, 0.68, 0.2)
_FAULT = (1.0, 0.2, 0.15)
# Each fan of rays: its height, from 0 at the film's centre to 1 at its corner, and its colour.
_FANS = ((0.0, (0.4, 0.85, 0.45)), (0.6, (0.9, 0.85, 0.35)), (1.0, (0.95, 0.5, 0.55)))
_FLINT_BELOW_ABBE_NUMBER = 50.0
_PROFILE_POINTS = 33


@dataclass(frozen=True)
class Beams:
    """The light to draw through a lens that can be traced."""

    lens: Prescription
    film_distance_mm: float
    stop_radius_mm: float
    film_radii_mm: tuple[float, ...]  # One for each of the lens's sections.


@lru_cache(maxsize=4)
def draw_lens(
    surfaces: tuple[Surface, ...],
    beams: Beams | None,
    size: int,
    marked: int | None = None,
    is_fault: bool = False,
) -> NDArray[np.uint8]:
    """A square RGBA picture, bottom row first. The surfaces need not be valid.

    An anamorphic lens is drawn twice: across the frame's width above, and its height below.
    """
    sections: tuple[Section, ...] = ("X", "Y") if any(s.cylinder for s in surfaces) else ("X",)
    vertices_mm = np.cumsum([0.0, *(surface.thickness_mm for surface in surfaces[:-1])])
    in_front = media_in_front(surfaces)
    real = [index for index, surface in enumerate(surfaces) if surface.diameter_mm > 0.0]
    rear_mm = vertices_mm[real[-1]] if real else 0.0
    film_mm = rear_mm + (beams.film_distance_mm if beams else 0.0)
    panes = []
    for order, section in enumerate(sections):
        profiles = {index: _profile(surfaces[index], vertices_mm[index], section) for index in real}
        points = np.concatenate([[(film_mm, 0.0)], *profiles.values()])
        radius_mm = max(abs(points[:, 1]).max(), max(beams.film_radii_mm) if beams else 0.0)
        left_mm, right_mm = points[:, 0].min(), points[:, 0].max()
        left_mm -= 0.08 * (right_mm - left_mm)
        canvas = Canvas(
            size, size // len(sections), left_mm, right_mm, 1.1 * radius_mm, _BACKGROUND
        )
        _draw_glass(canvas, surfaces, profiles)
        canvas.stroke([np.array([(left_mm, 0.0), (right_mm, 0.0)])], _AXIS)
        if beams:
            _draw_beams(canvas, beams, order, section, rear_mm, left_mm)
        solid = [index for index in real if bends_light(surfaces[index], in_front[index])]
        canvas.stroke([profiles[index] for index in solid], _OUTLINE)
        canvas.stroke(_metalwork(surfaces, profiles, beams, radius_mm, section), _METAL, 2.0)
        if marked in profiles:
            canvas.stroke([profiles[marked]], _FAULT if is_fault else _ACTIVE, 2.5)
        panes.append(canvas.pixels())
    return np.concatenate(panes[::-1])


def _profile(surface: Surface, vertex_mm: float, section: Section) -> Floats:
    """(z, height) points from rim to rim."""
    radius_mm = 0.5 * min(surface.diameter_mm, surface.widest_diameter_mm)
    heights_mm = radius_mm * np.sin(np.linspace(-np.pi / 2, np.pi / 2, _PROFILE_POINTS))
    sag_mm = np.clip(surface.sag_mm(heights_mm, section), -3.0 * radius_mm, 3.0 * radius_mm)
    return np.column_stack([vertex_mm + sag_mm, heights_mm])


def _draw_glass(canvas: Canvas, surfaces: Sequence[Surface], profiles: dict[int, Floats]) -> None:
    """Fills each element. Its smaller face is extended straight to the rim of the larger."""
    outlines: dict[tuple[float, float, float], list[Floats]] = {_CROWN: [], _FLINT: []}
    rims = []
    for index, front in profiles.items():
        glass, back = surfaces[index].glass, profiles.get(index + 1)
        if glass.is_air or back is None:
            continue
        rim_mm = max(front[-1, 1], back[-1, 1])
        rim = np.array([front[-1], (front[-1, 0], rim_mm), (back[-1, 0], rim_mm), back[-1]])
        rims += [rim, rim * (1, -1)]
        is_flint = 0.0 < glass.abbe_number < _FLINT_BELOW_ABBE_NUMBER
        outline = np.concatenate([front, rim, back[::-1], rim[::-1] * (1, -1)])
        outlines[_FLINT if is_flint else _CROWN].append(outline)
    for colour, polygons in outlines.items():
        canvas.fill(polygons, colour)
    canvas.stroke(rims, _OUTLINE, 0.6)


def _metalwork(
    surfaces: Sequence[Surface],
    profiles: dict[int, Floats],
    beams: Beams | None,
    lens_radius_mm: float,
    section: Section,
) -> list[Floats]:
    """Mirrors, obscurations and the leaves of the iris."""
    lines = []
    for index, profile in profiles.items():
        surface = surfaces[index]
        if surface.is_mirror:
            lines.append(profile)
        elif surface.obscuration_mm:
            disc = Surface(surface.radius_mm, diameter_mm=surface.obscuration_mm)
            lines.append(_profile(disc, profile[_PROFILE_POINTS // 2, 0], section))
        if surface.is_stop:
            z_mm, rim_mm = profile[-1]
            inner_mm = beams.stop_radius_mm if beams else rim_mm
            leaf = np.array([(z_mm, inner_mm), (z_mm, rim_mm + 0.1 * lens_radius_mm)])
            lines += [leaf, leaf * (1, -1)]
    return lines


def _draw_beams(
    canvas: Canvas, beams: Beams, order: int, section: Section, rear_mm: float, left_mm: float
) -> None:
    film_mm, film_radius_mm = rear_mm + beams.film_distance_mm, beams.film_radii_mm[order]
    heights_mm = [share * film_radius_mm for share, _ in _FANS]
    across = np.linspace(0.0, 1.0, 6 if any(s.obscuration_mm for s in beams.lens.surfaces) else 3)
    rays = fans(
        beams.lens, beams.film_distance_mm, heights_mm, across, beams.stop_radius_mm, section
    )
    # A stop may lie inside an element, and a ray drawn through it would double back.
    surfaces = beams.lens.surfaces
    bends = list(map(bends_light, surfaces, media_in_front(surfaces)))[::-1]
    for fan, (height_mm, (_, colour)) in enumerate(zip(heights_mm, _FANS, strict=True)):
        lines = []
        for ray in np.flatnonzero(rays.passes[fan]):
            z_mm, y_mm = rays.z_mm[bends, fan, ray], rays.height_mm[bends, fan, ray]
            inside = np.column_stack([rear_mm - z_mm, y_mm])
            angle = rays.exit_angle[fan, ray]
            reach_mm = (inside[-1, 0] - left_mm) / max(np.cos(angle), 0.7)
            outside = inside[-1] + reach_mm * np.array([-np.cos(angle), np.sin(angle)])
            lines.append(np.vstack([(film_mm, height_mm), inside, outside]))
        canvas.stroke(lines, colour, 0.8)
    canvas.stroke([np.array([(film_mm, -film_radius_mm), (film_mm, film_radius_mm)])], _METAL, 2.0)
