"""The lenses that ship in lens_presets/."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from .formats import native
from .prescription import Prescription

PRESET_FOLDER = Path(__file__).parents[2] / "lens_presets"


class Preset(NamedTuple):
    number: int  # Saved in .blend files: never change or reuse one.
    label: str
    description: str


PRESETS = {
    "DOUBLE_GAUSS_50": Preset(1, "Double Gauss 50 mm f/2", "The classic normal lens"),
    "TELEPHOTO_250": Preset(2, "Telephoto 250 mm f/5.6", "A long lens with little colour error"),
    "WIDE_22": Preset(3, "Wide Angle 22 mm f/2.8", "A compact wide angle with dark corners"),
    "FISHEYE_10": Preset(4, "Fisheye 10 mm f/4", "A round picture, 156 degrees across"),
}


@cache
def load_preset(identifier: str) -> Prescription:
    path = PRESET_FOLDER / f"{identifier.lower()}.lens"
    return native.parse(path.read_text(encoding="utf-8"))
