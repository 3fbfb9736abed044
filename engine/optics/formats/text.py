"""Numbers and errors, as every reader of a lens file needs them."""

import math
from collections.abc import Iterator, Sequence

from ..errors import LensError
from ..prescription import MAX_ZOOM_POSITIONS

Line = tuple[int, list[str]]  # A line's number in its file, and its cells.

# No lens has a figure beyond this, and smaller ones cannot overflow the arithmetic that follows.
_LARGEST = 1e25


def line_error(line: int, problem: str) -> LensError:
    return LensError(f"Line {line}: {problem}")


def unsupported(line: int, what: str) -> LensError:
    return line_error(
        line,
        f"{what} cannot be traced. Seidel traces spherical, conic, even-aspheric, cylindrical "
        "and mirror surfaces on one axis.",
    )


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 30 else cell[:30] + "...")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, counted from 1."""
    return ((line, content) for line, content in enumerate(text.splitlines(), 1) if content.strip())


def is_number(cell: str) -> bool:
    try:
        return not math.isnan(_float(cell))
    except ValueError:
        return False


def number(line: int, cells: Sequence[str], position: int, what: str) -> float:
    """A finite number from a row of cells."""
    if position >= len(cells) or not cells[position]:
        raise line_error(line, f"the {what} is missing.")
    cell = cells[position]
    if is_number(cell) and abs(_float(cell)) < _LARGEST:
        return _float(cell)
    hint = " Write decimals with a point, and no other separator." if "," in cell else ""
    raise line_error(line, f"the {what} should be a finite number, not {quoted(cell)}.{hint}")


def positive(line: int, cells: Sequence[str], position: int, what: str) -> float:
    value = number(line, cells, position, what)
    if not 1e-9 < value < 1e9:
        raise line_error(line, f"the {what} should be a positive number, not {value:g}.")
    return value


def radius(line: int, cells: Sequence[str], position: int) -> float:
    """A radius, with the ways of writing infinity turned into our 0."""
    if position < len(cells) and is_number(cells[position]) and abs(_float(cells[position])) > 1e9:
        return 0.0
    return number(line, cells, position, "radius")


def radius_from_curvature(curvature: float) -> float:
    return 1.0 / curvature if abs(curvature) > 1e-9 else 0.0


def zoom_count(line: int, count: float) -> int:
    if not 1 <= count <= MAX_ZOOM_POSITIONS:
        raise line_error(
            line, f"a lens has 1 to {MAX_ZOOM_POSITIONS} zoom positions, not {count:g}."
        )
    return int(count)


def zoomed_thickness(values: Sequence[float]) -> dict[str, object]:
    """The fields of a `Surface` for a gap that has one value at each zoom position."""
    others = tuple(values[1:]) if len(set(values)) > 1 else ()
    return {"thickness_mm": values[0], "zoom_thicknesses_mm": others}


def trimmed(coefficients: Sequence[float]) -> tuple[float, ...]:
    """The coefficients without any zeros at their end."""
    used = max((count for count, value in enumerate(coefficients, 1) if value), default=0)
    return tuple(coefficients[:used])


def _float(cell: str) -> float:
    """Tables pasted from a patent or a word processor have a typographic minus sign."""
    return float(cell.replace("−", "-").replace("–", "-"))
