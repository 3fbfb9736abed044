"""Seidel's own `.lens` format: TOML with one line a surface. It holds all that a lens can."""

import json
import re
import tomllib
from typing import Any

from ..errors import LensError, surface_error
from ..glass import Glass
from ..prescription import Prescription, Surface

VERSION = 1
_SIGNATURE = re.compile(r"^[ \t]*seidel_lens[ \t]*=", re.MULTILINE)
_DEFAULTS: dict[str, Any] = {
    "radius": 0.0,
    "thickness": 0.0,
    "diameter": 0.0,
    "ior": 1.0,
    "abbe": 0.0,
    "glass": "",
    "stop": False,
    "mirror": False,
    "cylinder": "",
    "obscuration": 0.0,
    "conic": 0.0,
    "aspheric": [],
}


def is_native(text: str) -> bool:
    return _SIGNATURE.search(text) is not None


def parse(text: str) -> Prescription:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise LensError(f"This is not valid TOML: {error}.") from None
    if "seidel_lens" not in document:
        raise LensError(f"A Seidel lens starts with the line 'seidel_lens = {VERSION}'.")
    if document["seidel_lens"] != VERSION:
        raise LensError(
            f"This is version {document['seidel_lens']} of the lens format, and this Seidel reads "
            f"version {VERSION}. Update Seidel."
        )
    rows = document.get("surfaces")
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise LensError("'surfaces' must be a list of { radius = ..., ... } rows.")
    return Prescription(
        tuple(_surface(index, row) for index, row in enumerate(rows)),
        name=str(document.get("name", "")),
        source=str(document.get("source", "")),
    )


def write(lens: Prescription) -> str:
    lines = [
        "# Millimetres, from the scene to the film. Radius 0 is flat. A list holds zoom positions.",
        f"seidel_lens = {VERSION}",
        f"name = {_toml(lens.name)}",
        f"source = {_toml(lens.source)}",
        "surfaces = [",
        *(f"  {{ {_row(surface)} }}," for surface in lens.surfaces),
        "]",
    ]
    return "\n".join(lines) + "\n"


def _surface(index: int, row: dict[str, Any]) -> Surface:
    if unknown := sorted(row.keys() - _DEFAULTS.keys()):
        raise surface_error(index, f"unknown key {unknown[0]!r}. Use {', '.join(_DEFAULTS)}.")
    row = _DEFAULTS | row

    def number(key: str, value: Any) -> float:
        if type(value) not in (int, float) or not abs(value) < 1e300:
            raise surface_error(index, f"{key} must be a finite number, not {value!r}.")
        return float(value)

    def numbers(key: str) -> tuple[float, ...]:
        values = row[key] if isinstance(row[key], list) else [row[key]]
        return tuple(number(key, value) for value in values)

    for key in ("stop", "mirror"):
        if not isinstance(row[key], bool):
            raise surface_error(index, f"{key} must be true or false.")
    if row["cylinder"] not in ("", "X", "Y"):
        raise surface_error(index, 'cylinder must be "X" or "Y".')
    thicknesses_mm, diameters_mm = numbers("thickness") or (0.0,), numbers("diameter") or (0.0,)
    return Surface(
        radius_mm=number("radius", row["radius"]),
        thickness_mm=thicknesses_mm[0],
        diameter_mm=diameters_mm[0],
        glass=Glass(number("ior", row["ior"]), number("abbe", row["abbe"]), str(row["glass"])),
        is_stop=row["stop"],
        is_mirror=row["mirror"],
        conic=number("conic", row["conic"]),
        aspheric=numbers("aspheric"),
        cylinder=row["cylinder"] or None,
        obscuration_mm=number("obscuration", row["obscuration"]),
        zoom_thicknesses_mm=thicknesses_mm[1:],
        zoom_diameters_mm=diameters_mm[1:],
    )


def _row(surface: Surface) -> str:
    def zoomed(first: float, others: tuple[float, ...]) -> float | list[float]:
        return [first, *others] if others else first

    row = {
        "radius": surface.radius_mm,
        "thickness": zoomed(surface.thickness_mm, surface.zoom_thicknesses_mm),
        "diameter": zoomed(surface.diameter_mm, surface.zoom_diameters_mm),
        "ior": surface.glass.ior,
        "abbe": surface.glass.abbe_number,
        "glass": surface.glass.name,
        "stop": surface.is_stop,
        "mirror": surface.is_mirror,
        "cylinder": surface.cylinder or "",
        "obscuration": surface.obscuration_mm,
        "conic": surface.conic,
        "aspheric": list(surface.aspheric),
    }
    return ", ".join(
        f"{key} = {_toml(value)}"
        for key, value in row.items()
        if key in ("radius", "thickness") or value != _DEFAULTS[key]
    )


def _toml(value: object) -> str:
    """JSON spells strings, numbers, booleans and lists as TOML does, but leaves DEL unescaped."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
