"""Writing a file whole or not at all, and the library that reads and writes pictures."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...errors import SeidelError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name to write to. Only once that is on the disk does it become `path`."""
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex}.partial")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def open_image_io(purpose: str) -> Any:
    try:
        import OpenImageIO
    except ImportError as error:
        raise SeidelError(
            f"{purpose} needs Python's OpenImageIO module, which the official Blender has. "
            "On Debian, install python3-openimageio."
        ) from error
    return OpenImageIO
