"""Hanika's .fx: a bare table, one surface a line, with directives in comments that start #!."""

import re

from ..glass import AIR, Glass
from ..prescription import Section, Surface
from . import text
from .design import Design
from .rows import data_rows
from .text import line_error, number

_CYLINDERS: dict[str, Section] = {"cx_": "X", "cy_": "Y"}
_DIRECTIVE = re.compile(r"#!\s*(scale|aspheric)[\s=]*([^#/]*)", re.IGNORECASE)


def parse(content: str) -> Design:
    design = Design()
    for line, text_line in text.numbered_lines(content):
        directive = _DIRECTIVE.match(text_line.strip())
        if directive and directive[1].lower() == "scale":
            design.unit_mm = text.positive(line, directive[2].split(), 0, "scale")
    for line, cells, whole_line in data_rows(content):
        row = design.add(line, _surface(line, cells))
        gaps = cells[1].split("/")
        count = text.zoom_count(line, len(gaps))
        row.update(
            **text.zoomed_thickness([number(line, gaps, i, "thickness") for i in range(count)])
        )
        directive = _DIRECTIVE.search(whole_line)
        if directive and directive[1].lower() == "aspheric":
            terms = directive[2].replace(",", " ").split()
            conic = number(line, terms, 0, "conic")
            values = [number(line, terms, i, "aspheric term") for i in range(1, len(terms))]
            row.update(conic=conic, aspheric=text.trimmed([0.0, *values]))
    return design


def _surface(line: int, cells: list[str]) -> Surface:
    radius_mm = text.radius(line, cells, 0)
    if len(cells) < 4:
        raise line_error(line, "a row needs a radius, a thickness, a material and an aperture.")
    material = cells[2].lower()
    if text.is_number(material):
        raise line_error(line, f"the material should be air, iris or a glass, not {cells[2]}.")
    cylinder = _CYLINDERS.get(material[:3])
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
