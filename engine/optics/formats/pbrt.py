"""pbrt's .dat: a bare table of radius, thickness, ior and aperture, one surface a line."""

from ..glass import Glass
from ..prescription import Surface
from . import text
from .design import Design
from .rows import data_rows
from .text import number


def parse(content: str) -> Design:
    design = Design()
    table: list[list[str]] = []
    for line, cells, _ in data_rows(content):
        if len(cells) > 1 or table:  # Some files state the focal length on a line of its own.
            table.append(cells)
            design.add(line, _surface(line, cells))
    gaps_mm = [row.surface.thickness_mm for row in design.rows]
    if gaps_mm and gaps_mm[0] == 0.0 and gaps_mm[-1] != 0.0:
        # The older dialect gives the gap in front of each surface.
        for row, gap_mm in zip(design.rows, [*gaps_mm[1:], 0.0], strict=True):
            row.update(thickness_mm=gap_mm)
    if any(len(cells) > 4 for cells in table):
        _read_fifth_column(design, table)
    return design


def _surface(line: int, cells: list[str]) -> Surface:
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
