"""CODE V's .seq: the commands that build a lens, most of which modify the latest surface."""

import re
from collections.abc import Iterator

import numpy as np

from ..catalog import C_LINE_NM, D_LINE_NM, F_LINE_NM
from ..glass import AIR, Glass
from ..glass_names import find_glass
from ..prescription import Surface
from . import text
from .design import Design, Row
from .text import line_error, number

_WORD = re.compile(r"""'[^']*'|"[^"]*"|!.*|;|&|[^\s;!&]+""")
_SURFACE_NUMBER = re.compile(r"S(\d{1,4}|O|I)", re.IGNORECASE)
_FIGURES = re.compile(r"(\d+\.\d+):(\d+\.?\d*)")  # 1.5168:64.17
_GLASS_CODE = re.compile(r"(\d{3,})\.(\d*)")  # 516800.641700
_UNITS_MM = {"M": 1.0, "C": 10.0, "I": 25.4}
_ASPHERIC_TERMS = tuple("ABCDEFGHJ")  # r^4 to r^20
_DECENTRES = ("XDE", "YDE", "ZDE", "ADE", "BDE", "CDE")
_UNSUPPORTED = {
    "AAS": "an anamorphic asphere",
    "DIF": "a diffractive surface",
    "FRE": "a Fresnel surface",
    "GRT": "a grating",
    "HOE": "a hologram",
    "MOD": "an ideal lens module",
    "NSS": "a non-sequential surface",
    "SPL": "a spline",
    "SPS": "a special surface",
    "UDS": "a user-defined surface",
    "XTO": "a toroid",
    "YTO": "a toroid",
}
_RESHAPING_COMMANDS = ("RDY", "CUY", "RDX", "CUX", "GLA", "GL1", "K", *_ASPHERIC_TERMS)


def parse(content: str) -> Design:
    reader = _Reader()
    for line, command, words in _commands(content):
        if command == "GO" and reader.design.rows:
            break
        reader.run(line, command, words)
    return reader.finish()


def _commands(content: str) -> Iterator[tuple[int, str, list[str]]]:
    words: list[str] = []
    for line, whole_line in text.numbered_lines(content):
        found = [word for word in _WORD.findall(whole_line) if not word.startswith("!")]
        is_continued = found[-1:] == ["&"]
        for word in found[:-1] if is_continued else [*found, ";"]:
            if word != ";":
                words.append(word)
            elif words:
                # Three letters are significant, but a private glass's name is kept whole.
                name = words[0].upper()
                yield line, name if name[0] in "'\"" else name[:3], words[1:]
                words = []


