"""Splitting a bare table of numbers into rows and cells, however it was typed or pasted."""

import re
from collections.abc import Iterator

from . import text

# A spreadsheet's error value must not comment out the surface that it damages.
_COMMENT = re.compile(r"//|#(?!N/A|[A-Z/0]{3,5}[!?])")


def data_rows(content: str) -> Iterator[tuple[int, list[str], str]]:
    """Each row's line number, cells and whole text. Comments and titles make no cells."""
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
