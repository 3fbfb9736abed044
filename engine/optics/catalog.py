"""Measured dispersion curves of catalog glasses, from glasses.tsv."""

from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

F_LINE_NM = 486.1327
D_LINE_NM = 587.5618
C_LINE_NM = 656.2725
VISIBLE_NM = (360.0, 830.0)

CATALOG_PATH = Path(__file__).with_name("glasses.tsv")
OTHER_MAKER = "Other"

# On the glass map, a step of 0.01 in ior sets two glasses about as far apart as 1 in Abbe number.
_ABBE_PER_IOR = 100.0


class CatalogGlass(NamedTuple):
    maker: str
    name: str
    nd: float
    abbe_number: float
    formula: str
    coefficients: str

    @property
    def label(self) -> str:
        return self.name if self.maker == OTHER_MAKER else f"{self.name} ({self.maker})"

    def ior_at(self, wavelength_nm: ArrayLike) -> NDArray[np.float64]:
        """Formulas 2 and 3 of refractiveindex.info, held constant outside the visible range."""
        microns = 1e-3 * np.clip(np.asarray(wavelength_nm, float), *VISIBLE_NM)[..., np.newaxis]
        values = np.array(self.coefficients.split(), float)
        constant, factors, second = values[0], values[1::2], values[2::2]
        if self.formula == "sellmeier":
            terms = factors * microns**2 / (microns**2 - second)
            return np.sqrt(1.0 + constant + terms.sum(axis=-1))
        return np.sqrt(constant + (factors * microns**second).sum(axis=-1))


def read_table(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@cache
def glasses() -> dict[str, CatalogGlass]:
    """Every glass by its label. They are grouped by maker, with Schott first."""
    rows = (
        CatalogGlass(maker, name, float(nd), float(abbe_number), formula, coefficients)
        for maker, name, nd, abbe_number, formula, coefficients in read_table(CATALOG_PATH)
    )
    return {glass.label: glass for glass in rows}


@lru_cache(maxsize=1024)
def nearest_glass(ior: float, abbe_number: float) -> CatalogGlass:
    iors, abbe_numbers = _glass_map()
    distances = np.hypot(_ABBE_PER_IOR * (iors - ior), abbe_numbers - abbe_number)
    return list(glasses().values())[distances.argmin()]


@cache
def _glass_map() -> NDArray[np.float64]:
    """Each glass's ior and Abbe number. Crystals, liquids and plastics are never the nearest."""
    points = [
        (np.inf if glass.maker == OTHER_MAKER else glass.nd, glass.abbe_number)
        for glass in glasses().values()
    ]
    return np.array(points).T