class _Reader:
    """Until `finish`, a surface's `radius_mm` holds the first column, which may be a curvature."""

    def __init__(self) -> None:
        self.design = Design()
        self.latest: Row | None = None  # None at the object and the image.
        self.has_unit = False
        self.is_radius_mode: bool | None = None
        self.curves: list[tuple[int, Row, str, float]] = []
        self.cylinders: list[tuple[int, Row]] = []
        self.zooms: list[tuple[int, list[str]]] = []
        self.has_length_solve = False
        self.private_wavelengths_nm: list[float] = []
        self.private_glasses: dict[str, Glass] = {}

    def run(self, line: int, command: str, words: list[str]) -> None:
        design = self.design
        if command in ("SO", "SI"):
            self.latest = None
        elif command == "S":
            surface = Surface(text.radius(line, words, 0), number(line, words, 1, "thickness"))
            self.latest = design.add(line, surface)
            self.latest.is_automatic = True
            self._set_glass(self.latest, line, words[2:])
        elif command == "TIT" and not design.name:
            design.name = " ".join(words).strip("'\" ")
        elif command == "DIM":
            unit = "".join(words)[:1].upper()
            if unit not in _UNITS_MM:
                raise line_error(line, "DIM should be M (millimetres), C or I (inches).")
            design.unit_mm, self.has_unit = _UNITS_MM[unit], True
        elif command == "RDM":
            self.is_radius_mode = not "".join(words).upper().startswith("N")
        elif command in ("FNO", "EPD", "NA"):
            self._set_aperture(command, [text.positive(line, words, 0, command)])
        elif command in ("XAN", "YAN"):
            design.half_field_degrees = max(design.half_field_degrees, _largest(line, words))
        elif command in ("XIM", "YIM", "XRI", "YRI"):
            design.image_height = max(design.image_height, _largest(line, words))
        elif command == "ZOO":
            self.zooms.append((line, words))
        elif command == "PWL":
            count = min(len(words), 100)
            self.private_wavelengths_nm = [
                text.positive(line, words, i, "PWL") for i in range(count)
            ]
        elif command[0] in "'\"" and self.private_wavelengths_nm:
            self._define_glass(line, command.strip("'\""), words)
        elif words and _SURFACE_NUMBER.fullmatch(words[0]):
            if row := self._row(words[0]):
                self._modify(row, line, command, words[1:])
        elif self.latest:
            self._modify(self.latest, line, command, words)

    def finish(self) -> Design:
        self._read_curves()
        self._read_zooms()
        if not self.has_unit:
            self.design.note("It has no DIM command, so lengths are taken as millimetres.")
        return self.design

    def _row(self, qualifier: str) -> Row | None:
        index = int(qualifier[1:]) if qualifier[1:].isdecimal() else 0
        return self.design.rows[index - 1] if 0 < index <= len(self.design.rows) else None

    def _modify(self, row: Row, line: int, command: str, words: list[str]) -> None:
        if command in _UNSUPPORTED:
            raise text.unsupported(line, f"{_UNSUPPORTED[command]} ({command})")
        if command in _DECENTRES and number(line, words, 0, command):
            raise text.unsupported(line, f"a tilted or decentred surface ({command})")
        is_solve = bool(words) and words[0].isalpha()  # The surface holds the solve's result.
        if command == "STO":
            for other in self.design.rows:
                other.update(is_stop=other is row)
        elif command == "K":
            row.update(conic=number(line, words, 0, "conic"))
        elif command in _ASPHERIC_TERMS:
            terms = [*row.surface.aspheric, *[0.0] * 10][:10]
            terms[1 + _ASPHERIC_TERMS.index(command)] = number(line, words, 0, "aspheric term")
            row.update(aspheric=text.trimmed(terms))
        elif command == "CIR":
            self._set_circle(row, line, words)
        elif command in ("REX", "REY", "ELX", "ELY"):
            self.design.note("Apertures that are not round are ignored.")
        elif command == "GLA":
            self._set_glass(row, line, words)
        elif command == "RMD":
            row.update(is_mirror="".join(words).upper() == "REFL")
        elif command == "CYL":
            self.cylinders.append((line, row))
        elif command == "THI" and is_solve:
            self.has_length_solve |= words[0].upper() == "OAL"
        elif command == "THI":
            row.update(thickness_mm=number(line, words, 0, "thickness"))
        elif command in ("RDY", "CUY", "RDX", "CUX") and not is_solve:
            value = text.radius(line, words, 0)
            radius = value if command[0] == "R" else text.radius_from_curvature(value)
            self.curves.append((line, row, command[2], radius))

    def _set_aperture(self, command: str, values: list[float]) -> None:
        self.design.pupil_diameters = values if command == "EPD" else []
        f_numbers = [0.5 / value for value in values] if command == "NA" else values
        self.design.f_numbers = [] if command == "EPD" else f_numbers

    def _set_circle(self, row: Row, line: int, words: list[str]) -> None:
        kinds = {word.upper() for word in words[:-1]}
        diameter = 2.0 * number(line, words[-1:], 0, "aperture radius")
        if "OBS" in kinds:
            row.update(obscuration_mm=diameter)
        elif "HOL" in kinds:
            row.update(obscuration_mm=diameter if row.surface.is_mirror else 0.0)
        elif "EDG" not in kinds or row.is_automatic:  # The edge lies outside the clear aperture.
            row.update(diameter_mm=diameter)
            row.is_automatic = False

    def _set_glass(self, row: Row, line: int, words: list[str]) -> None:
        name = words[0].strip("'\"").upper() if words else "AIR"
        row.update(is_mirror=name == "REFL")
        row.update(glass=AIR if name in ("AIR", "REFL") else self._glass(line, name))

    def _glass(self, line: int, name: str) -> Glass:
        if name in self.private_glasses:
            return self.private_glasses[name]
        if figures := _FIGURES.fullmatch(name):
            return Glass(float(figures[1]), float(figures[2]))
        if code := _GLASS_CODE.fullmatch(name):
            digits = code[2].ljust(2, "0")
            return Glass(float(f"1.{code[1]}"), float(f"{digits[:2]}.{digits[2:]}"))
        stem, _, maker = name.rpartition("_")
        if match := find_glass(name) or find_glass(stem, [maker]):
            return self.design.accept(match)
        raise line_error(
            line,
            f"unknown glass {text.quoted(name)}. Replace the name with its index and Abbe number, "
            "as in 1.5168:64.17.",
        )

    def _define_glass(self, line: int, name: str, words: list[str]) -> None:
        wavelengths_nm = np.array(self.private_wavelengths_nm)
        iors = np.array([number(line, words, i, "index") for i in range(len(wavelengths_nm))])
        # A parabola in 1 / wavelength^2 through the three measurements nearest to our lines.
        lines_nm = np.array([F_LINE_NM, D_LINE_NM, C_LINE_NM])
        nearest = np.unique(abs(wavelengths_nm - lines_nm[:, np.newaxis]).argmin(axis=1))
        fit = np.polynomial.Polynomial.fit(
            wavelengths_nm[nearest] ** -2, iors[nearest], len(nearest) - 1, domain=[0, 1e-5]
        )
        n_f, n_d, n_c = map(float, fit(lines_nm**-2))
        self.private_glasses[name] = Glass(n_d, (n_d - 1) / (n_f - n_c) if n_f > n_c else 0.0)

    def _read_curves(self) -> None:
        rows = self.design.rows
        if self.is_radius_mode is None and all(abs(row.surface.radius_mm) < 1 for row in rows):
            self.design.note("It has no RDM command. Its values are small, so they are curvatures.")
            self.is_radius_mode = False
        if self.is_radius_mode is False:
            for row in rows:
                row.update(radius_mm=text.radius_from_curvature(row.surface.radius_mm))
        x_radii = {id(row): radius for _, row, axis, radius in self.curves if axis == "X"}
        for _, row, axis, radius in self.curves:
            if axis == "Y":
                row.update(radius_mm=radius)
        for line, row in {id(row): (line, row) for line, row in self.cylinders}.values():
            x_radius = x_radii.get(id(row), 0.0)
            if x_radius and row.surface.radius_mm:
                raise text.unsupported(line, "a cylinder that is curved in both x and y (CYL)")
            row.update(
                cylinder="X" if x_radius else "Y", radius_mm=x_radius or row.surface.radius_mm
            )

    def _read_zooms(self) -> None:
        zoomed = [(line, words[0].upper()[:3], words[1:]) for line, words in self.zooms if words]
        if zoomed and (
            self.has_length_solve or any(command in _RESHAPING_COMMANDS for _, command, _ in zoomed)
        ):
            self.design.note("More than plain gaps change as it zooms. Only position 1 is read.")
            return
        subjects: list[str] = []
        for _, command, words in zoomed:
            if command == "THI" and "".join(words[:1]).upper() in ("S0", "SO"):
                subjects = words[1:]

        def values(line: int, words: list[str], is_aperture: bool) -> list[float]:
            """Leaves out positions that only focus closer, which Seidel does by moving the lens."""
            read = text.positive if is_aperture else number
            positions = range(text.zoom_count(line, len(words)))
            kept = [i for i in positions if subjects[i : i + 1] == subjects[:1]] or [0]
            return [read(line, words, i, "zoom value") for i in kept]

        for line, command, words in zoomed:
            if command in ("FNO", "EPD", "NA"):
                self._set_aperture(command, values(line, words, True))
            elif command in ("THI", "CIR") and words and (row := self._row(words[0])):
                if command == "THI":
                    row.update(**text.zoomed_thickness(values(line, words[1:], False)))
                elif text.is_number("".join(words[1:2])):
                    row.update(diameter_mm=2.0 * max(values(line, words[1:], True)))


def _largest(line: int, words: list[str]) -> float:
    return max((abs(number(line, words, i, "field")) for i in range(len(words))), default=0.0)
