"""The two formats that are a bare table, one surface a line: pbrt's .dat and Hanika's .fx."""

import re
from collections.abc import Iterator

from ..glass import AIR, Glass
from ..prescription import Section, Surface
from . import text
from .design import Design
from .text import line_error, number

# A spreadsheet's error value must not comment out the surface that it damages.
_COMMENT = re.compile(r"//|#(?!N/A|[A-Z/0]{3,5}[!?])")
_FX_CYLINDERS: dict[str, Section] = {"cx_": "X", "cy_": "Y"}
_FX_DIRECTIVE = re.compile(r"#!\s*(scale|aspheric)[\s=]*([^#/]*)", re.IGNORECASE)


def parse_pbrt(content: str) -> Design:
    design = Design()
    table: list[list[str]] = []
    for line, cells, _ in _data_rows(content):
        if len(cells) > 1 or table:  # Some files state the focal length on a line of its own.
            table.append(cells)
            design.add(line, _pbrt_surface(line, cells))
    gaps_mm = [row.surface.thickness_mm for row in design.rows]
    if gaps_mm and gaps_mm[0] == 0.0 and gaps_mm[-1] != 0.0:
        # The older dialect gives the gap in front of each surface.
        for row, gap_mm in zip(design.rows, [*gaps_mm[1:], 0.0], strict=True):
            row.update(thickness_mm=gap_mm)
    if any(len(cells) > 4 for cells in table):
        _read_fifth_column(design, table)
    return design


def _pbrt_surface(line: int, cells: list[str]) -> Surface:
    radius_mm = text.radius(line, cells, 0)
    thickness_mm = number(line, cells, 1, "thickness")
    glass = Glass(number(line, cells, 2, "index") or 1.0)
    diameter_mm = number(line, cells, 3, "aperture")
    is_stop = radius_mm == 0.0 and number(line, cells, 2, "index") == 0.0
    return Surface(radius_mm, thickness_mm, diameter_mm, glass, is_stop)


def _read_fifth_column(design: Design, table: list[list[str]]) -> None:
    """Takes a column as Abbe numbers if it is filled on every row of glass and on no other."""
    for abbe_column, aperture_column in ((4, 3), (3, 4)):
        cells = [[*row, "0"][abbe_column] for row in table]
        if all(
            text.is_number(cell) and (float(cell) == 0.0) == row.surface.glass.is_air
            for cell, row in zip(cells, design.rows, strict=True)
        ):
            for cell, row, source in zip(cells, design.rows, table, strict=True):
                row.update(
                    glass=Glass(row.surface.glass.ior, float(cell)),
                    diameter_mm=number(row.line, source, aperture_column, "aperture"),
                )
            return
    design.note("Columns after the fourth are ignored.")


def parse_fx(content: str) -> Design:
    design = Design()
    for line, text_line in text.numbered_lines(content):
        directive = _FX_DIRECTIVE.match(text_line.strip())
        if directive and directive[1].lower() == "scale":
            design.unit_mm = text.positive(line, directive[2].split(), 0, "scale")
    for line, cells, whole_line in _data_rows(content):
        row = design.add(line, _fx_surface(line, cells))
        gaps = cells[1].split("/")
        count = text.zoom_count(line, len(gaps))
        row.update(
            **text.zoomed_thickness([number(line, gaps, i, "thickness") for i in range(count)])
        )
        directive = _FX_DIRECTIVE.search(whole_line)
        if directive and directive[1].lower() == "aspheric":
            terms = directive[2].replace(",", " ").split()
            conic = number(line, terms, 0, "conic")
            values = [number(line, terms, i, "aspheric term") for i in range(1, len(terms))]
            row.update(conic=conic, aspheric=text.trimmed([0.0, *values]))
    return design


def _fx_surface(line: int, cells: list[str]) -> Surface:
    radius_mm = text.radius(line, cells, 0)
    if len(cells) < 4:
        raise line_error(line, "a row needs a radius, a thickness, a material and an aperture.")
    material = cells[2].lower()
    if text.is_number(material):
        raise line_error(line, f"the material should be air, iris or a glass, not {cells[2]}.")
    cylinder = _FX_CYLINDERS.get(material[:3])
    material = material[3:] if cylinder else material
    glass, aperture_column = AIR, 3
    if material not in ("air", "iris"):
        glass = Glass(number(line, cells, 3, "index"), number(line, cells, 4, "Abbe number"))
        aperture_column = 5
    return Surface(
        radius_mm=0.0 if material == "iris" else radius_mm,
        diameter_mm=2.0 * number(line, cells, aperture_column, "aperture"),
        glass=glass,
        is_stop=material == "iris",
        cylinder=cylinder,
    )


def _data_rows(content: str) -> Iterator[tuple[int, list[str], str]]:
    """The cells of each row, without comments and without any titles above the table."""
    has_begun = False
    for line, whole_line in text.numbered_lines(content):
        cells = _cells(_COMMENT.split(whole_line, maxsplit=1)[0])
        # A row whose first cell is damaged must be reported, not mistaken for a title.
        is_data = sum(map(_starts_as_number, cells[:4])) > len(cells[:4]) / 2
        if cells and (is_data or has_begun):
            has_begun = has_begun or len(cells) > 1
            yield line, cells, whole_line


def _starts_as_number(cell: str) -> bool:
    return text.is_number(re.split("[/,]", cell)[0])


def _cells(row: str) -> list[str]:
    """Splits at blanks or semicolons, or at commas where those leave the row in one piece."""
    cells = [cell.strip(',"') for cell in row.replace(";", " ").split()]
    if len(cells) == 1 and cells[0].count(",") > 1:
        cells = [cell.strip('"') for cell in cells[0].split(",")]
    return [cell for cell in cells if cell]
