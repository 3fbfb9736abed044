"""The refractive index of a glass at any visible wavelength."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .catalog import C_LINE_NM, D_LINE_NM, F_LINE_NM, glasses, nearest_glass


@dataclass(frozen=True)
class Glass:
    """A medium. `ior` is n at the d line; an `abbe_number` of 0 means no dispersion.

    The dispersion curve is that of the catalog glass called `name`, or else of the nearest one,
    stretched to give exactly these two figures. A two-term formula would give every curve the same
    shape, and achromats would lose their purple and green fringes (the secondary spectrum).
    """

    ior: float = 1.0
    abbe_number: float = 0.0
    name: str = ""

    @property
    def is_air(self) -> bool:
        return self.ior == 1.0

    @property
    def is_dispersive(self) -> bool:
        return self.abbe_number > 0.0 and not self.is_air

    def ior_at(self, wavelength_nm: ArrayLike) -> NDArray[np.float64]:
        wavelength_nm = np.asarray(wavelength_nm, dtype=np.float64)
        if not self.is_dispersive:
            return np.full_like(wavelength_nm, self.ior)
        curve = glasses().get(self.name) or nearest_glass(self.ior, self.abbe_number)
        n_f, n_d, n_c = curve.ior_at((F_LINE_NM, D_LINE_NM, C_LINE_NM))
        stretch = (self.ior - 1.0) / self.abbe_number / (n_f - n_c)
        return self.ior + stretch * (curve.ior_at(wavelength_nm) - n_d)


AIR = Glass()
