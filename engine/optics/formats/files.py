"""Opens and saves lens files."""

import codecs
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import LensError
from ..paraxial import first_order, with_stop
from ..prescription import Prescription
from . import code_v, fx, native, optical_bench, pbrt, zemax
from .design import Design, finish

MAX_FILE_BYTES = 10_000_000
MAX_LINES = 100_000
NATIVE_EXTENSION = ".lens"


class Format(NamedTuple):
    label: str
    parse: Callable[[str], Design]


# Other programs' formats, by their extensions in lower case.
FORMATS = {
    ".dat": Format("pbrt", pbrt.parse),
    ".fx": Format(".fx", fx.parse),
    ".zmx": Format("Zemax", zemax.parse),
    ".txt": Format("Optical Bench", optical_bench.parse),
    ".seq": Format("CODE V", code_v.parse),
}
EXTENSIONS = (NATIVE_EXTENSION, *FORMATS)


class ImportedLens(NamedTuple):
    lens: Prescription
    notes: list[str]  # Choices that the user should know were made.


def read_lens(path: Path) -> ImportedLens:
    """Raises `LensError`, naming the file and the line, for anything but a lens that images."""
    try:
        if not path.is_file():
            raise LensError("There is no such file.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise LensError(f"It is over {MAX_FILE_BYTES // 10**6} MB, which no lens file is.")
        return parse_lens(path.read_bytes(), path.name)
    except OSError as error:
        raise LensError(f"Cannot read {path}: {error.strerror}.") from None
    except LensError as error:
        raise LensError(f"Cannot import {path.name}. {error}") from None


def parse_lens(data: bytes, file_name: str) -> ImportedLens:
    # OpticStudio writes UTF-16 with a byte order mark.
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    content = data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    content = content.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in content.rstrip("\0"):
        raise LensError("It is not plain text. Save it as UTF-8.")
    if content.count("\n") > MAX_LINES:
        raise LensError(f"It has over {MAX_LINES:,} lines, which no lens file has.")
    extension = Path(file_name).suffix.lower()
    notes = []
    if extension == NATIVE_EXTENSION or native.is_native(content):
        lens = with_stop(native.parse(content))
    elif extension in FORMATS:
        design = FORMATS[extension].parse(content)
        lens, notes = finish(design), design.notes
        lens = replace(lens, name=lens.name or Path(file_name).stem, source=file_name)
    else:
        raise LensError(f"Its name should end in one of {', '.join(EXTENSIONS)}.")
    for fixed in lens.at_each_zoom():  # `first_order` raises if the lens forms no image.
        for section in fixed.sections:
            first_order(fixed, section)
    return ImportedLens(lens, notes)


def write_lens(lens: Prescription, path: Path) -> None:
    try:
        path.write_text(native.write(lens), encoding="utf-8")
    except OSError as error:
        raise LensError(f"Cannot write {path}: {error.strerror}.") from None
