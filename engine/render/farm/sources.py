"""The engine's own files below the Blender layer: all that decides what a sample is."""

import functools
import hashlib
from pathlib import Path

_ENGINE = Path(__file__).parents[2]


def engine_files() -> dict[str, bytes]:
    """The contents of each file, by its path within the engine."""
    return {
        name.as_posix(): path.read_bytes()
        for path in sorted(_ENGINE.rglob("*"))
        if path.is_file()
        and (name := path.relative_to(_ENGINE)).parts[0] != "blender"
        and "__pycache__" not in name.parts
    }


@functools.cache
def engine_hash() -> str:
    """Tells one release of the engine from another."""
    return hashlib.sha256(repr(engine_files()).encode()).hexdigest()[:16]
