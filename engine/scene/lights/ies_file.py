"""Reads the photometric files that makers of luminaires publish (IES LM-63)."""

import enum
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...errors import SeidelError

MAX_VALUES = 1 << 20  # Enough for a measurement at every quarter of a degree.
MAX_BYTES = 32 * MAX_VALUES
_LARGEST = 1e12  # The product of a few smaller figures still fits a double.
_TILT = re.compile(r"\s*TILT\s*=\s*(\w*)", re.IGNORECASE)
_CELL = re.compile(r"[^\s,;\x1a]+")  # DOS ended its files with the last of these.


class PhotometricType(enum.IntEnum):
    """How the luminaire was turned while it was measured, by its number in the file."""

    C = 1  # Round a vertical axis: most lamps for rooms and streets.
    B = 2  # Floodlights.
    A = 3  # Vehicles' lamps.


class Photometry(NamedTuple):
    """A file's measurements. Where a luminaire is symmetric, they cover only a part of it."""

    type: PhotometricType
    horizontal_deg: np.ndarray
    vertical_deg: np.ndarray
    candelas: np.ndarray  # (horizontal, vertical).


def _as_number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


class _Numbers:
    """All that follows the TILT line, which is one stream of numbers however it is wrapped."""

    def __init__(self, lines: Iterator[tuple[int, str]], line: int) -> None:
        self._cells = ((n, found[0]) for n, text in lines for found in _CELL.finditer(text))
        self._line = line

    def error(self, problem: str) -> SeidelError:
        return SeidelError(f"line {self._line}: {problem}")

    def read(self, what: str) -> float:
        self._line, cell = next(self._cells, (self._line, ""))
        if not cell:
            raise self.error(f"the file ends where {what} should follow")
        value = _as_number(cell)
        if not abs(value) < _LARGEST:
            raise self.error(f"{what} should be a number under {_LARGEST:g}, not {cell[:30]!r}")
        return value

    def read_many(self, count: int, what: str) -> np.ndarray:
        return np.array([self.read(what) for _ in range(count)])

    def read_whole(self, what: str, least: int, most: int) -> int:
        value = self.read(what)
        if not (least <= value <= most and value.is_integer()):
            raise self.error(
                f"{what} should be a whole number from {least} to {most:,}, not {value:g}"
            )
        return int(value)

    def read_angles(self, count: int, what: str) -> np.ndarray:
        angles = [-360.0]
        for _ in range(count):
            angles.append(self.read(what))
            if not angles[-2] <= angles[-1] < 361:
                raise self.error(f"{what} of {angles[-1]:g}° is out of order or out of range")
        return np.array(angles[1:])

    def expect_end(self) -> None:
        """Words may follow the table, such as END. Numbers mean that it has been misread."""
        self._line, cell = next(self._cells, (self._line, ""))
        if math.isfinite(_as_number(cell)):
            raise self.error("there are more numbers than the counts of angles call for")


def parse_ies(text: str) -> Photometry:
    """An error says which line is at fault. The caller adds the file's name."""
    lines = enumerate(text.splitlines(), 1)
    tilts = ((line, found) for line, content in lines if (found := _TILT.match(content)))
    line, tilt = next(tilts, (0, None))
    if tilt is None:
        raise SeidelError('no line starts with "TILT=", so it is empty, damaged or not IES text')
    numbers = _Numbers(lines, line)
    if tilt[1].upper() == "INCLUDE":  # How the output changes when tilted. Cycles ignores it too.
        numbers.read("the lamp's orientation")
        count = numbers.read_whole("the count of tilt angles", 0, MAX_VALUES)
        numbers.read_many(2 * count, "a tilt angle or factor")

    numbers.read_many(2, "the count of lamps or their lumens")
    multiplier = numbers.read("the candela multiplier")
    rows = numbers.read_whole("the count of vertical angles", 2, MAX_VALUES)
    columns = numbers.read_whole("the count of horizontal angles", 1, MAX_VALUES // rows)
    kind = PhotometricType(numbers.read_whole("the photometric type", 1, len(PhotometricType)))
    numbers.read_many(4, "the luminaire's unit or size")
    multiplier *= numbers.read_many(2, "a ballast factor").prod()
    numbers.read("the input power")
    vertical_deg = numbers.read_angles(rows, "a vertical angle")
    horizontal_deg = numbers.read_angles(columns, "a horizontal angle")
    if kind != PhotometricType.C and columns == 1:
        raise numbers.error(f"a file of type {kind.name} needs two horizontal angles or more")
    candelas = numbers.read_many(rows * columns, "a candela value") * multiplier
    numbers.expect_end()
    return Photometry(kind, horizontal_deg, vertical_deg, candelas.reshape(columns, rows))
