"""The .txt files of Bill Claff's Optical Bench: tab-separated rows under [section] headings."""

from collections import defaultdict

from ..errors import LensError
from ..glass import AIR, Glass
from ..prescription import Surface
from . import text
from .design import Design, Row
from .text import Line, line_error, number

_FLAT_ROWS = ("AS", "FS", "CG")  # Aperture stop, field stop, cover glass.
_FAR_AWAY_MM = 1e9


def parse(content: str) -> Design:
    sections = _sections(content)
    if not sections["lens data"]:
        raise LensError("It has no rows under [lens data], so it is no Optical Bench file.")
    variables = _by_name(sections["variable distances"])
    states = _zoom_states(variables, sections["lens data"])
    title = _by_name(sections["descriptive data"]).get("title", (0, []))[1]
    design = Design(name=" ".join(title[1:]).strip())

    by_label = {}
    for line, cells in sections["lens data"]:
        row = by_label[cells[0].lower()] = design.add(line, _surface(line, cells))
        row.is_automatic = row.surface.diameter_mm == 0.0
        is_last = line == sections["lens data"][-1][0]
        row.update(**text.zoomed_thickness(_gaps(line, cells, variables, states, is_last)))
        diameters_mm = _stated(variables, "aperture diameter", states)
        if row.surface.is_stop and diameters_mm:
            row.update(diameter_mm=diameters_mm[0], zoom_diameters_mm=tuple(diameters_mm[1:]))
    constants = _by_name(sections["constants"])
    for line, cells in sections["aspherical data"]:
        if cells[0].lower() not in by_label:
            raise line_error(line, f"[lens data] has no surface {text.quoted(cells[0])}.")
        _read_asphere(by_label[cells[0].lower()], line, cells, constants)

    design.f_numbers = _stated(variables, "f-number", states)
    design.half_field_degrees = 0.5 * sum(_stated(variables, "angle of view", states[:1]))
    design.image_height = 0.5 * sum(_stated(variables, "image height", states[:1]))
    return design


def _sections(content: str) -> defaultdict[str, list[Line]]:
    sections = defaultdict(list)
    heading = ""
    for line, whole_line in text.numbered_lines(content):
        cells = [cell.strip().strip('"') for cell in whole_line.split("\t")]
        if cells[0].startswith("["):
            heading = cells[0].strip("[]").lower()
        elif any(cells) and not cells[0].startswith("#"):
            sections[heading].append((line, cells))
    return sections


def _by_name(lines: list[Line]) -> dict[str, Line]:
    return {cells[0].lower(): (line, cells) for line, cells in reversed(lines)}


def _cell(variables: dict[str, Line], name: str, state: int) -> str:
    cells = variables.get(name, (0, []))[1]
    return cells[state] if state < len(cells) else ""


def _stated(variables: dict[str, Line], name: str, states: list[int]) -> list[float]:
    """A figure at every zoom position, or nothing if it is undefined at any."""
    if not all(text.is_number(_cell(variables, name, state)) for state in states):
        return []
    line, cells = variables[name]
    if not all(number(line, cells, state, name) for state in states):
        return []
    return [text.positive(line, cells, state, name) for state in states]


def _zoom_states(variables: dict[str, Line], rows: list[Line]) -> list[int]:
    """The columns that are zoom positions, in order of focal length from the first column.

    The others focus the lens closer, which Seidel does by moving all of it.
    """
    gap_names = {cells[2].lower() for _, cells in rows[:-1] if len(cells) > 2} & variables.keys()

    def is_zoom_state(state: int) -> bool:
        subject = _cell(variables, "d0", state)
        is_close = text.is_number(subject) and float(subject) < _FAR_AWAY_MM
        is_zoomed = text.is_number(_cell(variables, "focal length", state))
        gaps = (_cell(variables, name, state) for name in gap_names)
        return is_zoomed and not is_close and all(map(text.is_number, gaps))

    line, focal_lengths = variables.get("focal length", (0, []))
    states = [1, *filter(is_zoom_state, range(2, len(focal_lengths) if gap_names else 0))]
    text.zoom_count(line, len(states))
    if stated_mm := _stated(variables, "focal length", states):
        change_mm = {s: abs(f - stated_mm[0]) for s, f in zip(states, stated_mm, strict=True)}
        states.sort(key=change_mm.__getitem__)
    return states


def _surface(line: int, cells: list[str]) -> Surface:
    if len(cells) < 3:
        raise line_error(line, "a row needs a label, a radius and a thickness, with tabs between.")
    cells = cells + [""] * 3
    glass = AIR
    if cells[3]:
        abbe_number = number(line, cells, 5, "Abbe number") if cells[5] else 0.0
        glass = Glass(number(line, cells, 3, "index"), abbe_number)
    return Surface(
        radius_mm=0.0 if cells[1].upper() in _FLAT_ROWS else text.radius(line, cells, 1),
        diameter_mm=number(line, cells, 4, "diameter") if cells[4] else 0.0,
        glass=glass,
        is_stop=cells[1].upper() == "AS",
    )


def _gaps(
    line: int, cells: list[str], variables: dict[str, Line], states: list[int], is_last: bool
) -> list[float]:
    name = cells[2].lower()
    if is_last and not text.is_number(name):
        # Focusing replaces the last gap, and patents often leave it undefined.
        return _stated(variables, name, states) or [0.0]
    if name in variables:
        line, cells = variables[name]
        return [number(line, cells, state, f"distance {text.quoted(cells[0])}") for state in states]
    if name[:1].isalpha():
        raise line_error(line, f"[variable distances] has no row {text.quoted(cells[2])}.")
    return [number(line, cells, 2, "thickness")]


def _read_asphere(row: Row, line: int, cells: list[str], constants: dict[str, Line]) -> None:
    if "asphericaloddcount" in constants:
        raise text.unsupported(line, "an asphere with odd powers (AsphericalOddCount)")
    conic, *terms = (
        number(line, cells, position, "aspheric term") if cell else 0.0
        for position, cell in enumerate([*cells, "", ""][2:], 2)
    )
    terms = terms if "asphericala2" in constants else [0.0, *terms]
    row.update(conic=conic, aspheric=text.trimmed(terms))
