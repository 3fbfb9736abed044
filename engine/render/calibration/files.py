"""Writing calibrations and ST-maps to the disk."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import SeidelError
from ..farm.files import open_image_io, replacing
from .opencv import calibration
from .shot import Shot
from .st_maps import Pinhole, distort_map, undistort_map

DISTORT, UNDISTORT, PINHOLE = "distort.exr", "undistort.exr", "pinhole.json"


def check_folder(folder: Path, remedy: str = "Choose another.") -> None:
    """Raises unless the folder can be written to or made. It does not make it."""
    existing = next((each for each in (folder, *folder.parents) if os.path.lexists(each)), folder)
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        message = f'Cannot write to the folder "{folder}" ({error.strerror}). {remedy}'
        raise SeidelError(message) from error


def write_json(contents: dict[str, Any], path: Path) -> None:
    """One key a line, which keeps a matrix together."""
    lines = (f'  "{key}": {json.dumps(value, allow_nan=False)}' for key, value in contents.items())
    with _writing(path) as partial:
        partial.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def write_st_maps(shot: Shot, pinhole: Pinhole, folder: Path) -> None:
    ideal, camera = pinhole.shot, pinhole.shot.camera
    _write_map(distort_map(shot, ideal), shot, folder / DISTORT)
    _write_map(undistort_map(shot, ideal), ideal, folder / UNDISTORT)
    for_blender = {
        "overscan_px": pinhole.overscan_px,
        "focal_length_mm": camera.focal_length_mm,
        "sensor_width_mm": camera.sensor_width_mm,
        "shift": camera.shift,
        "matrix_world": camera.to_world,
    }
    write_json(calibration(ideal) | for_blender, folder / PINHOLE)


def _write_map(strips: Iterator[np.ndarray], shot: Shot, path: Path) -> None:
    oiio = open_image_io("Writing ST-maps")
    spec = oiio.ImageSpec(shot.width, shot.height, 3, "float")
    spec.attribute("compression", "piz")  # Lossless, and on smooth maps a third smaller than ZIP.
    spec.attribute("PixelAspectRatio", shot.pixel_aspect)
    file = oiio.ImageOutput.create("openexr")

    def check(succeeded: bool) -> None:
        if not succeeded:
            raise OSError(file.geterror())

    with _writing(path) as partial:
        try:
            check(file.open(str(partial), spec))
            row = 0
            for strip in strips:
                check(file.write_scanlines(row, row + len(strip), 0, strip))
                row += len(strip)
        finally:
            check(file.close())


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            yield partial
    except OSError as error:
        raise SeidelError(f'Cannot write "{path}": {error.strerror or error}') from error
