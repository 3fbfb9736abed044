"""Zemax OpticStudio's .zmx: keyword lines, for the system and then under each SURF."""

from collections import defaultdict

from ..errors import LensError
from ..glass import AIR, Glass
from ..glass_names import find_glass
from ..prescription import MAX_SURFACES, Surface
from . import text
from .design import Design, Row
from .text import Line, line_error, number

_UNITS_MM = {"MM": 1.0, "CM": 10.0, "IN": 25.4, "METER": 1000.0, "M": 1000.0}
# What OpticStudio writes after the name of a catalog glass in place of its index and Abbe number.
_PLACEHOLDER_GLASS = Glass(1.5, 40.0)
_SHAPED_APERTURES = ("SQAP", "SQOB", "ELAP", "ELOB", "SPID", "UDAD")
# Configurations that change these are different lenses, not positions of one zoom.
_RESHAPING_OPERANDS = ("CRVT", "CONN", "GLSS", "PRAM", "IGNR", "STPS", "MIND", "MABB")
_FIELD_ANGLE, _FIELD_OBJECT_HEIGHT = 0.0, 1.0


class _Block:
    """The lines of one surface, or of the whole file, by keyword."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: defaultdict[str, list[Line]] = defaultdict(list)

    def has(self, keyword: str) -> bool:
        return bool(self.lines[keyword])

    def words(self, keyword: str) -> list[str]:
        return self.lines[keyword][-1][1] if self.has(keyword) else []

    def line_of(self, keyword: str) -> int:
        return self.lines[keyword][-1][0] if self.has(keyword) else self.line

    def value(self, keyword: str, position: int = 0) -> float:
        """0 if the line, or a field after its first, is absent."""
        if not self.has(keyword) or 0 < position >= len(self.words(keyword)):
            return 0.0
        return number(self.line_of(keyword), self.words(keyword), position, f"value of {keyword}")

    def series(self, keyword: str) -> list[float]:
        """The values of `PARM 1 v`, `PARM 2 v` and so on, in order."""
        values = {
            number(line, words, 0, f"number of {keyword}"): number(line, words, 1, keyword)
            for line, words in self.lines[keyword]
        }
        return [values.get(position, 0.0) for position in range(1, len(values) + 17)]


def parse(content: str) -> Design:
    system, blocks = _blocks(content)
    if " ".join(system.words("MODE")).upper().startswith("NSC"):
        raise text.unsupported(system.line_of("MODE"), "a non-sequential system (MODE NSC)")
    if len(blocks) < 3:
        raise LensError("It has no SURF between the object and the image.")
    unit = (system.words("UNIT") or ["MM"])[0].upper()
    if unit not in _UNITS_MM:
        raise line_error(system.line_of("UNIT"), f"unknown unit {text.quoted(unit)}. Use MM or IN.")

    design = Design(name=" ".join(system.words("NAME")), unit_mm=_UNITS_MM[unit])
    for block in blocks[1:-1]:
        row = design.add(block.line, _surface(block, system.words("GCAT"), design))
        _read_shape(row, block)
        _read_aperture(row, block, design)
    if blocks[-1].value("CURV"):
        design.note("The design's image surface is curved, but the film is flat.")
    _read_field(design, system)
    apertures = _read_configurations(design, system, blocks)
    for keyword, values in (("FNUM", design.f_numbers), ("ENPD", design.pupil_diameters)):
        if system.value(keyword):
            base = text.positive(system.line_of(keyword), system.words(keyword), 0, keyword)
            values += [aperture or base for aperture in apertures]
    return design


def _blocks(content: str) -> tuple[_Block, list[_Block]]:
    system = _Block(1)
    blocks: list[_Block] = []
    for line, whole_line in text.numbered_lines(content):
        keyword, *words = whole_line.split()
        keyword = keyword.upper()
        if keyword == "SURF":
            if number(line, words, 0, "surface number") != len(blocks):
                raise line_error(line, f"SURF {len(blocks)} should come next.")
            if len(blocks) >= MAX_SURFACES + 2:
                raise line_error(line, f"a lens may have at most {MAX_SURFACES} surfaces.")
            blocks.append(_Block(line))
        for block in (system, *blocks[-1:]):
            block.lines[keyword].append((line, words))
    return system, blocks


def _surface(block: _Block, makers: list[str], design: Design) -> Surface:
    is_mirror = [word.upper() for word in block.words("GLAS")[:1]] == ["MIRROR"]
    return Surface(
        radius_mm=text.radius_from_curvature(block.value("CURV")),
        thickness_mm=block.value("DISZ"),
        glass=AIR if is_mirror else _glass(block, makers, design),
        is_stop=block.has("STOP"),
        is_mirror=is_mirror,
        conic=block.value("CONI"),
    )


def _glass(block: _Block, makers: list[str], design: Design) -> Glass:
    if not block.words("GLAS") or block.words("GLAS")[0].upper() == "AIR":
        return AIR
    name = block.words("GLAS")[0]
    inline = Glass(block.value("GLAS", 3), block.value("GLAS", 4))
    if name.upper() == "___BLANK" or block.value("GLAS", 1) == 1.0:
        return inline
    if match := find_glass(name, makers):
        return design.accept(match)
    if inline.ior > 1.0 and inline != _PLACEHOLDER_GLASS:
        design.note(
            f"Glass {name} is in no catalog, so the file's own index {inline.ior:.5g} and "
            f"Abbe number {inline.abbe_number:.4g} are used."
        )
        return inline
    raise line_error(
        block.line_of("GLAS"),
        f"unknown glass {text.quoted(name)}. Replace the line with 'GLAS ___BLANK 1 0 nd Vd', "
        "giving its index and Abbe number.",
    )


def _read_shape(row: Row, block: _Block) -> None:
    kind = (block.words("TYPE") or ["STANDARD"])[0].upper()
    line = block.line_of("TYPE")
    if any(block.value("SCBD", position) for position in range(3, 8)):
        raise text.unsupported(block.line_of("SCBD"), "a tilted or decentred surface (SCBD)")
    if kind == "STANDARD":
        return
    parameters = block.series("PARM")
    if kind == "EVENASPH":
        row.update(aspheric=text.trimmed(parameters))
    elif kind == "ODDASPHE" and not any(parameters[0::2]):
        row.update(aspheric=text.trimmed(parameters[1::2]))
    elif kind == "XASPHERE":
        count, unit_radius, *terms = block.series("XDAT")
        if not (0 <= count <= 100 and 1e-3 < unit_radius < 1e4):
            raise line_error(line, "XASPHERE needs a term count and a radius in XDAT 1 and 2.")
        terms = list(text.trimmed(terms[: min(int(count), 30)]))
        row.update(aspheric=tuple(a / unit_radius ** (2 * i) for i, a in enumerate(terms, 1)))
    elif kind in ("TOROIDAL", "BICONICX") and not any(block.series("XDAT")[2:]):
        _read_cylinder(row, line, kind, parameters)
    elif kind == "COORDBRK" and not any(parameters[:5]):
        row.update(radius_mm=0.0, glass=AIR)
    else:
        raise text.unsupported(line, f"a surface of type {kind[:30]}")


def _read_cylinder(row: Row, line: int, kind: str, parameters: list[float]) -> None:
    """CURV is the curve in y, and the first parameter the radius in x."""
    x_radius = parameters[0] if abs(parameters[0]) < 1e9 else 0.0
    y_terms = text.trimmed(parameters[1:]) if kind == "TOROIDAL" else ()
    if not x_radius:
        row.update(cylinder="Y", aspheric=y_terms)
    elif not (row.surface.radius_mm or y_terms):
        row.update(cylinder="X", radius_mm=x_radius, conic=parameters[1])
    else:
        raise text.unsupported(line, f"a surface of type {kind} with two different curves")


def _read_aperture(row: Row, block: _Block, design: Design) -> None:
    """In OpticStudio only CLAP and FLAP clip. We also clip glass at a DIAM that the user fixed."""
    is_glass = row.surface.is_mirror or not row.surface.glass.is_air
    is_glass = is_glass or (len(design.rows) > 1 and not design.rows[-2].surface.glass.is_air)
    radius = block.value("CLAP", 1)
    if not radius and (block.has("FLAP") or is_glass):
        is_fixed = block.has("FLAP") or block.value("DIAM", 1) != 0.0
        radius = block.value("DIAM") if is_fixed else 0.0
    row.is_automatic = not radius
    obscured_radius = block.value("CLAP")
    if block.value("OBSC") == 0.0:
        obscured_radius = max(obscured_radius, block.value("OBSC", 1))
    row.update(
        diameter_mm=2.0 * (radius or block.value("DIAM")), obscuration_mm=2.0 * obscured_radius
    )
    if block.value("OBSC") or any(map(block.has, _SHAPED_APERTURES)):
        design.note(f"The aperture of surface {len(design.rows)} is not a disc, and is ignored.")


def _read_field(design: Design, system: _Block) -> None:
    count = int(system.value("FTYP", 2)) or 12
    fields = [
        abs(system.value(keyword, position))
        for keyword in ("XFLN", "YFLN", "XFLD", "YFLD")
        for position in range(min(count, len(system.words(keyword))))
    ]
    if system.value("FTYP") == _FIELD_ANGLE:
        design.half_field_degrees = max(fields, default=0.0)
    elif system.value("FTYP") != _FIELD_OBJECT_HEIGHT:
        design.image_height = max(fields, default=0.0)


def _read_configurations(design: Design, system: _Block, blocks: list[_Block]) -> list[float]:
    """Turns configurations into zoom positions. Returns each one's aperture, or 0 for none."""
    count = text.zoom_count(system.line_of("MNUM"), system.value("MNUM") or 1)
    if count == 1:
        return [0.0]
    if reshaping := [operand for operand in _RESHAPING_OPERANDS if system.has(operand)]:
        design.note(f"Its configurations differ in {reshaping[0]}. Only the current one is read.")
        return [0.0]

    overrides: dict[tuple[str, float, float], list[str]] = {}
    lines = {}
    for operand in ("THIC", "APER", "SDIA"):
        for line, words in system.lines[operand]:
            key = (
                operand,
                number(line, words, 0, "surface"),
                number(line, words, 1, "configuration"),
            )
            overrides[key], lines[key] = words, line

    def override(operand: str, surface: int, configuration: int, default: float) -> float:
        key = operand, surface, configuration
        read = text.positive if operand == "APER" else number
        return read(lines[key], overrides[key], 2, operand) if key in overrides else default

    def subject(configuration: int) -> str:
        return "".join(overrides.get(("THIC", 0, configuration), [])[2:3])

    # The other configurations focus the lens closer, which Seidel does by moving all of it.
    zooms = [number for number in range(1, count + 1) if subject(number) == subject(1)]
    base = [0.0, *(row.surface.thickness_mm for row in design.rows)]
    gaps = []
    for configuration in zooms:
        changes = [0.0] * len(blocks)
        for index in range(1, len(base)):
            changes[index] = override("THIC", index, configuration, base[index]) - base[index]
        for index in range(1, len(base)):
            changes[index] += _solved_change(blocks[index], index, changes)
        gaps.append([gap + change for gap, change in zip(base, changes, strict=False)])
    for index, row in enumerate(design.rows, 1):
        row.update(**text.zoomed_thickness([round(position[index], 10) for position in gaps]))
        radii = [override("SDIA", index, zoom, 0.5 * row.surface.diameter_mm) for zoom in zooms]
        row.update(diameter_mm=2.0 * max(radii))
    return [override("APER", 0, zoom, 0.0) for zoom in zooms]


def _solved_change(block: _Block, index: int, changes: list[float]) -> float:
    """How a gap that is tied to others follows them. The file holds one configuration's result."""
    for solve in ("PZUP", "TCOM", "TOLE"):
        other = int(block.value(solve))
        if not 0 < other < len(changes):
            continue
        if solve == "PZUP":
            return block.value(solve, 1) * changes[other]
        if solve == "TCOM":
            return -changes[other]
        return -sum(changes[other:index] if other <= index else changes[index + 1 : other])
    return 0.0
