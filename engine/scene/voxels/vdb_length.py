"""Finds VDB files that were cut short. OpenVDB reads on past their end without complaint."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

HEADER_BYTES = 57  # It ends in a random identifier.
_OLDEST_KNOWN_VERSION = 222  # Of the file format. Earlier ones have another header.


def is_cut_short(path: Path) -> bool:
    """Whether the file ends before its last grid does. Each grid starts by saying where it ends."""
    size = path.stat().st_size
    with path.open("rb") as file:
        try:
            magic, version, has_offsets = struct.unpack_from("<4s4xI8x?", file.read(HEADER_BYTES))
            if magic != b" BDV" or version < _OLDEST_KNOWN_VERSION or not has_offsets:
                return False
            _skip_strings(file, 3 * _count(file))  # The name, type and value of each metadatum.
            for _ in range(_count(file)):
                _skip_strings(file, 3)  # A grid's name, its type, and the grid that it copies.
                (end,) = struct.unpack("<16xQ", file.read(24))
                if not file.tell() <= end <= size:
                    return True
                file.seek(end)
        except struct.error:
            return True
    return False


def _count(file: BinaryIO) -> int:
    return int(struct.unpack("<I", file.read(4))[0])


def _skip_strings(file: BinaryIO, count: int) -> None:
    for _ in range(count):
        file.seek(_count(file), os.SEEK_CUR)
