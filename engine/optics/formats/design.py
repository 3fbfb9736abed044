"""What a reader finds in a lens file, and the steps from there to a lens that can be traced."""

import math
from dataclasses import dataclass, field, replace

from ..apertures import with_f_numbers, with_sized_apertures
from ..errors import LensError
from ..glass import AIR, Glass
from ..glass_names import Match
from ..paraxial import first_order, trace_paraxial, with_stop
from ..prescription import MAX_SURFACES, Prescription, Surface, bends_light
from .text import line_error

# Stands in for a diameter that the file leaves to the designer's program to work out.
_UNSIZED_MM = 1e5
_DEFAULT_HALF_FIELD_DEGREES = 10.0


@dataclass
class Row:
    """A surface that a reader is still filling in, and the line of the file that began it."""

    line: int
    surface: Surface
    is_automatic: bool = False  # The diameter is absent, or only the footprint of a beam.

    def update(self, **changes: object) -> None:
        self.surface = replace(self.surface, **changes)  # type: ignore[arg-type]


@dataclass
class Design:
    """Lengths are in the file's unit. Apertures have one value, or one for each zoom position."""

    rows: list[Row] = field(default_factory=list)
    name: str = ""
    unit_mm: float = 1.0
    f_numbers: list[float] = field(default_factory=list)
    pupil_diameters: list[float] = field(default_factory=list)
    half_field_degrees: float = 0.0
    image_height: float = 0.0
    notes: list[str] = field(default_factory=list)

    def add(self, line: int, surface: Surface) -> Row:
        # Some formats also list the object and the image.
        if len(self.rows) >= MAX_SURFACES + 2:
            raise line_error(line, f"a lens may have at most {MAX_SURFACES} surfaces.")
        self.rows.append(Row(line, surface))
        return self.rows[-1]

    def note(self, text: str) -> None:
        if text and text not in self.notes:
            self.notes.append(text)

    def accept(self, match: Match) -> Glass:
        """The glass that was found for a name. Any note on the choice is kept for the user."""
        self.note(match.note)
        return match.glass


def finish(design: Design) -> Prescription:
    """Converts to millimetres, and fills in the stop and the diameters. Errors name the line."""
    if not design.rows:
        raise LensError("It lists no lens surfaces.")
    try:
        return _finish(design)
    except LensError as error:
        if error.surface_index is None:
            raise
        line = design.rows[min(error.surface_index, len(design.rows) - 1)].line
        raise line_error(line, str(error)[0].lower() + str(error)[1:]) from None


def _finish(design: Design) -> Prescription:
    for row in design.rows:
        row.surface = row.surface.scaled(design.unit_mm) if design.unit_mm != 1.0 else row.surface
    _close_cover_glass(design)
    unsized = _settle_rows(design)
    lens = with_stop(Prescription(tuple(row.surface for row in design.rows), design.name))
    lens = _with_cover_glass_clear_of_the_film(lens, design)
    focal_lengths_mm = [first_order(fixed).focal_length_mm for fixed in lens.at_each_zoom()]

    f_numbers = design.f_numbers or [
        focal_mm / (diameter * design.unit_mm)
        for focal_mm, diameter in zip(
            focal_lengths_mm, design.pupil_diameters * len(focal_lengths_mm), strict=False
        )
    ]
    if f_numbers:
        lens = with_f_numbers(lens, f_numbers)
    elif lens.stop_index in unsized:
        raise LensError("It gives no f-number, pupil diameter or stop diameter. Add one.")

    half_field = math.radians(design.half_field_degrees) or math.atan(
        design.image_height * design.unit_mm / focal_lengths_mm[0]
    )
    smallest_mm = {
        index: 0.0 if index in unsized else surface.diameter_mm
        for index, (row, surface) in enumerate(zip(design.rows, lens.surfaces, strict=True))
        if (row.is_automatic or index in unsized) and surface.diameter_mm and not surface.is_stop
    }
    if not smallest_mm:
        return lens
    half_field = half_field or math.radians(_DEFAULT_HALF_FIELD_DEGREES)
    return with_sized_apertures(lens, smallest_mm, half_field)


def _settle_rows(design: Design) -> set[int]:
    """Makes each row valid on its own. Returns those whose diameter is still to be found."""
    has_one_stop = sum(row.surface.is_stop for row in design.rows) == 1
    unsized = set()
    in_front = AIR
    for index, row in enumerate(design.rows):
        glass = in_front if row.surface.is_mirror else row.surface.glass
        row.update(
            glass=AIR if glass.is_air else glass, is_stop=row.surface.is_stop and has_one_stop
        )
        surface = row.surface
        matters = bends_light(surface, in_front) or surface.is_stop or surface.obscuration_mm
        diameter_mm = surface.diameter_mm
        if not matters and row.is_automatic:
            diameter_mm = 0.0
        elif matters and diameter_mm == 0.0:
            diameter_mm = _UNSIZED_MM
            unsized.add(index)
        # Tables often give a deep curve the diameter of its element's flat rim.
        row.update(diameter_mm=min(diameter_mm, surface.widest_diameter_mm))
        in_front = surface.glass
    return unsized


def _close_cover_glass(design: Design) -> None:
    """Gives a flat plate that lies on the sensor the rear face that the file leaves out."""
    last = design.rows[-1]
    if not (last.surface.glass.is_air or last.surface.is_mirror or last.surface.radius_mm):
        face = Surface(diameter_mm=last.surface.diameter_mm)
        design.rows.append(Row(last.line, face, last.is_automatic))


def _with_cover_glass_clear_of_the_film(lens: Prescription, design: Design) -> Prescription:
    """Slides a rear plate forward if the focus falls inside it. That moves no ray's end point."""
    if len(lens.surfaces) < 4:
        return lens
    before, *plate = lens.surfaces[-3:]
    if any(face.radius_mm for face in plate) or plate[0].glass.is_air or not before.glass.is_air:
        return lens
    slide_mm = 0.0
    for fixed in lens.at_each_zoom():
        heights_mm, angle = trace_paraxial(fixed, 1.0, 0.0)
        if angle < 0.0 and heights_mm[-1] <= 0.0:
            slide_mm = max(slide_mm, (0.01 - heights_mm[-1]) / -angle)
    if not 0.0 < slide_mm < min((before.thickness_mm, *before.zoom_thicknesses_mm)):
        return lens
    design.note(f"The cover glass is moved {slide_mm:.2f} mm forward, clear of the film.")
    moved = replace(
        before,
        thickness_mm=before.thickness_mm - slide_mm,
        zoom_thicknesses_mm=tuple(gap - slide_mm for gap in before.zoom_thicknesses_mm),
    )
    return lens.with_surface(-3, moved)
