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
    "PETZVAL_85": Preset(5, "Petzval 85 mm f/2.2", "A sharp centre in a soft, swirling field"),
    "TRIPLET_52": Preset(6, "Cooke Triplet 52 mm f/3.5", "Three elements, evenly sharp"),
    "TESSAR_50": Preset(7, "Tessar 50 mm f/2.8", "Four elements, with hard-edged bokeh"),
    "SONNAR_50": Preset(8, "Sonnar 50 mm f/1.5", "Fast and glowing, with soft corners"),
    "BIOTAR_58": Preset(9, "Biotar 58 mm f/1.4", "Coma and cat's-eye bokeh wide open"),
    "PLANAR_50": Preset(10, "Planar 50 mm f/1.4", "A fast normal lens of the 1970s"),
    "PORTRAIT_85": Preset(11, "Portrait 85 mm f/1.5", "A fast rangefinder lens of the 1950s"),
    "RETROFOCUS_35": Preset(12, "Retrofocus 35 mm f/2.5", "An early wide angle for reflex cameras"),
    "ASPHERIC_50": Preset(13, "Aspheric 50 mm f/1.2", "Modern, and sharp to the corners wide open"),
    "ZOOM_14_30": Preset(14, "Zoom 14-30 mm f/4", "An aspheric ultra-wide with barrel distortion"),
    "ZOOM_70_210": Preset(15, "Zoom 70-210 mm f/4", "A telephoto zoom of the 1980s"),
    "ANAMORPHIC_40": Preset(16, "Anamorphic 40 mm f/4", "A 1.37x squeeze, sharpest at 4 m"),
    "PHONE_5": Preset(17, "Phone 4.7 mm f/1.7", "Six plastic aspheres for a 3 mm sensor"),
    "MIRROR_1000": Preset(18, "Mirror 1000 mm f/7.5", "A folded telephoto with ring-shaped bokeh"),
}


@cache
def load_preset(identifier: str) -> Prescription:
    path = PRESET_FOLDER / f"{identifier.lower()}.lens"
    return native.parse(path.read_text(encoding="utf-8"))
