"""Giving OpenEXR's standard attributes their standard types.

Blender writes all metadata as text, which a program that asks for a float or a matrix does not
find. So a saved file gets a new header. Its pixels are copied as they are, since a library would
decode them, and a lossy codec would then lose more. The layout is OpenEXR's "File Layout".
"""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

MAGIC = b"v/1\x01"
MULTI_PART_FLAG = 0x1000
VIEW_SEPARATOR = "/"
TYPE_OF = {
    "cameraLabel": "string",
    "lensModel": "string",
    "nominalFocalLength": "float",
    "effectiveFocalLength": "float",
    "pinholeFocalLength": "float",
    "entrancePupilOffset": "float",
    "aperture": "float",
    "focus": "float",
    "sensorOverallDimensions": "v2f",
    "sensorCenterOffset": "v2f",
    "sensorPhotositePitch": "float",
    "worldToCamera": "m44f",
    "worldToNDC": "m44f",
}
FLOATS_IN = {"float": 1, "v2f": 2, "m44f": 16}

Header = dict[bytes, tuple[bytes, bytes]]  # Each attribute's type and value, by its name.


def as_text(value: str | float | Iterable[float] | np.ndarray) -> str:
    """Numbers are parted by spaces, with enough digits for a 32-bit float."""
    if isinstance(value, str):
        return value
    return " ".join(f"{number + 0.0:.9g}" for number in np.ravel(np.array(value)))


def numbers_in(text: str, kind: str) -> tuple[float, ...]:
    """The numbers of an attribute of that type. None of them, if the text is anything else."""
    try:
        numbers = tuple(map(float, text.split()))
    except ValueError:
        return ()
    return numbers if len(numbers) == FLOATS_IN.get(kind) else ()


def name_in_view(name: str, view: str) -> str:
    """Blender gives every view's file the same metadata, so their names have to differ."""
    return f"{view}{VIEW_SEPARATOR}{name}" if view else name


def copy_with_types(source: Path, target: Path, view: str = "") -> None:
    """If the file holds one view of several, its attributes also get their plain names."""
    with source.open("rb") as old, target.open("wb") as new:
        start = old.read(8)
        if not start.startswith(MAGIC):
            raise OSError("it is not an EXR file")
        is_multi_part = int.from_bytes(start[4:], "little") & MULTI_PART_FLAG
        headers = [_read_header(old)]
        while is_multi_part and headers[-1]:  # An empty header ends the list.
            headers.append(_read_header(old))
        new.write(start + b"".join(_packed(_typed(header, view)) for header in headers))
        growth = new.tell() - old.tell()
        new.write((np.array(_read_offsets(old)) + growth).astype("<u8").tobytes())
        shutil.copyfileobj(old, new, 1 << 20)
    shutil.copymode(source, target)


def _typed(header: Header, view: str) -> Header:
    typed = dict(header)
    for key, (kind, value) in header.items():
        of_view, _, name = key.decode(errors="replace").rpartition(VIEW_SEPARATOR)
        if name not in TYPE_OF:
            continue
        text = value.decode(errors="replace") if kind == b"string" else ""
        if numbers := numbers_in(text, TYPE_OF[name]):
            typed[key] = TYPE_OF[name].encode(), np.array(numbers, "<f4").tobytes()
        if of_view == view:
            typed[name.encode()] = typed[key]
    return typed


def _packed(header: Header) -> bytes:
    attributes = (
        name + b"\0" + kind + b"\0" + len(value).to_bytes(4, "little") + value
        for name, (kind, value) in header.items()
    )
    return b"".join(attributes) + b"\0"


def _read_header(file: BinaryIO) -> Header:
    header = {}
    while name := _read_word(file):
        kind = _read_word(file)
        header[name] = kind, _read(file, int.from_bytes(_read(file, 4), "little"))
    return header


def _read_word(file: BinaryIO) -> bytes:
    return b"".join(iter(lambda: _read(file, 1), b"\0"))


def _read_offsets(file: BinaryIO) -> list[int]:
    """Where each chunk of pixels starts. The table ends where the first of them does."""
    offsets: list[int] = []
    first_chunk = file.tell() + 1
    while file.tell() < first_chunk:
        offset = int.from_bytes(_read(file, 8), "little")
        if offset < file.tell():
            raise OSError("it is incomplete")
        first_chunk = min(first_chunk, offset) if offsets else offset
        offsets.append(offset)
    return offsets


def _read(file: BinaryIO, count: int) -> bytes:
    content = file.read(count)
    if len(content) < count:
        raise OSError("it is incomplete")
    return content
